//! The local store, and the decoded instructions that shadow it.
//!
//! Programs write and load their own code, so every write, by a store or by DMA, looks at a byte
//! that says what its quadword is used for, and drops any instructions decoded from it.

use bytemuck::Zeroable;
use moc_isa::LOCAL_STORE_SIZE;

use super::slot::Slot;
use crate::{LsAddr, MachineSpec};

const SIZE: usize = LOCAL_STORE_SIZE as usize;
const QUADWORDS: usize = SIZE / 16;

/// What a quadword holds.
mod usage {
    pub const UNWRITTEN: u8 = 0;
    pub const DATA: u8 = 1;
    pub const CODE: u8 = 2;
}

/// The local store's contents.
#[derive(Zeroable)]
pub struct LocalStore {
    slots: [Slot; SIZE / 4],
    quadwords: [[u8; 16]; QUADWORDS],
    uses: [u8; QUADWORDS],
}

#[inline(always)]
fn quadword_index(address: u32) -> usize {
    address as usize / 16 % QUADWORDS
}

impl LocalStore {
    pub fn new() -> Box<LocalStore> {
        bytemuck::zeroed_box()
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

    /// Decodes the quadword around `pc`, and says whether that was still to do.
    pub fn decode(&mut self, pc: u32, spec: &MachineSpec) -> bool {
        let index = quadword_index(pc);
        if std::mem::replace(&mut self.uses[index], usage::CODE) == usage::CODE {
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

    /// The quadword at `address`, unless it holds code or has never been written.
    #[inline(always)]
    pub fn plain_quadword(&mut self, address: u32) -> Option<&mut [u8; 16]> {
        let index = quadword_index(address);
        (self.uses[index] == usage::DATA).then_some(&mut self.quadwords[index])
    }

    /// The quadword at `address`, to be written.
    pub fn quadword_mut(&mut self, address: u32) -> &mut [u8; 16] {
        let index = quadword_index(address);
        if std::mem::replace(&mut self.uses[index], usage::DATA) == usage::CODE {
            self.slots[index * 4..][..4].fill(Slot::zeroed());
        }
        &mut self.quadwords[index]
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
            .rposition(|&used| used != usage::UNWRITTEN)
            .map_or(0, |index| (index as u32 + 1) * 16)
    }
}
