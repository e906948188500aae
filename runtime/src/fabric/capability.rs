//! What only some machines can do: one small trait for each thing.
//!
//! A fabric that has a capability implements its trait, and returns itself from its method of
//! [`Capabilities`]. Those methods are inlined, so the test and the dynamic call cost nothing, and
//! a machine links no code for a capability that it lacks.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ptr::NonNull;

use super::{Address, Offset, Quad};
use crate::types::{Communicator, Data, Element, Rank, Rows, Tree};

macro_rules! capabilities {
    ($($method:ident: $capability:ident,)*) => {
        /// The capabilities of a fabric. It has none but those that it names.
        pub trait Capabilities {
            $(
                #[inline(always)]
                fn $method(&mut self) -> Option<&mut dyn $capability> {
                    None
                }
            )*
        }
    };
}

capabilities! {
    doorbell: Doorbell,
    prefetch: Prefetch,
    fastboxes: Fastboxes,
    bounce_buffers: BounceBuffers,
    pipeline_buffers: PipelineBuffers,
    mapped_memory: MappedMemory,
    cooperative_copy: CooperativeCopy,
    row_gather: RowGather,
    remote_put: RemotePut,
    direct_put: DirectPut,
    remote_memory: RemoteMemory,
    conversion: Conversion,
    spill: Spill,
    hierarchy: Hierarchy,
    threads: Threads,
    external_ranks: ExternalRanks,
}

/// Implements [`Capabilities`] within an `impl` block, for a fabric that has those traits itself:
/// `has!(doorbell: Doorbell, spill: Spill);`
#[macro_export]
macro_rules! has {
    ($($method:ident: $capability:ident),* $(,)?) => {$(
        #[inline(always)]
        fn $method(&mut self) -> Option<&mut dyn $crate::fabric::capability::$capability> {
            Some(self)
        }
    )*};
}

/// Ranks announce themselves before their first message, so that only the channels in use are
/// polled. Without it, all are. A channel may read as zeros until its sender has been returned, and
/// any other first write to a channel may ring too.
pub trait Doorbell {
    /// Tells `peer` to poll this rank's channel from now on.
    ///
    /// # Safety
    /// `peer` is a rank of the job.
    unsafe fn ring(&mut self, peer: Rank);
    /// A rank that has rung and was not yet returned.
    fn next_ringer(&mut self) -> Option<Rank>;
}

/// Hints for coherent caches.
pub trait Prefetch {
    /// An envelope has been read, and a stream of them would soon be `ahead`. All of the envelope
    /// but its sequence numbers may be lost.
    ///
    /// # Safety
    /// Both are valid places of envelopes, and the first has not been credited yet.
    unsafe fn consumed(&mut self, read: Offset, ahead: Offset);
    /// The next [`write`](super::Fabric::write) may be this one.
    ///
    /// # Safety
    /// As for that write.
    unsafe fn expect_write(&mut self, peer: Rank, at: Offset, bytes: usize);
}

/// What a fastbox holds of a message.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    /// Which message it is. Zero is none.
    pub header: u64,
    pub payload: u64,
}

/// A cache line that two ranks both write, with two [`Slot`]s for each.
pub trait Fastboxes {
    /// Whether this rank shares one with `peer`, which then says the same.
    fn has_fastbox(&self, peer: Rank) -> bool;
    /// Replaces the older of this rank's slots. A reader of the slot sees all that this rank has
    /// written before.
    fn write_slot(&mut self, peer: Rank, slot: Slot);
    /// The payload of `peer`'s slot with this header, if there is one.
    fn read_slot(&mut self, peer: Rank, header: u64) -> Option<u64>;
}

/// Shared buffers that carry a rendezvous payload, and are then the receiver's to send back.
pub trait BounceBuffers {
    /// Sets one aside if there is one to spare, and returns the address that the RTS should give.
    /// A get from there is never refused. A payload in [`MappedMemory`] is its own bounce buffer.
    fn reserve(&mut self, peer: Rank, payload: Data) -> Option<Address>;
    /// Copies the payload into it, once the RTS has left.
    ///
    /// # Safety
    /// [`reserve`](Self::reserve) has just returned the address, for the bytes that `from` has.
    unsafe fn fill(&mut self, peer: Rank, address: Address, from: *const u8);
    /// In place of a get: shows the payload's first `bytes` where they lie, a piece at a time.
    ///
    /// # Safety
    /// The address is a bounce buffer's, from an RTS of that rank, and has not been used yet.
    unsafe fn empty(
        &mut self,
        peer: Rank,
        address: Address,
        bytes: usize,
        take: &mut dyn FnMut(Data),
    );
}

/// Memory for the program, from which other ranks can copy as from their own.
pub trait MappedMemory {
    /// A block that is aligned to a page, if that is worth it and can be had.
    fn allocate(&mut self, bytes: usize) -> Option<NonNull<u8>>;
    /// Returns false if the block is not from here.
    fn free(&mut self, block: *mut u8) -> bool;
}

