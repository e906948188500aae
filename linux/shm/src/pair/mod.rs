//! What two ranks of one host share besides their channels, if each has a core: a fastbox, two
//! bounce buffers and the pipeline buffers. Each is mapped when it is first used.
//!
//! All three rest on one fact: a core that has just read a line from another can write it for
//! free. Memory that goes back and forth so moves once for each use, where a queue's moves twice.

mod bounce;
mod fastbox;
mod selection;

use std::cell::{OnceCell, UnsafeCell};

use bounce::BounceBuffer;
pub use fastbox::Fastbox;
use moc_runtime::fabric::Address;
use moc_runtime::fabric::capability::{PIPELINE_BUFFERS, Slot};
use moc_runtime::p2p::EAGER_BYTES;
use moc_runtime::types::Data;
use selection::{Protocol, Selection};

use crate::shim;

/// All fit a core's own cache, beside the buffers that they are filled from and emptied into.
const CHUNK_BYTES: usize = 32 * 1024;

/// Marks the address of a payload that is in a bounce buffer. No process has such an address. The
/// low word has the payload's size, and below that the buffer's number.
const BOUNCED: u64 = u64::MAX << 32;

#[repr(C)]
pub struct Buffers {
    pipeline: [UnsafeCell<[u8; CHUNK_BYTES]>; PIPELINE_BUFFERS as usize],
    bounce: [BounceBuffer; 2],
}

impl Buffers {
    pub fn pipeline(&self, index: u8) -> Data {
        Data::raw(self.pipeline[usize::from(index)].get().cast(), CHUNK_BYTES)
    }

    /// The bounce buffer at an address, and the size of its payload.
    fn bounce(&self, Address(address): Address) -> (&BounceBuffer, usize) {
        (
            &self.bounce[address as usize % 2],
            (address as u32 / 2) as usize,
        )
    }

    /// # Safety
    /// [`Pair::reserve`] has just returned the address, for the bytes that `from` has.
    pub unsafe fn fill(&self, address: Address, from: *const u8) {
        let (buffer, bytes) = self.bounce(address);
        // SAFETY: as the caller promises.
        unsafe { buffer.fill(from, bytes) }
    }
}

/// Whether an RTS with this address has its payload in a bounce buffer.
#[inline]
pub fn is_bounced(address: Address) -> bool {
    address.0 >= BOUNCED
}

/// One rank's view of a pair.
pub struct Pair {
    pub fastbox: OnceCell<&'static Fastbox>,
    pub buffers: OnceCell<&'static Buffers>,
    is_higher: bool,
    /// Whether this rank writes its second slot next.
    is_second_slot: bool,
    /// How many of the bounce buffers it holds, and which has come last. Each starts with one.
    buffers_held: u8,
    is_second_buffer: bool,
    /// Only the lower rank selects. To choose single copies for both, it keeps the bounce buffers.
    selection: Selection,
}

impl Pair {
    pub fn new(is_higher: bool) -> Self {
        Self {
            fastbox: OnceCell::new(),
            buffers: OnceCell::new(),
            is_higher,
            is_second_slot: false,
            buffers_held: 1,
            is_second_buffer: is_higher,
            selection: Selection::NEW,
        }
    }

    /// Replaces the older of this rank's slots.
    #[inline]
    pub fn write_slot(&mut self, fastbox: &Fastbox, slot: Slot) {
        fastbox.0[usize::from(self.is_higher)][usize::from(self.is_second_slot)].write(slot);
        self.is_second_slot = !self.is_second_slot;
    }

    /// The payload of the other rank's slot with this header.
    #[inline]
    pub fn read_slot(&self, fastbox: &Fastbox, header: u64) -> Option<u64> {
        let [first, second] = &fastbox.0[usize::from(!self.is_higher)];
        first.read(header).or_else(|| second.read(header))
    }

    /// Gives up the bounce buffer that has come last, if this rank holds one and a single copy is
    /// not a better choice, and returns an address for it.
    #[inline]
    pub fn reserve(&mut self, bytes: usize, has_single_copy: bool) -> Option<Address> {
        if bytes > bounce::CAPACITY
            || has_single_copy && self.selection.protocol() == Protocol::SingleCopy
        {
            return None;
        }
        self.buffers_held = self.buffers_held.checked_sub(1)?;
        let is_second = self.is_second_buffer;
        self.is_second_buffer = !is_second;
        Some(Address(
            BOUNCED | (bytes as u64) << 1 | u64::from(is_second),
        ))
    }

    /// Shows the first `wanted` bytes of a payload in a bounce buffer, and holds that from now on.
    ///
    /// # Safety
    /// The address is from an RTS of the other rank's, and not yet used.
    pub unsafe fn empty(
        &mut self,
        buffers: &Buffers,
        address: Address,
        wanted: usize,
        take: impl FnMut(usize, Data),
    ) {
        let (buffer, bytes) = buffers.bounce(address);
        // SAFETY: as the caller promises.
        unsafe { buffer.empty(bytes, wanted, take) };
        self.buffers_held += 1;
        self.is_second_buffer = address.0 & 1 != 0;
        self.record(Protocol::Bounce, wanted);
    }

    /// Notes that a payload has come by a single copy, or by what takes its place.
    #[inline]
    pub fn record_single_copy(&mut self, bytes: usize) {
        self.record(Protocol::SingleCopy, bytes);
    }

    #[inline]
    fn record(&mut self, protocol: Protocol, bytes: usize) {
        if !self.is_higher && (EAGER_BYTES + 1..=bounce::CAPACITY).contains(&bytes) {
            self.selection.record(protocol, bytes, shim::now);
        }
    }
}
