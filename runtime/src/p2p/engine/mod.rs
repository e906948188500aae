//! A rank's messages as the layers above see them: whole sends and receives, requests and waits.
//!
//! # Threads and the program's own code
//! Under `MPI_THREAD_MULTIPLE`, whoever calls an engine holds its [lock](Engine::lock). The lock is
//! released only between two turns of a wait and in [`unlocked`](Engine::unlocked), and the transport
//! is borrowed only for single calls that do neither. So no thread, and no callback, ever finds the
//! transport in the middle of anything.

mod receive;
mod send;
mod wait;

use alloc::boxed::Box;
use core::cell::{Cell, OnceCell, UnsafeCell};
use core::hint::cold_path;
use core::ptr::NonNull;

pub(super) use send::Begin;

use super::endpoint::Job;
use super::packing::{Packing, Table};
use super::protocol::{Mode, Offer, Stream};
use super::request::{Descriptor, Handle, Request, State};
use super::tasks::Tasks;
use super::trace::Step;
use super::wait_state::{Awaited, WaitEntry};
use super::{MatchedMessage, Transport};
use crate::datatype::{Buffer, Format, View};
use crate::fabric::capability::{Lock, RemoteMemory};
use crate::tunables::Tunables;
use crate::types::{Communicator, Data, Destination, Error, Pattern, Rank, Status};

/// A number for each rank that a rank can know.
#[cfg(not(spu))]
pub(crate) type Aliases = [Cell<u16>; 1024];

/// One rank of a job.
pub struct Engine<T: 'static> {
    transport: UnsafeCell<T>,
    /// It changes only with the transport.
    job: UnsafeCell<Job>,
    /// Once there are external ranks: the number that each rank has for this one.
    #[cfg(not(spu))]
    pub(crate) aliases: OnceCell<Box<Aliases>>,
    /// The call that the program is in, and its latest blocking collective, for a wait state.
    call: Cell<u32>,
    pub(crate) signature: Cell<u32>,
    lock: OnceCell<Box<dyn Lock>>,
    pub(super) tasks: Tasks<T>,
    pub(super) packing: Cell<Option<Packing<T>>>,
}

/// Calls a method of the transport that has no contract of its own.
macro_rules! transport {
    ($engine:ident.$method:ident $arguments:tt) => {
        // SAFETY: the method asks nothing of its caller, and the borrow ends with it.
        unsafe { $engine.transport().$method $arguments }
    };
}

pub(crate) use transport;

impl<T: Transport> Engine<T> {
    pub fn new(mut transport: T) -> Self {
        Self {
            // SAFETY: the method asks nothing of its caller.
            job: UnsafeCell::new(unsafe { transport.job() }),
            #[cfg(not(spu))]
            aliases: OnceCell::new(),
            transport: UnsafeCell::new(transport),
            call: Cell::new(0),
            signature: Cell::new(0),
            lock: OnceCell::new(),
            tasks: Tasks::new(),
            packing: Cell::new(cfg!(not(spu)).then_some(Table::ALL)),
        }
    }

