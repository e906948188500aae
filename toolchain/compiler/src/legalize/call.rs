//! Calls, entry and return: structures by value, variable arguments and SPU instructions.
//!
//! clang passes a structure as a `byval` pointer and returns one through an `sret` pointer. On the
//! SPU both travel in registers, so they are loaded on one side and stored on the other.

use super::function::Lowerer;
use super::shape::{Held, Shape, check_holdable, check_type, stored_size};
use super::words::Facts;
use crate::codegen::{Model, Options};
use crate::ir::legal::BinaryOp::*;
use crate::ir::legal::{Op, Terminator, Ty, Value};
use crate::ir::llvm::{Argument, Attributes, Flags, Global, GlobalKind, Instruction, Operand};
use crate::ir::{Error, Result, Type};

/// The registers for arguments or results.
const REGISTERS: usize = 72;
/// A larger structure is returned through a pointer. It is also passed as one, and the callee copies it.
const LARGEST_IN_REGISTERS: u32 = 16 * REGISTERS as u32;
/// From the caller's stack pointer to its first argument on the stack.
const STACK_ARGUMENTS: u32 = 32;
/// A `va_list` is PowerPC's three words, of which the first is unused. The others hold the address
/// of the next argument, and the caller's stack pointer, at which the saved registers end.
const LIST_STATE: i32 = 4;

/// Whether a function builds a structure where its caller's `sret` pointer says. One of C++ must,
/// since an object may hold its own address. A callee without a name is in the caller's language.
pub fn returns_in_place(flags: Flags, function: Option<&Global>, options: Options) -> bool {
    let is_mangled = |it: &Global| it.name.starts_with("_Z");
    flags.contains(Flags::OWN_CONVENTION) || options.is_cxx && function.is_none_or(is_mangled)
}

/// The size of the result that an `sret` pointer stands for, if it travels in registers.
fn result_in_registers(attributes: &Attributes, is_in_place: bool) -> Option<usize> {
    let size = attributes
        .struct_result
        .filter(|&size| size <= LARGEST_IN_REGISTERS)?;
    (!is_in_place).then_some(size as usize)
}

/// How many registers are skipped so that a structure does not lie partly on the stack.
fn skipped(used: usize, size: u32) -> usize {
    let left = REGISTERS.saturating_sub(used);
    if size.div_ceil(16) as usize > left {
        left
    } else {
        0
    }
}

fn check_result_count(count: usize) -> Result<()> {
    if count > REGISTERS {
        return Err(Error::unsupported(format_args!(
            "a result that needs {count} registers"
        )));
    }
    Ok(())
}

