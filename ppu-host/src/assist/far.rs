//! The memory of a program in the large model, which [`moc_spe_abi::large`] describes.
//!
//! An SPE lets its cache's DMA end before it stops. A line is then newest in its slot, if it has one.

use std::ops::Range;

use moc_spe_abi::large::{FAR_START, LINE, WINDOW};

use super::Quadword;
use crate::machine::{EffAddr, LOCAL_STORE_SIZE, LsAddr, Machine, Program, SpeId};

/// Where the kernel keeps its tables.
#[derive(Clone, Copy)]
pub struct FarMemory {
    windows: LsAddr,
    slots: LsAddr,
    slot_count: u32,
}

/// The part of an allocation of main storage from some pointer on.
pub struct Rest {
    start: EffAddr,
    pub bytes: usize,
}

impl FarMemory {
    /// `None` for the small model.
    pub fn of(program: &Program) -> Option<Self> {
        let [start, end] = ["__moc_cache_start", "__moc_cache_end"].map(|it| program.symbol(it));
        let this = Self {
            windows: program.symbol("__moc_windows")?,
            slots: program.symbol("__moc_cache_slots")?,
            slot_count: end?.0.checked_sub(start?.0)? / LINE,
        };
        let fits =
            |table: LsAddr, count: u32| table.0.saturating_add(16 * count) <= LOCAL_STORE_SIZE;
        (fits(this.windows, u32::MAX / WINDOW + 1) && fits(this.slots, this.slot_count))
            .then_some(this)
    }

    /// Puts a program's overlays and far variables in main storage. Fails with the bytes that they need.
    pub fn load(self, machine: &mut dyn Machine, spe: SpeId, program: &Program) -> Result<(), u64> {
        let Some(end) = program.far_segments().iter().map(|it| it.range.end).max() else {
            return Ok(());
        };
        // A load may reach a quadword beyond the last variable.
        let end = (end + 16).next_multiple_of(LINE);
        let bytes = u64::from(end - FAR_START);
        let start = machine.allocate(bytes).ok_or(bytes)?;
        for segment in program.far_segments() {
            let at = start + u64::from(segment.range.start - FAR_START);
            machine
                .write_main(at, &segment.contents)
                .map_err(|_| bytes)?;
        }
        let distance = Quadword::from(start.0.wrapping_sub(FAR_START.into()));
        let entry = distance.0 | Quadword::from_words([0, 0, FAR_START, end]).0;
        for window in FAR_START / WINDOW..end.div_ceil(WINDOW) {
            machine.write_store(spe, self.windows + 16 * window, &entry.to_be_bytes());
        }
        Ok(())
    }

    /// Where a far pointer leads, if anywhere.
    pub fn locate(self, machine: &mut dyn Machine, spe: SpeId, pointer: u32) -> Option<Rest> {
        let mut entry = [0; 16];
        machine.read_store(spe, self.windows + 16 * (pointer / WINDOW), &mut entry);
        let entry = Quadword(u128::from_be_bytes(entry));
        let [_, _, start, end] = entry.words();
        (start..end).contains(&pointer).then(|| Rest {
            start: EffAddr(entry.doubleword().wrapping_add(pointer.into())),
            bytes: (end - pointer) as usize,
        })
    }

    /// The parts of `length` bytes at `pointer` that are in the cache, each with its local address.
    fn cached(
        self,
        machine: &mut dyn Machine,
        spe: SpeId,
        pointer: u32,
        length: usize,
    ) -> Vec<(Range<usize>, LsAddr)> {
        let mut slots = vec![[0; 16]; self.slot_count as usize];
        machine.read_store(spe, self.slots, slots.as_flattened_mut());
        let part = |slot| {
            let [line, data, ..] = Quadword(u128::from_be_bytes(slot)).words();
            let (start, end) = (
                line.max(pointer),
                line.saturating_add(LINE).min(pointer + length as u32),
            );
            let part = || {
                (
                    (start - pointer) as usize..(end - pointer) as usize,
                    LsAddr(data + start - line),
                )
            };
            (start < end && data <= LOCAL_STORE_SIZE - LINE).then(part)
        };
        slots.into_iter().filter_map(part).collect()
    }

    /// Reads from a far pointer, if all the bytes are mapped.
    pub fn read(
        self,
        machine: &mut dyn Machine,
        spe: SpeId,
        pointer: u32,
        bytes: &mut [u8],
    ) -> Option<()> {
        let rest = self
            .locate(machine, spe, pointer)
            .filter(|it| it.bytes >= bytes.len())?;
        machine.read_main(rest.start, bytes).ok()?;
        for (part, local) in self.cached(machine, spe, pointer, bytes.len()) {
            machine.read_store(spe, local, &mut bytes[part]);
        }
        Some(())
    }

    /// Writes to a far pointer, if all the bytes are mapped.
    pub fn write(
        self,
        machine: &mut dyn Machine,
        spe: SpeId,
        pointer: u32,
        bytes: &[u8],
    ) -> Option<()> {
        let rest = self
            .locate(machine, spe, pointer)
            .filter(|it| it.bytes >= bytes.len())?;
        machine.write_main(rest.start, bytes).ok()?;
        for (part, local) in self.cached(machine, spe, pointer, bytes.len()) {
            machine.write_store(spe, local, &bytes[part]);
        }
        Some(())
    }
}
