//! The local store, and the decoded instructions that shadow it.
//!
//! Programs write and load their own code, so every write, by a store or by DMA, looks at a byte
//! that says what its quadword is used for, and drops any instructions decoded from it.
//!
//! The same byte makes the SPU's first store to a page since the last checkpoint save that page.

use bytemuck::Zeroable;
use moc_isa::LOCAL_STORE_SIZE;

use super::slot::Slot;
use crate::{LsAddr, MachineSpec};

const SIZE: usize = LOCAL_STORE_SIZE as usize;
const QUADWORDS: usize = SIZE / 16;

/// The quadwords that are saved together.
const PAGE: usize = 32;
const PAGES: usize = QUADWORDS / PAGE;

/// What a quadword holds.
mod usage {
    pub const UNWRITTEN: u8 = 0;
    pub const DATA: u8 = 1;
    pub const CODE: u8 = 2;
    /// Is added to the others once the quadword's page has been saved.
    pub const SAVED: u8 = 4;
}

/// A page as it was at the last checkpoint.
#[derive(Zeroable)]
struct SavedPage {
    first: usize,
    quadwords: [[u8; 16]; PAGE],
    uses: [u8; PAGE],
}

/// The local store's contents.
#[derive(Zeroable)]
#[repr(C)]
pub struct LocalStore {
    /// They come first, so that they are whole pages of a mapping.
    quadwords: [[u8; 16]; QUADWORDS],
    slots: [Slot; SIZE / 4],
    uses: [u8; QUADWORDS],
    /// How many times decoded instructions have been dropped.
    rewrites: u64,
    saved_pages: usize,
    saved: [SavedPage; PAGES],
}

#[inline(always)]
fn quadword_index(address: u32) -> usize {
    address as usize / 16 % QUADWORDS
}

/// For translated code, which does what `quadword` and `plain_quadword` do.
#[cfg(target_arch = "x86_64")]
impl LocalStore {
    pub const QUADWORDS_OFFSET: usize = std::mem::offset_of!(LocalStore, quadwords);
    pub const USES_OFFSET: usize = std::mem::offset_of!(LocalStore, uses);
}

impl LocalStore {
    /// The use of a quadword that the SPU can simply overwrite.
    pub const PLAIN: u8 = usage::DATA | usage::SAVED;

    /// Drops every decoded instruction.
    pub fn forget_code(&mut self) {
        for index in 0..QUADWORDS {
            if self.uses[index] & usage::CODE != 0 {
                self.quadword_mut(index as u32 * 16);
            }
        }
    }

    /// Makes it as new.
    pub fn clear(&mut self) {
        self.forget_code();
        self.quadwords.fill([0; 16]);
        self.uses.fill(usage::UNWRITTEN);
        self.saved_pages = 0;
    }

    pub fn bytes(&self) -> &[u8] {
        self.quadwords.as_flattened()
    }

    #[inline(always)]
    pub fn slot(&self, pc: u32) -> &Slot {
        &self.slots[pc as usize / 4 % self.slots.len()]
    }

    /// The word at `pc`.
    pub fn word(&self, pc: u32) -> u32 {
        u32::from_be_bytes(self.quadword(pc).as_chunks().0[pc as usize / 4 % 4])
    }

    /// Gives the former use.
    fn set_use(&mut self, index: usize, usage: u8) -> u8 {
        let former = self.uses[index];
        self.uses[index] = former & usage::SAVED | usage;
        former & !usage::SAVED
    }

    /// Whether the quadword at `address` has been decoded.
    pub fn holds_code(&self, address: u32) -> bool {
        self.uses[quadword_index(address)] & usage::CODE != 0
    }

    /// A number that stays the same as long as every decoded instruction does.
    pub fn code_version(&self) -> u64 {
        self.rewrites
    }

    /// Decodes the quadword around `pc`, and says whether that was still to do.
    pub fn decode(&mut self, pc: u32, spec: &MachineSpec) -> bool {
        if self.set_use(quadword_index(pc), usage::CODE) == usage::CODE {
            return false;
        }
        for address in [pc & !15, pc & !15 | 8] {
            let pair =
                Slot::decode_pair([self.word(address), self.word(address + 4)], address, spec);
            self.slots[address as usize / 4..][..2].copy_from_slice(&pair);
        }
        true
    }

