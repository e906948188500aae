//! The collector: a process that reads the ranks' events, writes the trace and prints the profile.
//!
//! It is in a session of its own, and ends when every process of the launcher has. So however a job
//! ends, even by `kill -9` of its process group, the trace is completed.

mod arrows;
mod file;
pub mod hosts;
mod json;
mod profile;
mod tables;
mod timeline;

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::sync::Mutex;

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::prctl;
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, fork, setsid};

use self::json::Json;
use self::timeline::Timeline;
use crate::channel::{self, Channel, RANK_VARIABLE, VARIABLE};
use crate::event::Nanoseconds;

/// How long the collector sleeps when no ring has anything, in milliseconds.
const NAP: u8 = 4;

/// What to make of a job's events.
pub struct Plan {
    pub ranks: u32,
    pub is_simulated: bool,
    pub trace: Option<File>,
    pub profile: bool,
}

/// The collector, and the pipe whose closing tells it that the job is over.
static RUNNING: Mutex<Option<(Pid, PipeWriter)>> = Mutex::new(None);

/// Starts the collector, if there is anything to collect, and names it in the environment, where
/// ranks look for it.
///
/// # Safety
/// The process has no other thread.
pub unsafe fn start(plan: Plan) -> io::Result<()> {
    // SAFETY: as the caller promises. This job may be run by a rank of another.
    unsafe { std::env::remove_var(VARIABLE) };
    if plan.trace.is_none() && !plan.profile {
        return Ok(());
    }
    let channel = Channel::create(plan.ranks, plan.is_simulated, plan.trace.is_some())?;
    // SAFETY: as the caller promises.
    unsafe { spawn(channel, |channel, end| collect(plan, channel, end)) }
}

/// Starts a collector that does this work.
///
/// # Safety
/// The process has no other thread.
unsafe fn spawn(
    (channel, memory): (Channel, File),
    work: impl FnOnce(&Channel, &PipeReader) -> io::Result<()>,
) -> io::Result<()> {
    let (end, alive) = io::pipe()?;
    // SAFETY: there is no other thread, so the child inherits no held lock.
    let collector = match unsafe { fork() }? {
        ForkResult::Child => {
            drop(alive);
            std::process::exit(main(|| work(&channel, &end)))
        }
        ForkResult::Parent { child } => child,
    };
    let path = format!("/proc/{collector}/fd/{}", memory.as_raw_fd());
    tracing::debug!(target: "moc::trace", path, "started the collector");
    // SAFETY: as the caller promises.
    unsafe {
        std::env::set_var(VARIABLE, path);
        std::env::remove_var(RANK_VARIABLE);
    }
    if let Ok(mut running) = RUNNING.lock() {
        *running = Some((collector, alive));
    }
    Ok(())
}

/// Once the job is over, waits for the collector, if there is one. Returns false if it has failed,
/// which has then been explained.
pub fn finish() -> bool {
    let Some((collector, alive)) = RUNNING.lock().ok().and_then(|mut it| it.take()) else {
        return true;
    };
    drop(alive);
    loop {
        match waitpid(collector, None) {
            Err(nix::Error::EINTR) => {}
            Ok(WaitStatus::Signaled(_, signal, _)) => {
                say(format_args!(
                    "moc: the trace's writer was killed by {signal}\n"
                ));
                return false;
            }
            Ok(WaitStatus::Exited(_, status)) => return status == 0,
            _ => return true,
        }
    }
}

/// Unlike `eprint!`, this does not panic when nobody is listening.
fn say(text: std::fmt::Arguments) {
    _ = io::stderr().write_all(text.to_string().as_bytes());
}

fn main(work: impl FnOnce() -> io::Result<()>) -> i32 {
    // The name keeps `killall mpiexec` from taking this process too.
    _ = (setsid(), prctl::set_name(c"job-collector"));
    // SAFETY: no handler is installed. A file that grows too large is then an error to report.
    _ = unsafe { signal(Signal::SIGXFSZ, SigHandler::SigIgn) };
    (!succeeds(work())).into()
}

/// Explains a failure.
fn succeeds(outcome: io::Result<()>) -> bool {
    let explain = |error: &io::Error| say(format_args!("moc: cannot write the trace: {error}\n"));
    outcome.inspect_err(explain).is_ok()
}

fn collect(plan: Plan, channel: &Channel, end: &PipeReader) -> io::Result<()> {
    let json = (plan.trace).map(|file| Json::new(file, plan.ranks, plan.is_simulated));
    let mut timeline = Timeline::new(plan.ranks, plan.is_simulated, json);
    let mut outcome = Ok(());
    drain(channel, end, |events| {
        if events.is_empty() {
            timeline.flush();
        } else if let Err(error) = channel::decode(events, |record| timeline.add(record)) {
            outcome = Err(error);
        }
    });
    let end = (!channel.is_simulated()).then(|| channel.now());
    outcome.and(conclude(timeline, end, plan.profile))
}

/// Hands over the contents of the rings until the job is over, and nothing before each nap.
fn drain(channel: &Channel, end: &PipeReader, mut take: impl FnMut(&[u8])) {
    let (mut events, mut is_over) = (Vec::new(), false);
    loop {
        let mut any = false;
        for ring in 0..channel.rings() {
            channel.read(ring, &mut events);
            if !events.is_empty() {
                any = true;
                take(&events);
            }
        }
        if is_over {
            break;
        }
        if !any {
            take(&[]);
        }
        let pipe = &mut [PollFd::new(end.as_fd(), PollFlags::POLLIN)];
        is_over = poll(pipe, if any { 0 } else { NAP }) == Ok(1);
    }
}

fn conclude(timeline: Timeline, end: Option<Nanoseconds>, wants_profile: bool) -> io::Result<()> {
    let (profile, written) = timeline.finish(end);
    if wants_profile {
        say(format_args!("{profile}"));
    }
    written
}
