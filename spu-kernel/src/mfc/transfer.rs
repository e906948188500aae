//! Moving payloads of any size and alignment, with DMA that knows only aligned quadwords.
//!
//! DMA writes only whole quadwords inside a program's buffer. The bytes before and after them come
//! through a bounce buffer and are merged by the SPU, so that their neighbours are never touched.
//! So does all of a payload whose two ends lie differently within their quadwords.

use core::mem::MaybeUninit;

use moc_runtime::fabric::Address;
use moc_runtime::wire::head_and_tail;
use moc_spe_abi::cell::Contact;

use super::{far, gather};
use crate::far::is_far;
use crate::spu::dma::{self, Command, LARGEST_TRANSFER, Until};

pub const QUAD: usize = 16;
/// This and the next serve the two halves of the bounce buffer.
pub const TAG: u32 = 28;
/// That of the whole quadwords of a payload, which go straight into their buffer.
const PAYLOAD_TAG: u32 = 30;
/// What one half of the bounce buffer holds: enough to take as long to copy as to fetch.
pub const BOUNCE_BYTES: usize = 1024;

/// `memcpy` loads a quadword beyond either end, which must not be the other half, under DMA.
const HALF_STRIDE: usize = BOUNCE_BYTES + 128;

#[repr(align(128))]
struct Bounce(MaybeUninit<[u8; HALF_STRIDE + BOUNCE_BYTES]>);

static mut BOUNCE: Bounce = Bounce(MaybeUninit::uninit());

pub fn bounce(half: usize) -> *mut u8 {
    // SAFETY: this only takes the field's address.
    unsafe { &raw mut BOUNCE.0 }
        .cast::<u8>()
        .wrapping_add(half * HALF_STRIDE)
}

/// Starts to copy bytes into the local store. They are there once no gets are under way.
///
/// # Safety
/// `to` is writable and `from` is readable for `bytes`, or is `sender`'s description of as many in rows.
#[inline(always)]
pub unsafe fn start_get(from: Address, to: *mut u8, bytes: usize, sender: Option<&Contact>) {
    if gather::names_rows(from) {
        core::hint::cold_path();
        // SAFETY: as the caller promises.
        return unsafe { gather::installed()(from, to, bytes, sender) };
    } else if is_far(to) {
        // SAFETY: as the caller promises.
        return unsafe { far::get(from, to, bytes) };
    }
    let skew = from.0 as usize % QUAD;
    let first = Address(from.0 - skew as u64);
    // SAFETY: as the caller promises. A quadword that holds a readable byte is readable.
    unsafe {
        if skew != to.addr() % QUAD {
            return get_skewed(first, skew, to, bytes);
        }
        let (head, tail) = head_and_tail(to.addr(), bytes);
        let whole = || {
            start(
                Command::Get,
                to.add(head),
                from.plus(head),
                bytes - head - tail,
                PAYLOAD_TAG,
            )
        };
        if head | tail == 0 {
            return whole();
        }
        start(Command::Get, bounce(0), first, head, TAG);
        start(Command::Get, bounce(1), from.plus(bytes - tail), tail, TAG);
        whole();
        wait(TAG);
        to.copy_from_nonoverlapping(bounce(0).add(skew), head);
        to.add(bytes - tail)
            .copy_from_nonoverlapping(bounce(1), tail);
    }
}

#[inline(always)]
pub fn are_gets_under_way() -> bool {
    dma::idle_tags(1 << PAYLOAD_TAG, Until::Now) == 0
}

#[inline(always)]
pub fn wait_for_gets() {
    wait(PAYLOAD_TAG);
}

/// Copies whole quadwords into the local store, and waits until they are there.
///
/// # Safety
/// Both ends are aligned to a quadword. `to` is writable and `from` is readable for `bytes`.
pub unsafe fn get_quadwords(from: Address, to: *mut u8, bytes: usize) {
    // SAFETY: as the caller promises.
    unsafe { start(Command::Get, to, from, bytes, TAG) };
    wait(TAG);
}

/// Fetches one half of the bounce buffer while it copies out of the other.
///
/// # Safety
/// `to` is writable for `bytes`, and as many are readable at `skew` bytes past `first`.
pub unsafe fn get_skewed(first: Address, skew: usize, to: *mut u8, bytes: usize) {
    let end = skew + bytes;
    let part = |at: usize| {
        (
            at / BOUNCE_BYTES % 2,
            BOUNCE_BYTES.min(end.saturating_sub(at)),
        )
    };
    // SAFETY: a half is fetched again only after it has been copied out.
    let fetch = |at| unsafe {
        let (half, size) = part(at);
        start(
            Command::Get,
            bounce(half),
            first.plus(at),
            size,
            TAG + half as u32,
        );
    };
    fetch(0);
    let (mut at, mut skipped) = (0, skew);
    while at < end {
        let (half, size) = part(at);
        fetch(at + BOUNCE_BYTES);
        wait(TAG + half as u32);
        // SAFETY: that part of the payload is in that half, and within the buffer.
        unsafe {
            let place = to.add(at + skipped - skew);
            place.copy_from_nonoverlapping(bounce(half).add(skipped), size - skipped);
        }
        (at, skipped) = (at + BOUNCE_BYTES, 0);
    }
}

/// Copies the quadwords that hold some bytes of the local store, and waits until they are there.
///
/// # Safety
/// `to` is aligned to a quadword, and is this rank's to write for that many.
#[inline(never)]
pub unsafe fn put_quadwords(to: Address, from: *const u8, bytes: usize) {
    let skew = from.addr() % QUAD;
    // SAFETY: as the caller promises; nothing changes the source during the wait.
    unsafe { start(Command::Put, from.wrapping_sub(skew), to, skew + bytes, TAG) };
    wait(TAG);
}

/// Starts commands for `bytes`, rounded up to quadwords.
///
/// # Safety
/// As for [`dma::enqueue`].
#[inline(never)]
pub unsafe fn start(command: Command, local: *const u8, remote: Address, bytes: usize, tag: u32) {
    let (bytes, mut done) = (bytes.next_multiple_of(QUAD), 0);
    while done < bytes {
        let size = (bytes - done).min(LARGEST_TRANSFER as usize);
        // SAFETY: as the caller promises.
        unsafe {
            dma::enqueue(
                command,
                local.wrapping_add(done),
                remote.plus(done).0,
                size as u32,
                tag,
            )
        };
        done += size;
    }
}

#[inline]
pub fn wait(tag: u32) {
    dma::idle_tags(1 << tag, Until::AllIdle);
}
