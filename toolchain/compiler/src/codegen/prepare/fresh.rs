//! The quadwords of the frame that hold nothing yet. A store to one need not load it first.

use crate::ir::Table;
use crate::ir::legal::{Access, Constant, Function, Op, SlotId, Value};

/// Larger slots are arrays, and are seldom stored to at a fixed place.
const LARGEST_SLOT: u32 = 256;

/// A set of quadwords, a bit for each.
type Quadwords = u128;

/// The quadwords of each slot. Those for which no bits are left have none.
struct Bits(Table<SlotId, Quadwords>);

pub fn mark_first_stores(function: &mut Function) {
    let bits = Bits::of(function);
    let mut written_before = function.blocks.filled(0);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (id, block) in function.blocks.iter() {
            let mut written = written_before[id];
            (block.body.iter()).for_each(|&value| written |= bits.written_by(function, value));
            (block.terminator).for_each_operand(|value| written |= bits.slot_of(function, value));
            for next in block.terminator.successors() {
                changed |= next <= id && written & !written_before[next] != 0;
                written_before[next] |= written;
            }
        }
    }

    for id in function.blocks.ids() {
        let mut written = written_before[id];
        for value in function.blocks[id].body.clone() {
            let is_fresh = |access| bits.quadword(function, access) & !written != 0;
            let simpler = match function.values[value].op {
                Op::Load(access) if is_fresh(&access) => Some(Op::Constant(Constant::Undefined)),
                Op::Store(access, stored) if is_fresh(&access) => Some(Op::Store(
                    Access {
                        owns_quadword: true,
                        ..access
                    },
                    stored,
                )),
                _ => None,
            };
            written |= bits.written_by(function, value);
            if let Some(op) = simpler {
                function.values[value].op = op;
            }
        }
    }
}

impl Bits {
    fn of(function: &Function) -> Self {
        let mut next = 0;
        let bits = function.slots.values().map(|&size| {
            if size > LARGEST_SLOT || next + size / 16 > Quadwords::BITS {
                return 0;
            }
            next += size / 16;
            ((1 as Quadwords) << (size / 16))
                .wrapping_sub(1)
                .unbounded_shl(next - size / 16)
        });
        Self(bits.collect())
    }

    /// All of the slot into which `value` points, if it is such an address.
    fn slot_of(&self, function: &Function, value: Value) -> Quadwords {
        match function.constant(value) {
            Some(Constant::Slot(slot, _)) => self.0[slot],
            _ => 0,
        }
    }

    fn quadword(&self, function: &Function, access: &Access) -> Quadwords {
        match function.constant(access.base) {
            Some(Constant::Slot(slot, start)) if !access.volatile && access.position.is_some() => {
                let index = start.wrapping_add(access.offset) as u32 / 16;
                let first = self.0[slot] & self.0[slot].wrapping_neg();
                first.unbounded_shl(index) & self.0[slot]
            }
            _ => 0,
        }
    }

    /// What an operation may write, now or, by passing on an address, later.
    fn written_by(&self, function: &Function, value: Value) -> Quadwords {
        match &function.values[value].op {
            Op::Load(_) => 0,
            Op::Store(access, stored) if self.quadword(function, access) != 0 => {
                self.quadword(function, access) | self.slot_of(function, *stored)
            }
            op => {
                let mut written = 0;
                op.for_each_operand(|operand| written |= self.slot_of(function, operand));
                written
            }
        }
    }
}
