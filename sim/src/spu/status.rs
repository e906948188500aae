//! The floating-point status and control register (FPSCR).

use super::quad::Quad;

/// The register's four words, from the left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatStatus([u32; 4]);

/// How a double-precision lane rounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    TowardZero,
    Up,
    Down,
}

impl FloatStatus {
    const WRITABLE: [u32; 4] = [0x0f07, 0x3f07, 0x3f07, 0x0f07];

    pub fn read(&self) -> Quad {
        Quad::from_fn(|word| self.0[word])
    }

    pub fn write(&mut self, value: &Quad) {
        self.0 = std::array::from_fn(|word| value.lane::<u32>(word) & Self::WRITABLE[word]);
    }

    /// The word that holds the sticky flags of a single-precision lane.
    pub fn single_flags(&mut self, lane: usize) -> &mut u32 {
        &mut self.0[lane]
    }

    /// The word that holds the sticky flags of a double-precision lane.
    pub fn double_flags(&mut self, lane: usize) -> &mut u32 {
        &mut self.0[1 + lane]
    }

    pub fn divided_by_zero(&mut self, lane: usize) {
        self.0[3] |= 0x800 >> lane;
    }

    pub fn rounding(&self, lane: usize) -> Rounding {
        use Rounding::*;
        [Nearest, TowardZero, Up, Down][(self.0[0] >> (10 - 2 * lane) & 3) as usize]
    }
}