    #[inline(always)]
    pub fn quadword(&self, address: u32) -> &[u8; 16] {
        &self.quadwords[quadword_index(address)]
    }

    /// The quadword at `address`, unless it holds code, has never been written or is not saved.
    #[inline(always)]
    pub fn plain_quadword(&mut self, address: u32) -> Option<&mut [u8; 16]> {
        let index = quadword_index(address);
        (self.uses[index] == LocalStore::PLAIN).then_some(&mut self.quadwords[index])
    }

    /// The quadword at `address`, to be written.
    fn quadword_mut(&mut self, address: u32) -> &mut [u8; 16] {
        let index = quadword_index(address);
        if self.set_use(index, usage::DATA) == usage::CODE {
            self.slots[index * 4..][..4].fill(Slot::zeroed());
            self.rewrites += 1;
        }
        &mut self.quadwords[index]
    }

    /// The SPU's store to any quadword. Says whether that held no data before.
    pub fn store(&mut self, address: u32, bytes: [u8; 16]) -> bool {
        let index = quadword_index(address);
        if self.uses[index] & usage::SAVED == 0 {
            let (first, page) = (index / PAGE * PAGE, &mut self.saved[self.saved_pages]);
            page.first = first;
            page.quadwords
                .copy_from_slice(&self.quadwords[first..][..PAGE]);
            for (saved, usage) in page.uses.iter_mut().zip(&mut self.uses[first..][..PAGE]) {
                *saved = *usage;
                *usage |= usage::SAVED;
            }
            self.saved_pages += 1;
        }
        let is_first = self.uses[index] != LocalStore::PLAIN;
        *self.quadword_mut(address) = bytes;
        is_first
    }

    /// Makes the present contents those to which [`LocalStore::roll_back`] returns.
    pub fn checkpoint(&mut self) {
        for page in &self.saved[..std::mem::take(&mut self.saved_pages)] {
            for usage in &mut self.uses[page.first..][..PAGE] {
                *usage &= !usage::SAVED;
            }
        }
    }

    /// Undoes the SPU's stores since the checkpoint. Nothing else may have been written or decoded.
    pub fn roll_back(&mut self, spec: &MachineSpec) {
        for number in 0..std::mem::take(&mut self.saved_pages) {
            let SavedPage {
                first,
                quadwords,
                uses,
            } = self.saved[number];
            self.quadwords[first..][..PAGE].copy_from_slice(&quadwords);
            for (index, usage) in (first..).zip(uses) {
                if usage == usage::CODE {
                    self.decode(index as u32 * 16, spec);
                }
            }
            self.uses[first..][..PAGE].copy_from_slice(&uses);
        }
    }

    /// Fills `buffer` from `address` on, wrapping at the end of the store.
    pub fn read(&self, address: LsAddr, mut buffer: &mut [u8]) {
        let mut start = address.0 as usize % SIZE;
        while !buffer.is_empty() {
            let (part, rest) = buffer.split_at_mut(buffer.len().min(SIZE - start));
            part.copy_from_slice(&self.bytes()[start..][..part.len()]);
            (buffer, start) = (rest, 0);
        }
    }

    /// Writes `data` from `address` on, wrapping at the end of the store.
    pub fn write(&mut self, mut address: LsAddr, mut data: &[u8]) {
        while !data.is_empty() {
            let offset = address.0 as usize % 16;
            let (part, rest) = data.split_at(data.len().min(16 - offset));
            let quadword = self.quadword_mut(address.0);
            match part.try_into() {
                Ok(whole) => *quadword = whole,
                Err(_) => quadword[offset..][..part.len()].copy_from_slice(part),
            }
            (data, address) = (rest, address + part.len() as u32);
        }
    }

    /// The end of the highest quadword below `limit` that has ever been written.
    pub fn written_below(&self, limit: u32) -> u32 {
        let below = &self.uses[..(limit as usize / 16).min(QUADWORDS)];
        below
            .iter()
            .rposition(|&used| used & !usage::SAVED != usage::UNWRITTEN)
            .map_or(0, |index| (index as u32 + 1) * 16)
    }
}
