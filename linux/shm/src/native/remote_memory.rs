//! One-sided access between the ranks of a host: loads and stores if the memory is in the job's file, and
//! else the kernel's copies between processes.

use std::ptr::NonNull;

use moc_runtime::fabric::Address;
use moc_runtime::fabric::capability::{Reach, RemoteMemory};
use moc_runtime::types::{Data, Rank, Rows};

use super::NativeFabric;
use crate::segment::mapped;
use crate::shim::{self, AtomicU32, Ordering, valgrind};
use crate::transfer::Direction;

/// A holder that has kept a word for so many looks may have lost its core.
const LOOKS_BEFORE_YIELDING: u32 = 256;

/// # Safety
/// It is a control block.
#[inline(always)]
unsafe fn word(control: Reach) -> &'static AtomicU32 {
    match control {
        // SAFETY: as the caller promises. The word is only used atomically.
        Reach::Mapped(start) => unsafe { &*start.cast() },
        Reach::Remote(_) => unreachable!("a control block is in the job's file"),
    }
}

impl<const Q: u32, const R: u32, const T: bool> NativeFabric<Q, R, T> {
    fn process_of(&self, rank: Rank) -> u32 {
        // ORDER: relaxed, since it was stored before its rank's first envelope.
        self.peers[rank.0 as usize]
            .header()
            .process
            .load(Ordering::Relaxed)
    }
}

impl<const Q: u32, const R: u32, const T: bool> RemoteMemory for NativeFabric<Q, R, T> {
    fn allocate_shared(&mut self, bytes: usize) -> Option<NonNull<u8>> {
        self.blocks.allocate_any(&self.job, bytes)
    }

    fn free_shared(&mut self, block: NonNull<u8>) {
        self.blocks.free(&self.job, block.as_ptr());
    }

    fn allocate_control(&mut self, bytes: usize) -> Option<Address> {
        let block = self.allocate_shared(bytes)?;
        // SAFETY: it has just been allocated.
        unsafe { shim::shared_bytes_mut(block.as_ptr(), bytes) }.fill(0);
        self.blocks.address_of(Data::raw(block.as_ptr(), bytes))
    }

    fn free_control(&mut self, block: Address) {
        self.blocks.free_at(&self.job, block);
    }

    fn expose(&mut self, memory: Option<Data>) -> Option<Address> {
        let Some(memory) = memory else {
            return Some(Address(0));
        };
        // Valgrind does not see what another process writes.
        valgrind::mark_defined(memory.address, memory.bytes);
        Some(
            self.blocks
                .address_of(memory)
                .unwrap_or(Address(memory.address.expose_provenance() as u64)),
        )
    }

    fn reach(&mut self, owner: Rank, address: Address, bytes: usize) -> Option<Reach> {
        match mapped::position_of(address) {
            Some(_)
                if owner == self.rank
                    && let Some(own) = self.blocks.pointer_to(address) =>
            {
                Some(Reach::Mapped(own))
            }
            Some(position) => self.peers[owner.0 as usize]
                .job
                .within_whole(position, bytes)
                .ok()
                .map(Reach::Mapped),
            None => {
                let process = self.process_of(owner);
                let is_allowed = owner == self.rank
                    || self.has_single_copy && process != 0 && shim::may_access(process);
                is_allowed.then_some(Reach::Remote(address))
            }
        }
    }

    unsafe fn put(&mut self, owner: Rank, base: Address, rows: Rows, from: *const u8) {
        // SAFETY: as the caller promises.
        unsafe {
            self.copies.add(
                self.process_of(owner),
                Direction::Write,
                base,
                rows,
                from.cast_mut(),
            )
        }
    }

    unsafe fn get(&mut self, owner: Rank, base: Address, rows: Rows, to: *mut u8) {
        // SAFETY: as the caller promises.
        unsafe {
            self.copies
                .add(self.process_of(owner), Direction::Read, base, rows, to)
        }
    }

    #[inline]
    fn complete(&mut self) -> bool {
        let is_complete = self.copies.finish();
        // ORDER: a program orders its own accesses to a window by this fence, with that of another rank.
        shim::full_fence();
        is_complete
    }

    #[inline]
    unsafe fn load_word(&mut self, control: Reach) -> u32 {
        // SAFETY: as the caller promises.
        // ORDER(control): acquires what the last holder has done, from `store_word`.
        unsafe { word(control) }.load(Ordering::Acquire)
    }

    #[inline]
    unsafe fn compare_and_swap(&mut self, control: Reach, old: u32, new: u32) -> bool {
        // SAFETY: as the caller promises.
        // ORDER(control): acquires in the same way, and releases a batch to the swap that takes it.
        unsafe { word(control) }
            .compare_exchange(old, new, Ordering::AcqRel, Ordering::Relaxed)
            .is_ok()
    }

    #[inline]
    unsafe fn store_word(&mut self, control: Reach, new: u32) {
        // SAFETY: as the caller promises.
        // ORDER(control): releases to the two above.
        unsafe { word(control) }.store(new, Ordering::Release)
    }

    fn wake(&mut self, rank: Rank) {
        self.peers[rank.0 as usize].header().sleep.wake();
    }

    #[inline]
    fn back_off(&mut self, looks: u32) {
        match self.is_oversubscribed || looks > LOOKS_BEFORE_YIELDING {
            true => shim::yield_now(),
            false => shim::spin_loop(),
        }
    }
}
