//! Checking the files that a job is to write, before any of them is created.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use moc_launch::{MAX_RANKS, Output};

use super::Group;
use super::options::JobOptions;
use crate::files;

/// Fails if an output of the job would replace one of its inputs, or another output.
pub fn check(job: &JobOptions, output: &Output, groups: &[Group]) -> Result<()> {
    let inputs = inputs(job, groups);
    let reports = [
        ("--trace", &job.observe.trace),
        ("--stats", &job.cell.stats),
    ];
    for (option, path) in reports {
        if let Some(path) = path {
            ensure!(
                !holds_something_else(path),
                "{option} would overwrite {}, which is not JSON; name the file to write, as in \
                 {option} FILE.json",
                path.display()
            );
            files::protect_inputs(option, path, &inputs)?;
        }
    }
    if let (Some(trace), Some(stats)) = (&job.observe.trace, &job.cell.stats) {
        ensure!(
            !files::is_same(trace, stats),
            "--trace and --stats both name {}",
            trace.display()
        );
    }
    if let Output::Files(output) = output {
        let option = output
            .rank_digits
            .map_or("--output-dir", |_| "--output-filename");
        for rank in 0..super::size(groups).min(MAX_RANKS) {
            for path in output.paths(rank) {
                files::protect_inputs(option, &path, &inputs)?;
            }
        }
    }
    Ok(())
}

/// The files that the job may read, as far as its command line tells.
fn inputs(job: &JobOptions, groups: &[Group]) -> Vec<PathBuf> {
    let mut inputs = vec![PathBuf::from("/dev/stdin")];
    inputs.extend(job.hosts.hostfile.clone());
    inputs.extend(job.cell.machine_file().map(Into::into));
    for group in groups {
        let directory = group.directory.clone().unwrap_or_default();
        inputs.push(group.program.path.clone());
        inputs.extend(group.argv[1..].iter().map(|word| directory.join(word)));
    }
    inputs
}

/// Whoever takes the option for a switch has put a program or its source in the place of its file.
fn holds_something_else(path: &Path) -> bool {
    let first_byte = || {
        let mut byte = [0];
        files::open_text(path)
            .and_then(|mut file| file.read_exact(&mut byte))
            .ok()?;
        Some(byte[0])
    };
    // `/dev/stdout` and `/dev/fd/N` may lead to a file that the shell has opened for this purpose.
    let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd"]
        .iter()
        .any(|it| path.starts_with(it));
    path.is_file()
        && !is_stream
        && path.extension().is_none_or(|it| it != "json")
        && first_byte().is_some_and(|it| it != b'{')
}
