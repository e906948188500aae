//! One-sided access between the SPEs of a Cell: the MFC's own puts and gets, and its atomic commands.
//!
//! A control block is in main storage, since no line of a local store can be reserved. DMA writes single
//! bytes, but an SPU's store rewrites a whole quadword. So a window is exposed only if it shares no
//! quadword with another variable, and has MPI's separate model, in which its owner may not store into it
//! while others write.

use core::mem::MaybeUninit;
use core::ptr::NonNull;

use moc_runtime::fabric::capability::{Reach, RemoteMemory};
use moc_runtime::fabric::{Address, Fabric};
use moc_runtime::types::{Data, Rank, Rows};
use moc_spe_abi::assist::Moc;

use super::transfer::{self, QUAD};
use super::{MfcFabric, main_storage};
use crate::spu::dma::{self, Command};
use crate::spu::{self, channel};
use crate::{assist, far, heap};

/// What atomic commands move, and the alignment at which DMA is fastest.
const LINE: usize = 128;
/// How much of a put is copied at a time, if it lies otherwise within its quadwords than its target.
const STAGED_BYTES: usize = 512;

#[repr(C, align(128))]
struct Line(MaybeUninit<[u32; LINE / 4]>);

static mut RESERVED: Line = Line(MaybeUninit::uninit());

/// Moves the line of a control block, and returns the command's status.
///
/// # Safety
/// It is a control block.
#[inline(never)]
unsafe fn atomically(command: Command, control: Reach) -> u32 {
    let Reach::Remote(Address(address)) = control else {
        return 0;
    };
    // SAFETY: as the caller promises, and the command has ended once its status is there.
    unsafe {
        dma::enqueue(
            command,
            (&raw const RESERVED).cast(),
            address,
            LINE as u32,
            0,
        )
    };
    channel::ATOMIC_STATUS.read()
}

fn word() -> *mut u32 {
    (&raw mut RESERVED).cast()
}

fn place(base: Address, rows: &Rows, index: usize) -> Address {
    base.plus(rows.row(index).addr())
}

impl MfcFabric {
    /// # Safety
    /// `to` is this rank's to write, and `from` is unchanged until the put has ended.
    #[inline(never)]
    unsafe fn put_row(&mut self, mut to: Address, mut from: *const u8, mut bytes: usize) {
        while bytes > 0 {
            let alignment = 1 << (to.0 as usize | QUAD).trailing_zeros();
            let is_in_place = from.addr().is_multiple_of(QUAD) && !far::is_far(from);
            // SAFETY: as the caller promises.
            let done = unsafe {
                if alignment < QUAD || bytes < QUAD {
                    let size = alignment.min(1 << bytes.ilog2());
                    self.outbox.put_within_quadword(to, from, size);
                    size
                } else if is_in_place {
                    self.outbox
                        .put_in_place(to, Data::raw(from.cast_mut(), bytes & !(QUAD - 1)));
                    bytes & !(QUAD - 1)
                } else {
                    self.outbox
                        .put(to, from, STAGED_BYTES.min(bytes & !(QUAD - 1)));
                    STAGED_BYTES.min(bytes & !(QUAD - 1))
                }
            };
            (to, from, bytes) = (to.plus(done), from.wrapping_add(done), bytes - done);
        }
    }
}

impl RemoteMemory for MfcFabric {
    /// The large model's local store has no room to spare.
    fn allocate_shared(&mut self, bytes: usize) -> Option<NonNull<u8>> {
        NonNull::new(
            (!far::is_large())
                .then(|| heap::allocate(bytes.max(1).next_multiple_of(QUAD), LINE))?,
        )
    }

    fn free_shared(&mut self, block: NonNull<u8>) {
        // SAFETY: the block is from that heap.
        unsafe { heap::free(block.as_ptr()) }
    }

    fn allocate_control(&mut self, bytes: usize) -> Option<Address> {
        main_storage::ask_for(bytes)
    }

    fn free_control(&mut self, block: Address) {
        // SAFETY: the block is the host's allocation.
        unsafe { assist::call(Moc::EaFree, [spu::Quad::preferred_doubleword(block.0)]) };
    }

    fn expose(&mut self, memory: Option<Data>) -> Option<Address> {
        match memory? {
            Data { bytes: 0, .. } => Some(Address(0)),
            Data { address, bytes, .. } => ((address.addr() | bytes).is_multiple_of(QUAD)
                && !far::is_far(address))
            .then(|| self.address_of(address)),
        }
    }

    /// The PPU's memory has another byte order, and an SPE cannot tell which ranks are on other hosts.
    fn reach(&mut self, owner: Rank, address: Address, _bytes: usize) -> Option<Reach> {
        (owner != self.ppu && !self.has_several_hosts()).then_some(Reach::Remote(address))
    }

    #[inline(always)]
    unsafe fn put(&mut self, _owner: Rank, base: Address, rows: Rows, from: *const u8) {
        let (to, bytes) = (place(base, &rows, 0), rows.bytes);
        let is_scalar = (bytes < QUAD)
            & (bytes & (bytes - 1) == 0)
            & ((to.0 as usize | from.addr()) & (bytes - 1) == 0);
        if (rows.count == 1) & is_scalar && !far::is_far(from) {
            // SAFETY: as the caller promises.
            return unsafe { self.outbox.put_scalar(to, from, bytes) };
        }
        for index in 0..rows.count {
            // SAFETY: as the caller promises.
            unsafe {
                self.put_row(
                    place(base, &rows, index),
                    from.add(index * rows.bytes),
                    rows.bytes,
                )
            };
        }
    }

    #[inline(never)]
    unsafe fn get(&mut self, _owner: Rank, base: Address, rows: Rows, to: *mut u8) {
        for index in 0..rows.count {
            // SAFETY: as the caller promises.
            unsafe {
                transfer::start_get(
                    place(base, &rows, index),
                    to.add(index * rows.bytes),
                    rows.bytes,
                    None,
                    self.is_checked,
                )
            };
        }
    }

    #[inline(always)]
    fn complete(&mut self) -> bool {
        self.outbox.drain_with(transfer::PAYLOAD_TAG);
        true
    }

    unsafe fn load_word(&mut self, control: Reach) -> u32 {
        // SAFETY: as the caller promises, and the SPU has one thread.
        unsafe {
            atomically(Command::GetAndReserve, control);
            word().read_volatile()
        }
    }

    unsafe fn compare_and_swap(&mut self, control: Reach, old: u32, new: u32) -> bool {
        // SAFETY: as above.
        unsafe {
            while self.load_word(control) == old {
                word().write_volatile(new);
                if atomically(Command::PutIfReserved, control) == 0 {
                    return true;
                }
            }
        }
        false
    }

    /// The rest of the line is unused.
    unsafe fn store_word(&mut self, control: Reach, new: u32) {
        // SAFETY: as above.
        unsafe {
            word().write_volatile(new);
            atomically(Command::PutLine, control);
        }
    }

    fn back_off(&mut self, _looks: u32) {}
}
