//! The processes below this one.
//!
//! Ranks stay in the launcher's process group, so that rank 0 can read the
//! terminal and Ctrl-Z stops them all. They are found by descent instead: the
//! launcher is a subreaper, so every orphan below it becomes its child.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{Id, WaitPidFlag, waitid, waitpid};
use nix::unistd::{Pid, getpid};

/// Makes this process a subreaper. `qemu-user` does not know the call, and there a job runs
/// without the promise that no orphan outlives it.
pub fn adopt_orphans() -> nix::Result<()> {
    match nix::sys::prctl::set_child_subreaper(true) {
        Err(Errno::EINVAL) => Ok(()),
        result => result,
    }
}

/// Collects `child`, or any child, if it has ended.
pub fn reap(child: Option<Pid>) -> Option<(Pid, ExitStatus)> {
    let mut status = 0;
    // SAFETY: `status` is a valid place for the result. (nix's wrapper would lose
    // a child that was killed by a real-time signal.)
    let pid = unsafe { libc::waitpid(child.map_or(-1, Pid::as_raw), &mut status, libc::WNOHANG) };
    (pid > 0).then(|| (Pid::from_raw(pid), ExitStatus::from_raw(status)))
}

pub fn has_children() -> bool {
    waitid(
        Id::All,
        WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT,
    ) != Err(Errno::ECHILD)
}

pub fn children() -> Vec<Pid> {
    if has_children() {
        children_of(getpid(), &parentage()).collect()
    } else {
        Vec::new()
    }
}

pub fn signal_descendants(signal: Signal) {
    let parentage = parentage();
    let mut unvisited: Vec<Pid> = children_of(getpid(), &parentage).collect();
    while let Some(pid) = unvisited.pop() {
        let _ = kill(pid, signal);
        unvisited.extend(children_of(pid, &parentage));
    }
}

/// Kills and collects everything below this process but `spared`, a generation
/// at a time: a child's ID cannot be reused before it is collected.
pub fn kill_descendants(spared: &[Pid]) {
    loop {
        let mut generation = children();
        generation.retain(|child| !spared.contains(child) && kill(*child, Signal::SIGKILL).is_ok());
        if generation.is_empty() {
            return;
        }
        for child in generation {
            let _ = waitpid(child, None);
        }
    }
}

fn children_of(parent: Pid, parentage: &[(Pid, Pid)]) -> impl Iterator<Item = Pid> {
    parentage
        .iter()
        .filter(move |pair| pair.1 == parent)
        .map(|pair| pair.0)
}

/// Every process with its parent.
fn parentage() -> Vec<(Pid, Pid)> {
    let pair = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        // The line reads `PID (NAME) STATE PARENT ...`, and NAME may hold anything.
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let after_name = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
        let parent = after_name.split_whitespace().nth(1)?.parse().ok()?;
        Some((Pid::from_raw(pid), Pid::from_raw(parent)))
    };
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(pair)
        .collect()
}
