//! Cycles and bytes of five scalar programs, at each level of optimisation.
//!
//! Simulation is deterministic, so a target that is missed is an error.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use moc_compiler::object::SectionKind;

use crate::{ir_of, output_of};

/// Each program, and whether loops rather than calls take its time.
const PROGRAMS: [(&str, bool); 5] = [
    ("sort", true),
    ("checksum", true),
    ("hash_table", true),
    ("stencil", true),
    ("parser", false),
];
/// How many times as fast as `-O0` `-O2` must be.
const LEAST_SPEED_UP: f64 = 3.0;
/// The largest share of its cycles that a loop-bound program may lose to branch misses.
const MOST_MISSES: f64 = 0.2;

struct Figures {
    /// Without those in which the SPE waits for the PPE.
    cycles: u64,
    /// The share of them that branch misses take.
    misses: f64,
    /// Of the program's own code.
    bytes: u32,
    output: String,
}

pub fn report(moc: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let mut shortfalls = Vec::new();
    println!("Simulated cycles on one SPE\n");
    println!(
        "| Program | -O0 cycles | -Os cycles | -O2 cycles | -O0 / -O2 | -O2 branch misses | -O0, -Os, -O2 bytes |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (name, is_loop_bound) in PROGRAMS {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("programs/{name}.c"));
        let native = scratch.path().join(name);
        output_of(Command::new("cc").arg(&source).arg("-o").arg(&native))?;
        let expected = output_of(&mut Command::new(&native))?;
        let at = |level| {
            let figures = measure(moc, &source, level, scratch.path())?;
            ensure!(
                figures.output == expected,
                "{name} {level} prints {:?}, not {expected:?}",
                figures.output
            );
            Ok(figures)
        };
        let (plain, small, fast) = (at("-O0")?, at("-Os")?, at("-O2")?);
        let speed_up = plain.cycles as f64 / fast.cycles as f64;
        println!(
            "| {name} | {} | {} | {} | {speed_up:.1} | {:.0}% | {}, {}, {} |",
            plain.cycles,
            small.cycles,
            fast.cycles,
            100.0 * fast.misses,
            plain.bytes,
            small.bytes,
            fast.bytes,
        );
        if speed_up < LEAST_SPEED_UP || is_loop_bound && fast.misses >= MOST_MISSES {
            shortfalls.push(name);
        }
    }
    ensure!(
        shortfalls.is_empty(),
        "too slow at -O2: {}",
        shortfalls.join(", ")
    );
    Ok(())
}

fn measure(moc: &Path, source: &Path, level: &str, scratch: &Path) -> Result<Figures> {
    let (program, stats) = (scratch.join("program.spu"), scratch.join("stats.json"));
    output_of(
        Command::new(moc)
            .args(["cc", level, "-o"])
            .args([&program, source]),
    )?;
    let output = output_of(
        Command::new(moc)
            .args(["run", "--stats"])
            .args([&stats, &program]),
    )?;
    let stats: serde_json::Value = serde_json::from_slice(&std::fs::read(stats)?)?;
    let count = |path: &str| {
        let found = stats.pointer(&format!("/spes/0/{path}"));
        (found.and_then(|count| count.as_u64()))
            .with_context(|| format!("the statistics lack {path}"))
    };
    let cycles = count("cycles")? - count("buckets/stopped")?;

    let object = moc_compiler::codegen::compile(&ir_of(moc, source, level)?)?;
    let code = object
        .sections()
        .filter(|(_, section)| section.kind == SectionKind::Text);
    Ok(Figures {
        cycles,
        misses: count("buckets/branch_miss")? as f64 / cycles as f64,
        bytes: code.map(|(_, section)| section.size()).sum(),
        output,
    })
}
