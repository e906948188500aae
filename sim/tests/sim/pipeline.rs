//! The rules of issue, and the listing that explains them.

use moc_sim::{Bucket, MachineSpec, Options, SpeId, Timing, Wake};

use crate::experiments::{IBM_CYCLES, IBM_LISTING, issue_cycles, loop_cycles};
use crate::rig::{Rig, SPE, cell_with, machine, program, run};

fn cycles(name: &str, code: &str) -> Vec<u64> {
    issue_cycles(machine(name), &code.split(';').collect::<Vec<_>>())
}

fn listing(code: &str) -> String {
    let (program, spec) = (program(code), MachineSpec::open("cell").unwrap());
    Timing {
        range: program.parts().remove(0),
        program: &program,
        spec: &spec,
    }
    .to_string()
}

#[test]
fn the_listing_names_the_store_that_a_late_load_follows() {
    let after = |store: &str| listing(&format!("{store}; lqd $6, 16($4); fa $6, $6, $6"));
    assert!(after("stqd $5, 0($3)").contains(", held back by stqd at "));
    for unrelated in [
        "stqd $5, 0($4)",
        "stqd $5, 32($1)",
        "stqd $5, 0($3); ai $4, $4, 16",
    ] {
        assert!(!after(unrelated).contains("held back"), "{unrelated}");
    }
    let copy = listing("1: lqd $6, 0($4); ai $4, $4, 16; stqd $6, 0($3); brnz $6, 1b");
    assert!(copy.contains("; the next lqd at "), "{copy}");
}

#[test]
fn only_an_aligned_even_and_odd_pair_issues_together() {
    assert_eq!(
        cycles("cell", "il $3, 0; lnop; lnop; il $4, 0; lnop; lnop"),
        [0, 0, 1, 2, 3, 4]
    );
    assert_eq!(cycles("cell", "il $3, 0; fsm $4, $3"), [0, 2]);
}

#[test]
fn double_precision_stalls_the_cell_but_not_the_powerxcell() {
    let code = "dfa $3, $4, $4; lnop; dfm $5, $4, $4; dfa $6, $5, $5";
    assert_eq!(cycles("cell", code), [0, 7, 8, 21]);
    assert_eq!(cycles("powerxcell", code), [0, 0, 1, 10]);
}

#[test]
fn a_hint_lasts_until_another_and_must_be_early_enough() {
    let body = "ai $3, $3, -1; nop; nop";
    assert_eq!(loop_cycles("cell", "", body), 3.0 + 18.0);
    assert_eq!(loop_cycles("cell", "hbrr 2f, 1f", body), 3.0);
    assert_eq!(
        loop_cycles("cell", "hbrr 2f, 1f; hbrr 1f, 1f", body),
        3.0 + 18.0
    );
    assert_eq!(
        loop_cycles("cell", "", &format!("hbrr 2f, 1b; {body}")),
        5.0 + 18.0
    );
}

#[test]
fn loads_in_every_cycle_starve_fetch_unless_hbrp_makes_room() {
    let starved =
        |code: &str| run(machine("cell"), code, &[]).stats().spes[0].buckets[Bucket::FetchMiss];
    assert!(starved(".rept 100; lqa $3, 0; .endr") > 0);
    assert_eq!(
        starved(".rept 10; .rept 15; lqa $3, 0; .endr; hbrp; .endr"),
        0
    );
}

#[test]
fn dma_takes_the_port_from_loads() {
    let mut cell = machine("cell");
    let main = cell.allocate(16384).unwrap();
    let code = "dma GET, 0x4000, $3, 16384, 0; il $4, 500; hbrr 2f, 1f
        1: ai $4, $4, -1; .rept 8; lqa $5, 0; .endr; 2: brnz $4, 1b";
    let conflicts = run(cell, code, &[main.0]).stats().spes[0].buckets[Bucket::PortConflict];
    assert!((64..=128).contains(&conflicts), "{conflicts}");
}

#[test]
fn code_that_is_rewritten_by_a_store_or_by_dma_runs_anew() {
    let mut cell = machine("cell");
    let own = cell.local_store_address(SPE);
    let code = "brsl $0, patch; lqr $5, second; stqr $5, patch; sync; brsl $0, patch
        ila $4, third; a $3, $3, $4; dma GET, patch, $3, 16, 0; await 1; sync; brsl $0, patch; br done
        .balign 16; patch: ai $10, $10, 1; bi $0
        .balign 16; second: ai $10, $10, 20; bi $0
        .balign 16; third: ai $10, $10, 300; bi $0
        done:";
    cell = run(cell, code, &[own.0]);
    assert_eq!(cell.scalar(SPE, 10), 321);
}

