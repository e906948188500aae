//! The ranks' output. The system's `mpiexec` would splice the lines of different hosts, so they all
//! go through the first bridge, which merges them as a launcher merges those of its ranks.
//!
//! Each stream of a host has one piece on its way at a time, which is answered with an empty note
//! once it is in the merger's pipe. So a slow reader holds up the ranks, and never a bridge.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::process::Command;

use moc_ppu_host::hosts::{Host, Record};
use moc_ppu_host::launch::Confluence;

use crate::FIRST;
use crate::network::Network;
use crate::post::{Post, Topic};

/// A stream of this host's launcher.
pub struct Spring {
    pipe: PipeReader,
    is_answered: bool,
    has_ended: bool,
}

/// A stream of another host, and what of its last piece the pipe has had no room for.
pub struct Mouth {
    pipe: PipeWriter,
    rest: Vec<u8>,
}

pub enum Output {
    /// With the streams of the hosts after the first.
    First(Confluence, Vec<[Mouth; 2]>),
    Other([Spring; 2]),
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
            return Ok(Self::Other([out, errors].map(|pipe| Spring {
                pipe: never_block(pipe),
                is_answered: true,
                has_ended: false,
            })));
        }
        let (confluence, mut pipes) = Confluence::start(hosts)?;
        let [stdout, stderr] = pipes.remove(0);
        launcher.stdout(stdout).stderr(stderr);
        let mouth = |pipe| Mouth {
            pipe: never_block(pipe),
            rest: Vec::new(),
        };
        let mouths = pipes.into_iter().map(|pipes| pipes.map(mouth));
        Ok(Self::First(confluence, mouths.collect()))
    }

    /// Takes in a piece, or the answer to one.
    pub fn hear(&mut self, Host(from): Host, stream: usize, text: &[u8]) {
        match self {
            Self::First(_, mouths) => mouths[from as usize - 1][stream].rest.extend(text),
            Self::Other(springs) => springs[stream].is_answered = true,
        }
    }

    /// Moves what it can, and says whether nothing of this host's is left to move.
    pub fn pass_on<N: Network>(&mut self, post: &mut Post<N>) -> bool {
        let has_failed = self.has_failed();
        match self {
            Self::First(_, mouths) => {
                for (host, mouths) in (1..).map(Host).zip(mouths) {
                    for (stream, mouth) in mouths.iter_mut().enumerate() {
                        if mouth.empty(has_failed) {
                            post.note(host, Topic::Output(stream), &[]);
                        }
                    }
                }
                true
            }
            Self::Other(springs) => {
                let mut piece = [0; Record::PAYLOAD_LIMIT];
                for (stream, spring) in springs.iter_mut().enumerate() {
                    if let Some(length) = spring.draw(&mut piece) {
                        post.note(FIRST, Topic::Output(stream), &piece[..length]);
                    }
                }
                springs.iter().all(|spring| spring.has_ended)
            }
        }
    }

    /// Whether the job's output has nowhere to go.
    pub fn has_failed(&self) -> bool {
        matches!(self, Self::First(confluence, _) if confluence.has_failed())
    }

    /// Writes what is left. After a failure, that may be what could not reach the first bridge.
    pub fn finish(self) {
        match self {
            Self::First(confluence, _) => confluence.finish(),
            Self::Other([mut out, mut errors]) => {
                _ = io::copy(&mut out.pipe, &mut io::stdout());
                _ = io::copy(&mut errors.pipe, &mut io::stderr());
            }
        }
    }
}

impl Spring {
    /// Reads the next piece, if there is one and it may be sent.
    fn draw(&mut self, piece: &mut [u8]) -> Option<usize> {
        match (self.is_answered && !self.has_ended).then(|| self.pipe.read(piece))? {
            Ok(length @ 1..) => {
                self.is_answered = false;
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
    /// Writes more of the piece, or drops it, and says whether that was the last of it.
    fn empty(&mut self, is_dropped: bool) -> bool {
        if self.rest.is_empty() {
            return false;
        }
        let written = match is_dropped {
            true => self.rest.len(),
            false => self.pipe.write(&self.rest).unwrap_or(0),
        };
        self.rest.drain(..written);
        self.rest.is_empty()
    }
}
