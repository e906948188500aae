//! Damaged sources, objects and archives get an error or a result, never a panic or a hang.
//!
//! `MOC_FUZZ_SEEDS` sets the number of cases.

use std::{env, panic};

use fastrand::Rng;
use moc_compiler::assemble::assemble;
use moc_compiler::object::{Archive, Object};

use crate::{SYNTAX, link_alone, link_objects, module};

const TOKENS: &str = "( ) $ @ \\ \" ' , ; : . = - << /* é 0 -1 65536 0x7fffffff 0xffffffffffffffff \
    9223372036854775808 1f 1b .macro .endm .rept .irp .endr .if .else .endif .org .set .bss .comm \
    .section .previous .weak .local .align .fill _start message count unroll";

fn for_each_seed(case: impl Fn(&mut Rng) + panic::RefUnwindSafe) {
    let seeds = env::var("MOC_FUZZ_SEEDS").map_or(2000, |text| text.parse().unwrap());
    for seed in 0..seeds {
        let outcome = panic::catch_unwind(|| case(&mut Rng::with_seed(seed)));
        assert!(
            outcome.is_ok(),
            "seed {seed} fails; MOC_FUZZ_SEEDS={} reaches it",
            seed + 1
        );
    }
}

fn damaged(original: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..5) {
        let at = random.usize(..bytes.len());
        bytes[at] = [0, 1, 0x7f, 0x80, 0xff, random.u8(..)][random.usize(..6)];
    }
    if random.u8(..10) == 0 {
        bytes.truncate(random.usize(..bytes.len()));
    }
    bytes
}

#[test]
fn sources() {
    let tokens: Vec<_> = TOKENS.split_whitespace().chain(["", " ", "\n"]).collect();
    for_each_seed(|random| {
        let mut pieces: Vec<_> = SYNTAX
            .split_inclusive(|c: char| !c.is_alphanumeric())
            .collect();
        for _ in 0..random.usize(1..4) {
            let (at, from) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
            let token = tokens[random.usize(..tokens.len())];
            match random.u8(..3) {
                0 => pieces.insert(at, token),
                1 => pieces[at] = token,
                _ => pieces[at] = pieces[from],
            }
        }
        if let Ok(object) = assemble(&pieces.concat()) {
            let written = Object::from_elf(&object.to_elf()).expect("we can read what we write");
            _ = link_alone(written).map(|program| program.to_elf());
        }
    });
}

#[test]
fn objects() {
    let file = module("syntax.s", SYNTAX).object.to_elf();
    for_each_seed(|random| {
        if let Ok(object) = Object::from_elf(&damaged(&file, random)) {
            _ = link_alone(object).map(|program| program.to_elf());
        }
    });
}

#[test]
fn archives() {
    let file = Archive {
        members: vec![module("a.o", "nop"), module("b.o", SYNTAX)],
    }
    .to_bytes();
    for_each_seed(|random| {
        if let Ok(archive) = Archive::from_bytes(&damaged(&file, random)) {
            _ = link_objects(Vec::new(), vec![archive]).map(|program| program.to_elf());
        }
    });
}
