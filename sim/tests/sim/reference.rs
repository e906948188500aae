//! Every integer and shuffle instruction, against a plain reference.
//!
//! The reference shares nothing with the simulator. As in the manual, a quadword is a row of 128
//! bits, numbered from the left, and an instruction is defined on fields of it.

use std::cmp::Ordering::{self, Equal, Greater};

use moc_isa::{Class, Instruction, Op, Reg};
use moc_sim::Program;

use crate::rig::{Rig, SPE, machine};

/// Field `index` of `width` bits.
fn field(quadword: u128, width: u32, index: u32) -> i128 {
    (quadword << (width * index) >> (128 - width)) as i128
}

fn signed(value: i128, width: u32) -> i128 {
    value << (128 - width) >> (128 - width)
}

/// The quadword whose fields of `width` bits are the low bits of `value`.
fn build(width: u32, value: impl Fn(u32) -> i128) -> u128 {
    (0..128 / width).fold(0, |quadword, index| {
        quadword << width | value(index) as u128 & ((1 << width) - 1)
    })
}

/// A bit that comes from outside a field, given the field's first bit and what a rotate would bring.
type Fill = fn(i128, i128) -> i128;

/// Moves the bits of each field of `width` left by `count`.
fn slide(a: u128, width: u32, count: impl Fn(u32) -> i128, fill: Fill) -> u128 {
    build(1, |bit| {
        let (first, from) = (
            bit / width * width,
            i128::from(bit % width) + count(bit / width),
        );
        let moved = field(a, 1, first + from.rem_euclid(width.into()) as u32);
        if (0..width.into()).contains(&from) {
            moved
        } else {
            fill(field(a, 1, first), moved)
        }
    })
}

