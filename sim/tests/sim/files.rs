//! Executables and machine files, sound and unsound.

use moc_sim::{
    Cycles, Disassembly, ElfError, Function, LsAddr, MachineSpec, Program, Provenance, Timing,
};

use crate::rig::{Rig, SPE, executable, machine, rounds};

fn sample() -> Vec<u8> {
    executable(
        "brsl $0, f; lqr $3, data; stop 1; .global f; .type f, @function; f: bi $0; .size f, 4; .data; data: .long 1",
    )
}

#[test]
fn an_unsound_executable_says_what_is_wrong() {
    let file = sample();
    let patched = |offset: usize, bytes: &[u8]| {
        let mut file = file.clone();
        file[offset..][..bytes.len()].copy_from_slice(bytes);
        Program::parse(&file).unwrap_err().to_string()
    };
    assert_eq!(Program::parse(b"#!/bin/sh").unwrap_err(), ElfError::NotElf);
    assert!(patched(18, &[0, 21]).contains("built for PowerPC"));
    assert!(patched(16, &[0, 1]).contains("link it"));
    assert!(patched(24, &[1]).contains("entry point"));
    assert!(patched(52 + 20, &[0, 5, 0, 0]).contains("bytes too large"));
    for length in 4..file.len() {
        assert!(
            matches!(Program::parse(&file[..length]), Err(ElfError::Truncated(_))),
            "{length}"
        );
    }
}

#[test]
fn a_rust_function_goes_by_the_end_of_its_path() {
    for (name, title) in [
        ("main", "main"),
        ("_RNvNtCs1234_7mycrate5inner3get", "inner::get"),
        ("<a::b::Queue<c::D<u8>>>::pop", "Queue::pop"),
        ("_RINvCs1234_7mycrate4sortmE", "mycrate::sort"),
        (
            "_RNvMCs1234_7mycrateINtCs1234_7mycrate5QueuemE3pop",
            "Queue::pop",
        ),
        (
            "_RNvXCs1234_7mycrateINtCs1234_7mycrate5QueuemENtCs1234_7mycrate5Clear5clear",
            "Queue::clear",
        ),
    ] {
        let range = LsAddr(0)..LsAddr(4);
        assert_eq!(
            Function {
                name: name.into(),
                range
            }
            .title(),
            title
        );
    }
}

#[test]
fn no_damage_makes_the_loader_or_a_listing_panic() {
    let (file, spec) = (sample(), MachineSpec::open("cell").unwrap());
    let mut accepted = 0;
    for seed in rounds(20_000) {
        let (mut rng, mut file) = (fastrand::Rng::with_seed(seed), file.clone());
        for _ in 0..rng.u8(1..6) {
            let word =
                [0, 1, 0x3_ffff, 0x8000_0000, !0, rng.u32(..512), rng.u32(..)][rng.usize(..7)];
            let (offset, length) = (rng.usize(..file.len() / 4) * 4, rng.usize(1..=4));
            file[offset + 4 - length..offset + 4]
                .copy_from_slice(&word.to_be_bytes()[4 - length..]);
        }
        let Ok(program) = Program::parse(&file) else {
            continue;
        };
        accepted += 1;
        assert!(
            program.entry() < program.end() && program.end().0 <= moc_isa::LOCAL_STORE_SIZE,
            "seed {seed}"
        );
        if seed % 16 == 0 {
            for range in program
                .parts()
                .into_iter()
                .filter(|part| part.end - part.start < 1000)
            {
                assert!(
                    !Disassembly {
                        program: &program,
                        range: range.clone()
                    }
                    .to_string()
                    .is_empty()
                );
                assert!(
                    !Timing {
                        program: &program,
                        range,
                        spec: &spec
                    }
                    .to_string()
                    .is_empty()
                );
            }
        }
    }
    assert!(accepted > 1000);
}

