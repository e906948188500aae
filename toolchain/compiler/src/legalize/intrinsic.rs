//! Calls of `llvm.*`, and atomic operations. An SPE has one thread, so the latter are plain ones.

use super::function::Lowerer;
use super::integer::Int;
use super::memory::Address;
use super::shape::{Held, check_type};
use crate::ir::legal::{Op, Terminator, Ty};
use crate::ir::llvm::{Argument, BinaryOp, DECLARE_SCOPES, Flags, Instruction, Predicate};
use crate::ir::{Error, Result, Type};

/// Intrinsics that only inform the optimiser or a debugger.
const IGNORED: &[&str] = &[
    "assume",
    "clear_cache",
    "dbg.assign",
    "dbg.declare",
    "dbg.label",
    "dbg.value",
    "donothing",
    "fake.use",
    "invariant.end",
    "invariant.start",
    "lifetime.end",
    "lifetime.start",
    "prefetch",
    "sideeffect",
    "va_end",
    "var.annotation",
];

/// Intrinsics that give their first argument.
const TRANSPARENT: &[&str] = &[
    "annotation",
    "expect",
    "expect.with.probability",
    "launder.invariant.group",
    "ptr.annotation",
    "ssa.copy",
    "strip.invariant.group",
    "threadlocal.address",
];

/// The bytes of a `va_list`.
const VA_LIST_SIZE: usize = 12;

/// The name of an intrinsic without `llvm.` and the types at its end.
fn family(name: &str) -> String {
    let is_type = |part: &str| {
        matches!(
            part.as_bytes(),
            [b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..]
        )
    };
    name.split('.')
        .skip(1)
        .take_while(|part| !is_type(part))
        .collect::<Vec<_>>()
        .join(".")
}

