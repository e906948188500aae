//! Takes out the moves and reloads that allocation made needlessly.
//!
//! Equal values get equal numbers. An instruction goes if its register has that number already, and
//! a source is read from the register that has had its number longest. What is then unused goes too.

use std::collections::{HashMap, HashSet};

use super::{Clobbers, clobbered_by};
use crate::codegen::abi::{self, RegSet};
use crate::codegen::alias::Object;
use crate::codegen::flow::Flow;
use crate::codegen::mir::{BlockId, Function, Imm, Inst, Opcode, Reg};
use crate::ir::Table;

/// How many places of the frame are remembered.
const MOST_PLACES: usize = 32;

type Number = u32;

/// Where values are at one point.
#[derive(Clone, Default)]
struct Holdings {
    /// Registers with their numbers, in the order in which they were set.
    regs: Vec<(Reg, Number)>,
    /// The same for offsets in the frame.
    places: Vec<(i32, Number)>,
}

#[derive(Default)]
struct Numbering {
    held: Holdings,
    expressions: HashMap<(Opcode, Imm, Vec<Number>), Number>,
    count: Number,
}

pub fn tidy(function: &mut Function, flow: &Flow, clobbers: &Clobbers) {
    let mut numbering = Numbering::default();
    let mut inherited: Table<BlockId, Holdings> = function.blocks.filled(Holdings::default());
    for &id in &flow.order {
        numbering.held = std::mem::take(&mut inherited[id]);
        let block = &mut function.blocks[id];
        block
            .body
            .retain_mut(|inst| numbering.visit(inst, clobbers));
        if block.exit.opcode == Opcode::Branch {
            numbering.visit(&mut block.exit, clobbers);
        }
        for edge in (block.edges.iter()).filter(|edge| flow.predecessors[edge.target].len() == 1) {
            inherited[edge.target] = numbering.held.clone();
        }
    }
    remove_unused(function, flow);
}

/// The offset in the frame that a spill or a reload uses.
fn spill_place(inst: &Inst) -> Option<i32> {
    let private = inst.place().filter(|place| place.object == Object::Private);
    private.map(|place| place.offset)
}

impl Numbering {
    /// Simplifies `inst`, and says whether it is still needed.
    fn visit(&mut self, inst: &mut Inst, clobbers: &Clobbers) -> bool {
        if inst.is_call() {
            let lost = clobbered_by(inst, clobbers) | RegSet::SCRATCH;
            self.held.regs.retain(|&(reg, _)| !lost.contains(reg));
            return true;
        }
        let numbers: Vec<Number> = inst.sources.iter().map(|&reg| self.number(reg)).collect();
        let free = numbers.len() - usize::from(inst.tied_source().is_some());
        for (source, &number) in inst.sources.iter_mut().zip(&numbers[..free]) {
            *source = self.holder(number).unwrap_or(*source);
        }

        let (place, fresh) = (spill_place(inst), self.fresh());
        let stored = place.and_then(|at| self.held.places.iter().find(|held| held.0 == at));
        let stored = stored.map(|held| held.1);
        let Some(&result) = inst.results.first() else {
            let value = numbers.last().copied();
            place
                .zip(value)
                .inspect(|&(at, value)| self.remember(at, value));
            return place.is_none() || stored != value;
        };
        let number = match place {
            Some(at) => {
                self.remember(at, stored.unwrap_or(fresh));
                if let Some(holder) = stored.and_then(|number| self.holder(number)) {
                    *inst = Inst::copy(result, holder);
                }
                stored.unwrap_or(fresh)
            }
            None if !inst.is_pure() => fresh,
            None if inst.is_copy() => numbers[0],
            None => *(self.expressions.entry((inst.opcode, inst.imm, numbers))).or_insert(fresh),
        };
        if self.held.regs.contains(&(result, number)) {
            return false;
        }
        self.held.regs.retain(|&(reg, _)| reg != result);
        self.held.regs.push((result, number));
        true
    }

    fn fresh(&mut self) -> Number {
        self.count += 1;
        self.count
    }

    fn number(&mut self, reg: Reg) -> Number {
        if let Some(&(_, number)) = self.held.regs.iter().find(|held| held.0 == reg) {
            return number;
        }
        let number = self.fresh();
        self.held.regs.push((reg, number));
        number
    }

    fn holder(&self, number: Number) -> Option<Reg> {
        let oldest = self.held.regs.iter().find(|held| held.1 == number);
        oldest.map(|held| held.0)
    }

    fn remember(&mut self, offset: i32, number: Number) {
        let places = &mut self.held.places;
        places.retain(|held| held.0 != offset);
        places.push((offset, number));
        places.drain(..places.len().saturating_sub(MOST_PLACES));
    }
}

/// The registers that are live before `inst`, or `None` if it does nothing that is needed.
fn live_before(inst: &Inst, after: RegSet) -> Option<RegSet> {
    let results: RegSet = inst.results.iter().copied().collect();
    let is_needed = inst.has_side_effect() || results.within(after) != RegSet::default();
    is_needed.then(|| after.without(results) | inst.sources.iter().copied().collect())
}

fn remove_unused(function: &mut Function, flow: &Flow) {
    let insts = flow.order.iter().flat_map(|&id| &function.blocks[id].body);
    let reloads = insts.filter(|inst| !inst.results.is_empty());
    let reloaded: HashSet<i32> = reloads.filter_map(spill_place).collect();
    for &id in &flow.order {
        let is_read = |inst: &Inst| spill_place(inst).is_none_or(|at| reloaded.contains(&at));
        function.blocks[id].body.retain(is_read);
    }

    let mut live_in = function.blocks.filled(RegSet::default());
    let live_at_exit = |function: &Function, live_in: &Table<BlockId, RegSet>, id| {
        let block = &function.blocks[id];
        let own: RegSet = block
            .exit
            .sources
            .iter()
            .copied()
            .chain([abi::STACK])
            .collect();
        (block.edges.iter()).fold(own, |live, edge| live | live_in[edge.target])
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &id in flow.order.iter().rev() {
            let insts = function.blocks[id].body.iter().rev();
            let live = insts.fold(live_at_exit(function, &live_in, id), |live, inst| {
                live_before(inst, live).unwrap_or(live)
            });
            changed |= std::mem::replace(&mut live_in[id], live) != live;
        }
    }
    for &id in &flow.order {
        let mut live = live_at_exit(function, &live_in, id);
        let body = &mut function.blocks[id].body;
        body.reverse();
        body.retain(|inst| {
            live_before(inst, live)
                .map(|before| live = before)
                .is_some()
        });
        body.reverse();
    }
}
