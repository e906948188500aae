//! The code for each thing that an instruction can do, and for leaving the block.
//!
//! A translation returns an [`Exit`](super::Exit), whose way is in `eax` and whose index is in `edx`.

use std::cell::RefCell;
use std::mem::offset_of;

use bytemuck::cast;
use moc_isa::{Class, LOCAL_STORE_SIZE};

use super::assembler::Gpr::{Rax, Rcx, Rdx, Rsi};
use super::assembler::*;
use super::emitter::{CONSTANTS, Emitter, PREFERRED, SPU, STORE, Value, home};
use crate::spu::blocks::block::{self, Block, Recorded, Way};
use crate::spu::host::x86::REVERSED;
use crate::spu::quad::Quad;
use crate::spu::registers::RegIndex;
use crate::spu::semantics::{self, Computation, Condition, Executor, Sources};
use crate::spu::simd::Vector;
use crate::spu::stack::Stack;
use crate::spu::store::LocalStore;
use crate::spu::{Spu, wrap_pc};

/// The quadword at the address in `rax`.
const QUADWORD: Rm = Rm::Memory(STORE, LocalStore::QUADWORDS_OFFSET, Some(Rax));

pub fn translate(block: &Block, emitter: Emitter) -> Vec<u8> {
    let out = RefCell::new(emitter);
    for (index, &recorded) in block.instructions.iter().enumerate() {
        out.borrow_mut().begin_instruction();
        semantics::carry_out(
            recorded.slot.op,
            Site {
                out: &out,
                recorded,
                index,
            },
        );
    }
    let (mut out, last) = (out.into_inner(), block.instructions.len() - 1);
    out.code.alu(MOV, Rax, block.instructions[last].way.0);
    leave(&mut out, last);
    out.code.finish()
}

/// Returns with the way that is in `eax`.
fn leave(out: &mut Emitter, index: usize) {
    out.code.alu(MOV, Rdx, index as u32);
    out.code.ret();
}

extern "sysv64" fn interpret(spu: &mut Spu, pc: u32) -> Way {
    block::run_one(spu, pc)
}

/// Does what [`Executor::compute`] says for the instruction at `pc`.
#[expect(
    improper_ctypes_definitions,
    reason = "translations only pass the function on"
)]
extern "sysv64" fn compute(spu: &mut Spu, pc: u32, result: Computation) {
    let (slot, registers) = (spu.store.slot(pc), &mut spu.registers);
    let (a, b, c) = (&registers[slot.a], &registers[slot.b], &registers[slot.c]);
    registers[slot.target] = result(a, b, c, slot.imm, &mut spu.status);
}

/// An instruction that is being translated.
#[derive(Clone, Copy)]
struct Site<'a, 'b> {
    out: &'a RefCell<Emitter<'b>>,
    recorded: Recorded,
    index: usize,
}

impl<'a, 'b> Site<'a, 'b> {
    fn sources(self) -> Sources<&'a RefCell<Emitter<'b>>> {
        let slot = self.recorded.slot;
        [slot.a, slot.b, slot.c].map(|source| match source {
            RegIndex::NO_SOURCE => Vector::new(self.out, Value::Constant(Quad::ZERO)),
            _ => Vector::new(self.out, Value::Register(source)),
        })
    }

    fn write(self, value: Value) {
        self.out
            .borrow_mut()
            .write(self.recorded.slot.target, value);
    }

    /// Puts its address into `eax`, as a multiple of `alignment` within the local store.
    fn address(self, out: &mut Emitter, alignment: u32) {
        let (slot, bits) = (self.recorded.slot, LOCAL_STORE_SIZE - alignment);
        if slot.a == RegIndex::NO_SOURCE {
            return out.code.alu(MOV, Rax, slot.imm as u32 & bits);
        }
        out.load_word(Rax, Value::Register(slot.a), PREFERRED);
        if slot.b != RegIndex::NO_SOURCE {
            out.load_word(Rcx, Value::Register(slot.b), PREFERRED);
            out.code.binary(ADD_FROM, Rax, Rcx);
        }
        if slot.imm as u32 & (LOCAL_STORE_SIZE - 1) != 0 {
            out.code.alu(ADD, Rax, slot.imm as u32);
        }
        out.code.alu(AND, Rax, bits);
    }

    /// Leaves the block unless the way in `eax` is the one that was recorded.
    fn expect_way(self, out: &mut Emitter) {
        out.code.alu(CMP, Rax, self.recorded.way.0);
        let other = out.cold(|out| leave(out, self.index));
        out.code.jump(Some(When::NotZero), other);
    }

    /// Leaves the block unless its address is the target that was recorded. `between` comes after
    /// the address has been read.
    fn expect_target(self, between: impl FnOnce(&mut Emitter)) {
        let out = &mut *self.out.borrow_mut();
        if self.recorded.slot.a == RegIndex::NO_SOURCE {
            return between(out);
        }
        self.address(out, 4);
        between(out);
        self.expect_way(out);
    }

    /// Calls `function` with the SPU, the instruction's address and perhaps one more argument.
    fn call_out(self, out: &mut Emitter, function: *const (), third: Option<usize>) {
        // These three also align the stack.
        let arguments = [SPU, STORE, CONSTANTS];
        arguments.into_iter().for_each(|it| out.code.push(it));
        out.code.alu(MOV, Rsi, self.recorded.pc);
        if let Some(third) = third {
            out.code.move_wide(Rdx, third);
        }
        out.code.call(function as usize);
        arguments.into_iter().rev().for_each(|it| out.code.pop(it));
    }

