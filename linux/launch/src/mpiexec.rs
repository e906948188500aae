//! Watching the system's `mpiexec`, while it runs a bridge on each host.
//!
//! The bridges agree on the job's status, write it as a [`status_line`] on their standard error, and
//! exit with zero, so that `mpiexec` has nothing to add. If it ends without one, a host was lost.
//! They also write when they have all [`STARTED`], since MPICH would wait for ever for a host.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{env, thread};

use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::front_end::die_of;
use super::signals::{ENDING, SignalQueue, status_of};
use super::{Attempt, Error, tree};

/// The byte that starts a report.
const MARK: u8 = 0x1e;
const LONGEST_REPORT: usize = 32;
const STATUS: &str = "\u{1e}moc-status ";
/// The line with which a bridge reports that all bridges have started.
pub const STARTED: &str = "\u{1e}moc-started\n";

pub(super) const TIMEOUT_VARIABLE: &str = "MOC_HOST_TIMEOUT";

const TICK: Duration = Duration::from_millis(100);
/// How long `mpiexec` may go on once the job has failed. It may be waiting for a host that is gone.
const TIME_TO_END: Duration = Duration::from_secs(3);

/// The line with which a bridge gives the job's status.
pub fn status_line(status: u8) -> String {
    format!("{STATUS}{status}\n")
}

/// The silence after which a host is lost.
pub fn host_timeout() -> Result<Duration, Error> {
    let text = env::var(TIMEOUT_VARIABLE).unwrap_or("30".into());
    match text.parse::<u32>() {
        Ok(0) => Ok(Duration::MAX),
        Ok(seconds) => Ok(Duration::from_secs(seconds.into())),
        Err(_) => Err(Error::Timeout(text)),
    }
}

/// What the bridges have reported.
#[derive(Default)]
struct Reports {
    started: OnceLock<()>,
    status: OnceLock<u8>,
}

/// Runs `mpiexec` to its end and gives the job's status. If a signal ends the job, it ends this
/// process too.
pub fn run_bridges(mut mpiexec: Command) -> Result<u8, Error> {
    let name = mpiexec.get_program().display().to_string();
    let timeout = host_timeout()?;
    let signals = SignalQueue::open().attempt("watch for signals")?;
    let inherited = tree::children();
    prctl::set_child_subreaper(true).attempt("watch over the bridges")?;
    let (errors, writer) = io::pipe().attempt("open a pipe")?;
    let mask = signals.original_mask;
    let in_child = move || {
        prctl::set_pdeathsig(Signal::SIGTERM)?;
        Ok(mask.thread_set_mask()?)
    };
    // SAFETY: `in_child` only makes system calls.
    let child = unsafe { mpiexec.stderr(writer).pre_exec(in_child) }.spawn();
    drop(mpiexec);
    let child = Pid::from_raw(child.attempt(format_args!("start {name}"))?.id() as i32);
    let reports = Arc::new(Reports::default());
    let relay = thread::spawn({
        let reports = reports.clone();
        move || relay(errors, &mut io::stderr(), &reports)
    });
    let (status, start, mut is_late) = (&reports.status, Instant::now(), false);

    let (mut ended_by, mut failed_at, mut is_warned) = (None, None, false);
    let exit = loop {
        if let Some((_, exit)) = tree::reap(Some(child)) {
            break Some(exit);
        }
        is_late |= reports.started.get().is_none() && start.elapsed() > timeout;
        if (is_late || ended_by.is_some() || status.get().is_some_and(|&status| status != 0))
            && failed_at.get_or_insert_with(Instant::now).elapsed() > TIME_TO_END
        {
            if std::mem::replace(&mut is_warned, true) {
                break None;
            }
            // It then removes its temporary files.
            _ = kill(child, Signal::SIGTERM);
            failed_at = None;
        }
        let received = signals.next(Some(TICK)).attempt("watch for signals")?;
        let Some(received) = received.filter(|received| received.signal != Signal::SIGCHLD) else {
            continue;
        };
        let is_ending = ENDING.contains(&received.signal);
        ended_by = ended_by.or(is_ending.then_some(received.signal));
        if !received.from_terminal {
            _ = kill(
                child,
                if is_ending {
                    Signal::SIGTERM
                } else {
                    received.signal
                },
            );
        }
    };
    if !exit.is_some_and(|exit| exit.success()) {
        tree::kill_descendants(&inherited);
    }
    // A shared `ssh` connection may hold the pipe for good.
    let deadline = Instant::now() + TIME_TO_END;
    while !relay.is_finished() && status.get().is_none() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(1));
    }

    if let Some(signal) = ended_by {
        die_of(signal);
        return Ok(status_of(signal as i32));
    }
    if is_late && reports.started.get().is_none() {
        return Err(Error::HostsLate(timeout.as_secs()));
    }
    status.get().copied().ok_or_else(|| {
        let status =
            exit.and_then(|exit| exit.signal().map(|it| status_of(it).into()).or(exit.code()));
        Error::HostLost {
            launcher: name,
            status: status.unwrap_or(1),
        }
    })
}

/// Passes on all of the job's standard error as it comes, but for the bridges' reports.
fn relay(errors: impl Read, out: &mut impl Write, reports: &Reports) -> io::Result<()> {
    let mut errors = BufReader::new(errors);
    loop {
        let text = errors.fill_buf()?;
        let plain = text
            .iter()
            .position(|&byte| byte == MARK)
            .unwrap_or(text.len());
        if text.is_empty() {
            return Ok(());
        } else if plain > 0 {
            // If nobody reads, the job goes on all the same.
            _ = out.write_all(&text[..plain]);
            errors.consume(plain);
            continue;
        }
        // What may be a report ends with its line, or before the next mark.
        let mut line = vec![MARK];
        errors.consume(1);
        while line.len() < LONGEST_REPORT
            && !line.ends_with(b"\n")
            && let Some(&byte) = errors.fill_buf()?.first().filter(|&&byte| byte != MARK)
        {
            line.push(byte);
            errors.consume(1);
        }
        let report = str::from_utf8(&line).unwrap_or_default();
        match report.strip_prefix(STATUS).map(|it| it.trim().parse()) {
            Some(Ok(status)) => _ = reports.status.set(status),
            _ if report == STARTED => _ = reports.started.set(()),
            _ => _ = out.write_all(&line),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_are_taken_out_of_any_text() {
        let text = format!("a{STARTED}b\u{1e}c\n\u{1e}{}unfinished", status_line(7));
        let (mut out, reports) = (Vec::new(), Reports::default());
        relay(text.as_bytes(), &mut out, &reports).unwrap();
        assert_eq!(out, b"ab\x1ec\n\x1eunfinished");
        assert_eq!(
            (reports.started.get(), reports.status.get()),
            (Some(&()), Some(&7))
        );
    }
}
