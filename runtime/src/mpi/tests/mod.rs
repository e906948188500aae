//! MPI's semantics, with each rank a [`Process`] on a thread of its own, over the in-memory fabric.

mod callbacks;
mod collectives;
mod communicators;
mod process;
mod requests;

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ops::Deref;

use moc_calls::{Collective, Problem, Report, abi};

use super::*;
use crate::datatype::Buffer;
use crate::fabric::memory::{self, MemoryFabric};
use crate::p2p::Endpoint;

const INT: Handle = Handle(abi::MPI_INT);

/// The tests of files are C programs.
struct NoFiles;

macro_rules! refused {
    ($($($qualifier:ident)? [$name:ident($($type:ty),*) -> $result:ty];)*) => {$(
        $($qualifier)? fn $name($(_: $type),*) -> Io<$result> {
            Err(Errno(2))
        }
    )*};
}

impl FileSystem for NoFiles {
    refused! {
        [open(&[u8], i32) -> Descriptor];
        [delete(&[u8]) -> ()];
        [close(Descriptor) -> ()];
        unsafe [read(Descriptor, i64, crate::types::Data) -> usize];
        unsafe [write(Descriptor, i64, crate::types::Data) -> ()];
        [size(Descriptor) -> i64];
        [resize(Descriptor, i64) -> ()];
        [allocate(Descriptor, i64) -> ()];
        [sync(Descriptor) -> ()];
    }
}

/// It ends a job by a panic with the job's message.
struct TestMachine;

impl Machine for TestMachine {
    type Transport = Endpoint<MemoryFabric>;

    type Files = NoFiles;
    type Processes = crate::mpi::Alone;

    fn leave(_: &Engine<Self>) {}

    fn rejoin(_: &Engine<Self>) -> bool {
        true
    }

    fn abort(_: Option<&Engine<Self>>, code: i32) -> ! {
        panic!("aborted with {code}")
    }

    fn fail(_: Option<&Engine<Self>>, report: &Report) -> ! {
        panic!("{report}")
    }

    fn seconds(_: Option<&Engine<Self>>) -> f64 {
        0.0
    }

    fn tick() -> f64 {
        1.0
    }

    fn host_name(_: &mut [u8]) -> usize {
        0
    }

    fn describe_start(_: &mut [u8]) -> usize {
        0
    }

    fn application() -> i32 {
        0
    }

    fn thread() -> usize {
        std::thread_local!(static MARK: u8 = const { 0 });
        MARK.with(|it| core::ptr::from_ref(it).addr())
    }
}

#[derive(Clone)]
struct Rank(Rc<Process<TestMachine>>);

impl Deref for Rank {
    type Target = Mpi<TestMachine>;

    fn deref(&self) -> &Self::Target {
        self.0.mpi().unwrap()
    }
}

/// Runs a job with `MPI_THREAD_MULTIPLE`. Each rank holds its lock, as it would inside a call.
fn run(ranks: u32, program: impl Fn(&Rank) + Sync) {
    memory::run(memory::job(ranks), |fabric| {
        let rank = Rank::start(fabric);
        program(&rank);
        rank.0.finalize().unwrap();
    });
}

/// The message with which a job of one rank ends.
fn last_words(program: impl FnOnce(&Rank)) -> std::string::String {
    let rank = Rank::start(memory::job(1).remove(0));
    let ending = std::panic::catch_unwind(core::panic::AssertUnwindSafe(|| program(&rank)));
    *ending.unwrap_err().downcast().unwrap()
}

fn at<T>(value: T) -> At<T> {
    At(value, 0)
}

fn cells(values: impl IntoIterator<Item = i32>) -> Vec<Cell<i32>> {
    values.into_iter().map(Cell::new).collect()
}

fn values(cells: &[Cell<i32>]) -> Vec<i32> {
    cells.iter().map(Cell::get).collect()
}

fn address(cells: &[Cell<i32>]) -> At<*mut u8> {
    at(cells.as_ptr().cast_mut().cast())
}

/// A collective's buffer with blocks of so many items.
fn even(cells: &[Cell<i32>], count: isize, datatype: Handle) -> Even {
    // SAFETY: each test keeps its buffers until its operations have ended.
    unsafe { Even::new(address(cells), at(count), at(datatype)) }
}

fn problem<T>(outcome: Outcome<T>) -> Option<Problem> {
    outcome.err().map(|it| it.details().report.problem)
}

impl Rank {
    fn start(fabric: MemoryFabric) -> Self {
        let rank = Self(Rc::new(Process::new()));
        let level = rank
            .0
            .init_thread(|| Endpoint::new(fabric), abi::MPI_THREAD_MULTIPLE);
        assert_eq!(level.unwrap(), abi::MPI_THREAD_MULTIPLE);
        rank.engine.lock();
        rank
    }

    fn number(&self) -> i32 {
        self.world().rank() as i32
    }

    fn ints(&self, cells: &[Cell<i32>]) -> Buffer {
        // SAFETY: each test keeps its buffers until its operations have ended.
        unsafe { self.buffer(address(cells), at(cells.len() as isize), at(INT)) }.unwrap()
    }

    fn made(&self, handle: Outcome<Handle>) -> Rc<Comm> {
        self.comm(at(handle.unwrap())).unwrap()
    }

    fn free(&self, comm: Rc<Comm>) {
        self.comm_free(at(&Cell::new(comm.handle.get()))).unwrap();
    }

    fn await_request(&self, request: Outcome<Handle>) -> Completion {
        self.wait(at(&Cell::new(request.unwrap()))).unwrap()
    }

    fn meet(&self) {
        self.barrier(Blocking(Collective::Barrier), self.world())
            .unwrap();
    }

    /// The ranks in the job of a communicator's own group.
    fn members(&self, comm: &Comm) -> Vec<u16> {
        comm.groups().local_group().to_vec()
    }
}
