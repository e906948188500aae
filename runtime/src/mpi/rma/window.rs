//! A window, and what is the same in both ways of reaching it.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ops::Range;
use core::ptr::NonNull;

use moc_calls::{Problem, abi};

use super::access::Access;
use super::batch::Batch;
use super::direct::{Exposure, Route};
use super::lock::Mode;
use super::origin::Pending;
use crate::datatype::{Buffer, Scratch};
use crate::fabric::Address;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::{Handled, Kind, Table};
use crate::mpi::object::comm::{Comm, Purpose};
use crate::p2p::{self, Awaited, Engine, Transport};
use crate::types::{Destination, Pattern};

/// A program may poll a window in a loop that has no other call of MPI. So after this many
/// synchronisations the rank serves its messages, and lets others run.
const CALLS_PER_TURN: u32 = 32;

/// A rank's windows.
#[derive(Default)]
pub struct Windows {
    pub table: RefCell<Table<Rc<Window>>>,
    /// Those that this rank serves, oldest first.
    pub served: RefCell<Vec<Rc<Window>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum Flavor {
    Create = abi::MPI_WIN_FLAVOR_CREATE,
    Allocate = abi::MPI_WIN_FLAVOR_ALLOCATE,
    Dynamic = abi::MPI_WIN_FLAVOR_DYNAMIC,
    Shared = abi::MPI_WIN_FLAVOR_SHARED,
}

/// The memory that a window owns.
pub enum Memory {
    None,
    Shared(NonNull<u8>),
    /// A part of the first member's, which all know by this address.
    Part(Address),
    Heap {
        _block: Scratch,
    },
}

/// The access epoch that this rank has with one target, besides that of a fence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Epoch {
    None,
    Started,
    Locked,
    /// The program has promised that no other rank conflicts, so the lock was not taken.
    Unchecked,
}

/// A member, as this rank sees it.
pub struct Target {
    pub bytes: i64,
    pub unit: i64,
    pub epoch: Cell<Epoch>,
    /// `None` if it is reached by messages.
    pub(super) route: Option<Route>,
    pub(super) pending: Pending,
}

/// The kinds of message on a window's communicator.
#[derive(Clone, Copy)]
pub enum Note {
    Request,
    /// What follows a request.
    Payload,
    Reply,
    Post,
    Complete,
    /// Data for an aggregator, if the window is a file's.
    Aggregate,
    /// The lock of this member is the receiver's.
    Grant(u32),
}

pub struct Window {
    pub comm: Rc<Comm>,
    pub flavor: Flavor,
    pub base: *mut u8,
    pub targets: Box<[Target]>,
    /// The values of the attributes `MPI_WIN_SIZE`, and of `MPI_WIN_DISP_UNIT` and `MPI_WIN_MODEL`.
    pub size: isize,
    pub unit: i32,
    pub model: i32,
    /// What is attached to a dynamic window, in order.
    pub attached: RefCell<Vec<Range<usize>>>,

    /// Whether a fence allows operations, and whether there has been one since.
    pub is_fenced: Cell<bool>,
    pub has_accessed: Cell<bool>,
    /// How many targets are locked one by one.
    pub locks: Cell<usize>,
    pub is_all_locked: Cell<bool>,
    /// The targets of `MPI_Win_start`.
    pub started: RefCell<Option<Vec<u32>>>,
    /// After `MPI_Win_post`: a receive from each origin that has not been found to have completed.
    pub posted: RefCell<Option<Vec<p2p::Request>>>,

    memory: Memory,
    pub(super) exposure: Exposure,
    pub(super) batch: Option<Batch>,
    /// The lock, where this rank's server keeps it.
    pub(super) own_lock: RefCell<Vec<u16>>,
    /// The receive with which that server waits for a request.
    pub(super) listening: RefCell<Option<p2p::Request>>,
    pub(super) is_closed: Cell<bool>,
    calls: Cell<u32>,
}

impl Handled for Rc<Window> {
    const KIND: Kind = Kind::Window;
}

impl Window {
    /// `shapes` has each member's size and unit. It is reached by messages until it is
    /// [connected](Self::connect).
    pub fn new(
        comm: Rc<Comm>,
        flavor: Flavor,
        base: *mut u8,
        memory: Memory,
        shapes: &[[i64; 2]],
    ) -> Self {
        let target = |&[bytes, unit]: &[i64; 2]| Target {
            bytes,
            unit,
            epoch: Cell::new(Epoch::None),
            route: None,
            pending: Pending::default(),
        };
        let [size, unit] = shapes[comm.rank()];
        let (attached, is_fenced, has_accessed, locks, is_all_locked, started, posted) =
            Default::default();
        let (exposure, own_lock, listening, is_closed, calls) = Default::default();
        Self {
            comm,
            flavor,
            base,
            targets: shapes.iter().map(target).collect(),
            size: size as isize,
            unit: unit.try_into().unwrap_or(abi::MPI_UNDEFINED),
            model: abi::MPI_WIN_UNIFIED,
            attached,
            is_fenced,
            has_accessed,
            locks,
            is_all_locked,
            started,
            posted,
            memory,
            exposure,
            batch: None,
            own_lock,
            listening,
            is_closed,
            calls,
        }
    }

    /// Gives back what it holds. No member uses it any more.
    pub fn close(&self, engine: &Engine<impl Transport>) {
        self.is_closed.set(true);
        if let Some(receive) = self.listening.take() {
            engine.cancel(&receive);
            engine.finish(receive);
        }
    }

