//! What a bridge and its host's launcher tell each other.
//!
//! The bridge starts `moc run` with the job's whole command line, and a [`Berth`] in the
//! environment. The launcher answers with the job's [`Placement`], and runs its own host's ranks.

use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::process::Command;
use std::sync::Arc;
use std::{env, fmt};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};

use super::control::anonymous_file;
use super::{Attempt, Error};
use crate::hosts::{Host, Placement};

/// Holds `HOST:HOSTS:QUEUES:LINKS:PIPE`, of which the last three are descriptors.
const VARIABLE: &str = "MOC_BERTH";

/// A host's place in its job, and the memory that its ranks share with its bridge.
#[derive(Debug)]
pub struct Berth {
    pub host: Host,
    pub hosts: u32,
    pub queues: File,
    pub links: File,
    /// To the bridge. It is open for as long as the launcher lives.
    pipe: File,
}

/// A host's part of a job of several.
#[derive(Clone, Debug)]
pub struct Share {
    pub placement: Placement,
    pub berth: Arc<Berth>,
}

/// The bridge's end of the pipe.
pub struct Answers(BufReader<PipeReader>);

impl Berth {
    /// As the bridge: makes a berth, which `launcher` will find.
    pub fn offer(host: Host, hosts: u32, launcher: &mut Command) -> io::Result<(Self, Answers)> {
        let (answers, pipe) = io::pipe()?;
        fcntl(&pipe, FcntlArg::F_SETFD(FdFlag::empty()))?;
        let berth = Self {
            host,
            hosts,
            queues: anonymous_file("moc-queues")?,
            links: anonymous_file("moc-links")?,
            pipe: OwnedFd::from(pipe).into(),
        };
        launcher.env(VARIABLE, berth.to_string());
        Ok((berth, Answers(BufReader::new(answers))))
    }

    /// As the bridge, once the launcher has started: the queues and the links.
    pub fn into_files(self) -> (File, File) {
        (self.queues, self.links)
    }

    /// As the launcher, while it has one thread: its berth, if a bridge has started it.
    pub fn take() -> Result<Option<Self>, Error> {
        let Ok(text) = env::var(VARIABLE) else {
            return Ok(None);
        };
        // SAFETY: there is no other thread.
        unsafe { env::remove_var(VARIABLE) };
        let fields: Option<Vec<u16>> = text.split(':').map(|field| field.parse().ok()).collect();
        let Some(&[host, hosts, queues, links, pipe]) = fields.as_deref() else {
            return Err(Error::Version);
        };
        // SAFETY: the bridge has left these descriptors for this purpose, and nothing else owns them.
        let [queues, links, pipe] =
            [queues, links, pipe].map(|file| unsafe { File::from_raw_fd(file.into()) });
        fcntl(&pipe, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).attempt("reach the bridge")?;
        Ok(Some(Self {
            host: Host(host.into()),
            hosts: hosts.into(),
            queues,
            links,
            pipe,
        }))
    }

    /// As the launcher: tells the bridge where the ranks are.
    pub fn answer(self, placement: Placement) -> Result<Share, Error> {
        let line = serde_json::to_string(&placement).attempt("describe the job")?;
        writeln!(&self.pipe, "{line}").attempt("reach the bridge")?;
        let berth = Arc::new(self);
        Ok(Share { placement, berth })
    }
}

impl fmt::Display for Berth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [queues, links, pipe] = [&self.queues, &self.links, &self.pipe].map(File::as_raw_fd);
        write!(f, "{}:{}:{queues}:{links}:{pipe}", self.host.0, self.hosts)
    }
}

impl Answers {
    /// Where the ranks are, or `None` if the launcher has refused the job.
    pub fn placement(&mut self) -> Option<Placement> {
        let mut line = String::new();
        self.0.read_line(&mut line).ok()?;
        serde_json::from_str(&line).ok()
    }

    /// Waits until both of the launcher's processes have ended, and so all the ranks.
    pub fn await_end(mut self) {
        _ = io::copy(&mut self.0, &mut io::sink());
    }
}