impl Lowerer<'_> {
    pub fn intrinsic(
        &mut self,
        name: &str,
        instruction: &Instruction,
        args: &[Argument],
        values: &[Held],
    ) -> Result<Held> {
        let (family, ty) = (&*family(name), &instruction.ty);
        let builder = &mut self.builder;
        let word = |word| Held::new(&Type::WORD, word);
        match (family, values) {
            _ if name == DECLARE_SCOPES => {
                self.aliases.declare(builder.block, &instruction.attributes)
            }
            _ if IGNORED.contains(&family) => return Ok(builder.zero(ty)),
            (_, [first, ..]) if TRANSPARENT.contains(&family) => return Ok(first.clone()),
            ("memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline", [_, _, _, _]) => {
                self.block_operation(family.trim_end_matches(".inline"), args, values)?;
            }
            ("trap" | "debugtrap" | "ubsantrap", _) => {
                builder.terminate(Terminator::Trap);
                builder.block = builder.new_block();
            }
            ("va_start", [list]) => self.start_arguments(list.expect(&Type::WORD)?),
            ("va_copy", [to, from]) => {
                let [to, from] = [to.expect(&Type::WORD)?, from.expect(&Type::WORD)?];
                let image = builder.load_image(builder.address(from, 4, false), VA_LIST_SIZE);
                builder.store_image(builder.address(to, 4, false), &image);
            }
            ("stacksave", []) => return Ok(word(builder.emit(Ty::Word, Op::StackSave))),
            ("stackrestore", [saved]) => {
                builder.emit(None, Op::StackRestore(saved.expect(&Type::WORD)?));
            }
            ("returnaddress" | "frameaddress", [depth]) => {
                let op = if family == "returnaddress" {
                    Op::ReturnAddress
                } else {
                    Op::CallerStack
                };
                // As in GCC, the frames of callers give null.
                return Ok(match builder.number(depth.expect(&Type::WORD)?) {
                    Some(0) => word(builder.emit(Ty::Word, op)),
                    _ => builder.zero(ty),
                });
            }
            ("eh.sjlj.setjmp" | "eh.sjlj.longjmp", [buffer]) => {
                return Ok(
                    self.builtin_jump(family.ends_with("setjmp"), buffer.expect(&Type::WORD)?)
                );
            }
            // `FLT_ROUNDS`: doubles round to nearest.
            ("get.rounding", []) => return Ok(word(builder.word(1))),
            ("is.constant", _) => return Ok(builder.zero(ty)),
            ("objectsize", [_, least, ..]) => {
                let unknown = builder.not(least.expect(&Type::BOOL)?);
                let size = builder.resize(&Int::word(unknown), ty.bits().max(1), true);
                return Ok(builder.hold(size));
            }
            ("ptrmask", [a, b]) => {
                return builder.arithmetic(BinaryOp::And, Flags::empty(), a.clone(), b.clone());
            }
            _ => return self.computation(family, instruction.attributes.flags, ty, values),
        }
        Ok(Held::void())
    }

    fn block_operation(&mut self, name: &str, args: &[Argument], values: &[Held]) -> Result<()> {
        let builder = &mut self.builder;
        let to = values[0].expect(&Type::WORD)?;
        let (source, length) = (
            builder.as_word(&values[1], false)?,
            builder.as_word(&values[2], false)?,
        );
        let volatile = builder.number(values[3].expect(&Type::BOOL)?) != Some(0);
        let [to_address, from_address] =
            [(to, &args[0]), (source, &args[1])].map(|(pointer, arg)| {
                builder.address(pointer, arg.attributes.align.unwrap_or(1), volatile)
            });
        let is_done = match name {
            "memset" => builder.fill_inline(to_address, source, length),
            _ => builder.copy_inline(to_address, from_address, length),
        };
        if !is_done {
            builder.block_routine(name, [to, source, length]);
        }
        Ok(())
    }

    /// An intrinsic without effects.
    fn computation(
        &mut self,
        family: &str,
        flags: Flags,
        ty: &Type,
        args: &[Held],
    ) -> Result<Held> {
        let unknown = || Error::unsupported(format_args!("the intrinsic `llvm.{family}`"));
        let (first, last) = args.first().zip(args.last()).ok_or_else(unknown)?;
        if let Some(operation) = family.strip_prefix("vector.reduce.") {
            let elements = self.builder.members(last);
            let mut operands = args[..args.len() - 1].iter().cloned().chain(elements);
            let start = operands.next().ok_or_else(unknown)?;
            return operands.try_fold(start, |sum, next| self.combine(operation, flags, sum, next));
        }
        let is_float = matches!(first.ty.scalar(), Type::Float | Type::Double);
        let whole = if is_float {
            self.builder.float_instruction(family, flags, args)?
        } else {
            self.builder.vector_extreme(family, args)?
        };
        if let Some(result) = whole {
            return Ok(result);
        }
        self.builder.by_element(ty, args, |builder, ty, args| {
            let result = if is_float {
                builder.float_intrinsic(family, flags, ty, args)?
            } else {
                builder.integer_intrinsic(family, ty, args)?
            };
            result.ok_or_else(unknown)
        })
    }

    /// The operation that a reduction or an `atomicrmw` names.
    fn combine(&mut self, operation: &str, flags: Flags, a: Held, b: Held) -> Result<Held> {
        let family = match (operation, BinaryOp::from_keyword(operation)) {
            (_, Some(op)) => return self.builder.arithmetic(op, flags, a, b),
            ("xchg", _) => return Ok(b),
            ("nand", _) => {
                let mut both = self.builder.arithmetic(BinaryOp::And, flags, a, b)?;
                both.registers
                    .iter_mut()
                    .for_each(|register| *register = self.builder.not(*register));
                return Ok(both);
            }
            ("max", _) => "smax",
            ("min", _) => "smin",
            ("fmax", _) => "maxnum",
            ("fmin", _) => "minnum",
            ("fmaximum" | "fminimum", _) => &operation[1..],
            _ => operation,
        };
        self.computation(family, flags, &a.ty.clone(), &[a, b])
    }

    /// `atomicrmw`.
    pub fn modify(&mut self, operation: &str, address: Address, operand: Held) -> Result<Held> {
        let old = self.builder.load(address, &operand.ty);
        let new = self.combine(operation, Flags::empty(), old.clone(), operand)?;
        check_type(&old.ty, &new.ty)?;
        self.builder.store(address, &new);
        Ok(old)
    }

    /// `cmpxchg`.
    pub fn compare_exchange(
        &mut self,
        ty: &Type,
        address: Address,
        expected: Held,
        new: Held,
    ) -> Result<Held> {
        let builder = &mut self.builder;
        let old = builder.load(address, &expected.ty);
        let is_expected =
            builder.comparison(Predicate::EQUAL, Flags::empty(), old.clone(), expected)?;
        let stored = builder.selection(is_expected.clone(), new, old.clone())?;
        builder.store(address, &stored);
        builder.join(ty, &[old, is_expected])
    }
}
