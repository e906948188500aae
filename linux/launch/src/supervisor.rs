//! The supervisor: the parent of the ranks. It starts them, waits until they have all
//! succeeded or one has failed, and leaves no process behind.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::prctl;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::waitpid;
use nix::unistd::{Pid, getpid, getppid};

use super::control::{BOOTSTRAP_VARIABLE, Control, JobFiles, State};
use super::failure::Failure;
use super::relay::{Relay, RunningRelay};
use super::signals::{ENDING, PASSED_ON, Received, SignalQueue, status_of};
use super::{Attempt, Error, Group, Job, tree};

/// How often the supervisor looks for what no signal announces.
const TICK: Duration = Duration::from_millis(100);

/// How long the other ranks may go on after one has chosen to exit. Often all
/// have met the same error, and only one of them is printing it.
const TIME_TO_EXPLAIN: Duration = Duration::from_millis(200);

/// How long processes have to tidy up after a signal, or after their rank has ended.
const TIME_TO_TIDY: Duration = Duration::from_secs(1);

/// Why the job ends.
enum Ending {
    Success,
    Failure {
        rank: u32,
        failure: Failure,
    },
    Signal(Signal),
    /// The front end has died, or the output has nowhere to go.
    Abandoned,
}

/// The supervisor's child for one rank: the program or its wrapper.
struct Process {
    rank: u32,
    pid: Pid,
    running: bool,
    /// When the MPI process was first found missing under a running wrapper.
    missed_at: Option<Instant>,
}

struct Supervisor<'a> {
    job: &'a Job,
    signals: &'a SignalQueue,
    front_end: Pid,
    control: Control,
    processes: Vec<Process>,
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
    let (control, files) = Control::create(size, job).attempt("create the job's memory")?;
    let mut supervisor = Supervisor {
        job,
        signals,
        front_end,
        control,
        processes: Vec::new(),
        late_failure: None,
    };

    tracing::info!(ranks = size, "starting a job");
    let relay = supervisor
        .start(&files)?
        .start()
        .attempt("relay the ranks' output")?;
    let ending = supervisor.watch(&relay).attempt("watch over the ranks")?;
    let is_success = matches!(ending, Ending::Success);
    tracing::info!(is_success, "the job is over");
    supervisor.stop(&ending).attempt("stop the ranks")?;
    let written = supervisor.drain(relay, &ending);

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
    fn start(&mut self, files: &JobFiles) -> Result<Relay, Error> {
        // Each rank takes two of our descriptors. Ranks get the usual limit back.
        let (soft, hard) =
            getrlimit(Resource::RLIMIT_NOFILE).attempt("read the limit on open files")?;
        let _ = setrlimit(Resource::RLIMIT_NOFILE, hard, hard);
        let (supervisor, mask) = (getpid(), self.signals.original_mask);
        let in_child = move || {
            prctl::set_pdeathsig(Signal::SIGKILL)?;
            if getppid() != supervisor {
                return Err(Errno::ESRCH.into());
            }
            setrlimit(Resource::RLIMIT_NOFILE, soft, hard)?;
            Ok(mask.thread_set_mask()?)
        };

        let mut relay = Relay::new(self.job)?;
        for group in &self.job.groups {
            for rank in group.ranks.clone() {
                let mut command = self.command(group, rank, files);
                relay
                    .connect(rank, &mut command)
                    .attempt(format_args!("open the output of rank {rank}"))?;
                // SAFETY: `in_child` only makes system calls.
                let child = unsafe { command.pre_exec(in_child) }
                    .spawn()
                    .attempt(format_args!(
                        "start {} as rank {rank}",
                        group.path.display()
                    ))?;
                let pid = Pid::from_raw(child.id() as i32);
                tracing::debug!(rank, %pid, program = ?group.path, "started a rank");
                self.processes.push(Process {
                    rank,
                    pid,
                    running: true,
                    missed_at: None,
                });
            }
        }
        Ok(relay)
    }

    fn command(&self, group: &Group, rank: u32, files: &JobFiles) -> Command {
        let mut command = Command::new(&group.path);
        if let Some((name, arguments)) = group.argv.split_first() {
            command.arg0(name).args(arguments);
        }
        if let Some(directory) = &group.directory {
            command.current_dir(directory).env("PWD", directory);
        }
        command
            .envs(group.environment.iter().cloned())
            .env("MOC_RANK", rank.to_string())
            .env(BOOTSTRAP_VARIABLE, files.bootstrap(rank));
        // The first process shares our stdin, so only what it reads is consumed.
        if !self.processes.is_empty() {
            command.stdin(Stdio::null());
        }
        command
    }

    fn watch(&mut self, relay: &RunningRelay) -> io::Result<Ending> {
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
            if getppid() != self.front_end || relay.has_failed() {
                return Ok(Ending::Abandoned);
            }
            if let Some(ending) = self.judge_exits().or_else(|| self.judge_states()) {
                return Ok(ending);
            }
            if self.processes.iter().all(|process| !process.running) {
                return Ok(self.late_failure.take().unwrap_or(Ending::Success));
            }
        }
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

    /// Gives the remaining processes their time, then kills them.
    fn stop(&mut self, ending: &Ending) -> io::Result<()> {
        let deadline = Instant::now()
            + match ending {
                Ending::Success | Ending::Signal(_) => TIME_TO_TIDY,
                Ending::Failure {
                    failure: Failure::Killed { .. },
                    ..
                }
                | Ending::Abandoned => Duration::ZERO,
                Ending::Failure { .. } => TIME_TO_EXPLAIN,
            };
        loop {
            while self.reap().is_some() {}
            match deadline.checked_duration_since(Instant::now()) {
                Some(timeout) if tree::has_children() => self.signals.next(Some(timeout))?,
                _ => break,
            };
        }
        let running = self.processes.iter().filter(|process| process.running);
        let killed: Vec<_> = running
            .filter(|process| kill(process.pid, Signal::SIGKILL).is_ok())
            .collect();
        for process in killed {
            let _ = waitpid(process.pid, None);
        }
        tree::kill_descendants(&[]);
        Ok(())
    }

    /// Waits for the last output to be written. A reader may take as long as it
    /// likes, unless the user has asked for an end.
    fn drain(&self, mut relay: RunningRelay, ending: &Ending) -> io::Result<()> {
        let mut asked_to_end = matches!(ending, Ending::Signal(_));
        loop {
            if let Some(result) = relay.finish(TICK) {
                return result;
            }
            if asked_to_end || getppid() != self.front_end {
                return Ok(());
            }
            while let Some(received) = self.signals.next(Some(Duration::ZERO))? {
                asked_to_end |= ENDING.contains(&received.signal);
            }
        }
    }
}
