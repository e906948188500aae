//! Moving payloads of any size and alignment, with DMA that knows only aligned quadwords.
//!
//! DMA writes only whole quadwords inside a program's buffer. The bytes before and after them come
//! through the stack and are merged by the SPU, so that their neighbours are never touched. If a
//! payload's two ends lie differently within their quadwords, it lands a few bytes too far on, and
//! the SPU moves each part back while the next comes.

use core::mem::MaybeUninit;

use moc_runtime::fabric::{Address, Quad};
use moc_spe_abi::cell::Contact;

use super::{far, gather};
use crate::far::is_far;
use crate::libc::memory::memcpy;
use crate::spu::dma::{self, Command, LARGEST_TRANSFER, Until};

pub const QUAD: usize = 16;
/// That of what is waited for at once. The next is free for the same.
pub const TAG: u32 = 28;
/// That of the whole quadwords of a payload, which go straight into their buffer.
pub const PAYLOAD_TAG: u32 = 30;
/// The first part of a payload that must be moved. The later ones grow, each by as much as still lets
/// it come while the last is moved.
const FIRST_PART: usize = 2048;

/// Starts to copy bytes into the local store. They are there once no gets are under way.
///
/// # Safety
/// `to` is writable and `from` is readable for `bytes`, or is `sender`'s description of as many in rows.
#[inline(always)]
pub unsafe fn start_get(
    from: Address,
    to: *mut u8,
    bytes: usize,
    sender: Option<&Contact>,
    is_checked: bool,
) {
    // SAFETY: as the caller promises.
    unsafe {
        if gather::names_rows(from) {
            core::hint::cold_path();
            gather::installed()(from, to, bytes, sender)
        } else if is_far(to) {
            far::get(from, to, bytes)
        } else if (from.0 as usize | to.addr() | bytes).is_multiple_of(QUAD) {
            start(Command::Get, to, from, bytes, PAYLOAD_TAG)
        } else {
            start_unaligned_get(from, to, bytes, is_checked)
        }
    }
}

/// A quadword that holds a readable byte is readable.
#[inline(never)]
unsafe fn start_unaligned_get(from: Address, to: *mut u8, bytes: usize, is_checked: bool) {
    let (skew, shift) = (
        from.0 as usize % QUAD,
        (from.0 as usize).wrapping_sub(to.addr()) % QUAD,
    );
    let head = (skew.wrapping_neg() % QUAD).min(bytes);
    let whole = (bytes - head).saturating_sub(shift) / QUAD * QUAD;
    let (tail, mut ends) = (bytes - head - whole, MaybeUninit::<[Quad; 3]>::uninit());
    let ends = ends.as_mut_ptr().cast::<u8>();
    // SAFETY: as the caller promises. The head fits a quadword, and the tail two.
    unsafe {
        let (source, place) = (from.plus(head), to.add(head));
        let fetch = |at: usize, end: usize| {
            start(
                Command::Get,
                place.wrapping_add(shift + at),
                source.plus(at),
                end - at,
                PAYLOAD_TAG,
            )
        };
        start(Command::Get, ends, Address(from.0 - skew as u64), head, TAG);
        start(Command::Get, ends.add(QUAD), source.plus(whole), tail, TAG);
        // `memcpy` loads a quadword beyond its source, which the checker would take for a race.
        let (mut moved, mut landed) = (
            0,
            if shift == 0 || is_checked {
                whole
            } else {
                whole.min(FIRST_PART)
            },
        );
        fetch(0, landed);
        while shift != 0 && moved < whole {
            wait_for_gets();
            let next = whole.min((landed + landed / 2 + FIRST_PART) / QUAD * QUAD);
            fetch(landed, next);
            memcpy(place.add(moved), place.add(shift + moved), landed - moved);
            (moved, landed) = (landed, next);
        }
        wait(TAG);
        to.copy_from_nonoverlapping(ends.add(skew), head);
        place
            .add(whole)
            .copy_from_nonoverlapping(ends.add(QUAD), tail);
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
    let (bytes, mut done) = ((bytes + QUAD - 1) & !(QUAD - 1), 0);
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
