//! Inline assembly: straight-line instructions on the statement's operands, or none at all.
//!
//! Each instruction becomes an operation of its own, so it is scheduled like an intrinsic. Those of
//! a `volatile` statement stay as they were written, and so does the computation of its inputs.

use moc_isa::{Features, Instruction};

use super::function::Lowerer;
use super::shape::{Held, Shape, stored_size};
use crate::assemble::inline;
use crate::codegen::{Wanted, wanted_operands};
use crate::ir::legal::{Op, Ty, Value};
use crate::ir::llvm::{Argument, Flags};
use crate::ir::{Error, Result, Type};

/// An operand of the statement.
#[derive(Default)]
struct Slot {
    /// What it holds at the start.
    input: Option<Held>,
    /// What an instruction has written to it since.
    written: Option<Value>,
    /// The value of an immediate.
    constant: Option<i32>,
    is_result: bool,
    in_memory: bool,
}

impl Lowerer<'_> {
    /// The statement's instructions, between barriers if it is volatile or may touch memory. A
    /// result that none of them writes is the input that is tied to it, if there is one.
    pub fn assembly(
        &mut self,
        ty: &Type,
        flags: Flags,
        text: &str,
        constraints: &str,
        args: &[Argument],
    ) -> Result<Held> {
        let refusal = |why: String| {
            let text = text
                .trim()
                .lines()
                .next()
                .unwrap_or_default()
                .replace("$$", "$");
            Error::new(format!(
                "cannot compile the inline assembly `{text:.40}`: {why} (use a .s file)"
            ))
        };
        let is_blank = |line: &str| line.trim().is_empty() || line.trim().starts_with('#');
        let mut slots = self.slots(constraints, args)?;
        let is_volatile = flags.contains(Flags::VOLATILE);
        let is_barrier = is_volatile
            || constraints.contains("~{memory}")
            || slots.iter().any(|slot| slot.in_memory);
        if is_barrier {
            self.builder.emit(None, Op::Barrier);
            let inputs = slots.iter().filter_map(|slot| slot.input.as_ref());
            for &register in inputs.flat_map(|input| &input.registers) {
                if self.builder.quad_number(register).is_none() {
                    self.builder.emit(None, Op::Use(register));
                }
            }
        }
        if !text.lines().all(is_blank) {
            let constants: Vec<_> = slots.iter().map(|slot| slot.constant).collect();
            for instruction in inline::instructions(text, &constants).map_err(refusal)? {
                (self.perform(instruction, is_volatile, &mut slots)).map_err(refusal)?;
            }
            if is_barrier {
                self.builder.emit(None, Op::Barrier);
            }
        }

        let zero = self.builder.zero(ty);
        let mut results = if ty.is_aggregate() {
            self.builder.members(&zero)
        } else {
            vec![zero]
        };
        for (result, slot) in results
            .iter_mut()
            .zip(slots.into_iter().filter(|s| s.is_result))
        {
            let size = stored_size(&result.ty);
            match (slot.written, slot.input) {
                (Some(_), _) if size > 16 => return Err(refusal(TOO_WIDE.into())),
                (Some(register), _) => {
                    let start = if let Shape::Word = Shape::of(&result.ty) {
                        4 - size
                    } else {
                        0
                    };
                    let bytes = self.builder.bytes(register);
                    *result = self.builder.read_image(&result.ty, &bytes[start..]);
                }
                (None, Some(input)) => *result = input,
                (None, None) => {}
            }
        }
        if ty.is_aggregate() {
            self.builder.join(ty, &results)
        } else {
            Ok(results.remove(0))
        }
    }

    /// The operands, as the template numbers them.
    fn slots(&mut self, constraints: &str, args: &[Argument]) -> Result<Vec<Slot>> {
        let (mut slots, mut args) = (Vec::<Slot>::new(), args.iter());
        for constraint in constraints.split(',').filter(|each| !each.starts_with('~')) {
            let in_memory = constraint.contains('*');
            let is_result = constraint.starts_with('=') && !in_memory;
            let arg = if is_result { None } else { args.next() };
            let input = arg.map(|arg| self.value(&arg.operand)).transpose()?;
            let tied = constraint
                .split('|')
                .next()
                .and_then(|first| first.parse::<usize>().ok());
            match (tied.and_then(|index| slots.get_mut(index)), &input) {
                // `"+g"(x)`: an output in memory, whose input is its address, starts as this value.
                (
                    Some(Slot {
                        in_memory: true,
                        input: Some(pointer),
                        ..
                    }),
                    Some(value),
                ) => {
                    let address = self.builder.address(pointer.expect(&Type::WORD)?, 1, false);
                    let image = self.builder.image(value);
                    self.builder.store_image(address, &image);
                }
                (Some(result), _) => result.input.clone_from(&input),
                (None, _) => {}
            }
            let constant = input.as_ref().filter(|_| constraint.contains(['i', 'n']));
            let constant = constant.and_then(|input| self.immediate(input));
            slots.push(Slot {
                input,
                written: None,
                constant,
                is_result,
                in_memory,
            });
        }
        Ok(slots)
    }

    fn immediate(&self, input: &Held) -> Option<i32> {
        let Type::Int(bits @ 1..=32) = input.ty else {
            return None;
        };
        let word = self.builder.number(input.registers[0])?.cast_signed();
        Some(word << (32 - bits) >> (32 - bits))
    }

    fn perform(
        &mut self,
        instruction: Instruction,
        is_volatile: bool,
        slots: &mut [Slot],
    ) -> Result<(), String> {
        let mut used = instruction.reads().chain(instruction.writes());
        if used.any(|register| {
            slots
                .get(register.index())
                .is_none_or(|slot| slot.in_memory)
        }) {
            return Err("an operand is not in a register".into());
        }
        let mut operands = Vec::new();
        for wanted in wanted_operands(instruction.op) {
            let slot = match wanted {
                Wanted::Register(field) => &slots[instruction.register(field).index()],
                Wanted::Immediate(_) => {
                    operands.push(self.builder.word(instruction.imm.cast_unsigned()));
                    continue;
                }
            };
            match (slot.written, &slot.input) {
                (Some(value), _) => operands.push(value),
                (None, Some(input)) if stored_size(&input.ty) > 16 || input.ty.is_aggregate() => {
                    return Err(TOO_WIDE.into());
                }
                (None, Some(input)) => self.builder.pass(input, Flags::empty(), &mut operands),
                (None, None) => operands.push(self.builder.undefined(Ty::Quad)),
            }
        }
        let waits_for_channels = instruction.features.contains(Features::VARIANT);
        let mnemonic = if waits_for_channels {
            "syncc"
        } else {
            instruction.op.mnemonic()
        };
        let target = instruction.writes();
        let op = match is_volatile {
            true => Op::VolatileSpu(mnemonic.into(), operands),
            false => Op::Spu(mnemonic.into(), operands),
        };
        let value = self.builder.emit(target.map(|_| Ty::Quad), op);
        if let Some(target) = target {
            slots[target.index()].written = Some(value);
        }
        Ok(())
    }
}

const TOO_WIDE: &str = "an operand does not fit in one register";
