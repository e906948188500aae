//! The processes below this one.
//!
//! Ranks stay in the launcher's process group, so that rank 0 can read the
//! terminal and Ctrl-Z stops them all. They are found by descent instead: the
//! launcher is a subreaper, so every orphan below it becomes its child.

use std::collections::HashMap;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::{fmt, fs};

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

/// A process, as `/proc` shows it.
pub struct Process {
    pub pid: Pid,
    pub parent: Pid,
    pub name: String,
    pub is_zombie: bool,
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (process {})", self.name, self.pid)
    }
}

pub fn children() -> Vec<Pid> {
    let me = getpid();
    let children = descendants().into_iter().filter(|it| it.parent == me);
    children.map(|child| child.pid).collect()
}

/// All processes below this one, each after its parent.
pub fn descendants() -> Vec<Process> {
    if !has_children() {
        return Vec::new();
    }
    let mut by_parent = HashMap::<_, Vec<_>>::new();
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    for process in entries.filter_map(read_process) {
        by_parent.entry(process.parent).or_default().push(process);
    }
    let mut found = by_parent.remove(&getpid()).unwrap_or_default();
    let mut visited = 0;
    while let Some(parent) = found.get(visited).map(|process| process.pid) {
        found.extend(by_parent.remove(&parent).unwrap_or_default());
        visited += 1;
    }
    found
}

pub fn signal_descendants(signal: Signal) {
    for process in descendants() {
        let _ = kill(process.pid, signal);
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

fn read_process(entry: fs::DirEntry) -> Option<Process> {
    let pid = entry.file_name().to_str()?.parse().ok()?;
    // The line reads `PID (NAME) STATE PARENT ...`, and NAME may hold anything.
    let stat = fs::read(entry.path().join("stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    let mut fields = rest.split_whitespace();
    Some(Process {
        pid: Pid::from_raw(pid),
        is_zombie: fields.next()? == "Z",
        parent: Pid::from_raw(fields.next()?.parse().ok()?),
        name: name.into(),
    })
}
