//! What a bridge and its host's launcher tell each other.
//!
//! The bridge starts `moc run` with the job's whole command line, and a [`NodeDescriptor`] in
//! the environment. The launcher replies with a [`JobPlan`], and runs its own host's ranks.

use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::{env, fmt, mem};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use serde::{Deserialize, Serialize};

use super::control::anonymous_file;
use super::{Attempt, Error};
use crate::{Host, Placement};

/// Holds `HOST:HOSTS:QUEUES:LINKS:EVENTS:PIPE`, of which the last four are descriptors.
const VARIABLE: &str = "MOC_NODE";

/// A host's place in its job, and the memory that its ranks share with its bridge.
#[derive(Debug)]
pub struct NodeDescriptor {
    pub host: Host,
    pub hosts: u32,
    pub queues: File,
    pub links: File,
    /// To the bridge, for the events of a trace or a profile.
    pub events: File,
    /// To the bridge. It is open for as long as the launcher lives.
    pipe: File,
}

/// A host's part of a job of several.
#[derive(Clone, Debug)]
pub struct Share {
    pub placement: Placement,
    pub node: Arc<NodeDescriptor>,
}

/// What a launcher makes of the job's command line.
#[derive(Serialize, Deserialize)]
pub struct JobPlan {
    pub placement: Placement,
    /// What the first bridge is to make of the native ranks' events.
    pub trace: Option<PathBuf>,
    pub profile: bool,
}

impl JobPlan {
    /// Whether the launchers pass on events.
    pub fn is_observed(&self) -> bool {
        self.trace.is_some() || self.profile
    }
}

/// The bridge's end of the pipe.
pub struct LauncherPipe(BufReader<PipeReader>);

impl NodeDescriptor {
    /// As the bridge: makes a descriptor, which `launcher` will find.
    pub fn create(
        (host, hosts): (Host, u32),
        events: PipeWriter,
        launcher: &mut Command,
    ) -> io::Result<(Self, LauncherPipe)> {
        let (reader, pipe) = io::pipe()?;
        for inherited in [&events, &pipe] {
            fcntl(inherited, FcntlArg::F_SETFD(FdFlag::empty()))?;
        }
        let node = Self {
            host,
            hosts,
            queues: anonymous_file("moc-queues")?,
            links: anonymous_file("moc-links")?,
            events: OwnedFd::from(events).into(),
            pipe: OwnedFd::from(pipe).into(),
        };
        launcher.env(VARIABLE, node.to_string());
        Ok((node, LauncherPipe(BufReader::new(reader))))
    }

    /// As the bridge, once the launcher has started: the queues and the links.
    pub fn into_files(self) -> (File, File) {
        (self.queues, self.links)
    }

    /// As the launcher, while it has one thread: its descriptor, if a bridge has started it.
    pub fn take() -> Result<Option<Self>, Error> {
        let Ok(text) = env::var(VARIABLE) else {
            return Ok(None);
        };
        // SAFETY: there is no other thread.
        unsafe { env::remove_var(VARIABLE) };
        let fields: Option<Vec<u16>> = text.split(':').map(|field| field.parse().ok()).collect();
        let Some(&[host, hosts, queues, links, events, pipe]) = fields.as_deref() else {
            return Err(Error::Version);
        };
        // SAFETY: the bridge has left these descriptors for this purpose, and nothing else owns them.
        let [queues, links, events, pipe] =
            [queues, links, events, pipe].map(|file| unsafe { File::from_raw_fd(file.into()) });
        for own in [&events, &pipe] {
            fcntl(own, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).attempt("reach the bridge")?;
        }
        // The bridge kills a launcher whose pipe closes without a plan. This copy keeps the pipe
        // open until the process ends, so that a launcher that refuses the job can first say why.
        mem::forget(pipe.try_clone().attempt("reach the bridge")?);
        Ok(Some(Self {
            host: Host(host.into()),
            hosts: hosts.into(),
            queues,
            links,
            events,
            pipe,
        }))
    }

    /// As the launcher: accepts the job.
    pub fn accept(self, plan: JobPlan) -> Result<Share, Error> {
        let line = serde_json::to_string(&plan).attempt("describe the job")?;
        writeln!(&self.pipe, "{line}").attempt("reach the bridge")?;
        let (placement, node) = (plan.placement, Arc::new(self));
        Ok(Share { placement, node })
    }
}

impl fmt::Display for NodeDescriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host.0, self.hosts)?;
        let files = [&self.queues, &self.links, &self.events, &self.pipe];
        (files.iter()).try_for_each(|file| write!(f, ":{}", file.as_raw_fd()))
    }
}

impl LauncherPipe {
    /// `None` if the launcher has refused the job.
    pub fn read_plan(&mut self) -> Option<JobPlan> {
        let mut line = String::new();
        self.0.read_line(&mut line).ok()?;
        serde_json::from_str(&line).ok()
    }

    /// Waits until both of the launcher's processes have ended, and so all the ranks.
    pub fn await_end(mut self) {
        _ = io::copy(&mut self.0, &mut io::sink());
    }
}