#[test]
fn no_code_makes_the_simulator_panic_or_lose_a_cycle() {
    use moc_isa::{Channel, Instruction, Op, Reg};
    for seed in rounds(150) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut cell = machine("powerxcell");
        let far = [
            cell.allocate(1 << 16).unwrap(),
            cell.local_store_address(SPE),
        ][rng.usize(..2)];
        let mut words = Vec::new();
        while words.len() < 400 {
            let channel = rng.choice(Channel::ALL).unwrap();
            let op = if channel.direction() == moc_isa::Direction::Write {
                Op::Wrch
            } else {
                Op::Rchcnt
            };
            let (rt, imm) = (Reg::new(channel.number()), channel.number().into());
            let word = if rng.bool() {
                Instruction {
                    rt,
                    imm,
                    ..Instruction::new(op)
                }
                .encode()
                .unwrap()
            } else {
                rng.u32(..)
            };
            let leaves = |instruction: Instruction| {
                instruction.op.class() == moc_isa::Class::Branch && seed % 4 != 0
            };
            words.extend(
                Instruction::decode(word)
                    .filter(|&instruction| !leaves(instruction))
                    .map(|_| word),
            );
        }
        let opcode = [0x20, 0x21, 0x42, 0x44, 0x89, 0xb0, 0xb8, 0xc0, 0xd0][rng.usize(..9)];
        (0..128).for_each(|number| cell.set_register(SPE, Reg::new(number), rng.u128(..)));
        for (number, value) in [
            (16, 0x3_ff80),
            (17, 0),
            (18, far.0),
            (19, 256),
            (20, 1),
            (21, opcode),
            (23, 2),
        ] {
            cell.set_register(SPE, Reg::new(number), u128::from(value) << 96);
        }
        cell.launch(SPE, &Program::from_words(&words), &[]);
        cell.spend(Cycles(20_000));
        let spe = cell.stats().spes.swap_remove(0);
        assert!(
            moc_sim::Bucket::ALL
                .iter()
                .all(|&bucket| spe.buckets[bucket] <= spe.cycles.0),
            "seed {seed}"
        );
    }
}

#[test]
fn a_machine_file_changes_its_base() {
    let text = "\u{feff}# faster\r\nspes = 4\r\nbase = \"ps3\"\r\nbranch_miss = { value = 0x10, estimate = \"a wish\" }\r\n";
    let spec = MachineSpec::parse("mine.toml", text).unwrap();
    assert_eq!(
        (
            spec.spes,
            spec.clock_khz,
            spec.branch_miss,
            spec.queue_depth
        ),
        (4, 3_192_000, 16, 16)
    );
    assert_eq!(
        spec.provenance["branch_miss"],
        Provenance::Estimate("a wish".into())
    );
    assert!(!spec.provenance.contains_key("spes"));
}

#[test]
fn a_mistake_in_a_machine_file_is_named_with_its_line() {
    for (line, expected) in [
        (
            "brnach_miss = 3",
            "no parameter `brnach_miss`; did you mean `branch_miss`?",
        ),
        (
            "spes = 0",
            "`spes` must be a whole number from 1 to 128, not 0",
        ),
        ("spes = \"8\"", "not \"8\""),
        ("clock_khz = 3.2", "not 3.2"),
        ("spes = { source = \"x\" }", "`spes` has no `value`"),
        (
            "base = \"vax\"",
            "`base` must be one of cell, ps3, powerxcell",
        ),
        ("version = 2", "only `version = 1`"),
        ("spes: 8", "in `spes: 8`"),
        ("hop_latency = 2", "duplicate key"),
    ] {
        let error = MachineSpec::parse("m.toml", &format!("hop_latency = 1\r\n\r\n{line}\r\n"))
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("m.toml:3: ") && error.contains(expected),
            "{error}"
        );
    }
    assert!(
        MachineSpec::open("vax")
            .unwrap_err()
            .to_string()
            .contains("choose cell, ps3, powerxcell")
    );
}
