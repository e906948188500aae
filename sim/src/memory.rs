//! Main storage, and the map of effective addresses.
//!
//! Allocations lie apart, so that a DMA that overruns one faults. Above them each SPE has a window:
//! its local store, then its problem-state registers. All of it is below 4 GiB, unless it has been
//! scattered. With an [`AddressSpace`] attached, all but the windows is that.

use std::collections::BTreeMap;
use std::ops::Range;

use moc_isa::LOCAL_STORE_SIZE;

use crate::{AddressSpace, EffAddr, Fault, LsAddr, MachineSpec, Signal, SpeId};

/// The size of a cache line, and so of a packet and of an atomic command.
pub const LINE: u32 = 128;

const MAIN_STORAGE: Range<u64> = 0x1000_0000..0xe000_0000;
const SPE_WINDOW: u64 = 1 << 20;
/// Where a scattered map begins: about where Linux maps memory on powerpc64.
const SCATTERED: u64 = 0x7ff0 << 32;
const GUARD: u64 = LINE as u64;

/// An access to effective addresses at which there is nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("nothing is mapped at effective address {0}")]
pub struct Unmapped(pub EffAddr);

/// A problem-state register that DMA can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    OutMailbox,
    InMailbox,
    MailboxStatus,
    Signal(Signal),
}

impl Register {
    const ALL: [Register; 5] = [
        Register::OutMailbox,
        Register::InMailbox,
        Register::MailboxStatus,
        Register::Signal(Signal::One),
        Register::Signal(Signal::Two),
    ];

    /// Where it is in an SPE's window.
    fn offset(self) -> u64 {
        let offset = match self {
            Register::OutMailbox => 0x4004,
            Register::InMailbox => 0x400c,
            Register::MailboxStatus => 0x4014,
            Register::Signal(Signal::One) => 0x1_400c,
            Register::Signal(Signal::Two) => 0x1_c00c,
        };
        u64::from(LOCAL_STORE_SIZE) + offset
    }

    pub fn is_writable(self) -> bool {
        matches!(self, Register::InMailbox | Register::Signal(_))
    }
}

/// Where an effective address leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Main(EffAddr),
    Store(SpeId, LsAddr),
    Register(SpeId, Register),
}

impl Place {
    /// The SPE that it is in, if any.
    pub fn spe(self) -> Option<SpeId> {
        match self {
            Place::Main(_) => None,
            Place::Store(spe, _) | Place::Register(spe, _) => Some(spe),
        }
    }
}

/// Main storage.
pub struct Memory {
    blocks: BTreeMap<EffAddr, Vec<u8>>,
    free_bytes: u64,
    spes: usize,
    /// Where allocations are made. The SPEs' windows follow.
    main: Range<u64>,
    /// A window has `1 << window_bits` bytes.
    window_bits: u32,
    space: Option<Box<dyn AddressSpace>>,
}

impl Memory {
    pub fn new(spec: &MachineSpec) -> Memory {
        Memory {
            blocks: BTreeMap::new(),
            free_bytes: u64::from(spec.main_storage_mib) << 20,
            spes: spec.spes as usize,
            main: MAIN_STORAGE,
            window_bits: SPE_WINDOW.ilog2(),
            space: None,
        }
    }

    pub fn attach(&mut self, space: Box<dyn AddressSpace>, windows: EffAddr, window_bits: u32) {
        (self.main, self.window_bits) = (windows.0..windows.0, window_bits);
        self.space = Some(space);
    }

    pub fn set_spes(&mut self, spes: usize) {
        self.spes = spes;
    }

    pub fn space(&mut self) -> Option<&mut (dyn AddressSpace + 'static)> {
        self.space.as_deref_mut()
    }

    /// See [`AddressSpace::synchronise`].
    pub fn synchronise(&mut self) {
        self.space.iter_mut().for_each(|space| space.synchronise());
    }

    /// Reads within one line of main storage.
    pub fn read(&mut self, address: EffAddr, bytes: &mut [u8]) -> Result<(), Unmapped> {
        match &mut self.space {
            Some(space) => space.read(address, bytes)?,
            None => bytes.copy_from_slice(self.bytes(address, bytes.len())?),
        }
        Ok(())
    }

    /// Writes within one line of main storage.
    pub fn write(&mut self, address: EffAddr, bytes: &[u8]) -> Result<(), Unmapped> {
        match &mut self.space {
            Some(space) => space.write(address, bytes)?,
            None => self.bytes_mut(address, bytes.len())?.copy_from_slice(bytes),
        }
        Ok(())
    }