impl Lowerer<'_> {
    /// Gives the parameters their values, in the entry block.
    pub fn receive_parameters(&mut self, params: &[Argument], passed: &[u32]) -> Result<()> {
        let mut registers = Vec::new();
        for (
            index,
            Argument {
                operand,
                attributes,
            },
        ) in params.iter().enumerate()
        {
            check_holdable(&operand.ty)?;
            let align = attributes.align.unwrap_or(1);
            let value = if let Some(size) = result_in_registers(attributes, self.returns_in_place) {
                let place = self.local_variable(size as u32, align);
                self.result_place = Some((place, size));
                Held::new(&Type::WORD, place)
            } else if let Some(size) = attributes.by_value {
                let place = self.local_variable(size, align);
                self.receive_structure(place, size, &mut registers);
                Held::new(&Type::WORD, place)
            } else {
                let flags = attributes.flags | self.convention;
                let value = self.builder.receive(&operand.ty, flags, &mut registers);
                if let Ok(pointer) = value.expect(&Type::WORD) {
                    let align = passed.get(index).map_or(align, |&passed| passed.max(align));
                    self.builder.assume(pointer, Facts::with_zeros(align - 1));
                }
                value
            };
            check_type(&operand.ty, &value.ty)?;
            if let Operand::Local(local) = operand.value {
                self.define(local, value)?;
            }
        }
        let entry = self.builder.function.entry();
        self.builder.function.blocks[entry].params = registers;
        Ok(())
    }

    fn receive_structure(&mut self, place: Value, size: u32, registers: &mut Vec<Value>) {
        let builder = &mut self.builder;
        if size > LARGEST_IN_REGISTERS {
            let (original, size) = (builder.parameter(Ty::Word), builder.word(size));
            registers.push(original);
            return builder.block_routine("memcpy", [place, original, size]);
        }
        for _ in 0..skipped(registers.len(), size) {
            registers.push(builder.parameter(Ty::Word));
        }
        let image = builder.receive_image(size as usize, registers);
        builder.store_image(builder.address(place, 16, false), &image);
    }

    pub fn return_value(&mut self, value: &Held, flags: Flags) -> Result<()> {
        let (builder, mut registers) = (&mut self.builder, Vec::new());
        if let Some((place, size)) = self.result_place {
            let image = builder.load_image(builder.address(place, 16, false), size);
            builder.pass_image(&image, &mut registers);
        }
        builder.pass(value, flags, &mut registers);
        check_result_count(registers.len())?;
        builder.terminate(Terminator::Return(registers));
        Ok(())
    }

    pub fn call(
        &mut self,
        instruction: &Instruction,
        callee: &Operand,
        args: &[Argument],
    ) -> Result<Held> {
        let values = args
            .iter()
            .map(|arg| self.value(&arg.operand))
            .collect::<Result<Vec<_>>>()?;
        let (ty, flags) = (&instruction.ty, instruction.attributes.flags);
        let (mut all_flags, mut named) = (flags, None);
        let options = self.builder.symbols.options;
        if let &Operand::Global(id) = callee {
            let global = &self.source.globals[id];
            all_flags |= global.attributes.flags;
            named = Some(global);
            if let GlobalKind::Function(None) = global.kind {
                if global.name.starts_with("llvm.") {
                    return self.intrinsic(&global.name, instruction, args, &values);
                } else if let Some(name) = global.name.strip_prefix("__spu_") {
                    let mnemonic = name.split_once("__").map_or(name, |(mnemonic, _)| mnemonic);
                    return self.instruction_call(mnemonic, ty, args, &values);
                } else if global.name == "__moc_is_large" {
                    let is_large = self.builder.word((options.model == Model::Large).into());
                    return Ok(Held::new(&Type::WORD, is_large));
                } else if let ("__moc_va_arg", [list, size]) = (&*global.name, &values[..]) {
                    return self
                        .next_argument(list.expect(&Type::WORD)?, size.expect(&Type::WORD)?);
                }
            }
            let facts = &self.builder.facts;
            let align = |value: &Held| match value.expect(&Type::WORD) {
                Ok(word) => 1 << facts[word].zeros.trailing_ones().min(4),
                Err(_) => 1,
            };
            let goal = self.builder.function.goal;
            self.builder
                .symbols
                .callers
                .record(id, goal, values.iter().map(align).collect());
        }
        self.builder.function.calls_returns_twice |= all_flags.contains(Flags::RETURNS_TWICE);
        self.builder.function.blocks[self.builder.block].is_cold |= all_flags.contains(Flags::COLD);
        let callee = self.operand(&Type::WORD, callee)?.registers[0];

        let is_in_place = returns_in_place(flags, named, options);
        let builder = &mut self.builder;
        let (mut registers, mut result_place) = (Vec::new(), None);
        let mut tail = flags.contains(Flags::TAIL) && self.result_place.is_none();
        for (Argument { attributes, .. }, value) in args.iter().zip(&values) {
            let align = attributes.align.unwrap_or(1);
            match (
                result_in_registers(attributes, is_in_place),
                attributes.by_value,
            ) {
                (Some(size), _) => {
                    result_place = Some((
                        builder.address(value.expect(&Type::WORD)?, align, false),
                        size,
                    ));
                }
                (_, Some(size @ ..=LARGEST_IN_REGISTERS)) => {
                    let unused = builder.undefined(Ty::Word);
                    registers.extend(vec![unused; skipped(registers.len(), size)]);
                    let original = builder.address(value.expect(&Type::WORD)?, align, false);
                    let image = builder.load_image(original, size as usize);
                    builder.pass_image(&image, &mut registers);
                }
                (_, by_value) => {
                    tail &= by_value.is_none();
                    builder.pass(
                        value,
                        attributes.flags | flags & Flags::OWN_CONVENTION,
                        &mut registers,
                    );
                }
            }
        }
        builder.call(callee, registers, tail, |builder, results| {
            if let Some((address, size)) = result_place {
                let image = builder.receive_image(size, results);
                builder.store_image(address, &image);
            }
            let result = builder.receive(ty, flags, results);
            check_result_count(results.len()).map(|()| result)
        })
    }

    /// A call that stands for one SPU instruction.
    fn instruction_call(
        &mut self,
        mnemonic: &str,
        ty: &Type,
        args: &[Argument],
        values: &[Held],
    ) -> Result<Held> {
        let builder = &mut self.builder;
        let mut operands = Vec::new();
        for (arg, value) in args.iter().zip(values) {
            builder.pass(value, arg.attributes.flags, &mut operands);
        }
        let is_indirect = |arg: &Argument| {
            arg.attributes
                .by_value
                .or(arg.attributes.struct_result)
                .is_some()
        };
        let size = stored_size(ty);
        if operands.len() != args.len()
            || args.iter().any(is_indirect)
            || size > 16
            || ty.is_aggregate()
        {
            return Err(Error::new(format!(
                "each operand of `{mnemonic}`, and its result, must be a scalar or vector that fits one register"
            )));
        }
        let op = Op::Spu(mnemonic.into(), operands);
        let (register, start) = match Shape::of(ty) {
            Shape::Word => (builder.emit(Ty::Word, op), 4 - size),
            _ => (builder.emit((size > 0).then_some(Ty::Quad), op), 0),
        };
        Ok(builder.read_image(ty, &builder.bytes(register)[start..]))
    }

    /// `va_start`.
    pub fn start_arguments(&mut self, list: Value) {
        let builder = &mut self.builder;
        let named = builder.function.blocks[builder.function.entry()]
            .params
            .len();
        let end = builder.emit(Ty::Word, Op::CallerStack);
        let first = match named.checked_sub(REGISTERS) {
            Some(on_stack) => builder.with(Add, end, STACK_ARGUMENTS + 16 * on_stack as u32),
            None => builder.emit(Ty::Word, Op::VariadicArguments),
        };
        let image = [first, end].map(|word| builder.image(&Held::new(&Type::WORD, word)));
        builder.store_image(
            builder.address(list, 4, false).plus(LIST_STATE),
            &image.concat(),
        );
    }

    /// The address of the next variable argument, which has `size` bytes.
    fn next_argument(&mut self, list: Value, size: Value) -> Result<Held> {
        let builder = &mut self.builder;
        let size = builder
            .number(size)
            .ok_or_else(|| Error::unsupported("`va_arg` of a variable size"))?;
        let is_pointer = size > LARGEST_IN_REGISTERS;
        let room = if is_pointer {
            16
        } else {
            size.next_multiple_of(16)
        };
        let list = builder.address(list, 4, false).plus(LIST_STATE);
        let state = builder.load_image(list, 8);
        let [next, end] = [0, 4].map(|at| builder.word_of(&state[at..at + 4]));

        // Once on the stack, `next` is past `end`, and the difference is huge.
        let (left, needed) = (builder.binary(Sub, end, next), builder.word(room));
        let overflows = builder.binary(Ugt, needed, left);
        let on_stack = builder.with(Add, end, STACK_ARGUMENTS);
        let place = builder.select(overflows, on_stack, next);
        builder.assume(place, Facts::with_zeros(15));
        let after = builder.with(Add, place, room);
        builder.store(list, &Held::new(&Type::WORD, after));
        Ok(if is_pointer {
            builder.load(builder.address(place, 16, false), &Type::WORD)
        } else {
            Held::new(&Type::WORD, place)
        })
    }
}
