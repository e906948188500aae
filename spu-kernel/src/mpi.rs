//! An SPE as a machine for MPI.

use moc_calls::Report;
use moc_runtime::mpi::{Engine, Machine, Mpi, PairLayout};
use moc_runtime::p2p::Endpoint;
use moc_spe_abi::assist::Moc;

use crate::mfc::MfcFabric;
use crate::spu::Quad;
use crate::{assist, clock};

pub struct Spe;

// Were it private, the optimiser would see that it has only one value, and link that.
#[cfg_attr(spu, unsafe(export_name = "__moc_pair_layout"))]
static mut PAIR_LAYOUT: Option<PairLayout<Spe>> = None;

/// The constructor that `mpi.h` gives a program that names a pair type.
#[cfg_attr(spu, unsafe(export_name = "__moc_init_pairs"))]
extern "C" fn use_pairs() {
    // SAFETY: an SPE has one thread, and nothing holds a reference to it.
    unsafe { PAIR_LAYOUT = Some(Mpi::pair_layout) };
}

/// Asks the host for something that ends the job.
fn end(operation: Moc, argument: Quad) -> ! {
    loop {
        // SAFETY: the argument holds no pointer.
        unsafe { assist::call(operation, [argument]) };
    }
}

/// Has the host store a text, and returns the length that it gives.
fn ask(operation: Moc, room: &mut [u8]) -> usize {
    let arguments = [
        room.as_mut_ptr().expose_provenance() as u32,
        room.len() as u32,
    ];
    // SAFETY: the host writes no more than the room's length.
    unsafe { assist::call(operation, arguments.map(Quad::preferred)) }.words()[0] as usize
}

impl Spe {
    /// Joins the job.
    #[inline(always)]
    pub fn join() -> Endpoint<MfcFabric> {
        Endpoint::new(MfcFabric::join())
    }
}

impl Machine for Spe {
    type Transport = Endpoint<MfcFabric>;
    type Files = crate::files::HostFiles;
    type Processes = moc_runtime::mpi::Alone;

    fn leave(_engine: &Engine<Self>) {
        // SAFETY: the call has no arguments, and only overwrites the quadword.
        unsafe { assist::call(Moc::Finalized, [Quad::ZERO]) };
    }

    /// Its queues are still there.
    fn rejoin(_engine: &Engine<Self>) -> bool {
        true
    }

    fn abort(_engine: Option<&Engine<Self>>, code: i32) -> ! {
        end(Moc::Abort, Quad::preferred(code.cast_unsigned()))
    }

    fn fail(_engine: Option<&Engine<Self>>, report: &Report) -> ! {
        end(Moc::Fail, Quad::from_words(report.to_words()))
    }

    fn seconds(_engine: Option<&Engine<Self>>) -> f64 {
        clock::seconds()
    }

    fn pair_layout() -> Option<PairLayout<Self>> {
        // SAFETY: an SPE has one thread.
        unsafe { PAIR_LAYOUT }
    }

    fn use_pairs() {
        use_pairs();
    }

    fn tick() -> f64 {
        clock::resolution()
    }

    fn host_name(room: &mut [u8]) -> usize {
        ask(Moc::HostName, room)
    }

    fn describe_start(room: &mut [u8]) -> usize {
        ask(Moc::DescribeStart, room)
    }

    fn application() -> i32 {
        // SAFETY: the call has no arguments, and only overwrites the quadword.
        unsafe { assist::call(Moc::Application, [Quad::ZERO]) }.word() as i32
    }

    fn thread() -> usize {
        0
    }
}
