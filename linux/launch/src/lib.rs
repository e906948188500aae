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

mod cell;
mod control;
mod failure;
mod front_end;
mod lines;
mod mpiexec;
mod node;
mod placement;
mod rank;
mod relay;
mod signals;
mod start;
mod supervisor;
mod tree;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

pub use cell::{CellSpec, SpeSpec};
pub use front_end::run;
pub use lines::LABELLED;
pub use mpiexec::{STARTED, host_timeout, run_bridges, status_line};
pub use node::{JobPlan, LauncherPipe, NodeDescriptor, Share};
pub use placement::{Host, Placement};
pub use rank::{
    BridgedRank, NativeRank, Role, abort, attach, fail, fail_at_exit, finalised, flush_output,
};
pub use relay::{HostsRelay, output_files};
pub use start::{Application, Start};

use mpiexec::TIMEOUT_VARIABLE;

/// The most ranks in a job.
pub const MAX_RANKS: u32 = 1024;

/// Set in the environment of the native ranks of a job under `--check`.
pub const CHECK_VARIABLE: &str = "MOC_CHECK";

/// What to start.
#[derive(Debug)]
pub struct Job {
    /// The programs, in the order of their ranks.
    pub groups: Vec<Group>,
    /// If set, the job's only process is the PPU of these SPEs; or, on one of several hosts, the
    /// process with the first SPE's rank is.
    pub cell: Option<CellSpec>,
    pub output: Output,
    /// If set, the groups are one host's part of the job.
    pub share: Option<Share>,
}

/// Consecutive ranks that run the same command.
#[derive(Debug)]
pub struct Group {
    pub ranks: std::ops::Range<u32>,
    /// The file to execute.
    pub path: PathBuf,
    /// The arguments, starting with the program's name as the user gave it.
    pub argv: Vec<OsString>,
    /// Additions to the launcher's environment.
    pub environment: Vec<(OsString, OsString)>,
    pub directory: Option<PathBuf>,
}

/// Where the ranks' standard output and error go.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Output {
    /// To the launcher's, in whole lines.
    #[default]
    Merged,
    /// The same, with `[RANK] ` before each line.
    Labelled,
    /// To `RANK.stdout` and `RANK.stderr` in this directory, which exists.
    Files(PathBuf),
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
