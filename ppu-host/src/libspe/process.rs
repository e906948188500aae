//! The emulator's process: holding its threads still, and telling whether they all wait.

use std::fs;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;

/// After a hold, the threads get to run for at least this part of its length.
const RUNNING_PART: u32 = 4;

pub struct Process {
    pub pid: Pid,
    hold: Mutex<Hold>,
}

#[derive(Clone, Copy)]
enum Hold {
    Since(Instant),
    NotBefore(Instant),
}

impl Process {
    pub fn new(pid: u32) -> Self {
        Self {
            pid: Pid::from_raw(pid.cast_signed()),
            hold: Mutex::new(Hold::NotBefore(Instant::now())),
        }
    }

    fn state(&self) -> MutexGuard<'_, Hold> {
        self.hold.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stops every thread until [`Process::release`]. That takes as long as hundreds of atomic
    /// commands, so one hold should serve many.
    pub fn hold(&self) {
        let mut state = self.state();
        if let Hold::NotBefore(earliest) = *state {
            std::thread::sleep(earliest.saturating_duration_since(Instant::now()));
            // These fail only for a process that has ended, and so is still.
            _ = kill(self.pid, Signal::SIGSTOP);
            let changes = WaitPidFlag::WSTOPPED | WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT;
            while waitid(Id::Pid(self.pid), changes) == Err(Errno::EINTR) {}
            *state = Hold::Since(Instant::now());
        }
    }

    /// For how long it has been held, if it is.
    pub fn held_for(&self) -> Option<Duration> {
        match *self.state() {
            Hold::Since(start) => Some(start.elapsed()),
            Hold::NotBefore(_) => None,
        }
    }

    pub fn release(&self) {
        if let Some(held) = self.held_for() {
            _ = kill(self.pid, Signal::SIGCONT);
            *self.state() = Hold::NotBefore(Instant::now() + held / RUNNING_PART);
        }
    }

    /// If every thread sleeps on a futex with no time limit, how often each has been switched out.
    /// Between two equal answers no thread has run, and then none is left to wake another.
    pub fn quiescence(&self) -> Option<Vec<String>> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.pid)).ok()?;
        let switches = |thread: std::io::Result<fs::DirEntry>| {
            let path = thread.ok()?.path();
            let [call, status] = ["syscall", "status"].map(|it| fs::read_to_string(path.join(it)));
            let (call, status) = (call.ok()?, status.ok()?);
            let words = Vec::from_iter(call.split(' '));
            let waits = words[0].parse() == Ok(libc::SYS_futex) && words.get(4) == Some(&"0x0");
            // The first thread stays in the list after `pthread_exit`.
            let counts = status.lines().filter(|line| line.contains("ctxt_switches"));
            (waits || status.contains("State:\tZ")).then(|| counts.collect())
        };
        threads.map(switches).collect()
    }
}
