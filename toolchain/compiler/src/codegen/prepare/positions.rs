//! Finds where in its quadword each access falls. A known position saves the address arithmetic,
//! often the rotation, and lets neighbours share a load and a store.

use std::collections::HashMap;

use super::bits::{Bits, POSITION};
use crate::codegen::flow::Flow;
use crate::ir::Table;
use crate::ir::legal::{Access, BlockId, Function, Op, Value};

/// Takes positions from the known bits of a base, or from another access that must use that base.
pub fn infer_positions(function: &mut Function, flow: &Flow, known: &Table<Value, Bits>) {
    let mut proven: HashMap<Value, (BlockId, u32)> = HashMap::new();
    for id in flow.dominator_preorder() {
        let holds = |&(block, position): &_| flow.dominates(block, id).then_some(position);
        let is_call = |&value: &Value| matches!(function.values[value].op, Op::Call(_));
        // What follows a call may never happen, and so proves nothing about what precedes it.
        let stretches: Vec<_> = function.blocks[id].body.split(is_call).collect();
        for stretch in stretches {
            for &value in stretch {
                // Programs use quadword accesses to round an address down.
                if let Some(access) = access_of(&mut function.values[value].op)
                    && let (Some(position), ..16) = (access.position, access.size)
                    && proven.get(&access.base).and_then(holds).is_none()
                {
                    let base =
                        u32::from(position).wrapping_add_signed(access.offset.wrapping_neg());
                    proven.insert(access.base, (id, base));
                }
            }
            for &value in stretch {
                if let Some(access) = access_of(&mut function.values[value].op) {
                    let base = known[access.base].position();
                    let base = base.or_else(|| proven.get(&access.base).and_then(holds));
                    let position = base.map(|at| at.wrapping_add_signed(access.offset) & POSITION);
                    let is_possible = |at: &u32| at.is_multiple_of(access.size.into());
                    let position = position.filter(is_possible).map(|at| at as u8);
                    access.position = access.position.or(position);
                }
            }
        }
    }
}

pub fn access_of(op: &mut Op) -> Option<&mut Access> {
    match op {
        Op::Load(access) | Op::Store(access, _) => Some(access),
        _ => None,
    }
}
