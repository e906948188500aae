//! The small writes to other ranks: envelopes, eager payloads, credits, CTSs and acknowledgements.
//!
//! Each is copied to a staging area and put from there, so the sender never waits for it. All share
//! one tag group, within which a fence orders a command after all earlier ones.

use core::mem::MaybeUninit;

use moc_runtime::fabric::{Address, Order, Quad};
use moc_runtime::types::Data;
use moc_spe_abi::cell::WAKE;

use crate::spu;
use crate::spu::dma::{self, Command, Until};

const TAG: u32 = 31;
const STAGING_BYTES: usize = 1024;

static mut STAGING: MaybeUninit<[Quad; STAGING_BYTES / size_of::<Quad>()]> = MaybeUninit::uninit();

/// How much of the staging area is taken.
#[derive(Default)]
#[repr(align(16))]
pub struct Outbox {
    used: usize,
}

impl Outbox {
    /// Starts to put bytes, and the rest of their last quadword.
    ///
    /// # Safety
    /// `from` is readable for `bytes`, which fit the staging area; and `to` is this rank's to write.
    pub unsafe fn put(&mut self, to: Address, from: *const u8, bytes: usize) {
        let size = bytes.next_multiple_of(size_of::<Quad>());
        let staged = self.reserve(size);
        // SAFETY: the staged bytes are left alone until the tag group is idle.
        unsafe {
            staged.copy_from_nonoverlapping(from, bytes);
            dma::enqueue(Command::Put, staged, to.0, size as u32, TAG);
        }
    }

    /// Starts to put 1, 2, 4 or 8 bytes, and no others.
    ///
    /// # Safety
    /// `from` is readable for `bytes`, and `to` is a multiple of that and this rank's to write.
    #[inline(always)]
    pub unsafe fn put_within_quadword(&mut self, to: Address, from: *const u8, bytes: usize) {
        let staged = self.reserve(size_of::<Quad>());
        // SAFETY: the staged bytes are left alone until the tag group is idle.
        unsafe {
            let place = staged.add(to.0 as usize % size_of::<Quad>());
            place.copy_from_nonoverlapping(from, bytes);
            dma::enqueue(Command::Put, place, to.0, bytes as u32, TAG);
        }
    }

    /// The same if `from` is in the local store, and is a multiple of `bytes` too.
    ///
    /// # Safety
    /// As for [`put_within_quadword`](Self::put_within_quadword).
    #[inline(always)]
    pub unsafe fn put_scalar(&mut self, to: Address, from: *const u8, bytes: usize) {
        let (staged, skew) = (
            self.reserve(size_of::<Quad>()),
            to.0 as usize % size_of::<Quad>(),
        );
        // SAFETY: the staged bytes are left alone until the tag group is idle.
        unsafe {
            spu::rotqby(spu::Quad::load(from), from.addr().wrapping_sub(skew) as u32).store(staged);
            dma::enqueue(Command::Put, staged.add(skew), to.0, bytes as u32, TAG);
        }
    }

    /// Starts to put a long payload from where it lies.
    ///
    /// # Safety
    /// It is whole quadwords, which are unchanged until they have arrived, and `to` is this rank's to write.
    #[inline(always)]
    pub unsafe fn put_in_place(&mut self, to: Address, payload: Data) {
        // Or the next few envelopes might have to wait for it.
        if self.used > STAGING_BYTES / 2 {
            self.drain();
        }
        // SAFETY: as the caller promises.
        unsafe { super::transfer::start(Command::Put, payload.address, to, payload.bytes, TAG) }
    }

    /// Starts to put quadwords.
    ///
    /// # Safety
    /// `to` is this rank's to write.
    #[inline(always)]
    pub unsafe fn publish<const N: usize>(&mut self, to: Address, quads: [Quad; N], order: Order) {
        let staged = self.reserve(size_of_val(&quads));
        let command = match order {
            Order::Any => Command::Put,
            // FENCE(body): without it an envelope may arrive before its payload.
            Order::AfterEarlier => Command::PutFenced,
        };
        // SAFETY: the staged quadwords are left alone until the tag group is idle.
        unsafe {
            staged.cast::<[Quad; N]>().write(quads);
            dma::enqueue(command, staged, to.0, size_of_val(&quads) as u32, TAG);
        }
    }

    /// Waits until everything has arrived.
    #[cold]
    #[inline(never)]
    pub fn drain(&mut self) {
        dma::idle_tags(1 << TAG, Until::AllIdle);
        self.used = 0;
    }

    /// The same, and for another tag group too.
    #[inline(always)]
    pub fn drain_with(&mut self, tag: u32) {
        dma::idle_tags(1 << TAG | 1 << tag, Until::AllIdle);
        self.used = 0;
    }

    #[inline(always)]
    fn reserve(&mut self, size: usize) -> *mut u8 {
        if self.used + size > STAGING_BYTES {
            self.drain();
        }
        self.used += size;
        (&raw mut STAGING)
            .cast::<u8>()
            .wrapping_add(self.used - size)
    }
}

/// Sets [`WAKE`] in another SPE's signal register, once all that was put before has arrived.
#[inline(always)]
pub fn wake(signal: Address) {
    static VALUE: spu::Quad = spu::Quad::splat(WAKE);
    let last_word = (&raw const VALUE).cast::<u8>().wrapping_add(12);
    // FENCE(wake): without it a rank may wake, find nothing, and sleep again for good.
    let command = Command::SignalFenced;
    // SAFETY: the value never changes, and a signal register is no memory.
    unsafe { dma::enqueue(command, last_word, signal.0, 4, TAG) }
}