/// How many [`PipelineBuffers`] a pair has.
pub const PIPELINE_BUFFERS: u8 = 8;

/// Coherent memory that two ranks share, for the chunks of long payloads in both directions.
pub trait PipelineBuffers {
    /// Whether this rank shares some with `peer`, which then says the same.
    fn has_pipeline(&self, peer: Rank) -> bool;
    /// One of them. Its size is a multiple of every element's.
    fn buffer(&mut self, peer: Rank, index: u8) -> Data;
    /// Copies part of a block, in the way that suits the caches if `unread` bytes are written before
    /// any is read.
    ///
    /// # Safety
    /// As for [`core::ptr::copy_nonoverlapping`].
    unsafe fn copy(&self, from: *const u8, to: *mut u8, bytes: usize, unread: usize);
    /// Prepares what this rank has read of a buffer for the other's next write. The bytes may be lost.
    ///
    /// # Safety
    /// This rank holds the buffer.
    unsafe fn spoil(&self, read: Data);
    /// A whole payload has come from `peer`.
    fn note_arrival(&mut self, peer: Rank, bytes: usize);
}

/// A sender that is waiting anyway can do a part of its receiver's get.
pub trait CooperativeCopy {
    /// Says whether the sender of the next get is likely to be free for that.
    fn expect_cooperation(&mut self, is_likely: bool);
    /// As a sender: serves a copy request if there is one, and returns whether there was.
    fn serve_copy_request(&mut self) -> bool;
}

/// A receiver can gather strided rows from where they lie.
pub trait RowGather {
    /// Lets other ranks send this one rows. Only a program with derived datatypes links this.
    fn accept_rows(&mut self);
    /// An address from which `peer` can get the rows as if they were packed, if that is faster.
    fn address_of_rows(&mut self, peer: Rank, rows: Rows) -> Option<Address>;
}

/// A sender can write straight into its receiver's buffer.
pub trait RemotePut {
    /// Starts to write the whole quadwords of `payload` into `peer`'s buffer at `to`, and the bytes before and
    /// after them to the starts of the two quadwords at `head_and_tail` in its segment.
    ///
    /// # Safety
    /// `peer` has given that address in a CTS, with room for the payload, and the place is valid.
    unsafe fn put(&mut self, peer: Rank, to: u32, head_and_tail: Offset, payload: &[u8]);
    /// Whether that has ended.
    fn has_put(&mut self, peer: Rank) -> bool;
}

/// A sender can write a receiver's buffer without its core's help, and read its segment.
pub trait DirectPut {
    /// Where some of this rank's memory is, from its segment, if a put can reach it and all the ranks
    /// of the job can put.
    fn offset_of(&self, pointer: *const u8) -> Option<Offset>;
    /// Starts to copy whole quadwords to such a place of `peer`'s. It counts as a write to `peer`.
    ///
    /// # Safety
    /// `peer` has given that room, and the payload is unchanged until it has arrived.
    unsafe fn start_put(&mut self, peer: Rank, to: Offset, payload: Data);
    /// Reads a quadword of `peer`'s segment.
    ///
    /// # Safety
    /// It is a valid place.
    unsafe fn load_remote(&mut self, peer: Rank, at: Offset) -> Quad;
    /// Lets other ranks see this one's stores before its later loads.
    fn order_own_accesses(&self);
}

/// How this rank gets at some memory of a window.
#[derive(Clone, Copy, Debug)]
pub enum Reach {
    /// By loads and stores.
    Mapped(*mut u8),
    /// By [`RemoteMemory::put`] and [`RemoteMemory::get`].
    Remote(Address),
}

/// A rank can read and write another's memory, whatever that one is doing.
///
/// A *control block* is memory for the library, whose first 128 bytes hold one atomic word. The
/// `unsafe` methods need places within what [`reach`](Self::reach) has returned and its owner keeps.
pub trait RemoteMemory {
    /// A block that other ranks can map, which is aligned to a page.
    fn allocate_shared(&mut self, bytes: usize) -> Option<NonNull<u8>>;
    fn free_shared(&mut self, block: NonNull<u8>);
    /// A control block of zeros.
    fn allocate_control(&mut self, bytes: usize) -> Option<Address>;
    fn free_control(&mut self, block: Address);
    /// The address under which others may reach some of this rank's memory, or else all of it.
    fn expose(&mut self, memory: Option<Data>) -> Option<Address>;
    /// The way to what a rank has exposed or allocated, if this rank has one.
    fn reach(&mut self, owner: Rank, address: Address, bytes: usize) -> Option<Reach>;

    /// Starts to fill rows from packed bytes, which must stay until the next [`complete`](Self::complete).
    ///
    /// # Safety
    /// The rows are a valid place, counted from `base`, and `from` is readable for their bytes.
    unsafe fn put(&mut self, owner: Rank, base: Address, rows: Rows, from: *const u8);
    /// The other way.
    ///
    /// # Safety
    /// The same, and `to` is writable.
    unsafe fn get(&mut self, owner: Rank, base: Address, rows: Rows, to: *mut u8);
    /// Ends all puts and gets, and orders them and this rank's loads and stores before its later ones.
    /// Returns false if one has named memory that does not exist.
    fn complete(&mut self) -> bool;

