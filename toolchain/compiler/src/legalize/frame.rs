//! Local variables, and the built-in functions that jump out of frames.

use std::collections::HashMap;

use super::function::Lowerer;
use super::lifetimes;
use super::shape::Held;
use super::words::Facts;
use crate::ir::legal::{self, BinaryOp, Ty, Value};
use crate::ir::llvm::{Function, Instruction, Label, Local, Typed};
use crate::ir::{Id, Result, Table, Type};

/// The size of the C library's `jmp_buf`: the link, the stack pointer and 48 saved registers.
const JMP_BUF_SIZE: u32 = 50 * 16;

impl Lowerer<'_> {
    pub fn allocate(
        &mut self,
        instruction: &Instruction,
        element: &Type,
        count: &Typed,
    ) -> Result<Held> {
        if let Some(&place) = instruction
            .result
            .and_then(|local| self.shared_places.get(&local))
        {
            return Ok(Held::new(&Type::WORD, place));
        }
        let count = self.value(count)?;
        let count = self.builder.as_word(&count, false)?;
        let align = instruction.attributes.align.unwrap_or(element.align());
        let place = match self.builder.number(count) {
            Some(count) if self.label.index() == 0 => {
                self.local_variable(count.saturating_mul(element.size()), align)
            }
            _ => {
                let builder = &mut self.builder;
                let size = builder.with(BinaryOp::Mul, count, element.size());
                let size = builder.with(BinaryOp::Add, size, align.max(16) - 1);
                let size = builder.with(BinaryOp::And, size, !15);
                let start = builder.emit(Ty::Word, legal::Op::StackAllocate(size));
                builder.assume(start, Facts::with_zeros(15));
                self.round_up(start, align)
            }
        };
        Ok(Held::new(&Type::WORD, place))
    }

    /// The address of a fixed area in the frame.
    pub fn local_variable(&mut self, size: u32, align: u32) -> Value {
        let start = self
            .builder
            .slot(size.saturating_add(align.saturating_sub(16)));
        self.round_up(start, align)
    }

    /// The first multiple of `align` from `start` on, which is a multiple of 16.
    fn round_up(&mut self, start: Value, align: u32) -> Value {
        let beyond = self
            .builder
            .with(BinaryOp::Add, start, align.saturating_sub(16));
        self.builder
            .with(BinaryOp::And, beyond, align.max(16).wrapping_neg())
    }

    /// A slot for each group of variables whose lifetimes do not overlap.
    pub fn share_slots(
        &mut self,
        function: &Function,
        successors: &Table<Label, Vec<Label>>,
    ) -> HashMap<Local, Value> {
        let mut places = HashMap::new();
        for group in lifetimes::groups(self.source, function, successors) {
            let place = self.builder.slot(group.size);
            places.extend(
                group
                    .variables
                    .into_iter()
                    .map(|variable| (variable, place)),
            );
        }
        places
    }

    /// `__builtin_setjmp` or, if not `sets`, `__builtin_longjmp`. Their buffer has only five words,
    /// so the second, which clang leaves free, points to a whole `jmp_buf` in the frame.
    pub fn builtin_jump(&mut self, sets: bool, buffer: Value) -> Held {
        let builder = &mut self.builder;
        let link = builder.address(buffer, 4, false).plus(4);
        if sets {
            let saved = Held::new(&Type::WORD, builder.slot(JMP_BUF_SIZE));
            builder.store(link, &saved);
            builder.function.calls_returns_twice = true;
            builder.routine("setjmp", &[saved], &Type::WORD)
        } else {
            let args = [
                builder.load(link, &Type::WORD),
                Held::new(&Type::WORD, builder.word(1)),
            ];
            builder.routine("longjmp", &args, &Type::Void)
        }
    }
}