    /// Frees its memory, once it is closed.
    pub fn release(&self, engine: &Engine<impl Transport>) {
        self.exposure.withdraw(engine);
        if let Memory::Shared(block) = self.memory {
            // SAFETY: the work does not use the engine.
            unsafe { engine.with_remote_memory(|it| it.free_shared(block)) };
        }
    }

    #[inline(always)]
    pub fn own_number(&self) -> u32 {
        self.comm.rank() as u32
    }

    #[inline(always)]
    pub fn is_direct(&self) -> bool {
        self.targets[0].route.is_some()
    }

    pub fn takes_batches(&self) -> bool {
        self.batch.is_some()
    }

    pub const fn tag(note: Note) -> i32 {
        Purpose::Window.tag(match note {
            Note::Request => 0,
            Note::Payload => 1,
            Note::Reply => 2,
            Note::Post => 3,
            Note::Complete => 4,
            Note::Aggregate => 5,
            Note::Grant(member) => 6 + member as i32,
        })
    }

    pub(super) fn to(&self, member: u32, note: Note) -> Destination {
        self.comm.communicator.private().to(member, Self::tag(note))
    }

    pub fn from(&self, member: Option<u32>, note: Note) -> Pattern {
        self.comm
            .communicator
            .private()
            .from(member, Some(Self::tag(note)))
    }

    /// Sends a message that has no payload.
    pub fn notify(&self, engine: &Engine<impl Transport>, member: u32, note: Note) -> Outcome {
        engine.detach(engine.start_send(
            &Buffer::EMPTY,
            self.to(member, note),
            p2p::Mode::Collective,
        )?);
        Ok(())
    }

    /// Fails unless this rank's own window has these bytes.
    pub fn require_own(&self, Range { start, end }: Range<i64>) -> Outcome {
        let attached = self.attached.borrow();
        let mut covered = match self.flavor {
            Flavor::Dynamic => start,
            _ if start < 0 => start,
            _ => self.size as i64,
        };
        let first = attached.partition_point(|it| (it.end as i64) <= start);
        for range in &attached[first..] {
            if covered >= end || range.start as i64 > covered {
                break;
            }
            covered = range.end as i64;
        }
        match covered >= end {
            true => Ok(()),
            false if self.flavor == Flavor::Dynamic => Err(Error::of(Problem::NotAttached)),
            false => Err(Error::with(
                Problem::OutsideWindow,
                (if start < 0 { start } else { end - 1 }) as isize,
                self.size,
            )),
        }
    }

    /// Starts an operation.
    ///
    /// # Safety
    /// Unless the window is dynamic or is reached by messages, the member has the items.
    #[inline(always)]
    pub unsafe fn access(
        &self,
        engine: &Engine<impl Transport>,
        member: u32,
        access: &Access,
    ) -> Outcome {
        match &self.targets[member as usize].route {
            // SAFETY: as the caller promises.
            Some(route) => unsafe { self.access_directly(engine, member, route, access) },
            None => self.request_access(engine, member, access),
        }
    }

    /// Waits until the operations on some members have ended, here or else there too.
    #[inline(always)]
    pub fn flush(
        &self,
        engine: &Engine<impl Transport>,
        members: Range<u32>,
        is_local: bool,
    ) -> Outcome {
        match self.is_direct() {
            true => self.complete(engine),
            false => self.request_flush(engine, members, is_local),
        }
    }

    /// To be called in each synchronisation that need not wait.
    #[inline(always)]
    pub fn keep_up(&self, engine: &Engine<impl Transport>) {
        self.calls.update(|calls| calls.wrapping_add(1));
        if self.calls.get().is_multiple_of(CALLS_PER_TURN) || !self.is_direct() {
            core::hint::cold_path();
            engine.progress();
        }
    }

    /// Waits for a member's lock.
    pub fn lock(&self, engine: &Engine<impl Transport>, member: u32, mode: Mode) -> Outcome {
        let (me, route) = (
            self.own_number(),
            self.targets[member as usize].route.as_ref(),
        );
        let holder = match route {
            Some(route) => self.with_lock(engine, route, &mut |it| {
                (!it.acquire(me, mode)).then(|| it.holder())?
            })?,
            None => self.request_lock(engine, member, mode)?,
        };
        let Some(holder) = holder else { return Ok(()) };
        let awaited = || {
            let latest =
                route.and_then(|it| self.with_lock(engine, it, &mut |it| it.holder()).ok()?);
            let [member, holder] =
                [member, latest.unwrap_or(holder)].map(|it| self.comm.communicator.peer(it));
            Awaited::lock(member, holder)
        };
        let grant = engine.start_receive(&Buffer::EMPTY, self.from(None, Note::Grant(member)))?;
        engine.wait_lazily(awaited, || engine.is_done(&grant));
        engine.finish(grant);
        Ok(())
    }

    /// Ends the operations on a member, and then gives up its lock.
    pub fn unlock(&self, engine: &Engine<impl Transport>, member: u32) -> Outcome {
        let Some(route) = &self.targets[member as usize].route else {
            return self.request_unlock(engine, member);
        };
        let (outcome, mut next) = (self.complete(engine), Vec::new());
        self.with_lock(engine, route, &mut |lock| {
            lock.release(self.own_number(), |it| next.push(it));
            None
        })?;
        // A grant must not wait behind this rank's other sends while it computes. Its receiver is in MPI.
        let grant = |it| {
            engine.send(
                &Buffer::EMPTY,
                self.to(it, Note::Grant(member)),
                p2p::Mode::Collective,
            )
        };
        next.into_iter().try_for_each(grant)?;
        outcome
    }
}
