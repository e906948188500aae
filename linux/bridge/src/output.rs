//! What the ranks put out: their lines, and the events of a trace. The system's `mpiexec` would
//! splice the lines of different hosts, so they all go through the first bridge, which merges them
//! as a launcher merges those of its ranks.
//!
//! Only so many bytes of a stream are on their way, until a note tells that they are in the merger's
//! pipe. So a slow reader holds up the ranks, and never a bridge.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::process::Command;

use moc_launch::Confluence;
use moc_shm::hosts::{Host, Record};

use crate::FIRST;
use crate::network::Network;
use crate::post::{Post, Topic};

/// How much of a stream may be on its way.
const WINDOW: usize = 256 * 1024;

/// A stream of this host's launcher.
pub struct Spring {
    pipe: PipeReader,
    unanswered: usize,
    has_ended: bool,
}

/// A stream of another host, and what its pipe has had no room for.
pub struct Mouth {
    pipe: PipeWriter,
    rest: VecDeque<u8>,
}

/// A host's streams are its stdout, its stderr and, if the job is observed, its events.
pub enum Output {
    /// With the streams of the hosts after the first.
    First(Confluence, Vec<Vec<Mouth>>),
    Other(Vec<Spring>),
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
            return Ok(Self::Other([out, errors].map(Spring::new).into()));
        }
        let (confluence, mut pipes) = Confluence::start(hosts)?;
        let [stdout, stderr] = pipes.remove(0);
        launcher.stdout(stdout).stderr(stderr);
        let mouths = pipes.into_iter().map(|it| it.map(Mouth::new).into());
        Ok(Self::First(confluence, mouths.collect()))
    }

    /// Adds this host's events. The first bridge gets those of all hosts in return.
    pub fn add_events(&mut self, own: PipeReader) -> io::Result<Vec<PipeReader>> {
        let mut all = Vec::new();
        match self {
            Self::Other(springs) => springs.push(Spring::new(own)),
            Self::First(_, hosts) => {
                all.push(own);
                for mouths in hosts {
                    let (reader, writer) = io::pipe()?;
                    mouths.push(Mouth::new(writer));
                    all.push(reader);
                }
            }
        }
        Ok(all)
    }

    /// Takes in a piece, or an answer.
    pub fn hear(&mut self, Host(from): Host, stream: usize, text: &[u8]) {
        match self {
            Self::First(_, mouths) => mouths[from as usize - 1][stream].rest.extend(text),
            Self::Other(springs) => {
                let written = text.try_into().expect("an answer is corrupt");
                springs[stream].unanswered -= usize::from_ne_bytes(written);
            }
        }
    }

    /// Moves what it can, and says whether nothing of this host's is left to move.
    pub fn pass_on<N: Network>(&mut self, post: &mut Post<N>) -> bool {
        let has_failed = self.has_failed();
        match self {
            Self::First(_, mouths) => {
                for (host, mouths) in (1..).map(Host).zip(mouths) {
                    for (stream, mouth) in mouths.iter_mut().enumerate() {
                        if let written @ 1.. = mouth.empty(has_failed) {
                            post.note(host, Topic::Output(stream), &written.to_ne_bytes());
                        }
                    }
                }
                true
            }
            Self::Other(springs) => {
                let mut piece = [0; Record::PAYLOAD_LIMIT];
                for (stream, spring) in springs.iter_mut().enumerate() {
                    while let Some(length) = spring.draw(&mut piece) {
                        post.note(FIRST, Topic::Output(stream), &piece[..length]);
                    }
                }
                (springs.iter()).all(|spring| spring.has_ended && spring.unanswered == 0)
            }
        }
    }

    /// Whether the job's output has nowhere to go.
    pub fn has_failed(&self) -> bool {
        matches!(self, Self::First(confluence, _) if confluence.has_failed())
    }

    /// Writes out here the lines that can no longer reach the first bridge, and drops such events.
    pub fn spill(&mut self) {
        if let Self::Other(springs) = self {
            let sinks: [&mut dyn Write; _] =
                [&mut io::stdout(), &mut io::stderr(), &mut io::sink()];
            for (spring, sink) in springs.iter_mut().zip(sinks) {
                _ = io::copy(&mut spring.pipe, sink);
            }
        }
    }

    /// Writes what is left, and ends the other hosts' streams.
    pub fn finish(mut self) {
        self.spill();
        if let Self::First(confluence, _) = self {
            confluence.finish();
        }
    }
}

impl Spring {
    fn new(pipe: PipeReader) -> Self {
        Self {
            pipe: never_block(pipe),
            unanswered: 0,
            has_ended: false,
        }
    }

    /// Reads the next piece, if there is one and it may be sent.
    fn draw(&mut self, piece: &mut [u8]) -> Option<usize> {
        match (self.unanswered < WINDOW && !self.has_ended).then(|| self.pipe.read(piece))? {
            Ok(length @ 1..) => {
                self.unanswered += length;
                return Some(length);
            }
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            _ => self.has_ended = true,
        }
        None
    }
}

impl Mouth {
    fn new(pipe: PipeWriter) -> Self {
        Self {
            pipe: never_block(pipe),
            rest: VecDeque::new(),
        }
    }

    /// Writes more, or drops it if nobody will read it, and returns how much.
    fn empty(&mut self, is_dropped: bool) -> usize {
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
