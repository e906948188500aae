//! What the assembler makes of a text, and what it says of a wrong one.

use moc_compiler::assemble::assemble;
use moc_compiler::object::Object;
use moc_isa::{Instruction, Op};

use crate::{SYNTAX, bytes_of, link_alone, module, words_of};

fn listing(text: &str) -> Vec<String> {
    let words = words_of(&module("test", text).object, ".text");
    words
        .into_iter()
        .map(|word| Instruction::decode(word).unwrap().to_string())
        .collect()
}

#[test]
fn every_instruction_assembles_from_its_disassembly() {
    let mut random = fastrand::Rng::with_seed(1);
    for op in Op::ALL {
        for _ in 0..20 {
            let spec = op.spec();
            let word = u32::from(spec.opcode) << 21 | random.u32(..) >> spec.format.opcode_bits();
            let text = Instruction::decode(word).unwrap().to_string();
            // No mnemonic both disables and enables interrupts.
            if !text.starts_with(&format!("{}de ", spec.mnemonic)) {
                assert_eq!(listing(&text), [text]);
            }
        }
    }
}

#[test]
fn labels_and_macros() {
    let text = "
        .macro twice op, by=1 ; \\op $3,$3,\\by ; \\op $3,$3,\\by ; .endm
        1:  hbrr 1f, 1b
            twice ai, size
        1:  brnz $3, 1b
            .align 3
        end: size = end - 1b + later
        later = 100";
    let expected = [
        "hbrr .+12,.+0",
        "ai $3,$3,104",
        "ai $3,$3,104",
        "brnz $3,.+0",
    ];
    assert_eq!(listing(text), expected);
}

#[test]
fn code_is_padded_for_both_pipes() {
    assert_eq!(listing("sync ; .align 4"), ["sync", "lnop", "nop", "lnop"]);
}

#[test]
fn operators_bind_as_in_gnu_as() {
    let object = module(
        "test",
        ".byte 1 + 2 & 6, 8 >> 1 + 1, 2 < 3, 1 || 0, 010, 'a",
    )
    .object;
    assert_eq!(bytes_of(&object, ".text"), [3, 5, 255, 1, 8, 97]);
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let windows = format!("\u{feff}{}", SYNTAX.replace('\n', "\r\n"));
    assert_eq!(assemble(&windows), assemble(SYNTAX));
    assert_eq!(assemble(&SYNTAX.replace('\n', "\r")), assemble(SYNTAX));
}

#[test]
fn an_object_survives_its_file() {
    let object = module("syntax.s", SYNTAX).object;
    let again = Object::from_elf(&object.to_elf()).unwrap();
    assert_eq!(again.to_elf(), object.to_elf());
    assert!(link_alone(again).is_ok());
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, message) in [
        ("frob $3", "unknown instruction `frob`"),
        (".frob", "unknown directive `.frob`"),
        ("a $3,$4", "`a` takes 3 operands, not 2"),
        (
            "a $3,$4,$5,$6",
            "expected the end of the statement, found `,$6`",
        ),
        (
            "a $3,$4,$128",
            "expected a register from $0 to $127, found `$128`",
        ),
        ("a $3,$4,r5", "expected a register, found `r5`"),
        ("ai $3,$4,$5", "expected an immediate, found `$5`"),
        (
            "ai $3,$4,512",
            "`ai` takes a value from -512 to 511, not 512",
        ),
        ("br 1b", "there is no label `1:` before this line"),
        ("x: x:", "`x` is defined twice"),
        (
            "a = b ; b = a",
            "a symbol here is defined in terms of itself",
        ),
        (".long 1 / 0", "division by zero"),
        (".byte 256", "256 does not fit in 8 bits"),
        (
            ".space later ; later = 1",
            "expected a number that is known by this line",
        ),
        (
            ".byte 1 ; nop",
            "an instruction must start at a multiple of 4 bytes",
        ),
        (".bss ; .long 1", ".bss can hold only zeros"),
        (".rept 2", "this block has no `.endr`"),
        (".macro m ; m ; .endm ; m", "nested over 400 deep"),
        (".space 1 << 40", "a local store holds 256 KiB"),
        (".include \"absent.s\"", "cannot find `absent.s`"),
    ] {
        let error = assemble(&format!("# 7 \"x.S\"\n\n{text}"))
            .expect_err(text)
            .to_string();
        assert!(
            error.starts_with("x.S:8: ") && error.contains(message),
            "{text}: {error}"
        );
    }
}
