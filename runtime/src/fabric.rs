//! The one seam between the protocol and a machine.

use alloc::vec::Vec;
use core::ops::Range;

use crate::communicator::{Communicator, Rank};
use crate::datatype::Rows;
use crate::element::Element;
use crate::layout::{Geometry, Offset, Quad};
use crate::request::Data;
use crate::slate::Memo;
use crate::testimony::Fact;
use crate::trace::Step;
use crate::tree::Tree;

/// Where another rank can find a payload: a virtual address natively, an effective one on a Cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Address(pub u64);

impl Address {
    #[must_use]
    pub const fn plus(self, bytes: usize) -> Self {
        Self(self.0 + bytes as u64)
    }
}

/// When a publication may be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Whenever it arrives.
    Any,
    /// Only once everything that was written to that rank before has arrived.
    AfterEarlier,
}

/// The largest payloads that travel to a rank in an envelope, and in its queue.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub tiny: usize,
    pub inline: usize,
}

/// A payload in the form that an unlike rank needs.
pub struct Exported {
    pub bytes: Vec<u8>,
    /// Whether an integer did not fit.
    pub overflow: bool,
}

/// Lets any thread end the sleep of a rank, which then sees all that the thread has written.
pub type Alarm = alloc::boxed::Box<dyn Fn() + Send + Sync>;

/// What the protocol needs of a machine: to write other ranks' regions, to read its own, to move
/// payloads, and to sleep.
///
/// Every [`Offset`] that is passed comes from [`Self::GEOMETRY`] or
/// [`more_status_entries`](Self::more_status_entries), and every [`Rank`] is in the job.
pub trait Fabric {
    const GEOMETRY: Geometry;
    /// Whether ranks announce themselves before their first message. If not, all lanes are polled.
    const DOORBELL: bool = false;
    /// Whether a receiver may ever fail to pull from this rank, and ask for a stream.
    const STREAMS: bool = true;
    /// Whether this rank converts payloads for unlike ranks. See [`export`](Self::export).
    const CONVERTS: bool = false;
    /// The memory that messages may hold before they spill to main storage, if they ever do.
    const LOCAL_BUDGET: Option<usize> = None;
    /// The size of a [tray](Self::trays), or zero if no rank is ever [at hand](Self::is_at_hand).
    /// It is the same for all the ranks of a job.
    const TRAY_BYTES: usize = 0;

    /// This rank.
    fn rank(&self) -> Rank;
    /// The number of ranks in the job.
    fn size(&self) -> u32;
    /// Whether all ranks compute alike, bit for bit.
    fn is_uniform(&self) -> bool;
    /// Whether ranks must take turns on the cores. All of them say the same.
    fn is_crowded(&self) -> bool {
        false
    }
    /// This rank's place in a collective, if that is to follow a tree across hosts. All the members
    /// say the same about that.
    #[inline(always)]
    fn tree(&mut self, _communicator: &Communicator, _root: u32) -> Option<Tree> {
        None
    }
    /// Whether the job runs under `--check`.
    fn is_checked(&self) -> bool;
    /// What may travel to `peer` without being offered.
    fn limits(&self, peer: Rank) -> Limits;

    /// Reads a quadword of the own region. If it was published, what was ordered before is visible.
    fn load(&mut self, at: Offset) -> Quad;
    /// A hint that an envelope has been read, and where a stream of them would soon be. All of it
    /// but its stamps may be lost.
    #[inline(always)]
    fn move_on(&mut self, _read: Offset, _ahead: Offset) {}
    /// Writes a quadword of the own region that no other rank is about to write.
    fn store(&mut self, at: Offset, quad: Quad);
    /// Copies bytes out of the own region, where they may be lost.
    ///
    /// # Safety
    /// `to` is writable for `bytes`, and no rank is writing that part of the region.
    unsafe fn read(&mut self, at: Offset, to: *mut u8, bytes: usize);
    /// Starts to copy a body into `peer`'s region. `from` is free again on return.
    ///
    /// # Safety
    /// `from` is readable for `bytes`, and `peer` has finished with that part of its region.
    unsafe fn put(&mut self, peer: Rank, at: Offset, from: *const u8, bytes: usize);
    /// A hint that the next [`put`](Self::put) may be this one, whose place is free.
    fn expect_put(&mut self, _peer: Rank, _at: Offset, _bytes: usize) {}
    /// Writes quadwords into `peer`'s region, and wakes it. Whoever sees the first two words of one
    /// sees all four, but the quadwords may arrive one by one.
    fn publish<const N: usize>(&mut self, peer: Rank, at: Offset, quads: [Quad; N], order: Order);
    /// Finds room for more status entries, and returns where they are.
    fn more_status_entries(&mut self) -> Option<Range<Offset>>;

    /// Tells `peer` to poll this rank's lane from now on.
    fn ring(&mut self, _peer: Rank) {}
    /// A rank that has rung and was not yet returned.
    fn next_caller(&mut self) -> Option<Rank> {
        None
    }

    /// The address under which others can pull from this rank's memory.
    fn address_of(&self, pointer: *const u8) -> Address;
    /// Copies the start of a payload from `peer`, converted if need be, and waits for the copy to
    /// end. Returns false if `peer` must stream it instead.
    ///
    /// # Safety
    /// `into` is writable, and `peer` offers at least as much at `from`.
    unsafe fn pull(&mut self, peer: Rank, from: Address, into: Data) -> bool;

    /// Lets other ranks offer this one rows. Only a program with derived datatypes links this.
    fn accept_rows(&mut self) {}
    /// An address from which `peer` can pull the rows as if they were packed, if that is faster.
    fn address_of_rows(&mut self, _peer: Rank, _rows: Rows) -> Option<Address> {
        None
    }

