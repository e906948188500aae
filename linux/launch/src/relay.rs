//! Carrying the ranks' output to the launcher's.
//!
//! The relay has a thread of its own, so that a reader that has stopped reading
//! holds up the ranks but never the supervisor.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use nix::poll::{PollFd, PollFlags};

use super::lines::{Labels, Merger};
use super::signals::wait_for;
use super::{Attempt, Error, Job, Output, terminal};

/// How long a rank's lines wait behind another's unfinished one. Someone at a
/// terminal wants them soon; in a file, whole lines matter more.
const TERMINAL_TIMEOUT: Duration = Duration::from_secs(1);
const FILE_TIMEOUT: Duration = Duration::from_secs(5);

/// What a pipe holds on Linux, so one read empties it.
const PIPE_CAPACITY: usize = 64 << 10;

/// The most ranks that get a terminal. By default, all of Linux's users have 4,096 between them.
const MOST_TERMINALS: usize = 256;

/// The launcher's stdout or stderr.
struct Sink {
    file: File,
    merger: Merger,
}

/// A pipe or a terminal that a rank writes to.
struct Source {
    pipe: PipeReader,
    sink: usize,
    writer: usize,
}

pub struct Relay {
    output: Output,
    /// None if ranks write directly, and one if stdout and stderr are the same file.
    sinks: Vec<Sink>,
    sources: Vec<Source>,
    /// How many ranks have been given a terminal.
    terminals: usize,
    /// The rank of the process that owns the SPEs without being a rank. It opens their files itself.
    gateway: Option<u32>,
}

pub struct RunningRelay {
    thread: JoinHandle<()>,
    result: Receiver<io::Result<()>>,
    /// Closed to say that no rank is left to write.
    ranks_alive: Option<PipeWriter>,
}

impl Sink {
    fn new(file: BorrowedFd, labels: Labels) -> io::Result<Self> {
        let timeout = if file.is_terminal() {
            TERMINAL_TIMEOUT
        } else {
            FILE_TIMEOUT
        };
        Ok(Self {
            file: file.try_clone_to_owned()?.into(),
            merger: Merger::new(labels, timeout),
        })
    }

    /// The process's stdout and stderr, or one sink if they are the same file.
    fn standard(labels: Labels) -> io::Result<Vec<Self>> {
        let mut sinks = Vec::new();
        for stream in [io::stdout().as_fd(), io::stderr().as_fd()] {
            sinks.push(Self::new(stream, labels)?);
        }
        sinks.dedup_by_key(|sink| sink.identity());
        Ok(sinks)
    }

    fn identity(&self) -> Option<(u64, u64)> {
        self.file
            .metadata()
            .ok()
            .map(|file| (file.dev(), file.ino()))
    }

    /// Writes what is due.
    fn flush(&mut self, now: Instant) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(PIPE_CAPACITY, Blocking(&self.file));
        self.merger.write_due(now, &mut out)?;
        out.flush()
    }
}

/// Waits for room in a file, even if another program has made it non-blocking.
struct Blocking<'a>(&'a File);

