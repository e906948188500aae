//! Strided messages between SPEs: the receiver gathers the rows with a DMA list.
//!
//! The sender neither packs nor needs room for a copy. Its RTS holds a [`Strided`] in place of an
//! address. Only programs with derived datatypes link this, so a rank first tells the others that it
//! has, in the head and tail of its channels, which only a PPU uses otherwise.

use moc_runtime::fabric::capability::RowGather;
use moc_runtime::fabric::{Address, Fabric, Offset, Order, Quad};
use moc_runtime::types::{Data, Rank, Rows};
use moc_spe_abi::cell::Contact;

use super::bounce::{BOUNCE_BYTES, bounce};
use super::transfer::{QUAD, TAG, start, wait};
use super::{MfcFabric, within};
use crate::far::is_far;
use crate::spu;
use crate::spu::dma::{self, Command, LARGEST_TRANSFER};

/// Shorter rows are packed faster than the MFC works through their list. See `make bench-strided`.
const SHORTEST_ROW: usize = 32;
/// A list element is a size and the low word of an address.
const ELEMENT_BYTES: usize = 8;

type Gather = unsafe fn(Address, *mut u8, usize, Option<&Contact>);

/// [`gather`], once the program has made a derived datatype. No rank sends rows before that.
static mut INSTALLED: Gather = |_, _, _, _| {};

#[inline(always)]
pub fn installed() -> Gather {
    // SAFETY: the SPU has one thread. The read is volatile so that the call stays indirect.
    unsafe { (&raw const INSTALLED).read_volatile() }
}

/// Rows of whole quadwords in the sender's local store, and a position among their bytes.
///
/// ```text
/// bit 63   62 to 48                       47 to 33   32 to 18     17 to 0
/// 1        first row, from the segment     stride     row's size   position
/// ```
///
/// The middle three are signed numbers of quadwords. No effective address has the first bit, and
/// adding to the whole moves the position on, as it would an address.
#[derive(Clone, Copy)]
struct Strided {
    first: i32,
    stride: i32,
    row_bytes: usize,
    position: usize,
}

const POSITION_BITS: u32 = 18;
const FIELD_BITS: u32 = 15;

#[inline(always)]
pub fn names_rows(address: Address) -> bool {
    address.0.cast_signed() < 0
}

impl Strided {
    fn to_address(self) -> Address {
        let fields = [self.first, self.stride, self.row_bytes as i32];
        let packed = fields.iter().fold(1, |packed, &bytes| {
            packed << FIELD_BITS | u64::from((bytes >> 4) as u32 % (1 << FIELD_BITS))
        });
        Address(packed << POSITION_BITS).plus(self.position)
    }

    fn from_address(Address(packed): Address) -> Self {
        let field = |index| {
            let quads = (packed >> (POSITION_BITS + index * FIELD_BITS)) as i32;
            (quads << (32 - FIELD_BITS) >> (32 - FIELD_BITS)) * QUAD as i32
        };
        Self {
            first: field(2),
            stride: field(1),
            row_bytes: field(0) as usize,
            position: packed as usize % (1 << POSITION_BITS),
        }
    }

