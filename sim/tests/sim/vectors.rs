//! Results recorded on real consoles, by Andrew Church and by elad335.

use moc_isa::{Field, Instruction, Op, Reg};
use moc_sim::Program;

use crate::rig::{Rig, SPE, machine};

const VECTORS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../shared/cell/spu-vectors.tsv"
);

#[test]
fn every_recorded_result_is_reproduced() {
    let Ok(table) = std::fs::read_to_string(VECTORS) else {
        return eprintln!("skipped: {VECTORS} is absent");
    };
    let mut simulator = machine("cell");
    let mut failures = Vec::new();
    for row in table.lines().skip(1) {
        let values: Vec<_> = row
            .split('\t')
            .map(|cell| u128::from_str_radix(cell, 16).ok())
            .collect();
        let [
            _,
            _,
            a,
            b,
            c,
            t,
            result,
            status_before,
            status_after,
            word,
            _,
        ] = values[..]
        else {
            panic!("malformed row: {row}");
        };
        let op = Op::from_mnemonic(row.split('\t').next().unwrap()).unwrap();
        let [rt, ra, rb] = [3, 4, 5].map(Reg::new);
        let tested = word.map_or(
            Instruction {
                rt,
                ra,
                rb,
                ..Instruction::new(op)
            },
            |word| Instruction::decode(word as u32).unwrap(),
        );
        assert_eq!(tested.op, op);
        let fields = [Field::T, Field::A, Field::B, Field::C].map(|field| tested.register(field));
        let status = (0..128)
            .map(Reg::new)
            .find(|register| !fields.contains(register))
            .unwrap();
        let words = [
            Instruction {
                ra: status,
                ..Instruction::new(Op::Fscrwr)
            },
            tested,
            Instruction {
                rt: status,
                ..Instruction::new(Op::Fscrrd)
            },
            Instruction::new(Op::Stop),
        ];
        simulator.set_register(SPE, status, status_before.unwrap_or(0));
        for (register, value) in fields.into_iter().zip([t, a, b, c]) {
            if let Some(value) = value {
                simulator.set_register(SPE, register, value);
            }
        }
        simulator.launch(
            SPE,
            &Program::from_words(&words.map(|word| word.encode().unwrap())),
            &[],
        );
        simulator.finish();
        let ours = [tested.rt, status].map(|register| simulator.register(SPE, register));
        if [result, status_after]
            .into_iter()
            .zip(ours)
            .any(|(theirs, ours)| theirs.is_some_and(|theirs| theirs != ours))
        {
            failures.push(format!("{row}\n  gave {ours:032x?}"));
        }
    }
    assert!(table.lines().count() > 766);
    assert!(
        failures.is_empty(),
        "{} rows differ:\n{}",
        failures.len(),
        failures.join("\n")
    );
}
