//! The ranks' output, and the events of a trace. The system's `mpiexec` would
//! splice the lines of different hosts, so they all go through the first bridge, which merges them
//! as a launcher merges those of its ranks.
//!
//! Only so many bytes of a stream are on their way, until a note tells that they are in the merger's
//! pipe. So a slow reader holds up the ranks, and never a bridge.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::process::Command;

use moc_launch::HostsRelay;
use moc_shm::hosts::{Host, Record};

use crate::FIRST;
use crate::aggregation::{Aggregator, EntryKind};
use crate::network::Network;

/// How much of a stream may be on its way.
const WINDOW: usize = 256 * 1024;

/// A stream of this host's launcher.
pub struct Outgoing {
    pipe: PipeReader,
    unacknowledged: usize,
    has_ended: bool,
}

/// A stream of another host, and what its pipe has had no room for.
pub struct Incoming {
    pipe: PipeWriter,
    rest: VecDeque<u8>,
}

/// A host's streams are its stdout, its stderr and, if the job is observed, its events.
pub enum Output {
    /// With the streams of the hosts after the first.
    First(HostsRelay, Vec<Vec<Incoming>>),
    Other(Vec<Outgoing>),
}

fn never_block<T: AsRawFd>(pipe: T) -> T {
    // SAFETY: the descriptor is open, and the call takes no pointers.
    unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
    pipe
}

impl Output {
    /// Sets the launcher's stdout and stderr.
    pub fn capture(me: Host, hosts: u32, launcher: &mut Command) -> io::Result<Self> {
        if me != FIRST {
            let ((out, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?);
            launcher.stdout(stdout).stderr(stderr);
            return Ok(Self::Other([out, errors].map(Outgoing::new).into()));
        }
        let (relay, mut pipes) = HostsRelay::start(hosts)?;
        let [stdout, stderr] = pipes.remove(0);
        launcher.stdout(stdout).stderr(stderr);
        let streams = pipes.into_iter().map(|it| it.map(Incoming::new).into());
        Ok(Self::First(relay, streams.collect()))
    }

    /// Adds this host's events. The first bridge gets those of all hosts in return.
    pub fn add_events(&mut self, own: PipeReader) -> io::Result<Vec<PipeReader>> {
        let mut all = Vec::new();
        match self {
            Self::Other(streams) => streams.push(Outgoing::new(own)),
            Self::First(_, hosts) => {
                all.push(own);
                for streams in hosts {
                    let (reader, writer) = io::pipe()?;
                    streams.push(Incoming::new(writer));
                    all.push(reader);
                }
            }
        }
        Ok(all)
    }

    /// Takes in a piece of a stream or, on the other hosts, the acknowledgement of one.
    pub fn receive(&mut self, Host(from): Host, stream: usize, text: &[u8]) {
        match self {
            Self::First(_, streams) => streams[from as usize - 1][stream].rest.extend(text),
            Self::Other(streams) => {
                let written = text.try_into().expect("an acknowledgement is corrupt");
                streams[stream].unacknowledged -= usize::from_ne_bytes(written);
            }
        }
    }

    /// Moves what it can, and says whether nothing of this host's is left to move.
    pub fn pass_on<N: Network>(&mut self, aggregator: &mut Aggregator<N>) -> bool {
        let has_failed = self.has_failed();
        match self {
            Self::First(_, streams) => {
                for (host, streams) in (1..).map(Host).zip(streams) {
                    for (stream, incoming) in streams.iter_mut().enumerate() {
                        if let written @ 1.. = incoming.write(has_failed) {
                            aggregator.note(
                                host,
                                EntryKind::Output(stream),
                                &written.to_ne_bytes(),
                            );
                        }
                    }
                }
                true
            }
            Self::Other(streams) => {
                let mut piece = [0; Record::PAYLOAD_LIMIT];
                for (stream, outgoing) in streams.iter_mut().enumerate() {
                    while let Some(length) = outgoing.read(&mut piece) {
                        aggregator.note(FIRST, EntryKind::Output(stream), &piece[..length]);
                    }
                }
                (streams.iter()).all(|outgoing| outgoing.has_ended && outgoing.unacknowledged == 0)
            }
        }
    }

    /// Whether the job's output has nowhere to go.
    pub fn has_failed(&self) -> bool {
        matches!(self, Self::First(relay, _) if relay.has_failed())
    }

    /// Writes out here the lines that can no longer reach the first bridge, and drops such events.
    pub fn spill(&mut self) {
        if let Self::Other(streams) = self {
            let sinks: [&mut dyn Write; _] =
                [&mut io::stdout(), &mut io::stderr(), &mut io::sink()];
            for (outgoing, sink) in streams.iter_mut().zip(sinks) {
                _ = io::copy(&mut outgoing.pipe, sink);
            }
        }
    }

    /// Writes what is left, and ends the other hosts' streams.
    pub fn finish(mut self) {
        self.spill();
        if let Self::First(relay, _) = self {
            relay.finish();
        }
    }
}

impl Outgoing {
    fn new(pipe: PipeReader) -> Self {
        Self {
            pipe: never_block(pipe),
            unacknowledged: 0,
            has_ended: false,
        }
    }

    /// Reads the next piece, if there is one and it may be sent.
    fn read(&mut self, piece: &mut [u8]) -> Option<usize> {
        match (self.unacknowledged < WINDOW && !self.has_ended).then(|| self.pipe.read(piece))? {
            Ok(length @ 1..) => {
                self.unacknowledged += length;
                return Some(length);
            }
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            _ => self.has_ended = true,
        }
        None
    }
}

impl Incoming {
    fn new(pipe: PipeWriter) -> Self {
        Self {
            pipe: never_block(pipe),
            rest: VecDeque::new(),
        }
    }

    /// Writes more, or drops it if nobody will read it, and returns how much.
    fn write(&mut self, is_dropped: bool) -> usize {
        let (next, _) = self.rest.as_slices();
        let written = match (!is_dropped && !next.is_empty()).then(|| self.pipe.write(next)) {
            Some(Ok(written)) => written,
            Some(Err(error)) if error.kind() != ErrorKind::BrokenPipe => 0,
            _ => next.len(),
        };
        self.rest.drain(..written);
        written
    }
}
