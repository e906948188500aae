//! Instructions as text, in the syntax of the GNU assembler.

use std::fmt;

use crate::{Features, Immediate, Instruction, LOCAL_STORE_SIZE, Op, Operand};

/// An instruction at a known address, which shows its targets as addresses.
#[derive(Clone, Copy, Debug)]
pub struct Placed {
    instruction: Instruction,
    address: u32,
}

impl Instruction {
    /// The instruction as it reads at `address`.
    pub const fn at(self, address: u32) -> Placed {
        Placed {
            instruction: self,
            address,
        }
    }

    /// The address that the immediate names when the instruction is at `address`, if it names one.
    pub fn target(&self, address: u32) -> Option<u32> {
        match self.op.spec().immediate()? {
            Immediate::Absolute => Some(offset(0, self.imm)),
            Immediate::Relative => Some(offset(address, self.imm)),
            _ => None,
        }
    }

    fn write(&self, address: Option<u32>, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.op.mnemonic())?;
        for &(suffix, bit) in self.op.suffixes() {
            if self.features.contains(bit) {
                write!(f, "{suffix}")?;
            }
        }
        if self.op == Op::Hbr && self.features.contains(Features::VARIANT) {
            return Ok(());
        }
        let relative = |distance: i32| match address {
            Some(address) => format!("{:#x}", offset(address, distance)),
            None => format!(".{distance:+}"),
        };
        let mut separator = ' ';
        for &operand in self.op.spec().operands {
            let text = match operand {
                Operand::IgnoredRt if self.rt.number() == 0 => continue,
                Operand::IgnoredRa if self.ra.number() == 0 => continue,
                Operand::Rt | Operand::IgnoredRt => self.rt.to_string(),
                Operand::Ra | Operand::IgnoredRa => self.ra.to_string(),
                Operand::Rb => self.rb.to_string(),
                Operand::Rc => self.rc.to_string(),
                Operand::Offset(_) => format!("{}({})", self.imm, self.ra),
                Operand::HintedBranch => relative(self.hinted_branch),
                Operand::Imm(Immediate::Relative) => relative(self.imm),
                Operand::Imm(Immediate::Absolute | Immediate::StopCode) => {
                    format!("{:#x}", offset(0, self.imm))
                }
                Operand::Imm(Immediate::Channel) => format!("$ch{}", self.imm),
                Operand::Imm(Immediate::Spr) => format!("$sp{}", self.imm),
                Operand::Imm(_) => self.imm.to_string(),
            };
            write!(f, "{separator}{text}")?;
            separator = ',';
        }
        Ok(())
    }
}

fn offset(address: u32, distance: i32) -> u32 {
    address.wrapping_add_signed(distance) % LOCAL_STORE_SIZE
}

/// Shows relative targets as `.+8`, so that the text assembles to the same word anywhere.
impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.write(None, f)
    }
}

impl fmt::Display for Placed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.instruction.write(Some(self.address), f)
    }
}
