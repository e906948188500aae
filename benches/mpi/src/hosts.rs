//! Two hosts: MOC over each peer, beside that peer alone on the same link.
//!
//! The hosts are those of `tests/hosts/cluster`. Each has half the cores, which under MOC its rank
//! shares with its bridge.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use anyhow::{Context, Result};

use crate::cases::gigabytes_a_second;
use crate::mpi::{output, source};
use crate::table::{heading, median, rounded, row};

/// Each peer's name, the suffix of its commands, and its launcher's flags.
const PEERS: [(&str, &str, &str); 2] = [
    ("Open MPI", "openmpi", "--bind-to none"),
    ("MPICH", "mpich", ""),
];

/// A name, a program, and the bytes of a message.
const CASES: [(&str, &str, u32); 10] = [
    ("Latency, 8 B, µs", "pingpong", 8),
    ("Latency, 1 KiB, µs", "pingpong", 1 << 10),
    ("Latency, 16 KiB, µs", "pingpong", 16 << 10),
    ("Latency, 32 KiB, µs", "pingpong", 32 << 10),
    ("Latency, 64 KiB, µs", "pingpong", 64 << 10),
    ("Latency, 128 KiB, µs", "pingpong", 128 << 10),
    ("Latency, 1 MiB, µs", "pingpong", 1 << 20),
    ("Stream of 8 B, GB/s", "stream", 8),
    ("Stream of 1 MiB, GB/s", "stream", 1 << 20),
    ("Stream of 4 MiB, GB/s", "stream", 4 << 20),
];

pub fn compare(bin: &Path, rounds: u32, is_chosen: impl Fn(&str) -> bool) -> Result<()> {
    for (peer, suffix, flags) in PEERS {
        let title = format!("Two hosts over {peer}, medians");
        heading(&title, vec!["MOC", "Bare", "MOC / bare"]);
        for (name, program, bytes) in CASES.into_iter().filter(|case| is_chosen(case.0)) {
            let mut ours = in_cluster(bin.join("moc"))?;
            ours.args(["run", "--bridge", suffix, "--hosts", "a,b", "-n", "2"]);
            ours.arg(build(bin, bin.join("mpicc"), program, "moc")?);
            let mut bare = in_cluster(format!("mpiexec.{suffix}").into())?;
            bare.args(flags.split_whitespace());
            bare.args(["-host", "a,b", "-n", "2"]);
            bare.arg(build(
                bin,
                format!("mpicc.{suffix}").into(),
                program,
                suffix,
            )?);
            let mut jobs = [ours, bare];
            for job in &mut jobs {
                job.arg(bytes.to_string());
            }

            let mut columns = [const { Vec::new() }; 3];
            for _ in 0..rounds {
                let [ours, bare] = jobs.each_mut().map(|job| measure(job, program, bytes));
                let (ours, bare) = (ours?, bare?);
                for (column, figure) in columns.iter_mut().zip([ours, bare, ours / bare]) {
                    column.push(figure);
                }
            }
            row(name, columns.into_iter().filter_map(median).map(rounded));
        }
    }
    Ok(())
}

fn in_cluster(launcher: PathBuf) -> Result<Command> {
    let cluster = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/hosts/cluster");
    let cores = (thread::available_parallelism()?.get() / 2).max(1);
    let mut command = Command::new(cluster);
    command
        .arg(launcher)
        .env("CLUSTER_CORES", cores.to_string());
    Ok(command)
}

fn build(bin: &Path, compiler: PathBuf, program: &str, suffix: &str) -> Result<PathBuf> {
    let directory = bin.join("bench/hosts");
    fs::create_dir_all(&directory)?;
    let executable = directory.join(program).with_extension(suffix);
    let mut compiler = Command::new(compiler);
    compiler
        .args(["-O2", "-DPAUSE_AT_END"])
        .arg(source(program));
    output(compiler.arg("-o").arg(&executable))?;
    Ok(executable)
}

fn measure(job: &mut Command, program: &str, bytes: u32) -> Result<f64> {
    let text = output(job)?;
    let time = (text.trim().parse()).with_context(|| format!("{job:?} printed {text:?}"))?;
    Ok(match program {
        "stream" => gigabytes_a_second(bytes, time),
        _ => time,
    })
}
