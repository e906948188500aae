//! The supervisor: the parent of the ranks. It starts them, waits until they have all
//! succeeded or one has failed, and leaves no process behind.

mod shutdown;

use std::io::{self, Write};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getppid};

use super::control::{Control, State};
use super::failure::Failure;
use super::foreign::ForeignMpiDetector;
use super::relay::{Relay, RunningRelay};
use super::signals::{ENDING, PASSED_ON, Received, SignalQueue, status_of};
use super::spawn::{Child, start_ranks};
use super::{Attempt, Error, Job, tree};

/// How often the supervisor looks for what no signal announces.
const TICK: Duration = Duration::from_millis(100);

/// Why the job ends.
enum Ending {
    Success,
    Failure {
        rank: u32,
        failure: Failure,
    },
    Signal(Signal),
    /// A rank has turned out to be a program that MOC cannot run.
    Refusal(Error),
    /// The front end has died, or the output has nowhere to go.
    Abandoned,
}

struct Supervisor<'a> {
    job: &'a Job,
    signals: &'a SignalQueue,
    front_end: Pid,
    control: Control,
    processes: Vec<Child>,
    relay: RunningRelay,
    /// `None` in a job of one rank, which another MPI runs rightly.
    detector: Option<ForeignMpiDetector>,
    /// A failure after `MPI_Finalize`, which lets the other ranks finish.
    late_failure: Option<Ending>,
}

/// Runs the job and gives its exit status.
pub fn main(job: &Job, size: u32, signals: &SignalQueue, front_end: Pid) -> u8 {
    run(job, size, signals, front_end).unwrap_or_else(|error| {
        tree::kill_descendants(&[]);
        say(format_args!("{error}"));
        1
    })
}

