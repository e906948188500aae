//! The memory of `MPI_Alloc_mem` and of windows: blocks of the job's file, from which a receiver copies without the
//! kernel. An RTS gives a payload's position in the file.

use std::collections::BTreeMap;
use std::ptr::NonNull;

use moc_runtime::fabric::Address;
use moc_runtime::types::Data;

use super::JobFile;
use super::layout::PAGE_BYTES;
use crate::shim;

/// Marks an address that is a position in the file. No process has such an address.
const MAPPED: u64 = 0xfff0 << 48;
/// A smaller block holds no payload that needs a rendezvous, and a larger one may be a mistake that
/// `malloc` would refuse.
const SIZES: std::ops::RangeInclusive<u64> = 32 * 1024..=1 << 32;
/// No block is larger, so that the file's pages can still be numbered.
const LARGEST: u64 = 1 << 40;
/// How much of what has been freed stays in memory, for programs that allocate for each message.
const MOST_KEPT: usize = 32 << 20;

#[derive(Clone, Copy)]
struct Block {
    start: NonNull<u8>,
    /// A power of two.
    bytes: usize,
    position: u64,
    /// Whether it is free, and its pages have not been given back.
    is_kept: bool,
}

/// One rank's blocks.
#[derive(Default)]
pub struct MappedBlocks {
    /// By their addresses.
    used: BTreeMap<usize, Block>,
    /// By their sizes.
    free: BTreeMap<usize, Vec<Block>>,
    /// Where each is mapped, by its position.
    starts: BTreeMap<u64, NonNull<u8>>,
    kept_bytes: usize,
}

impl MappedBlocks {
    /// It declines under a limit on files or addresses, where the job's queues need what there is.
    pub fn allocate(&mut self, job: &JobFile, bytes: usize) -> Option<NonNull<u8>> {
        (usize::BITS == 64 && SIZES.contains(&(bytes as u64)) && shim::is_unlimited())
            .then(|| self.allocate_any(job, bytes))?
    }

    /// The same for a block that must be shared, whatever its size and the limits.
    pub fn allocate_any(&mut self, job: &JobFile, bytes: usize) -> Option<NonNull<u8>> {
        let bytes = bytes
            .max(PAGE_BYTES)
            .checked_next_power_of_two()
            .filter(|&it| it as u64 <= LARGEST)?;
        let block = self.free.get_mut(&bytes).and_then(Vec::pop).or_else(|| {
            let (position, start) = job.append(bytes).ok()?;
            Some(Block {
                start: NonNull::new(start)?,
                bytes,
                position,
                is_kept: false,
            })
        })?;
        self.starts.insert(block.position, block.start);
        self.kept_bytes -= if block.is_kept { bytes } else { 0 };
        self.used.insert(block.start.addr().get(), block);
        Some(block.start)
    }

    /// Returns false if the block is not one of these.
    pub fn free(&mut self, job: &JobFile, start: *mut u8) -> bool {
        let Some(mut block) = self.used.remove(&start.addr()) else {
            return false;
        };
        block.is_kept = self.kept_bytes + block.bytes <= MOST_KEPT;
        match block.is_kept {
            true => self.kept_bytes += block.bytes,
            false => job.file.discard(block.position, block.bytes),
        }
        self.free.entry(block.bytes).or_default().push(block);
        true
    }

    pub fn free_at(&mut self, job: &JobFile, block: Address) {
        self.pointer_to(block)
            .inspect(|&start| _ = self.free(job, start));
    }

    /// Where an address is mapped, if it lies within a block.
    pub fn pointer_to(&self, address: Address) -> Option<*mut u8> {
        let position = position_of(address)?;
        let (first, start) = self.starts.range(..=position).next_back()?;
        let offset = (position - first) as usize;
        (offset < self.used.get(&start.addr().get())?.bytes)
            .then(|| start.as_ptr().wrapping_add(offset))
    }

    /// The address of a payload that lies within a block.
    #[inline]
    pub fn address_of(&self, payload: Data) -> Option<Address> {
        let (start, block) = self.used.range(..=payload.address.addr()).next_back()?;
        let offset = payload.address.addr() - start;
        (offset + payload.bytes.max(1) <= block.bytes)
            .then(|| Address(MAPPED | block.position).plus(offset))
    }
}

/// Where a payload is in the job's file, if its address says that.
#[inline]
pub fn position_of(Address(address): Address) -> Option<u64> {
    (address >> 48 == MAPPED >> 48).then_some(address & !MAPPED)
}
