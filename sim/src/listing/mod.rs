//! A program's code as text.

mod stores;
mod timing;

use std::fmt;
use std::ops::Range;

use moc_isa::{Class, Instruction};

pub use self::timing::Timing;
use crate::{LsAddr, Program};

/// The instructions of a stretch of a program, with their addresses and encodings.
pub struct Disassembly<'a> {
    /// The program.
    pub program: &'a Program,
    /// The stretch.
    pub range: Range<LsAddr>,
}

impl Program {
    /// All of its code, cut at the start and the end of each function.
    pub fn parts(&self) -> Vec<Range<LsAddr>> {
        let regions = self
            .functions()
            .iter()
            .map(|function| &function.range)
            .chain(self.code());
        let mut cuts: Vec<_> = regions.flat_map(|range| [range.start, range.end]).collect();
        cuts.sort();
        cuts.dedup();
        let is_code =
            |part: &Range<LsAddr>| self.code().iter().any(|code| code.contains(&part.start));
        // What lies between functions is mostly the padding that aligns them.
        let is_padding = |part: &Range<LsAddr>| {
            self.function(part.start).is_none()
                && addresses(part).all(|address| {
                    self.word(address) == 0 || self.instruction(address).is_some_and(is_no_op)
                })
        };
        let parts = cuts.windows(2).map(|pair| pair[0]..pair[1]);
        parts
            .filter(|part| is_code(part) && !is_padding(part))
            .collect()
    }

    fn word(&self, address: LsAddr) -> u32 {
        let bytes = self
            .image()
            .get(address.0 as usize..)
            .and_then(<[u8]>::first_chunk);
        bytes.map_or(0, |&bytes| u32::from_be_bytes(bytes))
    }

    fn instruction(&self, address: LsAddr) -> Option<Instruction> {
        Instruction::decode(self.word(address))
    }

    /// The word at `address` in the assembler's syntax.
    fn text(&self, address: LsAddr) -> String {
        match self.instruction(address) {
            Some(instruction) => instruction.at(address.0).to_string(),
            None => format!(".long {:#010x}", self.word(address)),
        }
    }

    /// `f` or `f+0x1c`
    fn label(&self, address: LsAddr) -> Option<String> {
        let function = self.function(address)?;
        Some(match address - function.range.start {
            0 => function.title(),
            offset => format!("{}+{offset:#x}", function.title()),
        })
    }

    fn write_heading(&self, f: &mut fmt::Formatter, address: LsAddr) -> fmt::Result {
        writeln!(
            f,
            "{}:",
            self.label(address).unwrap_or_else(|| address.to_string())
        )
    }
}

fn is_no_op(instruction: Instruction) -> bool {
    matches!(instruction.op.class(), Class::Nop | Class::Lnop)
}

fn addresses(range: &Range<LsAddr>) -> impl Iterator<Item = LsAddr> + use<> {
    (range.start.0.next_multiple_of(4)..range.end.0)
        .step_by(4)
        .map(LsAddr)
}

impl fmt::Display for Disassembly<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Disassembly { program, range } = self;
        program.write_heading(f, range.start)?;
        for address in addresses(range) {
            let line = format!(
                "{:>7x}:  {:08x}  {}",
                address.0,
                program.word(address),
                program.text(address)
            );
            let target = program
                .instruction(address)
                .and_then(|instruction| instruction.target(address.0));
            match target.and_then(|target| program.label(LsAddr(target))) {
                Some(label) => writeln!(f, "{line:<48}  # {label}")?,
                None => writeln!(f, "{line}")?,
            }
        }
        Ok(())
    }
}
