//! Models of the code that ships, for loom to try in every order that the memory model allows.
//! `docs/loom.md` says how to read a failure, and how to add one.
//!
//! Only `shim` is replaced. The queues are as small as they can be, so that a few messages fill and
//! wrap them. Loom explores executions with up to [`PREEMPTIONS`] preemptions, or
//! `LOOM_MAX_PREEMPTIONS`.

mod deadlock;
mod engine;
mod link;
mod lock;
mod pair;
mod queue;
mod single_copy;
pub mod weaken;
mod window;

use loom::thread;
use moc_runtime::fabric::Fabric;
use moc_runtime::fabric::capability::Doorbell;
use moc_runtime::tunables::Tunables;
use moc_runtime::types::{Data, Rank};

use crate::native::NativeFabric;
use crate::segment::JobFile;
use crate::shim::{self, Options, SharedFile};

const PREEMPTIONS: usize = 2;
const STACK_WORDS: usize = 1 << 15;
const LINE: usize = 128;
const SENDER: Rank = Rank(0);
const RECEIVER: Rank = Rank(1);

/// For models in which nobody sleeps, so that no fence hides a missing ordering.
const AWAKE: Options = Options {
    has_fences: false,
    times_out_at: None,
};
const SLEEPING: Options = Options {
    has_fences: true,
    times_out_at: None,
};

/// A rank that waits goes straight to sleep, and every single copy is cooperative.
const TUNABLES: Tunables = Tunables {
    spin_count: 0,
    yield_count: 0,
    cooperative_copy_from: 0,
    ..Tunables::DEFAULT
};

/// A queue of `N` envelopes, and a ring of four lines.
type Small<const N: u32> = NativeFabric<N, { 4 * LINE as u32 }>;

/// Runs `model` once for each execution.
fn explore(options: Options, model: impl Fn() + Send + Sync + Copy + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(PREEMPTIONS);
    builder.max_branches = 10_000;
    builder.check(move || {
        // Loom's first thread has too small a stack.
        spawn(move || {
            shim::begin_execution(options);
            model();
        })
        .join()
        .unwrap();
    });
}

fn spawn(run: impl FnOnce() + 'static) -> thread::JoinHandle<()> {
    /// Loom's builder asks for `Send`, though all its threads run on one of the system's.
    struct Local<T>(T);
    // SAFETY: see above.
    unsafe impl<T> Send for Local<T> {}
    let run = Local(run);
    let builder = thread::Builder::new().stack_size(STACK_WORDS);
    builder.spawn(move || { run }.0()).unwrap()
}

/// The two ranks of a job that has just started.
fn job<const N: u32>(tunables: Tunables) -> [Small<N>; 2] {
    [SENDER, RECEIVER].map(|rank| {
        let file = JobFile::open(SharedFile, Small::<N>::GEOMETRY, 2, 0).unwrap();
        Small::new(file, rank, Some(1 + rank.0), false, tunables).unwrap()
    })
}

/// The two ranks of a job that have already mapped each other's channels.
fn connected<const N: u32>(tunables: Tunables) -> [Small<N>; 2] {
    let [mut sender, mut receiver] = job(tunables);
    // SAFETY: both are ranks of the job.
    unsafe {
        sender.ring(RECEIVER);
        receiver.ring(SENDER);
    }
    assert_eq!(
        [sender.next_ringer(), receiver.next_ringer()],
        [Some(RECEIVER), Some(SENDER)]
    );
    [sender, receiver]
}

/// Explores such ranks with a function for each.
fn explore_connected<const N: u32>(options: Options, send: fn(Small<N>), receive: fn(Small<N>)) {
    explore(options, move || {
        let [sender, receiver] = connected(TUNABLES);
        together(move || send(sender), || receive(receiver));
    });
}

/// Runs one function on a new thread and the other on this one, and waits for both.
fn together(first: impl FnOnce() + 'static, second: impl FnOnce()) {
    let thread = spawn(first);
    second();
    thread.join().unwrap();
}

fn poll<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    loop {
        match attempt() {
            Some(result) => return result,
            None => thread::yield_now(),
        }
    }
}

/// Every byte of a message is its number, and none is zero as in fresh memory.
fn payload(number: u8) -> [u8; LINE] {
    [number + 1; LINE]
}

/// Lines of plain memory, in which loom finds any two accesses that nothing orders.
#[derive(Clone, Copy)]
struct Watched(Data);

impl Watched {
    fn new(lines: usize) -> Self {
        let start = shim::reserve(lines * LINE).unwrap();
        let watched = Self(Data::raw(start, lines * LINE));
        watched.write(u8::MAX - 1);
        watched
    }

    fn lines(self) -> impl Iterator<Item = *mut u8> {
        (0..self.0.bytes)
            .step_by(LINE)
            .map(move |it| self.0.address.wrapping_add(it))
    }

    #[track_caller]
    fn write(self, number: u8) {
        for line in self.lines() {
            // SAFETY: the line lasts for the execution.
            unsafe { shim::shared_bytes_mut(line, LINE) }.copy_from_slice(&payload(number));
        }
    }

    #[track_caller]
    fn assert_holds(self, number: u8) {
        for line in self.lines() {
            // SAFETY: as above.
            assert_eq!(unsafe { shim::shared_bytes(line, LINE) }, payload(number));
        }
    }
}
