//! What a simulated run counts, and that it repeats exactly.

use std::fs;

use moc_tests::{Layout, Run};
use serde_json::{Value, json};

use crate::program;

/// A job's output and its `--stats`.
fn observe(
    layout: Layout,
    options: &str,
    ranks: u32,
    source: &str,
    arguments: &str,
) -> (String, Value) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = format!("{options} --stats {}", file.path().display());
    let output = layout
        .job(&options, ranks, source, arguments)
        .run()
        .succeeds()
        .to_owned();
    (
        output,
        serde_json::from_slice(&fs::read(file).unwrap()).unwrap(),
    )
}

fn transfers(from: u32, to: u32, bytes: u32) -> Value {
    let arguments = format!("{from} {to} {bytes}");
    observe(Layout::Mixed, "", 3, &program("one_message.c"), &arguments).1["ppu"].take()
}

fn counts([get_memcpy, get_dma]: [u32; 2], [put_memcpy, put_dma]: [u32; 2]) -> Value {
    json!({"get": {"memcpy": get_memcpy, "dma": get_dma}, "put": {"memcpy": put_memcpy, "dma": put_dma}})
}

#[test]
fn a_get_turns_to_dma_after_156_bytes() {
    for (bytes, gets) in [(1, [1, 0]), (156, [1, 0]), (157, [0, 1]), (40000, [0, 1])] {
        assert_eq!(
            transfers(1, 0, bytes),
            counts(gets, [0, 0]),
            "{bytes} bytes"
        );
    }
}

#[test]
fn a_put_turns_to_dma_after_2210_bytes() {
    for (bytes, puts) in [(1, [1, 0]), (2210, [1, 0]), (2211, [0, 1]), (40000, [0, 1])] {
        assert_eq!(
            transfers(0, 1, bytes),
            counts([0, 0], puts),
            "{bytes} bytes"
        );
    }
}

#[test]
fn the_ppu_counts_only_payloads_that_it_moves() {
    assert_eq!(transfers(1, 2, 5000), counts([0, 0], [0, 0]));
    assert_eq!(transfers(0, 1, 0), counts([0, 0], [0, 0]));
}

#[test]
fn the_same_run_gives_the_same_output_and_cycles() {
    for layout in [Layout::Spes, Layout::Mixed] {
        let ring = |options| observe(layout, options, 8, "examples/ring.c", "");
        let (plain, seeded) = (ring(""), ring("--seed 5"));
        assert_eq!(plain, ring(""));
        assert_eq!(seeded, ring("--seed 5"));
        assert_ne!(plain.1["cycles"], seeded.1["cycles"]);
    }
}

#[test]
fn each_spe_accounts_for_all_its_cycles() {
    let (_, stats) = observe(Layout::Mixed, "", 4, "examples/ring.c", "");
    let spes = stats["spes"].as_array().unwrap();
    assert_eq!(
        spes.iter().map(|spe| &spe["rank"]).collect::<Vec<_>>(),
        [1, 2, 3]
    );
    for spe in spes {
        let buckets = spe["buckets"].as_object().unwrap().values();
        assert_eq!(
            buckets.map(Value::as_u64).sum::<Option<u64>>(),
            spe["cycles"].as_u64()
        );
        assert!(
            spe["instructions"].as_u64() > Some(0)
                && spe["cycles"].as_u64() <= stats["cycles"].as_u64()
        );
    }
}

#[test]
fn a_machine_can_have_more_spes() {
    let ping_pong = program("largest_block.c");
    for layout in [Layout::Spes, Layout::Mixed] {
        let (output, stats) = observe(layout, "--spes 64", 64, &ping_pong, "");
        assert!(output.starts_with("2016 "), "{output}");
        assert!(stats["spes"].as_array().unwrap().len() >= 63);
    }
    let refusal = |options, ranks| Layout::Spes.job(options, ranks, &ping_pong, "").run();
    refusal("", 9).fails(1, &["has only 8 SPEs", "`--spes 9`"]);
    refusal("--spes 2", 3).fails(1, &["has only 2 SPEs", "`--spes 3`"]);
    refusal("", 129).fails(1, &["`--spes` simulates up to 128"]);
}
