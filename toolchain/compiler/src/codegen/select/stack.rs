//! The part of the frame that the program sees: slots, stack arguments and run-time allocations.

use moc_isa::Op as Spu;

use super::Selector;
use crate::codegen::LARGE_MODEL_ADVICE;
use crate::codegen::abi::{self, ARGUMENT_REGISTERS, FRAME_HEADER, QUADWORD};
use crate::codegen::alias::Place;
use crate::codegen::frame::FIRST_WORD;
use crate::codegen::mir::{Effect, Frame, Imm, Inst, Reg};
use crate::ir::Table;
use crate::ir::legal::{self, Op, SlotId, Value};

/// No frame can be larger than the local store.
const LARGEST_FRAME: u64 = 256 * 1024;

/// The frame before register allocation.
pub struct Layout {
    pub frame: Frame,
    pub slots: Table<SlotId, i32>,
    pub outgoing_end: i32,
}

/// Places the outgoing arguments, and then the slots, smallest first so that most are near.
pub fn lay_out(function: &legal::Function) -> Result<Layout, String> {
    let arguments = function.blocks[function.entry()].params.len();
    let mut frame = Frame {
        inspected: arguments > ARGUMENT_REGISTERS,
        ..Frame::default()
    };
    let mut outgoing = 0;
    for &value in function.blocks.values().flat_map(|block| &block.body) {
        match &function.values[value].op {
            Op::Call(call) => outgoing = outgoing.max(call.args.len()),
            Op::StackAllocate(_) | Op::StackRestore(_) => frame.dynamic = true,
            Op::CallerStack | Op::ReturnAddress => frame.inspected = true,
            Op::VariadicArguments => {
                frame.inspected = true;
                frame.named_arguments = Some(arguments.min(ARGUMENT_REGISTERS));
            }
            _ => {}
        }
    }
    let outgoing_end = FRAME_HEADER + outgoing.saturating_sub(ARGUMENT_REGISTERS) as i32 * QUADWORD;
    frame.size = outgoing_end;

    let total: u64 = function.slots.values().map(|&size| u64::from(size)).sum();
    if total > LARGEST_FRAME {
        return Err(format!(
            "its local variables take {total} bytes, and the local store holds {LARGEST_FRAME}; \
             {LARGE_MODEL_ADVICE}"
        ));
    }
    let mut by_size: Vec<_> = function.slots.iter().collect();
    by_size.sort_by_key(|&(_, size)| size);
    let mut slots = function.slots.filled(0);
    for (slot, &size) in by_size {
        slots[slot] = frame.reserve(size as i32);
    }
    Ok(Layout {
        frame,
        slots,
        outgoing_end,
    })
}

impl Selector<'_> {
    /// Loads the arguments that are on the stack, and gives the registers of the others.
    pub(super) fn receive_arguments(&mut self, params: &[Value]) -> Vec<Reg> {
        let (in_registers, on_stack) = params.split_at(params.len().min(ARGUMENT_REGISTERS));
        if self.function.frame.inspected {
            self.caller_stack = Some(self.read_frame(abi::STACK, 0));
        }
        for (index, &param) in on_stack.iter().enumerate() {
            let caller = self.caller_stack();
            let offset = FRAME_HEADER + index as i32 * QUADWORD;
            self.regs[param] = Some(self.read_frame(caller, offset));
        }
        self.define_all(in_registers)
    }

    fn read_frame(&mut self, base: Reg, offset: i32) -> Reg {
        let load = self.address_from(base, offset).load();
        self.define(load.with_effect(Effect::Load(Place::ANYWHERE)))
    }

    pub(super) fn caller_stack(&self) -> Reg {
        self.caller_stack
            .expect("the entry block loads the back chain of an inspected frame")
    }

    pub(super) fn return_address(&mut self) -> Reg {
        self.read_frame(self.caller_stack(), abi::LINK_OFFSET)
    }

    pub(super) fn variadic_arguments(&mut self) -> Reg {
        self.add_number(self.caller_stack(), -self.function.frame.variadic_area())
    }

    pub(super) fn allocate_stack(&mut self, size: Value) -> Reg {
        let size = self.reg(size);
        let change = self.spu_imm(Spu::Sfi, size, 0);
        self.move_stack(change);
        let bottom = self.save_stack();
        self.add_number(bottom, self.outgoing_end)
    }

    pub(super) fn save_stack(&mut self) -> Reg {
        let saved = self.function.new_reg();
        self.ordered(Inst::copy(saved, abi::STACK));
        saved
    }

    pub(super) fn restore_stack(&mut self, saved: Value) {
        let sources = [self.save_stack(), self.reg(saved)];
        let change = self.spu(Spu::Sf, &sources);
        self.move_stack(change);
    }

    /// Adds the word `change` to the stack pointer and to the space left, keeping the back chain.
    fn move_stack(&mut self, change: Reg) {
        let pattern = self.word(FIRST_WORD);
        let change = self.spu(Spu::Shufb, &[change, change, pattern]);
        self.forget_memory();
        let chain = self.read_frame(abi::STACK, 0);
        self.ordered(Inst::spu(Spu::A, &[abi::STACK, change], Imm::None).defining(abi::STACK));
        let bottom = self.address_from(abi::STACK, 0);
        self.ordered(bottom.store(chain));
    }
}