    /// The fault of a command that was legal when it began, and has then failed so.
    pub fn late_fault(&self, unmapped: Unmapped) -> Fault {
        match self.space {
            Some(_) => Fault::Protected(unmapped.0),
            None => Fault::Freed(unmapped),
        }
    }

    /// [`Memory::locate`] for a command that begins.
    pub fn probe(&self, address: EffAddr, size: u32) -> Result<Place, Unmapped> {
        let place = self.locate(address, size)?;
        if let (Place::Main(_), Some(space)) = (place, &self.space) {
            space.probe(address, size)?;
        }
        Ok(place)
    }

    /// Moves the map above 4 GiB, and each SPE's window 4 GiB from the next.
    pub fn scatter(&mut self) {
        self.main = SCATTERED + MAIN_STORAGE.start..SCATTERED + (1 << 32);
        self.window_bits = 32;
    }

    pub fn store_address(&self, spe: SpeId) -> EffAddr {
        EffAddr(self.main.end + ((spe.0 as u64) << self.window_bits))
    }

    pub fn signal_address(&self, spe: SpeId, signal: Signal) -> EffAddr {
        self.store_address(spe) + Register::Signal(signal).offset()
    }

    pub fn allocate(&mut self, bytes: u64) -> Option<EffAddr> {
        let size = bytes.max(1).checked_next_multiple_of(LINE.into())?;
        let free_bytes = self.free_bytes.checked_sub(size)?;
        let after = |(start, block): (&EffAddr, &Vec<u8>)| *start + block.len() as u64 + GUARD;
        let fits = |&start: &EffAddr| {
            let next = self.blocks.range(start..).next();
            start.0 + size + GUARD <= next.map_or(self.main.end, |(next, _)| next.0)
        };
        let gaps = self.blocks.iter().rev().map(after);
        let start = gaps.chain([EffAddr(self.main.start)]).find(fits)?;
        self.blocks
            .insert(start, vec![0; usize::try_from(size).ok()?]);
        self.free_bytes = free_bytes;
        Some(start)
    }

    pub fn free(&mut self, address: EffAddr) -> bool {
        let block = self.blocks.remove(&address);
        block
            .map(|block| self.free_bytes += block.len() as u64)
            .is_some()
    }

    /// How far `address` is from the start of the last allocation at or below it.
    pub fn distance_into_block(&self, address: EffAddr) -> Option<u64> {
        let (&start, _) = self.blocks.range(..=address).next_back()?;
        Some(address - start)
    }

    pub fn bytes(&self, address: EffAddr, size: usize) -> Result<&[u8], Unmapped> {
        let (&start, block) = self
            .blocks
            .range(..=address)
            .next_back()
            .ok_or(Unmapped(address))?;
        Ok(&block[within(start, block.len(), address, size)?])
    }

    pub fn bytes_mut(&mut self, address: EffAddr, size: usize) -> Result<&mut [u8], Unmapped> {
        let (&start, block) = self
            .blocks
            .range_mut(..=address)
            .next_back()
            .ok_or(Unmapped(address))?;
        let range = within(start, block.len(), address, size)?;
        Ok(&mut block[range])
    }

    /// Where the `size` bytes at `address` are. Of a register, only the address is checked.
    pub fn locate(&self, address: EffAddr, size: u32) -> Result<Place, Unmapped> {
        let offset = address.0.checked_sub(self.main.end);
        let window = offset.and_then(|offset| usize::try_from(offset >> self.window_bits).ok());
        let spe = match window.filter(|&spe| spe < self.spes) {
            Some(spe) => SpeId(spe),
            None if self.space.is_some() => return Ok(Place::Main(address)),
            None if offset.is_some() => return Err(Unmapped(address)),
            None => return (self.bytes(address, size as usize)).map(|_| Place::Main(address)),
        };
        let store = self.store_address(spe);
        match within(store, LOCAL_STORE_SIZE as usize, address, size as usize) {
            Ok(range) => Ok(Place::Store(spe, LsAddr(range.start as u32))),
            Err(unmapped) => {
                let register = Register::ALL
                    .into_iter()
                    .find(|register| store + register.offset() == address);
                register
                    .map(|register| Place::Register(spe, register))
                    .ok_or(unmapped)
            }
        }
    }
}

/// The offsets of `size` bytes at `address`, in a region of `length` bytes from `start`.
fn within(
    start: EffAddr,
    length: usize,
    address: EffAddr,
    size: usize,
) -> Result<Range<usize>, Unmapped> {
    let end = start + length as u64;
    if address + size as u64 > end || address > end {
        return Err(Unmapped(address.max(end)));
    }
    let offset = (address - start) as usize;
    Ok(offset..offset + size)
}
