//! Carrying the ranks' output to the launcher's.
//!
//! The relay has a thread of its own, so that a reader that has stopped reading
//! holds up the ranks but never the supervisor.

use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags};

use super::lines::{Labels, Merger};
use super::signals::wait_for;
use super::{Attempt, Error, Job, Output};

/// How long a rank's lines wait behind another's unfinished one. Someone at a
/// terminal wants them soon; in a file, whole lines matter more.
const TERMINAL_TIMEOUT: Duration = Duration::from_secs(1);
const FILE_TIMEOUT: Duration = Duration::from_secs(5);

/// What a pipe holds on Linux, so one read empties it.
const PIPE_CAPACITY: usize = 64 << 10;

/// The launcher's stdout or stderr.
struct Sink {
    file: File,
    merger: Merger,
}

/// A pipe from a rank.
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
    /// The rank of the process that owns the SPEs without being a rank. It opens their files itself.
    gateway: Option<u32>,
}

pub struct RunningRelay {
    thread: JoinHandle<()>,
    result: Receiver<io::Result<()>>,
    /// Closed to say that no rank is left to write.
    ranks_alive: Option<PipeWriter>,
}

/// Creates a rank's stdout and stderr for [`Output::Files`].
pub fn output_files(directory: &Path, rank: u32) -> io::Result<[File; 2]> {
    let create = |stream| File::create(directory.join(format!("{rank}.{stream}")));
    Ok([create("stdout")?, create("stderr")?])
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

    /// Writes what is due, even if another program has made the file non-blocking.
    fn flush(&mut self, now: Instant) -> io::Result<()> {
        let text = self.merger.take(now);
        let mut rest = text.as_slice();
        while !rest.is_empty() {
            match self.file.write(rest) {
                Ok(length) => rest = &rest[length..],
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
                    ) =>
                {
                    wait_for(
                        &mut [PollFd::new(self.file.as_fd(), PollFlags::POLLOUT)],
                        None,
                    )?;
                }
                Err(error) => return Err(error),
            }
        }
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
            Output::Merged if lone_process => {}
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
            gateway: (job.share.as_ref().and(job.cell.as_ref())).map(|cell| cell.spes[0].rank),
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
        if let Output::Files(directory) = &self.output
            && self.gateway != Some(rank)
        {
            let [stdout, stderr] = output_files(directory, rank)?;
            command.stdout(stdout).stderr(stderr);
        } else if !self.sinks.is_empty() {
            let stdout = self.pipe_to(0, rank)?;
            let stderr = if self.sinks.len() == 1 {
                stdout.try_clone()?
            } else {
                self.pipe_to(1, rank)?
            };
            command.stdout(stdout).stderr(stderr);
        }
        Ok(())
    }

    fn pipe_to(&mut self, sink: usize, rank: u32) -> io::Result<PipeWriter> {
        let (pipe, end) = io::pipe()?;
        self.sources.push(Source {
            pipe,
            sink,
            writer: self.sinks[sink].merger.add(rank),
        });
        Ok(end)
    }

    pub fn start(mut self) -> io::Result<RunningRelay> {
        let (ranks_alive, keep_alive) = io::pipe()?;
        let (sender, result) = mpsc::channel();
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
            gateway: None,
        };
        let errors = relay.sinks.len() - 1;
        let pipes = |host| Ok([relay.pipe_to(0, host)?, relay.pipe_to(errors, host)?]);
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
