//! Runs each C program in this directory on every layout. `check.h` says what one looks like.
//!
//! A simulated layout runs once with no seed, and then under `MOC_TEST_SEEDS` orders of DMA.

mod ps3;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};
use moc_tests::{FAKE_SPUFS, Layout, Run, compiled, engines_agree, root};

const DEFAULT_SEEDS: u32 = 2;

/// A simulated job that hangs while polling ends here. No program needs a tenth of it.
const MAX_CYCLES: u64 = 10_000_000_000;

fn main() -> ExitCode {
    let seeds = env::var("MOC_TEST_SEEDS").map_or(DEFAULT_SEEDS, |seeds| seeds.parse().unwrap());
    let files = fs::read_dir(root().join("tests/behaviour")).unwrap();
    let mut sources: Vec<PathBuf> = files.map(|file| file.unwrap().path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    sources.sort();

    let mut trials = Vec::new();
    for source in &sources {
        trials.push(trial(source, "native", move |source| {
            natively(source, "", seeds)
        }));
        trials.push(trial(source, "native_streamed", |source| {
            natively(source, "-x MOC_SINGLE_COPY=0", 0)
        }));
        trials.push(trial(source, "spes", move |source| {
            simulated(Layout::Spes, source, seeds)
        }));
        trials.push(trial(source, "mixed", move |source| {
            simulated(Layout::Mixed, source, seeds)
        }));
        trials.push(trial(source, "spufs", through_spufs));
        let on_engines = move |source: &Path| on_every_engine(source, seeds);
        trials.push(trial(source, "engines", on_engines).with_ignored_flag(true));
        let on_ps3 = |source: &Path| passes(ps3::job("run", source, 1));
        trials.push(trial(source, "ps3", on_ps3).with_ignored_flag(true));
        trials.push(trial(source, "open_mpi", on_open_mpi).with_ignored_flag(true));
    }
    for (name, test) in ps3::OTHERS {
        trials.push(trial(name.as_ref(), "ps3", move |_| test()).with_ignored_flag(true));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trial(source: &Path, place: &str, run: impl FnOnce(&Path) + Send + 'static) -> Trial {
    let source = source.to_owned();
    Trial::test(
        format!("{}::{place}", source.file_stem().unwrap().display()),
        move || {
            run(&source);
            Ok(())
        },
    )
}

/// The seed also picks the number of ranks, from 3 to 8.
fn ranks(seed: u32) -> u32 {
    [4, 3, 8, 5, 3, 6, 3, 7][seed as usize % 8]
}

fn natively(source: &Path, options: &str, seeds: u32) {
    for seed in 0..=seeds {
        // Ranks that share cores have their own collectives, and both kinds run on any machine.
        let mut job = Layout::Native.job(options, ranks(seed), source, &seed.to_string());
        job.env("MOC_CORES", if seed % 3 == 2 { "1" } else { "8" });
        passes(job);
    }
}

fn simulated(layout: Layout, source: &Path, seeds: u32) {
    for seed in 0..=seeds {
        passes(simulated_job(layout, "", source, seed));
    }
}

fn simulated_job(layout: Layout, options: &str, source: &Path, seed: u32) -> Command {
    let mut options = format!("--max-cycles {MAX_CYCLES} {options}");
    if seed > 0 {
        options += &format!(" --seed {seed}");
    }
    layout.job(&options, ranks(seed), source, &seed.to_string())
}

fn on_every_engine(source: &Path, seeds: u32) {
    for seed in 0..=seeds {
        let layout = if seed % 3 == 2 {
            Layout::Mixed
        } else {
            Layout::Spes
        };
        engines_agree(layout, seed % 2 == 1, |options| {
            simulated_job(layout, options, source, seed)
        });
    }
}

fn through_spufs(source: &Path) {
    let mut job = Layout::Mixed.job("--machine spufs", ranks(0), source, "0");
    job.env(FAKE_SPUFS, "ps3,1");
    passes(job);
}

fn on_open_mpi(source: &Path) {
    let mut compiler = Command::new("mpicc.openmpi");
    let program = compiled(
        compiler.arg("-I").arg(source.with_file_name("peer")),
        source,
        "openmpi",
    );
    let mut job = Command::new("mpiexec.openmpi");
    job.args(["--allow-run-as-root", "--oversubscribe", "-n", "4"])
        .arg(program);
    passes(job);
}

fn passes(mut job: Command) {
    let outcome = job.run();
    assert!(
        outcome.succeeds() == "passed\n" && outcome.stderr.is_empty(),
        "{outcome}"
    );
}
