//! Runs of loads and stores that functions share, each entering at the point that suits it.
//!
//! Every object that uses one defines it, weakly. They overwrite no register but their link.

use moc_isa::Op;

use super::abi::{self, ARGUMENT_REGISTERS, QUADWORD, RegSet};
use super::mir::{Address, Imm, Inst, Reg};

/// Holds the address to which a saving routine returns.
pub const ROUTINE_LINK: Reg = abi::OPERAND_SCRATCH[0];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// Stores `$3` to `$74` so that they end at the stack pointer.
    SaveArguments,
    /// Stores `$127` down to `$80` likewise, and then the link.
    SaveRegisters,
    /// Undoes that, and returns from the function.
    RestoreRegisters,
}

impl Routine {
    pub fn name(self) -> &'static str {
        match self {
            Self::SaveArguments => "__moc_save_arguments",
            Self::SaveRegisters => "__moc_save_registers",
            Self::RestoreRegisters => "__moc_restore_registers",
        }
    }

    /// The place in the routine from which it handles only its last `count` registers.
    pub fn entry(self, count: usize) -> Imm {
        Imm::Routine(self, 4 * (self.registers().len() - count) as i32)
    }

    fn registers(self) -> Vec<Reg> {
        match self {
            Self::SaveArguments => (0..ARGUMENT_REGISTERS).map(abi::argument).collect(),
            _ => Vec::from_iter(RegSet::CALLEE_SAVED.iter())
                .into_iter()
                .rev()
                .collect(),
        }
    }

    pub fn code(self) -> Vec<Inst> {
        let registers = self.registers();
        let offsets = (-(registers.len() as i32)..0).map(|index| index * QUADWORD);
        let link = (self != Self::SaveArguments).then_some((abi::LINK, abi::LINK_OFFSET));
        let transfer = |(reg, offset)| match self {
            Self::RestoreRegisters => Address::Displaced(abi::STACK, offset).load().defining(reg),
            _ => Address::Displaced(abi::STACK, offset).store(reg),
        };
        let back = if self == Self::RestoreRegisters {
            abi::LINK
        } else {
            ROUTINE_LINK
        };
        let transfers = registers.into_iter().zip(offsets).chain(link).map(transfer);
        transfers
            .chain([Inst::spu(Op::Bi, &[back], Imm::None)])
            .collect()
    }
}
