//! A buffer for payloads that DMA cannot bring straight to their place. Most programs do not link it.

use core::mem::MaybeUninit;

use moc_runtime::fabric::Address;

use super::transfer::{TAG, start, wait};
use crate::spu::dma::Command;

/// What one half holds: enough to take as long to copy as to fetch.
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