/// Neighbours pass a token round while they compute, so each depends on the others' timing.
#[test]
fn neither_observing_nor_pausing_changes_a_run() {
    let code = program(
        "il $6, 30
      1: dma PUT, 0x4000, $4, 1024, 1; dma SNDSIGF, 0x100c, $3, 4, 1
         ori $7, $5, 0
      2: lqa $8, 0x8000; mpy $9, $8, $8; fa $9, $7, $7; dfa $9, $7, $7; ai $7, $7, -1; brnz $7, 2b
         rdch $7, $SPU_RdSigNotify1; ai $6, $6, -1; await 2; rchcnt $7, $ch3; brnz $7, 3f; brnz $6, 1b
      3:",
    );
    let outcome = |options, pause: u64| {
        let mut cell = cell_with(options);
        for spe in 0..8 {
            let next = SpeId((spe + 1) % 8);
            let arguments = [
                cell.signal_address(next, moc_sim::Signal::One).0,
                cell.local_store_address(next).0 + 0x8000,
                20 + spe as u64,
            ];
            cell.launch(SpeId(spe), &code, &arguments);
        }
        while cell.run_until(Some(cell.now() + moc_sim::Cycles(pause))) != Wake::Idle {}
        let spes = cell.stats().spes;
        for spe in &spes {
            assert_eq!(spe.buckets.total(), spe.cycles.0);
        }
        assert!(spes[0].instructions > 200);
        spes.into_iter()
            .map(|spe| {
                (
                    spe.instructions,
                    spe.buckets[Bucket::PortConflict],
                    spe.dma.put.total_latency,
                )
            })
            .collect::<Vec<_>>()
    };
    for seed in [None, Some(3)] {
        let plain = outcome(
            Options {
                seed,
                ..Options::default()
            },
            u64::MAX,
        );
        assert_eq!(
            outcome(
                Options {
                    seed,
                    profile: true,
                    check: true,
                    trace: true
                },
                u64::MAX
            ),
            plain
        );
        // Pausing at every cycle lets no SPE run ahead of another.
        assert_eq!(
            outcome(
                Options {
                    seed,
                    ..Options::default()
                },
                1
            ),
            plain
        );
    }
}

#[test]
fn the_profile_gives_each_function_its_cycles() {
    let code = "brsl $0, slow; br done
        .global slow; slow: dfa $3, $3, $3; dfa $3, $3, $3; bi $0
        .global done; done:";
    let spe = run(
        cell_with(Options {
            profile: true,
            ..Options::default()
        }),
        code,
        &[],
    )
    .stats()
    .spes
    .swap_remove(0);
    let functions: Vec<_> = spe
        .functions
        .iter()
        .map(|function| (function.name.as_str(), function.cycles.0))
        .collect();
    assert_eq!(
        functions,
        [("slow", 13 + 7 + 19), ("_start", 2 * 19), ("done", 1)]
    );
    assert_eq!(spe.cycles.0, 39 + 38 + 1);
}

#[test]
fn the_listing_has_ibms_cycles_and_names_each_stall() {
    let text = listing(&IBM_LISTING.join("\n"));
    let rows: Vec<_> = text.lines().skip(2).take(17).collect();
    let cycles: Vec<u64> = rows
        .iter()
        .map(|row| row.split_whitespace().nth(1).unwrap().parse().unwrap())
        .collect();
    assert_eq!(cycles, IBM_CYCLES);
    assert!(
        rows[0].contains(" 0D ") && rows[10].contains(" 1  ") && rows[14].contains(" 0d "),
        "{text}"
    );
    let writer = program("").entry() + 12;
    assert!(
        rows[5].contains(" ----789012 ")
            && rows[5].ends_with(&format!("4 dependency: $13 from lqx at {:x}", writer.0)),
        "{text}"
    );

    let text = listing(
        "1: hbrr 2f, 1b; .rept 8; lnop; .endr; mpy $4, $5, $5; fa $6, $5, $5; ai $3, $3, -1; 2: brnz $3, 1b; dfa $7, $5, $5; bi $0",
    );
    for note in [
        "1 float conflict",
        "hint wait",
        "17 cycles an iteration",
        "6 double precision: after dfa",
        "taken: 18 branch miss",
    ] {
        assert!(text.contains(note), "{note}:\n{text}");
    }
}
