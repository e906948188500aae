//! The SPU calling convention, and the registers that the code generator keeps for itself.
//!
//! A frame, from the stack pointer upwards, holds: the back chain; room for a callee to save its
//! link; outgoing arguments; stack slots; spilled values; saved registers; and, in a variadic
//! function, the unnamed argument registers.

use std::ops::{BitOr, BitOrAssign};

use super::mir::Reg;

/// Holds the return address.
pub const LINK: Reg = Reg::physical(0);
/// Word 0 is the stack pointer, word 1 the stack space left.
pub const STACK: Reg = Reg::physical(1);
/// Keeps the bottom of the frame in a function that allocates on the stack as it runs.
pub const FRAME: Reg = Reg::physical(127);
/// Hold spilled operands for the length of one instruction.
pub const OPERAND_SCRATCH: [Reg; 3] = [Reg::physical(75), Reg::physical(76), Reg::physical(77)];
/// Holds a frame offset that is too large for an instruction.
pub const OFFSET_SCRATCH: Reg = Reg::physical(78);
/// Breaks a cycle of moves.
pub const CYCLE_SCRATCH: Reg = Reg::physical(79);

/// How many arguments, or results, travel in registers.
pub const ARGUMENT_REGISTERS: usize = 72;
/// Bytes in a register, and in each place of a frame.
pub const QUADWORD: i32 = 16;
/// Where a callee saves its link, from its caller's stack pointer.
pub const LINK_OFFSET: i32 = 16;
/// The back chain and the link: the smallest frame, and the offset of the first stack argument.
pub const FRAME_HEADER: i32 = 32;
/// Bytes below the stack pointer that an interrupt leaves alone.
pub const RED_ZONE: i32 = 2000;

/// The register of an argument or a result.
pub fn argument(index: usize) -> Reg {
    debug_assert!(index < ARGUMENT_REGISTERS);
    Reg::physical(3 + index as u8)
}

/// A set of physical registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(u128);

impl RegSet {
    /// `$3` to `$74`: the registers for values that a call may overwrite.
    pub const VOLATILE: Self = Self((1 << 75) - (1 << 3));
    /// `$75` to `$79`: any call may overwrite them.
    pub const SCRATCH: Self = Self((1 << 80) - (1 << 75));
    /// `$80` to `$127`: a function that uses one restores it.
    pub const CALLEE_SAVED: Self = Self(u128::MAX << 80);

    pub fn contains(self, reg: Reg) -> bool {
        self.0 >> reg.index() & 1 != 0
    }

    pub fn insert(&mut self, reg: Reg) {
        self.0 |= 1 << reg.index();
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn within(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// The members, lowest first.
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let lowest = (self.0 != 0).then(|| self.0.trailing_zeros())?;
            self.0 &= self.0 - 1;
            Some(Reg::physical(lowest as u8))
        })
    }
}

impl BitOr for RegSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> Self {
        let mut set = Self::default();
        regs.into_iter().for_each(|reg| set.insert(reg));
        set
    }
}