    /// Fetches from the quadword that holds the position, with one command or one list, and returns
    /// how many bytes came.
    ///
    /// # Safety
    /// `to` is aligned and writable for `room`, which is whole quadwords of the message.
    unsafe fn fetch(self, segment: Address, to: *mut u8, room: usize) -> usize {
        let (row, done) = (
            self.position / self.row_bytes,
            self.position % self.row_bytes,
        );
        let done = done - done % QUAD;
        let from = within(segment, Offset(self.first + row as i32 * self.stride));
        let mut bytes = room.min(self.row_bytes - done);
        // SAFETY: the list fits its half of the bounce buffer, and names no more than the room.
        unsafe {
            if bytes < self.row_bytes || bytes > LARGEST_TRANSFER as usize {
                start(Command::Get, to, from.plus(done), bytes, TAG);
            } else {
                let count = (room / bytes).min(BOUNCE_BYTES / ELEMENT_BYTES);
                let (list, size, low) = (bounce(0), bytes as u32, from.0 as u32);
                let stride = self.stride.cast_unsigned();
                let mut pair = spu::Quad::from_words([size, low, size, low.wrapping_add(stride)]);
                let step = spu::Quad::from_words([0, stride << 1, 0, stride << 1]);
                for at in (0..count * ELEMENT_BYTES).step_by(QUAD) {
                    pair.store(list.add(at));
                    pair = spu::a(pair, step);
                }
                let list = from.0 - u64::from(low) + list.expose_provenance() as u64;
                dma::enqueue(
                    Command::GetList,
                    to,
                    list,
                    (count * ELEMENT_BYTES) as u32,
                    TAG,
                );
                bytes *= count;
            }
        }
        wait(TAG);
        bytes
    }
}

/// Whole quadwords of the buffer are fetched in place, and all else through the bounce buffer.
///
/// # Safety
/// `to` is writable for `bytes`, and the rows have as many after their position.
unsafe fn gather(strided: Address, to: *mut u8, bytes: usize, sender: Option<&Contact>) {
    let Some(&Contact { segment, .. }) = sender else {
        return;
    };
    let (mut strided, mut into) = (Strided::from_address(strided), Data::raw(to, bytes));
    while into.bytes > 0 {
        let skew = strided.position % QUAD;
        // SAFETY: as the caller promises; and rows end with a quadword.
        let bytes = unsafe {
            if (skew | into.address.addr()).is_multiple_of(QUAD)
                && into.bytes >= QUAD
                && !is_far(to)
            {
                strided.fetch(segment, into.address, into.bytes - into.bytes % QUAD)
            } else {
                let room = (skew + into.bytes).next_multiple_of(QUAD).min(BOUNCE_BYTES);
                let bytes = into
                    .bytes
                    .min(strided.fetch(segment, bounce(1), room) - skew);
                into.address
                    .copy_from_nonoverlapping(bounce(1).add(skew), bytes);
                bytes
            }
        };
        strided.position += bytes;
        into = into.part(bytes, usize::MAX);
    }
}

const ACCEPTS: Quad = Quad([1; 4]);

impl MfcFabric {
    /// Whether `peer` is an SPE that gets from this one.
    fn is_neighbour(&self, peer: Rank) -> bool {
        self.limits(peer).eager > 0
    }
}

impl RowGather for MfcFabric {
    fn accept_rows(&mut self) {
        // SAFETY: the SPU has one thread.
        unsafe { (&raw mut INSTALLED).write_volatile(gather) };
        for peer in (0..self.size).map(Rank) {
            if self.is_neighbour(peer) {
                let at = Self::GEOMETRY.head_and_tail(self.rank);
                // SAFETY: the place is in this rank's channel there.
                unsafe { self.publish(peer, at, [ACCEPTS], Order::Any) };
            }
        }
    }

    fn address_of_rows(&mut self, peer: Rank, rows: Rows) -> Option<Address> {
        let is_faster = rows.bytes >= SHORTEST_ROW && rows.total() > self.limits(peer).eager;
        let is_possible = (rows.address.addr() | rows.stride as usize | rows.bytes)
            .is_multiple_of(QUAD)
            && rows.total() < 1 << POSITION_BITS
            && !is_far(rows.address)
            && self.is_neighbour(peer)
            && peer.0 < self.size
            // SAFETY: the place is in the peer's channel here.
            && unsafe { self.load(Self::GEOMETRY.head_and_tail(peer)) }.0[0] == ACCEPTS.0[0];
        let strided = Strided {
            first: rows.address.expose_provenance() as i32 - self.segment.addr() as i32,
            stride: rows.stride as i32,
            row_bytes: rows.bytes,
            position: 0,
        };
        (is_faster && is_possible).then(|| strided.to_address())
    }
}