/// The result, if `op` is one that this file defines. `c` is `rc`, or an `rt` that is read.
fn expected(op: Op, a: u128, b: u128, c: u128, imm: i128) -> Option<u128> {
    use Op::*;
    let has_imm = op.spec().immediate().is_some();
    let second = |width: u32, index: u32| -> i128 {
        if has_imm {
            imm & ((1i128 << width) - 1)
        } else {
            field(b, width, index)
        }
    };
    let each = |width, f: &dyn Fn(i128, i128, i128) -> i128| {
        build(width, |i| {
            f(field(a, width, i), second(width, i), field(c, width, i))
        })
    };
    let compare = |width, is_signed: bool, wanted: Ordering| {
        let read = |x| if is_signed { signed(x, width) } else { x };
        each(width, &|x, y, _| {
            -i128::from(read(x).cmp(&read(y)) == wanted)
        })
    };
    let [zeros, round, sign]: [Fill; 3] = [|_, _| 0, |_, bit| bit, |first, _| first];
    let left =
        |width: u32, fill| slide(a, width, |i| second(width, i) % i128::from(2 * width), fill);
    let right = |width: u32, fill| {
        slide(
            a,
            width,
            |i| -(-second(width, i)).rem_euclid((2 * width).into()),
            fill,
        )
    };
    let whole = |count: i128, fill| slide(a, 128, |_| count, fill);
    let (count, preferred) = (second(32, 0), field(a, 32, 0));
    let spread = |width: u32, bits: i128| build(width, |i| -(bits >> (128 / width - 1 - i) & 1));
    let gather = |width: u32| {
        (0..128 / width).fold(0, |bits, i| 2 * bits + (field(a, width, i) & 1) as u128) << 96
    };
    let insert = |size: u32| {
        let start = (preferred + count) as u32 % 16 / size * size;
        let slot = [3, 2, 0, 0][size.ilog2() as usize];
        build(8, |i| {
            if (start..start + size).contains(&i) {
                slot + i - start
            } else {
                16 + i
            }
            .into()
        })
    };
    let low = |x| signed(x, 16);
    let high = |x| signed(x >> 16, 16);
    Some(match op {
        Cbd | Cbx => insert(1),
        Chd | Chx => insert(2),
        Cwd | Cwx => insert(4),
        Cdd | Cdx => insert(8),
        Il | Ila => build(32, |_| imm),
        Ilh => build(16, |_| imm),
        Ilhu => build(32, |_| imm * 65536),
        Iohl => each(32, &|_, y, t| t | y),
        Fsmbi => spread(8, imm),
        Fsmb => spread(8, preferred),
        Fsmh => spread(16, preferred),
        Fsm => spread(32, preferred),
        Gbb => gather(8),
        Gbh => gather(16),
        Gb => gather(32),
        A | Ai => each(32, &|x, y, _| x + y),
        Ah | Ahi => each(16, &|x, y, _| x + y),
        Sf | Sfi => each(32, &|x, y, _| y - x),
        Sfh | Sfhi => each(16, &|x, y, _| y - x),
        Addx => each(32, &|x, y, t| x + y + t % 2),
        Sfx => each(32, &|x, y, t| y - x - (1 - t % 2)),
        Cg => each(32, &|x, y, _| (x + y) >> 32),
        Cgx => each(32, &|x, y, t| (x + y + t % 2) >> 32),
        Bg => each(32, &|x, y, _| (y - x >= 0).into()),
        Bgx => each(32, &|x, y, t| (y - x - (1 - t % 2) >= 0).into()),
        Mpy | Mpyi => each(32, &|x, y, _| low(x) * low(y)),
        Mpyu | Mpyui => each(32, &|x, y, _| (x % 65536) * (y % 65536)),
        Mpya => each(32, &|x, y, z| low(x) * low(y) + z),
        Mpyh => each(32, &|x, y, _| high(x) * low(y) * 65536),
        Mpys => each(32, &|x, y, _| (low(x) * low(y)) >> 16),
        Mpyhh => each(32, &|x, y, _| high(x) * high(y)),
        Mpyhha => each(32, &|x, y, t| high(x) * high(y) + t),
        Mpyhhu => each(32, &|x, y, _| (x / 65536) * (y / 65536)),
        Mpyhhau => each(32, &|x, y, t| (x / 65536) * (y / 65536) + t),
        Clz => each(32, &|x, _, _| {
            (0..32).take_while(|bit| x >> (31 - bit) == 0).count() as i128
        }),
        Cntb => each(8, &|x, _, _| (0..8).map(|bit| x >> bit & 1).sum()),
        Avgb => each(8, &|x, y, _| (x + y + 1) / 2),
        Absdb => each(8, &|x, y, _| (x - y).abs()),
        Sumb => build(16, |i| {
            (0..4)
                .map(|byte| field([b, a][i as usize % 2], 8, i / 2 * 4 + byte))
                .sum()
        }),
        Xsbh => each(16, &|x, _, _| signed(x, 8)),
        Xshw => each(32, &|x, _, _| signed(x, 16)),
        Xswd => each(64, &|x, _, _| signed(x, 32)),
        And | Andi => each(32, &|x, y, _| x & y),
        Andhi => each(16, &|x, y, _| x & y),
        Andbi => each(8, &|x, y, _| x & y),
        Or | Ori => each(32, &|x, y, _| x | y),
        Orhi => each(16, &|x, y, _| x | y),
        Orbi => each(8, &|x, y, _| x | y),
        Xor | Xori => each(32, &|x, y, _| x ^ y),
        Xorhi => each(16, &|x, y, _| x ^ y),
        Xorbi => each(8, &|x, y, _| x ^ y),
        Andc => a & !b,
        Orc => a | !b,
        Nand => !(a & b),
        Nor => !(a | b),
        Eqv => a ^ !b,
        Orx => (a | a << 32 | a << 64 | a << 96) >> 96 << 96,
        Selb => each(1, &|x, y, z| if z == 1 { y } else { x }),
        Shufb => build(8, |i| match field(c, 8, i) as u32 {
            selector if selector >> 6 == 0b10 => 0,
            selector if selector >> 5 == 0b110 => 0xff,
            selector if selector >> 5 == 0b111 => 0x80,
            selector => field([a, b][selector as usize / 16 % 2], 8, selector % 16),
        }),
        Shlh | Shlhi => left(16, zeros),
        Shl | Shli => left(32, zeros),
        Roth | Rothi => left(16, round),
        Rot | Roti => left(32, round),
        Rothm | Rothmi => right(16, zeros),
        Rotm | Rotmi => right(32, zeros),
        Rotmah | Rotmahi => right(16, sign),
        Rotma | Rotmai => right(32, sign),
        Shlqbi | Shlqbii => whole(count % 8, zeros),
        Shlqby | Shlqbyi => whole(count % 32 * 8, zeros),
        Shlqbybi => whole(count / 8 % 32 * 8, zeros),
        Rotqbi | Rotqbii => whole(count % 8, round),
        Rotqby | Rotqbyi => whole(count % 16 * 8, round),
        Rotqbybi => whole(count / 8 % 16 * 8, round),
        Rotqmbi | Rotqmbii => whole(-(-count).rem_euclid(8), zeros),
        Rotqmby | Rotqmbyi => whole(-8 * (-count).rem_euclid(32), zeros),
        Rotqmbybi => whole(-8 * (-(count / 8)).rem_euclid(32), zeros),
        Ceqb | Ceqbi => compare(8, false, Equal),
        Ceqh | Ceqhi => compare(16, false, Equal),
        Ceq | Ceqi => compare(32, false, Equal),
        Cgtb | Cgtbi => compare(8, true, Greater),
        Cgth | Cgthi => compare(16, true, Greater),
        Cgt | Cgti => compare(32, true, Greater),
        Clgtb | Clgtbi => compare(8, false, Greater),
        Clgth | Clgthi => compare(16, false, Greater),
        Clgt | Clgti => compare(32, false, Greater),
        _ => return None,
    })
}