    /// # Safety
    /// The reference is used for one call of the transport's, or its fabric's.
    #[inline(always)]
    #[expect(
        clippy::mut_from_ref,
        reason = "the module says why no two borrows overlap"
    )]
    pub(crate) unsafe fn transport(&self) -> &mut T {
        // SAFETY: as the caller promises.
        unsafe { &mut *self.transport.get() }
    }

    /// Lets a machine reach its fabric.
    ///
    /// # Safety
    /// `work` does not use the engine, and the transport is not what has called this.
    #[inline(always)]
    pub unsafe fn with_transport<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: as the caller promises.
        work(unsafe { self.transport() })
    }

    #[inline(always)]
    pub fn job(&self) -> &Job {
        // SAFETY: nobody holds it across `replace_transport`.
        unsafe { &*self.job.get() }
    }

    #[inline(always)]
    pub fn rank(&self) -> Rank {
        self.job().rank
    }

    /// That of `MPI_COMM_WORLD`.
    pub fn world(&self) -> Communicator {
        Communicator::consecutive(
            self.job().placement.first..Rank(self.job().size),
            self.rank(),
        )
    }

    /// Moves the rank to another fabric, on which it has the same number. The job goes with it, since a
    /// fabric's size counts its external ranks too.
    ///
    /// # Safety
    /// Nothing is under way, no other thread is in the library, and nothing is borrowed from the engine.
    pub(crate) unsafe fn replace_transport(&self, (mut new, job): (T, Job)) -> (T, Job) {
        // SAFETY: as the caller promises.
        unsafe {
            if self.transport().insists_on_types() {
                new.insist_on_types();
            }
            new.replace_monitor(self.transport().replace_monitor(None));
            #[cfg(not(spu))]
            self.aliases
                .get()
                .into_iter()
                .flat_map(|it| it.iter())
                .for_each(|it| it.set(self.rank().0 as u16));
            (
                core::mem::replace(self.transport(), new),
                self.job.get().replace(job),
            )
        }
    }

    /// The form in which elements of several types are packed, so that every rank can read them.
    #[inline(always)]
    pub fn format(&self) -> Format {
        if cfg!(spu) {
            Format::Native
        } else {
            self.job().format
        }
    }

    /// Whether this is an SPE in a job with hosts, whose `long` and `long double` are wider.
    #[inline(always)]
    pub(crate) fn is_narrow(&self) -> bool {
        cfg!(spu) && !self.job().placement.is_uniform
    }

    /// Whether payloads may be [streamed](super::Stream): none is converted or comes from another host.
    #[inline(always)]
    pub(crate) fn can_stream(&self) -> bool {
        cfg!(not(spu)) && self.job().placement.is_uniform && self.nodes().is_empty()
    }

    /// See [`MappedMemory`](crate::fabric::capability::MappedMemory).
    pub fn allocate_mapped(&self, bytes: usize) -> Option<NonNull<u8>> {
        transport!(self.allocate_mapped(bytes))
    }

    /// # Safety
    /// If the block is from there, it is not used again.
    pub unsafe fn free_mapped(&self, block: *mut u8) -> bool {
        transport!(self.free_mapped(block))
    }

    /// Does something with the fabric's [`RemoteMemory`], if it has that.
    ///
    /// # Safety
    /// `work` does not use the engine.
    #[inline(always)]
    pub(crate) unsafe fn with_remote_memory<R>(
        &self,
        work: impl FnOnce(&mut dyn RemoteMemory) -> R,
    ) -> Option<R> {
        // SAFETY: as the caller promises.
        unsafe { self.transport().remote_memory() }.map(work)
    }

    /// Makes it an error to receive another type than was sent, from now on.
    pub fn insist_on_types(&self) {
        transport!(self.insist_on_types());
    }

    /// See [`Placement::nodes`](crate::fabric::Placement::nodes).
    #[inline(always)]
    pub fn nodes(&self) -> &'static [u32] {
        self.job().placement.nodes
    }

    #[inline(always)]
    pub(crate) fn tunables(&self) -> &Tunables {
        transport!(self.tunables())
    }

    /// Notes which call of the library the program is in, and charges its simulated time.
    #[inline(always)]
    pub fn enter(&self, call: u32) {
        self.call.set(call);
        transport!(self.charge_call());
    }
}

/// Threads.
impl<T: Transport> Engine<T> {
    /// Lets several threads take turns in the library, if the machine can. Nobody holds the lock yet.
    pub fn admit_threads(&self) -> bool {
        transport!(self.admit_threads()).is_some_and(|lock| self.lock.set(lock).is_ok())
    }

    #[inline(always)]
    fn shared(&self) -> Option<&dyn Lock> {
        self.lock.get().filter(|_| cfg!(not(spu))).map(|it| &**it)
    }

    #[inline(always)]
    pub fn has_lock(&self) -> bool {
        self.shared().is_some()
    }

    /// Waits until no other thread is in the library. It is not re-entrant.
    #[inline(always)]
    pub fn lock(&self) {
        self.shared().inspect(|it| it.acquire());
    }

    /// # Safety
    /// This thread holds the lock, if there is one, and uses the engine only after taking it again.
    #[inline(always)]
    pub unsafe fn unlock(&self) {
        // SAFETY: as the caller promises.
        self.shared().inspect(|it| unsafe { it.release() });
    }

    /// Runs code of the program's, which may call the library or wait for a thread that does.
    #[inline(always)]
    pub fn unlocked<R>(&self, callback: impl FnOnce() -> R) -> R {
        // SAFETY: the engine's caller holds the lock, and has it again on return.
        unsafe { self.unlock() };
        let result = callback();
        self.lock();
        result
    }
}
