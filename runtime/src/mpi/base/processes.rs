//! What dynamic processes need of a machine.

use alloc::vec::Vec;
use core::convert::Infallible;
use core::time::Duration;

use moc_calls::Problem;

use super::machine::{Engine, Machine};

/// Moves the rank's messages on. A machine calls it every millisecond or so while it waits.
pub type Progress<'a> = &'a dyn Fn();

/// One of the programs of a new job.
pub struct Command<'a> {
    /// The program and its arguments.
    pub words: &'a [&'a [u8]],
    pub ranks: usize,
    /// The values of the hints `wdir`, `path` and `machine`.
    pub directory: Option<&'a [u8]>,
    pub search_path: Option<&'a [u8]>,
    pub machine: Option<&'a [u8]>,
}

pub enum Started<Link, Job, Spes> {
    /// A job of processes, whose first rank is at the other end.
    Job(Link, Job),
    /// The programs are for SPEs, and do not run yet.
    Spes(Spes),
}

/// Any thread may ask, without the engine's lock. Unless it says otherwise, a machine has none of this.
pub trait Processes<M: Machine> {
    /// A stream between the leaders of two groups.
    type Link;
    type Job: 'static;
    type Spes;

    /// How many ranks the host has cores for.
    fn slots() -> usize {
        0
    }

    fn open_port() -> Result<Vec<u8>, Problem> {
        Err(Problem::NotNative)
    }

    fn close_port(_port: &[u8]) -> Result<(), Problem> {
        Err(Problem::NotNative)
    }

    fn accept(_port: &[u8], _: Progress) -> Result<Self::Link, Problem> {
        Err(Problem::NotNative)
    }

    fn connect(
        _port: &[u8],
        _timeout: Option<Duration>,
        _: Progress,
    ) -> Result<Self::Link, Problem> {
        Err(Problem::NotNative)
    }

    /// Makes a link of the program's socket, which stays open.
    fn join(_socket: i32, _: Progress) -> Result<Self::Link, Problem> {
        Err(Problem::NotNative)
    }

    /// Sends some words, and receives the other side's.
    fn exchange(
        _: &Self::Link,
        _ours: &[u64],
        _theirs: &mut [u64],
        _: Progress,
    ) -> Result<(), Problem> {
        Err(Problem::NotNative)
    }

    fn publish(_service: &[u8], _port: &[u8]) -> Result<(), Problem> {
        Err(Problem::NotNative)
    }

    fn unpublish(_service: &[u8], _port: &[u8]) -> Result<(), Problem> {
        Err(Problem::NotNative)
    }

    fn look_up(_service: &[u8]) -> Result<Vec<u8>, Problem> {
        Err(Problem::NotNative)
    }

    #[expect(
        clippy::type_complexity,
        reason = "it only names the machine's three types"
    )]
    fn spawn(
        _: &[Command],
        _: Progress,
    ) -> Result<Started<Self::Link, Self::Job, Self::Spes>, Problem> {
        Err(Problem::NotNative)
    }

    /// From now on a failure of the job is not this rank's.
    fn release(_: &Self::Job) {}

    /// In a job that was spawned: the port at which its parent waits.
    fn parent() -> Option<Vec<u8>> {
        None
    }

    /// Starts the SPEs, and returns the transport of their PPU, which is rank 0.
    fn run_spes(_: Self::Spes) -> Result<M::Transport, Problem> {
        Err(Problem::NotNative)
    }

    /// Runs them to their end, after which that transport is not used.
    fn finish_spes(_: &Engine<M>) {}
}

/// For a machine whose jobs stay as they were started.
pub struct Alone;

impl<M: Machine> Processes<M> for Alone {
    type Link = Infallible;
    type Job = Infallible;
    type Spes = Infallible;
}