impl Write for Blocking<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.0.write(bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    wait_for(&mut [PollFd::new(self.0.as_fd(), PollFlags::POLLOUT)], None)?;
                }
                result => return result,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Relay {
    pub fn new(job: &Job) -> Result<Self, Error> {
        let lone_process = job
            .groups
            .iter()
            .map(|group| group.ranks.len())
            .sum::<usize>()
            == 1;
        let mut sinks = Vec::new();
        match &job.output {
            Output::Files(_) => {}
            // On one of several hosts, the launcher's output is a pipe to its bridge.
            Output::Merged if lone_process && job.share.is_none() => {}
            output => {
                let labels = match (output, &job.cell) {
                    (Output::Labelled, None) => Labels::All,
                    (Output::Labelled, Some(_)) => Labels::Unmarked,
                    _ => Labels::None,
                };
                sinks = Sink::standard(labels).attempt("relay the ranks' output")?;
            }
        }
        Ok(Self {
            output: job.output.clone(),
            sinks,
            sources: Vec::new(),
            terminals: 0,
            gateway: job.gateway(),
        })
    }

    /// Whether the launcher's stdout is a pipe that nobody reads any more.
    pub fn reader_has_left() -> bool {
        let stdout = io::stdout();
        let mut files = [PollFd::new(stdout.as_fd(), PollFlags::empty())];
        wait_for(&mut files, Some(Duration::ZERO)).is_ok() && files[0].any() == Some(true)
    }

    /// Sets the stdout and stderr of a rank's command.
    pub fn connect(&mut self, rank: u32, command: &mut Command) -> io::Result<()> {
        let has_terminal = if let Output::Files(files) = &self.output
            && self.gateway != Some(rank)
        {
            let [stdout, stderr] = files.create(rank)?;
            command.stdout(stdout).stderr(stderr);
            false
        } else if self.sinks.is_empty() {
            io::stdout().is_terminal()
        } else {
            self.interpose(rank, command)?
        };
        // Without a terminal, the environment is the only way to keep Python from holding lines.
        if !has_terminal && std::env::var_os("PYTHONUNBUFFERED").is_none() {
            command.env("PYTHONUNBUFFERED", "1");
        }
        Ok(())
    }

    /// Leads a rank's output through the relay, and says whether its stdout is a terminal.
    fn interpose(&mut self, rank: u32, command: &mut Command) -> io::Result<bool> {
        let terminal = (self.terminals < MOST_TERMINALS)
            .then(terminal::open)
            .and_then(Result::ok);
        let has_terminal = terminal.is_some();
        self.terminals += usize::from(has_terminal);
        if has_terminal && !self.sinks[0].file.is_terminal() {
            // The lines end up in a file, where colours would be out of place.
            command.env("TERM", "dumb");
        }
        let stdout = self.add(terminal.map_or_else(io::pipe, Ok)?, 0, rank);
        let stderr = match self.sinks.len() {
            1 => stdout.try_clone()?,
            _ => self.add(io::pipe()?, 1, rank),
        };
        command.stdout(stdout).stderr(stderr);
        Ok(has_terminal)
    }

    /// Makes a pipe a source of the sink with this index, and returns its other end.
    fn add(&mut self, (pipe, end): (PipeReader, PipeWriter), sink: usize, rank: u32) -> PipeWriter {
        let writer = self.sinks[sink].merger.add(rank);
        self.sources.push(Source { pipe, sink, writer });
        end
    }

    pub fn start(mut self) -> io::Result<RunningRelay> {
        let (ranks_alive, keep_alive) = io::pipe()?;
        let (sender, result) = crossbeam_channel::bounded(1);
        let thread = thread::Builder::new().spawn(move || {
            let _ = sender.send(self.carry(&ranks_alive));
            // The pipes stay open: a rank that died of SIGPIPE would be blamed.
            std::mem::forget(self);
        })?;
        Ok(RunningRelay {
            thread,
            result,
            ranks_alive: Some(keep_alive),
        })
    }

    /// Relays until the ranks are gone and their pipes are empty. The end of the
    /// pipes alone would not do, as a process outside the job may hold one.
    fn carry(&mut self, ranks_alive: &PipeReader) -> io::Result<()> {
        let mut buffer = vec![0; PIPE_CAPACITY];
        loop {
            let deadline = self
                .sinks
                .iter()
                .filter_map(|sink| sink.merger.deadline())
                .min();
            // It comes first, so that once it is closed the others show all that is left.
            let pipes = [ranks_alive]
                .into_iter()
                .chain(self.sources.iter().map(|source| &source.pipe));
            let mut files: Vec<_> = pipes
                .map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN))
                .collect();
            wait_for(
                &mut files,
                deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())),
            )?;
            let ready: Vec<bool> = files.iter().map(|file| file.any() == Some(true)).collect();
            let (ranks_gone, mut ready) = (ready[0], ready[1..].iter());

            let now = Instant::now();
            self.sources.retain_mut(|source| {
                let merger = &mut self.sinks[source.sink].merger;
                let length = match ready.next() {
                    Some(true) => source.pipe.read(&mut buffer).unwrap_or(0),
                    _ if ranks_gone => 0,
                    _ => return true,
                };
                match length {
                    0 => merger.close(source.writer),
                    _ => merger.push(source.writer, &buffer[..length], now),
                }
                length > 0
            });
            self.sinks.iter_mut().try_for_each(|sink| sink.flush(now))?;
            if ranks_gone && self.sources.is_empty() {
                return Ok(());
            }
        }
    }
}

impl RunningRelay {
    /// Before [`Self::finish`], the relay ends only if it cannot write.
    pub fn has_failed(&self) -> bool {
        self.thread.is_finished()
    }

    /// Says that the ranks are gone, and waits a while for their last output.
    pub fn finish(&mut self, timeout: Duration) -> Option<io::Result<()>> {
        self.ranks_alive = None;
        match self.result.recv_timeout(timeout) {
            Err(RecvTimeoutError::Timeout) => None,
            result => Some(result.unwrap_or_else(|error| Err(io::Error::other(error)))),
        }
    }
}

/// The relay that merges the output of several hosts into this process's.
pub struct HostsRelay(RunningRelay);

impl HostsRelay {
    /// Also returns a stdout and a stderr for each host.
    pub fn start(hosts: u32) -> io::Result<(Self, Vec<[PipeWriter; 2]>)> {
        let mut relay = Relay {
            output: Output::Merged,
            sinks: Sink::standard(Labels::None)?,
            sources: Vec::new(),
            terminals: 0,
            gateway: None,
        };
        let errors = relay.sinks.len() - 1;
        let pipes = |host| {
            Ok([
                relay.add(io::pipe()?, 0, host),
                relay.add(io::pipe()?, errors, host),
            ])
        };
        let pipes = (0..hosts).map(pipes).collect::<io::Result<_>>()?;
        Ok((Self(relay.start()?), pipes))
    }

    /// Whether the output has nowhere to go.
    pub fn has_failed(&self) -> bool {
        self.0.has_failed()
    }

    /// Waits until all that is in the pipes has been written.
    pub fn finish(mut self) {
        self.0.finish(Duration::MAX);
    }
}
