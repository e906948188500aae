//! Payloads in the large model's main storage.
//!
//! A sender writes its cache back, and names the payload's effective address. The receiver copies
//! from there, and has finished when it returns: a line that it shares with other variables is then
//! never written by two parties. Only the lines at the buffer's ends go through its cache.

use moc_runtime::fabric::Address;
use moc_spe_abi::assist::Moc;
use moc_spe_abi::large::LINE;

use super::bounce::{BOUNCE_BYTES, bounce, get_skewed};
use super::transfer::{self, QUAD};
use crate::spu::Quad;
use crate::{assist, far};

/// # Safety
/// `to` is far and writable for `bytes`, and `from` is readable for as many.
#[inline(never)]
pub unsafe fn get(from: Address, to: *mut u8, bytes: usize) {
    let head = (to.addr().wrapping_neg() % LINE as usize).min(bytes);
    let is_alike = from.0 as usize % QUAD == to.addr() % QUAD;
    let lines = if is_alike {
        (bytes - head) & !(LINE as usize - 1)
    } else {
        0
    };
    // SAFETY: as the caller promises; the parts add up to the whole.
    unsafe {
        let through_cache = |start: usize, end: usize| {
            let skew = from.plus(start).0 as usize % QUAD;
            let first = Address(from.plus(start).0 - skew as u64);
            if start < end {
                get_skewed(first, skew, to.add(start), end - start);
            }
        };
        if lines == 0 {
            return through_cache(0, bytes);
        }
        through_cache(0, head);
        far::bypass(to.add(head), from.plus(head).0, lines);
        through_cache(head + lines, bytes);
    }
}

/// As [`transfer::put_quadwords`], from a far pointer.
///
/// # Safety
/// As for that.
#[inline(never)]
pub unsafe fn put_quadwords(to: Address, from: *const u8, bytes: usize) {
    let skew = from.addr() % QUAD;
    let (first, bytes) = (from.wrapping_sub(skew), skew + bytes);
    for done in (0..bytes).step_by(BOUNCE_BYTES) {
        let part = BOUNCE_BYTES.min(bytes - done);
        // SAFETY: as the caller promises. A quadword that holds a readable byte is readable.
        unsafe {
            bounce(0).copy_from_nonoverlapping(first.add(done), part);
            transfer::put_quadwords(to.plus(done), bounce(0), part);
        }
    }
}

/// Takes the payload that the PPU has left in a block of main storage, whose address is at `block`.
///
/// # Safety
/// `to` is far and writable for `bytes`, and the PPU has put as many for it.
#[inline(never)]
pub unsafe fn fetch_put(block: *const Quad, to: *mut u8, bytes: usize) {
    // SAFETY: as the caller promises. The block is this rank's to free.
    unsafe {
        let block = block.read_volatile();
        get(
            Address(block.doubleword()).plus(to.addr() % QUAD),
            to,
            bytes,
        );
        assist::call(Moc::EaFree, [block]);
    }
}