/// A quadword whose fields are often at an edge, small, or equal to those of `like`.
fn operand(rng: &mut fastrand::Rng, like: u128) -> u128 {
    let width = 8 << rng.u32(..3);
    let fields: Vec<_> = (0..128 / width)
        .map(|i| {
            [
                0,
                -1,
                1 << (width - 1),
                (1 << (width - 1)) - 1,
                rng.i128(-70..70),
                field(like, width, i),
                rng.i128(..),
                rng.i128(..),
            ][rng.usize(..8)]
        })
        .collect();
    build(width, |i| fields[i as usize])
}

#[test]
fn every_integer_and_shuffle_instruction_agrees_with_the_reference() {
    let (mut cell, mut rng) = (machine("cell"), fastrand::Rng::with_seed(1));
    for &op in Op::ALL {
        if expected(op, 0, 0, 0, 0).is_none() {
            let name = op.mnemonic();
            let is_float = ["f", "df", "cfl"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
                || name.ends_with("flt");
            let computes = !op.spec().writes.is_empty()
                && !matches!(
                    op.class(),
                    Class::LoadStore | Class::Channel | Class::Branch
                );
            assert!(is_float || !computes, "`{name}` has no reference");
            continue;
        }
        for _ in 0..1000 {
            // The target may be a source, and the stack pointer has a path of its own.
            let [ra, rb, rc, rt] = [2, 3, 4, rng.u8(1..=5)].map(Reg::new);
            let word =
                u32::from(op.spec().opcode) << 21 | rng.u32(..) >> op.spec().format.opcode_bits();
            let tested = Instruction {
                ra,
                rb,
                rc,
                rt,
                ..Instruction::decode(word).unwrap()
            };
            let mut value = tested.imm as u32 as u128 * 0x1_0000_0001_0000_0001_0000_0001;
            for register in (1..=5).map(Reg::new) {
                value = operand(&mut rng, value);
                cell.set_register(SPE, register, value);
            }
            let third = if op.spec().reads.contains(&moc_isa::Field::T) {
                rt
            } else {
                rc
            };
            let [a, b, c] = [ra, rb, third].map(|register| cell.register(SPE, register));
            let stop = Instruction::new(Op::Stop);
            cell.launch(
                SPE,
                &Program::from_words(&[tested, stop].map(|word| word.encode().unwrap())),
                &[],
            );
            cell.finish();
            assert_eq!(
                Some(cell.register(SPE, rt)),
                expected(op, a, b, c, tested.imm.into()),
                "{tested} on {a:032x}, {b:032x}, {c:032x}"
            );
        }
    }
}
