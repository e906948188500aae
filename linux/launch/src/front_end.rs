//! The launcher's front end: the process that the user sees, signals and waits for.

use std::os::unix::process::ExitStatusExt;

use nix::sys::signal::{SigSet, Signal, kill, raise};
use nix::unistd::{ForkResult, fork, getpid};

use super::signals::{ENDING, SignalQueue, status_of};
use super::{Attempt, Error, Job, MAX_RANKS, supervisor, tree};

/// Runs a job to its end, explains any failure on stderr and gives the exit
/// status. If a signal ends the job, it ends this process too.
///
/// The process must have no other thread, since it forks.
pub fn run(job: &Job) -> Result<u8, Error> {
    let size = match &job.share {
        Some(share) => share.placement.size(),
        None => job.groups.last().map_or(0, |group| group.ranks.end),
    };
    if size > MAX_RANKS {
        return Err(Error::TooManyRanks(size));
    }
    let signals = SignalQueue::open().attempt("watch for signals")?;
    // A shell that started us by `exec` may have left us children of its own.
    let inherited = tree::children();
    tree::adopt_orphans().attempt("watch over the ranks")?;

    let front_end = getpid();
    // SAFETY: there is no other thread, so the child inherits no held lock.
    let supervisor = match unsafe { fork() }.attempt("start a process")? {
        ForkResult::Child => {
            std::process::exit(supervisor::main(job, size, &signals, front_end).into())
        }
        ForkResult::Parent { child } => child,
    };

    let mut ended_by = None;
    let exit = loop {
        if let Some((_, exit)) = tree::reap(Some(supervisor)) {
            break exit;
        }
        let received = signals.next(None).attempt("watch for signals")?;
        let Some(received) = received.filter(|received| received.signal != Signal::SIGCHLD) else {
            continue;
        };
        if ENDING.contains(&received.signal) {
            ended_by.get_or_insert(received.signal);
        }
        if !received.from_terminal {
            let _ = kill(supervisor, received.signal);
        }
    };

    if let Some(signal) = exit.signal() {
        tree::kill_descendants(&inherited);
        eprintln!("moc: the launcher was killed by signal {signal}");
        return Ok(status_of(signal));
    }
    if let Some(signal) = ended_by {
        moc_trace::collect::finish();
        die_of(signal);
    }
    Ok(exit.code().unwrap_or(1) as u8)
}

/// A shell leaves its script only if the command died of the signal. Dying of
/// SIGQUIT would leave a core file, so then this returns.
pub fn die_of(signal: Signal) {
    if signal != Signal::SIGQUIT {
        let _ = raise(signal);
        let _ = SigSet::from(signal).thread_unblock();
    }
}