fn run(job: &Job, size: u32, signals: &SignalQueue, front_end: Pid) -> Result<u8, Error> {
    // The name keeps `killall -9 mpiexec` from taking both processes at once. The
    // signal only wakes us, to find that our parent has changed.
    prctl::set_name(c"job-supervisor")
        .and_then(|()| prctl::set_pdeathsig(Signal::SIGCHLD))
        .and_then(|()| tree::adopt_orphans())
        .attempt("watch over the ranks")?;
    let (control, files) =
        Control::create(size, job.cores()?, job).attempt("create the job's memory")?;
    let detector = (size > 1)
        .then(ForeignMpiDetector::new)
        .transpose()
        .attempt("watch over the ranks")?;

    tracing::info!(ranks = size, "starting a job");
    let mut relay = Relay::new(job)?;
    let processes = start_ranks(
        job,
        &files,
        signals.original_mask,
        &mut relay,
        detector.as_ref(),
    )?;
    let mut supervisor = Supervisor {
        job,
        signals,
        front_end,
        control,
        processes,
        relay: relay.start().attempt("relay the ranks' output")?,
        detector,
        late_failure: None,
    };
    let ending = supervisor.watch().attempt("watch over the ranks")?;
    let is_success = matches!(ending, Ending::Success);
    tracing::info!(is_success, "the job is over");
    let ending = supervisor.stop(ending).attempt("stop the ranks")?;
    let written = supervisor.drain(&ending);

    Ok(match (ending, written) {
        (Ending::Signal(signal), _) => status_of(signal as i32),
        (Ending::Failure { rank, failure }, _) => {
            let piped_away =
                failure.status() == status_of(libc::SIGPIPE) && Relay::reader_has_left();
            if !piped_away && !matches!(failure, Failure::Reported { .. }) {
                say(format_args!("rank {rank} {failure}"));
            }
            failure.status()
        }
        (Ending::Refusal(error), _) => return Err(error),
        (_, Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => status_of(libc::SIGPIPE),
        (_, Err(error)) => return Err(error).attempt("write the ranks' output"),
        (Ending::Abandoned, Ok(())) => 1,
        (Ending::Success, Ok(())) => 0,
    })
}

/// Unlike `eprintln!`, this does not panic when nobody is listening.
fn say(message: std::fmt::Arguments) {
    let _ = io::stderr().write_all(format!("moc: {message}\n").as_bytes());
}

impl Supervisor<'_> {
    fn watch(&mut self) -> io::Result<Ending> {
        loop {
            let received = self.signals.next(Some(TICK))?;
            match received {
                Some(Received {
                    signal,
                    from_terminal,
                }) if ENDING.contains(&signal) => {
                    if !from_terminal {
                        tree::signal_descendants(signal);
                    }
                    return Ok(Ending::Signal(signal));
                }
                Some(Received { signal, .. }) if PASSED_ON.contains(&signal) => {
                    self.pass_on(signal)
                }
                _ => {}
            }
            if self.is_abandoned() {
                return Ok(Ending::Abandoned);
            }
            if let Some(detector) = &mut self.detector
                && let Some(refusal) = detector.check()?
            {
                return Ok(Ending::Refusal(refusal));
            }
            if let Some(ending) = self.judge_exits().or_else(|| self.judge_states()) {
                return Ok(ending);
            }
            if self.processes.iter().all(|process| !process.running) {
                return Ok(self.late_failure.take().unwrap_or(Ending::Success));
            }
        }
    }

    fn is_abandoned(&self) -> bool {
        getppid() != self.front_end || self.relay.has_failed()
    }

    /// Signals each rank's MPI process or, until there is one, its wrapper.
    fn pass_on(&self, signal: Signal) {
        for process in self.processes.iter().filter(|process| process.running) {
            let initialised = self.control.state(process.rank) == State::Initialised;
            let _ = kill(
                self.control
                    .pid(process.rank)
                    .filter(|_| initialised)
                    .unwrap_or(process.pid),
                signal,
            );
        }
    }

    /// Collects a rank's process that has ended, and any orphans on the way.
    fn reap(&mut self) -> Option<(u32, ExitStatus)> {
        loop {
            let (pid, exit) = tree::reap(None)?;
            if let Some(process) = self
                .processes
                .iter_mut()
                .find(|process| process.running && process.pid == pid)
            {
                process.running = false;
                return Some((process.rank, exit));
            }
        }
    }

    fn judge_exits(&mut self) -> Option<Ending> {
        loop {
            let (rank, exit) = self.reap()?;
            let state = self.control.state(rank);
            tracing::debug!(rank, ?state, %exit, "a rank has ended");
            match Failure::of_exit(state, exit) {
                Some(failure @ Failure::Exited { .. }) if state == State::Finalised => {
                    self.late_failure
                        .get_or_insert(Ending::Failure { rank, failure });
                }
                Some(failure) => {
                    return Some(
                        self.late_failure
                            .take()
                            .unwrap_or(Ending::Failure { rank, failure }),
                    );
                }
                None => {}
            }
        }
    }

    /// Finds the failures that no exit status shows.
    fn judge_states(&mut self) -> Option<Ending> {
        let control = &self.control;
        let uses_mpi = self.job.cell.is_some()
            || self
                .processes
                .iter()
                .any(|process| control.state(process.rank) != State::Started);
        self.processes.iter_mut().find_map(|process| {
            let rank = process.rank;
            let wrapped = control.pid(rank).filter(|&pid| pid != process.pid);
            let gone = wrapped.is_some_and(|pid| kill(pid, None) == Err(Errno::ESRCH));
            let failure = match control.state(rank) {
                State::Started if uses_mpi && !process.running => Failure::NeverInitialised,
                // The wrapper is given a moment to exit with a more telling status.
                State::Initialised
                    if gone
                        && process.missed_at.get_or_insert_with(Instant::now).elapsed() > TICK =>
                {
                    Failure::Vanished
                }
                state => Failure::announced(state)?,
            };
            Some(Ending::Failure { rank, failure })
        })
    }
}
