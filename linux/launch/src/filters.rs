//! Telling which of the processes that the ranks have left behind are still writing their output.
//!
//! A *filter*, such as `gzip` in `program > >(gzip > log.gz)`, reads its standard input or a named
//! FIFO from another process of the job. It ends by itself once that writer is gone, so it is worth
//! waiting for, and so are its children. Any other process might run for ever.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use nix::unistd::{Pid, getpid};

use super::tree::{self, Process};

/// A process's descriptor of a pipe.
struct PipeEnd {
    /// The pipe's device and inode.
    pipe: (u64, u64),
    is_written: bool,
    /// Whether it is the standard input, or was opened by name.
    is_input: bool,
}

fn pipe_ends(pid: Pid) -> Vec<PipeEnd> {
    let end = |entry: fs::DirEntry| {
        let file = fs::metadata(entry.path())
            .ok()
            .filter(|it| it.file_type().is_fifo())?;
        // The permissions of the link itself show how the file was opened.
        let is_written = entry.metadata().ok()?.mode() & libc::S_IWUSR != 0;
        let is_named = entry.path().read_link().ok()?.is_absolute();
        Some(PipeEnd {
            pipe: (file.dev(), file.ino()),
            is_written,
            is_input: !is_written && (is_named || entry.file_name() == "0"),
        })
    };
    let entries = fs::read_dir(format!("/proc/{pid}/fd"))
        .into_iter()
        .flatten();
    entries.flatten().filter_map(end).collect()
}

/// Divides the running descendants of this process into the filters and the others.
pub fn find() -> (Vec<Process>, Vec<Process>) {
    let mut processes = tree::descendants();
    processes.retain(|process| !process.is_zombie);
    if processes.is_empty() {
        return Default::default();
    }
    let ends: Vec<_> = processes.iter().map(|it| pipe_ends(it.pid)).collect();

    // A process that feeds itself, or is fed by its own child, never sees the end of its input.
    let mut written_below = HashMap::<Pid, HashSet<_>>::new();
    for (process, ends) in processes.iter().zip(&ends).rev() {
        let written = written_below.entry(process.pid).or_default();
        written.extend(ends.iter().filter(|end| end.is_written).map(|end| end.pipe));
        let written = written.clone();
        written_below
            .entry(process.parent)
            .or_default()
            .extend(written);
    }
    // Nor is the launcher's own input any rank's output.
    let outside: HashSet<_> = pipe_ends(getpid()).iter().map(|end| end.pipe).collect();

    let mut filters = HashSet::new();
    for (process, ends) in processes.iter().zip(&ends) {
        let is_fed = |end: &PipeEnd| {
            end.is_input
                && !outside.contains(&end.pipe)
                && !written_below[&process.pid].contains(&end.pipe)
        };
        if filters.contains(&process.parent) || ends.iter().any(is_fed) {
            filters.insert(process.pid);
        }
    }
    processes
        .into_iter()
        .partition(|it| filters.contains(&it.pid))
}