    /// Has the interpreter carry it out, which leaves its way in `eax`.
    fn call_interpreter(self, out: &mut Emitter) {
        self.call_out(out, interpret as *const (), None);
    }

    fn always_interpret(self) {
        let out = &mut *self.out.borrow_mut();
        self.call_interpreter(out);
        out.forget_copies();
        self.expect_way(out);
    }

    /// Writes the common case, which jumps to its label before it has changed anything if the
    /// interpreter must do the instruction instead.
    fn interpret_if_unusual(self, common: impl FnOnce(&mut Emitter, Label)) {
        let out = &mut *self.out.borrow_mut();
        let unusual = out.code.here();
        common(out, unusual);
        let done = out.code.here();
        let declined = out.cold(|out| leave(out, self.index));
        out.cold(|out| {
            out.code.bind(unusual);
            self.call_interpreter(out);
            out.code.alu(CMP, Rax, self.recorded.way.0);
            out.code.jump(Some(When::NotZero), declined);
            out.restore_copies();
            out.code.jump(None, done);
        });
    }
}

impl<'a, 'b> Executor for Site<'a, 'b> {
    type Simd = &'a RefCell<Emitter<'b>>;
    type Output = ();

    fn load(self) {
        let out = &mut *self.out.borrow_mut();
        self.address(out, 16);
        let bytes = Value::Temporary(out.unary(VMOVDQU_LOAD, QUADWORD));
        let value = out.apply(VPSHUFB, bytes, Value::Constant(cast(REVERSED)));
        out.write(self.recorded.slot.target, Value::Temporary(value));
    }

    fn store(self) {
        self.interpret_if_unusual(|out, unusual| {
            self.address(out, 16);
            out.code.binary(MOV_FROM, Rcx, Rax);
            out.code.alu(SHR, Rcx, 4);
            let usage = Rm::Memory(STORE, LocalStore::USES_OFFSET, Some(Rcx));
            out.code.alu(CMP_BYTE, usage, LocalStore::PLAIN.into());
            out.code.jump(Some(When::NotZero), unusual);
            let value = Value::Register(self.recorded.slot.c);
            let bytes = out.apply(VPSHUFB, value, Value::Constant(cast(REVERSED)));
            out.code.vex2(VMOVDQU_STORE, bytes, QUADWORD);
        });
    }

    fn branch(self, condition: Condition) {
        let (bits, taken, not_taken) = match condition {
            Condition::Always => return self.expect_target(|_| ()),
            Condition::Zero(bits) => (bits, When::Zero, When::NotZero),
            Condition::NotZero(bits) => (bits, When::NotZero, When::Zero),
        };
        let was_taken = self.recorded.way != Way::ONWARD;
        let mut out = self.out.borrow_mut();
        let other = out.cold(|out| {
            match was_taken {
                true => out.code.alu(MOV, Rax, Way::ONWARD.0),
                false => self.address(out, 4),
            }
            leave(out, self.index);
        });
        out.code
            .alu(TEST, home(self.recorded.slot.c, PREFERRED), bits);
        out.code
            .jump(Some(if was_taken { not_taken } else { taken }), other);
        drop(out);
        if was_taken {
            self.expect_target(|_| ());
        }
    }

    fn call(self) {
        let link = Value::Constant(Quad::scalar(wrap_pc(self.recorded.pc + 4)));
        self.expect_target(|out| out.write(self.recorded.slot.target, link));
    }

    fn hint(self) {
        self.expect_target(|_| ());
    }

    fn no_op(self) {}

    /// Only `hbrp` gets into a block.
    fn write_special(self) {}

    fn halt_if(self, _: impl FnOnce(u32, u32) -> bool) {
        self.always_interpret();
    }

    fn move_stack(self) {
        let new = semantics::moved_stack(self.sources(), self.recorded.slot.imm as u32).value;
        self.interpret_if_unusual(|out, unusual| {
            let low = Rm::Memory(SPU, offset_of!(Spu, stack) + Stack::LOW_OFFSET, None);
            out.load_word(Rax, new, PREFERRED);
            out.code.binary(CMP_WITH, Rax, low);
            out.code.jump(Some(When::Less), unusual);
            out.load_word(Rax, new, PREFERRED - 1);
            out.code.alu(CMP, Rax, 0);
            out.code.jump(Some(When::Less), unusual);
            out.write(RegIndex::STACK, new);
        });
    }

    fn decline(self) {
        self.always_interpret();
    }

    fn compose(
        self,
        _: Class,
        result: impl FnOnce(Self::Simd, Sources<Self::Simd>, u32) -> Vector<Self::Simd>,
    ) {
        self.write(result(self.out, self.sources(), self.recorded.slot.imm as u32).value);
    }

    fn multiply_add(
        self,
        terms: impl FnOnce(Self::Simd, Sources<Self::Simd>) -> [Vector<Self::Simd>; 3],
    ) {
        let terms = terms(self.out, self.sources()).map(|term| term.value);
        self.interpret_if_unusual(|out, unusual| {
            let result = out.multiply_add(terms, unusual);
            out.write(self.recorded.slot.target, result);
        });
    }

    fn compute(self, _: Class, result: Computation) {
        let out = &mut *self.out.borrow_mut();
        self.call_out(out, compute as *const (), Some(result as usize));
        out.forget_copies();
    }
}
