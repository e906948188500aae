//! Main storage that is not the simulator's own: the memory of a PPU program that runs beside it.

use crate::memory::LINE;
use crate::{EffAddr, Unmapped};

/// The contents of a cache line.
pub type Line = [u8; LINE as usize];

/// Memory that the PPU's threads read and write at the same time as the SPEs.
///
/// Between a command's `probe` and its end, which `synchronise` marks, the command has no order
/// with anything. So reads may be ahead of their time, and writes behind.
pub trait AddressSpace: Send + Sync {
    /// Checks the bytes of a command that begins. Later reads see all that the PPU has stored.
    fn probe(&self, address: EffAddr, size: u32) -> Result<(), Unmapped>;
    /// Reads within one line.
    fn read(&mut self, address: EffAddr, bytes: &mut [u8]) -> Result<(), Unmapped>;
    /// Writes within one line.
    fn write(&mut self, address: EffAddr, bytes: &[u8]) -> Result<(), Unmapped>;
    /// Shows the PPU all earlier writes, and later reads all that the PPU has stored.
    fn synchronise(&mut self);
    /// A line as it was at one instant.
    fn read_line(&mut self, address: EffAddr) -> Result<Line, Unmapped>;
    /// Writes a line in one instant, unless it then differs from `expected`. Says whether it has.
    fn write_line(
        &mut self,
        address: EffAddr,
        expected: Option<&Line>,
        line: &Line,
    ) -> Result<bool, Unmapped>;
}