    /// Reads the word of a control block. What came before its last write is then visible.
    ///
    /// # Safety
    /// It is a valid place.
    unsafe fn load_word(&mut self, control: Reach) -> u32;
    /// Replaces the word if it is `old`, which both reads and writes it in that way.
    ///
    /// # Safety
    /// It is a valid place.
    unsafe fn compare_and_swap(&mut self, control: Reach, old: u32, new: u32) -> bool;
    /// # Safety
    /// It is a valid place, and no other rank may change the word just now.
    unsafe fn store_word(&mut self, control: Reach, new: u32);
    /// Lets a moment pass, after so many looks at a word that another rank is about to change.
    fn back_off(&mut self, looks: u32);
    /// Makes a rank that sleeps in a call look at its words.
    fn wake(&mut self, _rank: Rank) {}
}

/// A payload in the form that an unlike rank needs.
pub struct Exported {
    pub bytes: Vec<u8>,
    /// Whether an integer did not fit.
    pub overflow: bool,
}

/// This rank converts the payloads that it exchanges with unlike ranks.
pub trait Conversion {
    /// A copy of `data` in the form that `peer` needs, if that is not this rank's.
    ///
    /// # Safety
    /// `data` is readable.
    unsafe fn export(&mut self, peer: Rank, data: Data) -> Option<Exported>;
    /// The size that a payload from `peer` has once it is converted.
    fn imported_bytes(&self, peer: Rank, element: Element, bytes: usize) -> usize;
}

/// A rank with little memory of its own keeps what does not fit in main storage. It reads that with
/// a get from itself.
pub trait Spill {
    /// How much of its own memory messages may hold.
    fn budget(&self) -> usize;
    /// Allocates main storage, aligned to a quadword.
    fn allocate(&mut self, bytes: usize) -> Option<Address>;
    /// # Safety
    /// The block was allocated with this size, and is not used again.
    unsafe fn free(&mut self, block: Address, bytes: usize);
    /// Copies the quadwords that hold these bytes to main storage, and waits for the copy to end.
    ///
    /// # Safety
    /// `from` is readable for `bytes`, and `to` has room for the quadwords that they touch.
    unsafe fn write_out(&mut self, to: Address, from: *const u8, bytes: usize);
    /// Completes a buffer that a peer's put could not reach, and returns whether it was one. The peer
    /// has left the payload in main storage, and its address at `at`.
    ///
    /// # Safety
    /// `into` is writable, and the put is over.
    unsafe fn fetch_put(&mut self, _at: Offset, _into: Data) -> bool {
        false
    }
}

/// The job may span several hosts.
pub trait Hierarchy {
    /// This rank's place in a collective, if that is to follow a tree across hosts. All the members
    /// say the same about that.
    fn tree(&mut self, communicator: &Communicator, root: u32) -> Option<Tree>;
}

/// Several threads of a rank can take turns in the library.
pub trait Threads {
    /// Makes the lock by which they do. From then on, a thread that waits is no sign of a deadlock.
    fn admit_threads(&mut self) -> Box<dyn Lock>;
}

/// The lock around a rank's library. It is not re-entrant. Its holder may go to sleep in
/// [`idle`](super::Fabric::idle), so a thread that finds it taken must wake the rank.
pub trait Lock: Sync {
    fn acquire(&self);
    /// # Safety
    /// This thread holds the lock.
    unsafe fn release(&self);
    /// Called at each turn of a wait. If other threads are in the library, it lets them have the
    /// lock for a while and returns true: the rank must then stay awake.
    ///
    /// # Safety
    /// This thread holds the lock, and nothing that it guards is borrowed.
    unsafe fn take_turns(&self, has_progressed: bool) -> bool;
}

/// Names a process among all those of its host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProcessName(pub [u64; 3]);

/// Why a process cannot become a peer.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    Unreachable,
    OtherTunables,
    TooMany,
}

/// Ranks of other jobs as peers. Each rank has its own numbers for them, which follow those of its job, and
/// the fabric's size grows with them.
pub trait ExternalRanks {
    fn name(&self, rank: Rank) -> ProcessName;
    /// This rank's number for a process, which it gives one if need be.
    fn admit(&mut self, name: ProcessName) -> Result<Rank, Refusal>;
    /// Once two ranks have admitted each other: opens the way to `peer`, and returns its number for this rank.
    fn complete_admission(&mut self, peer: Rank) -> Option<Rank>;
    /// If an external rank's process has ended, frees its number and its channel, and returns true.
    ///
    /// # Safety
    /// Nothing is under way with that rank, and no pointer into its memory is left.
    unsafe fn release_if_ended(&mut self, peer: Rank) -> bool;
}
