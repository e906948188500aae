//! Starting and watching native ranks, from both ends.
//!
//! The launcher is two processes. The *front end* is the one that the user started;
//! its child, the *supervisor*, starts the ranks, relays their output and judges
//! their ends. Each of the two ends the whole job if the other dies, so not even
//! `kill -9` leaves a process behind. The job's memory is anonymous, so it leaves
//! no file either.
//!
//! A rank finds the job with [`attach`] and reports its progress in a small
//! shared control block, from which the supervisor tells a clean exit from a
//! premature one.
//!
//! This crate is internal to MOC: its interface may change in any release.

mod binding;
mod cell;
mod control;
mod failure;
mod filters;
mod foreign;
mod front_end;
mod lifeline;
mod lines;
mod mpiexec;
mod node;
mod output_files;
mod placement;
mod rank;
mod relay;
mod signals;
mod spawn;
mod start;
mod supervisor;
mod terminal;
mod topology;
mod tree;

use std::collections::HashSet;
use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::{env, io, thread};

pub use binding::{BindTo, Binding, MapBy, RankBy};
pub use cell::{CellSpec, Inputs, Parameter, SpeSpec};
pub use foreign::is_foreign_library;
pub use front_end::run;
pub use lines::LABELLED;
pub use mpiexec::{STARTED, host_timeout, run_bridges, status_line};
pub use node::{JobPlan, LauncherPipe, NodeDescriptor, Share};
pub use output_files::OutputFiles;
pub use placement::{Host, Placement};
pub use rank::{
    BridgedRank, NativeRank, Role, abort, attach, cores, fail, fail_at_exit, finalised,
    flush_output, has_finalised, parent_port, rejoined, supervisor,
};
pub use relay::HostsRelay;
pub use start::{Application, Start};
pub use topology::{Level, Topology};

use mpiexec::TIMEOUT_VARIABLE;

/// The most ranks in a job.
pub const MAX_RANKS: u32 = 1024;

/// Set in the environment of the native ranks of a job under `--check`.
pub const CHECK_VARIABLE: &str = "MOC_CHECK";

const CORES_VARIABLE: &str = "MOC_CORES";

/// What to start.
#[derive(Debug)]
pub struct Job {
    /// The programs, in the order of their ranks.
    pub groups: Vec<Group>,
    /// If set, the job's only process is the PPU of these SPEs; or, on one of several hosts, the
    /// process with the first SPE's rank is.
    pub cell: Option<CellSpec>,
    pub output: Output,
    /// The rank that shares the launcher's standard input, if it is not the first process.
    pub reader: Option<u32>,
    /// If set, the groups are one host's part of the job.
    pub share: Option<Share>,
    /// If the job is spawned: the port at which its parent waits.
    pub parent: Option<String>,
}

impl Job {
    /// The rank of the process that owns the SPEs on one of several hosts, without being a rank.
    fn gateway(&self) -> Option<u32> {
        let cell = self.share.as_ref().and(self.cell.as_ref());
        cell.map(|cell| cell.spes[0].rank)
    }

    /// How many cores the ranks have: as many as is stated, or as they may use.
    fn cores(&self) -> Result<u32, Error> {
        if let Some(text) = env::var(CORES_VARIABLE).ok().filter(|it| !it.is_empty()) {
            return text
                .parse()
                .map(NonZeroU32::get)
                .map_err(|_| Error::Cores(text));
        }
        let available = thread::available_parallelism().map_or(1, |it| it.get());
        let bound = self
            .groups
            .iter()
            .flat_map(|group| group.cpus.iter().flatten());
        Ok(match bound.collect::<HashSet<_>>().len() {
            0 => available,
            // The bridge of a job of several hosts is not bound, and can use one more.
            bound => available.min(bound + usize::from(self.share.is_some())),
        } as u32)
    }
}

/// Consecutive ranks that run the same command.
#[derive(Debug, Default)]
pub struct Group {
    pub ranks: std::ops::Range<u32>,
    /// The file to execute.
    pub path: PathBuf,
    /// The arguments, starting with the program's name as the user gave it.
    pub argv: Vec<OsString>,
    /// Additions to the launcher's environment.
    pub environment: Vec<(OsString, OsString)>,
    pub directory: Option<PathBuf>,
    /// The CPUs that each rank is bound to. It is empty if the ranks are not bound.
    pub cpus: Vec<Vec<usize>>,
    /// Whether the program is known to use MOC alone, and so needs no watching for another MPI.
    pub is_linked_to_moc: bool,
}

/// Where the ranks' standard output and error go.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Output {
    /// To the launcher's, in whole lines.
    #[default]
    Merged,
    /// The same, with `[RANK] ` before each line.
    Labelled,
    Files(OutputFiles),
}

/// Why a job could not be started or joined.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} ranks were asked for, but a job has at most {MAX_RANKS}")]
    TooManyRanks(u32),
    #[error("the launcher and the MPI library belong to different versions of MOC")]
    Version,
    #[error("rank {0} has already run an MPI program, and a rank can run only one")]
    RankReused(u32),
    #[error(
        "a host or its bridge was lost, or never started: {launcher} ended with status {status}"
    )]
    HostLost { launcher: String, status: i32 },
    #[error(
        "not every host has started its bridge within {0} s; check their names and the remote \
         shell, or raise {TIMEOUT_VARIABLE}"
    )]
    HostsLate(u64),
    #[error("{TIMEOUT_VARIABLE} is `{0}`, not a number of seconds")]
    Timeout(String),
    #[error("{CORES_VARIABLE} is `{0}`, not a positive number")]
    Cores(String),
    #[error("each rank is to be bound to {0} cores, but where it is mapped the job has only {1}")]
    SlotTooWide(usize, usize),
    #[error(
        "{program} uses another MPI ({library}), which MOC cannot replace, and in which each \
         process would be alone, as rank 0 of 1; build it with MOC's mpicc, or start it with that MPI's mpiexec"
    )]
    ForeignMpi { program: String, library: String },
    #[error("cannot {attempt}: {cause}")]
    System { attempt: String, cause: io::Error },
}

/// Says what was being attempted when the system refused.
trait Attempt<T> {
    fn attempt(self, what: impl std::fmt::Display) -> Result<T, Error>;
}

impl<T, E: Into<io::Error>> Attempt<T> for Result<T, E> {
    fn attempt(self, what: impl std::fmt::Display) -> Result<T, Error> {
        self.map_err(|cause| Error::System {
            attempt: what.to_string(),
            cause: cause.into(),
        })
    }
}
