//! What MPI needs of a machine.

use moc_calls::Report;

use super::file_system::FileSystem;
use super::processes::Processes;
use crate::datatype::Datatype;
use crate::mpi::{At, Handle, Mpi, Outcome};
use crate::p2p::{self, Transport};
use crate::tunables::Tunables;

pub type Engine<M> = p2p::Engine<<M as Machine>::Transport>;

pub type PairLayout<M> = fn(&Mpi<M>, At<Handle>) -> Outcome<Datatype>;

/// A machine's services. Those that may be asked for at any time get the rank's engine once it has
/// one, also after the rank has left its job.
pub trait Machine: Sized + 'static {
    type Transport: Transport + 'static;
    type Files: FileSystem;
    type Processes: Processes<Self>;

    /// Leaves the job, of which the engine needs nothing more.
    fn leave(engine: &Engine<Self>);
    /// Takes that back, if the machine can.
    fn rejoin(engine: &Engine<Self>) -> bool;
    /// Ends the job as `MPI_Abort` does.
    fn abort(engine: Option<&Engine<Self>>, code: i32) -> !;
    /// Ends the job with an error's message.
    fn fail(engine: Option<&Engine<Self>>, report: &Report) -> !;
    /// Any thread may ask, without the lock.
    fn seconds(engine: Option<&Engine<Self>>) -> f64;
    /// The resolution of `seconds`.
    fn tick() -> f64;
    /// Stores as much of the host's name as fits, and returns that length.
    fn host_name(room: &mut [u8]) -> usize;
    /// Stores as much as fits of how the rank was started, and returns the whole length. It is the
    /// keys and values of `MPI_INFO_ENV`, each ended by a zero.
    fn describe_start(room: &mut [u8]) -> usize;
    /// The number of the rank's program on the launcher's command line.
    fn application() -> i32;
    /// A number that tells the calling thread from all other living ones.
    fn thread() -> usize;

    /// The settings that the rank will start with.
    fn tunables() -> Tunables {
        Tunables::DEFAULT
    }

    /// Changes the one in this row of their table, and returns whether the machine can.
    fn set_tunable(_row: usize, _value: usize) -> bool {
        false
    }

    /// On the PPU: its gets by memcpy and by DMA, and then its puts.
    fn transfer_counts(_engine: &Engine<Self>) -> [u64; 4] {
        [0; 4]
    }

    /// Pairs such as `MPI_DOUBLE_INT` need the code of derived datatypes. A machine that is short of
    /// room may leave that out until [`use_pairs`](Self::use_pairs) is called.
    #[inline(always)]
    fn pair_layout() -> Option<PairLayout<Self>> {
        Some(Mpi::pair_layout)
    }

    /// Notes that the program has the handle of a pair.
    fn use_pairs() {}
}