    /// The same as [`pull`](Self::pull), from a rank that is not busy pulling from this one, and so may [`help`](Self::help).
    ///
    /// # Safety
    /// As for [`pull`](Self::pull).
    #[inline(always)]
    unsafe fn pull_with_help(&mut self, peer: Rank, from: Address, into: Data) -> bool {
        // SAFETY: as the caller promises.
        unsafe { self.pull(peer, from, into) }
    }
    /// Does a part of a pull from this rank, if its receiver has asked, and returns whether it did.
    fn help(&mut self) -> bool {
        false
    }

    /// Whether `peer` is another rank that shares coherent memory with this one, and has a core of
    /// its own. It says the same of this rank. Only such a pair has a slate, trays and
    /// parcels.
    #[inline(always)]
    fn is_at_hand(&self, _peer: Rank) -> bool {
        false
    }
    /// Replaces the older of this rank's two memos on the pair's slate. What it has written before
    /// is visible to a reader of the memo.
    fn write_slate(&mut self, _peer: Rank, _memo: Memo) {}
    /// The payload of `peer`'s memo with this heading, if the slate has one.
    fn read_slate(&mut self, _peer: Rank, _heading: u64) -> Option<u64> {
        None
    }
    /// Pins a memo to this rank's first or second place on the job's board, and wakes all ranks.
    /// There is a board if there are trays, and at most [`BOARD_RANKS`](crate::BOARD_RANKS) ranks.
    fn write_board(&mut self, _is_second: bool, _memo: Memo) {}
    /// What a rank has pinned there last. Its payload is right unless it is being replaced.
    fn read_board(&mut self, _rank: Rank, _is_second: bool) -> Memo {
        Memo::default()
    }
    /// The pair's two trays, in an order that both agree on.
    fn trays(&self, _peer: Rank) -> [*mut u8; 2] {
        [core::ptr::null_mut(); 2]
    }
    /// Sets a parcel aside for a payload that is about to be offered, if there is one to spare, and
    /// returns the address to offer instead. A pull from there never fails.
    #[inline(always)]
    fn wrap(&mut self, _peer: Rank, _bytes: usize) -> Option<Address> {
        None
    }
    /// Copies the payload into the parcel, once the offer has left.
    ///
    /// # Safety
    /// [`wrap`](Self::wrap) has just returned the address, for the bytes that `from` has.
    unsafe fn fill(&mut self, _peer: Rank, _address: Address, _from: *const u8) {}
    /// Copies a collective's data into a tray or a block, whose size is `whole`.
    ///
    /// # Safety
    /// As for [`core::ptr::copy_nonoverlapping`].
    unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize, _whole: usize) {
        // SAFETY: as the caller promises.
        unsafe { to.copy_from_nonoverlapping(from, bytes) }
    }

    /// A copy of `data` in the form that `peer` needs, if that is not this rank's.
    ///
    /// # Safety
    /// `data` is readable.
    unsafe fn export(&mut self, _peer: Rank, _data: Data) -> Option<Exported> {
        None
    }
    /// The size that a payload from `peer` has once it is converted.
    fn imported_bytes(&self, _peer: Rank, _element: Element, bytes: usize) -> usize {
        bytes
    }
    /// Writes the whole quadwords of `payload` straight into `peer`'s buffer at `to`, and the bytes
    /// before and after them into the lane's edges. Returns false if it must be sent in chunks.
    fn place(&mut self, _peer: Rank, _to: u32, _payload: &[u8]) -> bool {
        false
    }

    /// Allocates main storage, aligned to a quadword. It is read by pulling from this rank.
    fn allocate_spill(&mut self, _bytes: usize) -> Option<Address> {
        None
    }
    /// Frees what was allocated with this size.
    fn free_spill(&mut self, _address: Address, _bytes: usize) {}
    /// Copies the quadwords that hold these bytes to main storage, and waits for the copy to end.
    ///
    /// # Safety
    /// `from` is readable for `bytes`, and `to` has room for the quadwords that they touch.
    unsafe fn spill(&mut self, _to: Address, _from: *const u8, _bytes: usize) {}

    /// Shows a step of the protocol to whatever observes this rank.
    #[inline(always)]
    fn trace(&mut self, _step: Step) {}
    /// Accounts for a call of the library, where time is simulated.
    fn charge_call(&mut self) {}
    /// How often a receive may poll one lane, with [`spin`](Self::spin), before it serves the rest.
    fn patience(&self) -> u32;
    /// Lets a moment pass between two polls.
    fn spin(&mut self) {}
    /// Lets other ranks run, after a test that found nothing to do.
    fn relax(&mut self) {}
    /// Waits for a while, or until something is published here. The caller looks for work between
    /// any two calls, so one call may prepare to sleep and the next one sleep. Returns true if the
    /// job is deadlocked, and the rank is to [`testify`](Self::testify).
    fn idle(&mut self) -> bool;
    /// Says that other threads may send while one waits, which is then no sign of a deadlock. Unless
    /// they get an alarm, a thread that waits must never go to sleep.
    fn admit_threads(&mut self) -> Option<Alarm> {
        None
    }
    /// Hands the host what the rank waits for, or what it has left behind when it finalises.
    fn testify(&mut self, facts: &[Fact]);
    /// Ends a run of calls to [`idle`](Self::idle), which may be empty.
    fn stop_idling(&mut self);
    /// Waits until all that this rank has written has arrived.
    fn flush(&mut self) {}
}
