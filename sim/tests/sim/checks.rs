//! What checking finds, and what it lets be.

use moc_sim::{Options, Simulator};

use crate::rig::{Rig, SPE, cell_with, machine, program, run};

fn checking() -> Simulator {
    cell_with(Options {
        check: true,
        ..Options::default()
    })
}

/// `$3` and `$4` are two buffers in main storage.
fn findings(code: &str) -> Vec<String> {
    let mut cell = checking();
    let buffers = [(); 2].map(|()| cell.allocate(256).unwrap().0);
    run(cell, code, &buffers)
        .take_findings()
        .into_iter()
        .map(|finding| finding.text)
        .collect()
}

const GET: &str = "dma GET, 0x1000, $3, 256, 1";
const PUT: &str = "dma PUT, 0x1000, $3, 256, 1";
const LONG_PAUSE: &str = "il $9, 200; 9: ai $9, $9, -1; brnz $9, 9b";

#[test]
fn a_race_is_reported_once_with_its_function_and_address() {
    for (code, expected) in [
        (
            format!("{GET}; il $9, 3; 1: lqa $5, 0x1080; ai $9, $9, -1; brnz $9, 1b"),
            "reads address 0x1080 without waiting",
        ),
        (
            format!("{GET}; {LONG_PAUSE}; await 4; lqa $5, 0x1000"),
            "reads address 0x1000",
        ),
        (format!("{PUT}; stqa $5, 0x10f0"), "writes address 0x10f0"),
        (
            "dma GET, 0x1000, $3, 4, 1; stqa $5, 0x1008".into(),
            "writes address 0x1008",
        ),
        (
            format!("{GET}; dma PUT, 0x1080, $4, 16, 1"),
            "overlap in the local store",
        ),
        (
            format!("{GET}; dma PUTF, 0x1080, $4, 16, 2"),
            "overlap in the local store",
        ),
        (
            format!("{PUT}; dma GET, 0x2000, $3, 16, 1"),
            "overlap in their effective addresses",
        ),
    ] {
        let found = findings(&code);
        assert!(
            matches!(&found[..], [text] if text.contains(expected) && text.contains("_start+0x")),
            "{code}: {found:?}"
        );
    }
}

#[test]
fn sound_programs_are_let_be() {
    for code in [
        format!("{GET}; lqa $5, 0x1100; stqa $5, 0xff0; await 2; stqa $5, 0x1000"),
        format!("{PUT}; lqa $5, 0x1000; dma PUT, 0x1000, $4, 256, 1"),
        format!("{GET}; dma PUTF, 0x1000, $3, 256, 1; dma GETF, 0x1000, $4, 256, 1"),
        format!(
            "{GET}; dma BARRIER, 0, $3, 0, 2; dma PUT, 0x1000, $4, 256, 3; await 8; lqa $5, 0x1000"
        ),
        format!("{GET}; dma GET, 0x2000, $3, 256, 1"),
        "dma GET, 0x1000, $3, 16, 1; lqa $5, 0xfe0; lqa $5, 0xff0; lqa $5, 0x1000".into(),
        format!("{GET}; lqa $5, 0xff0; lqa $5, 0x1000; lqa $5, 0x10f0; lqa $5, 0x1100"),
    ] {
        assert_eq!(findings(&code), [""; 0], "{code}");
    }
}

#[test]
fn a_stack_that_outgrows_its_room_faults() {
    let recursion = "1: stqd $1, -496($1); ai $1, $1, -496; br 1b";
    let mut cell = checking();
    cell.launch(SPE, &program(&format!("ila $1, 0x3fff0; {recursion}")), &[]);
    assert!(cell.fault().contains("into the program's code and data"));

    let mut cell = machine("cell");
    cell.launch(SPE, &program(recursion), &[]);
    cell.set_register(SPE, moc_isa::Reg::STACK, 0x3fff0 << 96 | 1000 << 64);
    cell.guard_stack(SPE);
    let fault = cell.fault();
    assert!(
        fault.contains("488 bytes into the heap at 0x3fc08"),
        "{fault}"
    );
}

#[test]
fn the_high_water_mark_counts_program_heap_and_stack() {
    let code =
        "ila $1, 0x3fff0; ai $1, $1, -496; stqd $1, -16($1); ai $1, $1, 496; stqa $1, 0x1ff0";
    let store = run(machine("cell"), code, &[])
        .stats()
        .spes
        .swap_remove(0)
        .local_store;
    assert_eq!(
        (store.program + store.heap, store.stack, store.high_water),
        (0x2000, 528, 0x2000 + 528)
    );
}
