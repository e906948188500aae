//! Rewrites a function for the homes that its values were given.

use super::Home;
use super::assign::Assignment;
use super::live::{Lives, Point};
use super::moves::{self, Move};
use crate::codegen::abi::{self, OPERAND_SCRATCH, RegSet};
use crate::codegen::flow::Flow;
use crate::codegen::mir::{BlockId, Function, Goal, Inst, Opcode, Reg, Sources};
use crate::codegen::writer::Writer;

/// The moves of an edge that is at least this likely are worth doing before the branch.
const LIKELY_ENOUGH: f32 = 0.3;

pub fn rewrite(function: &mut Function, flow: &Flow, lives: &Lives, assignment: &Assignment) {
    let mut rewriter = Rewriter {
        out: Writer::new(function.frame.base()),
        lives,
        assignment,
    };
    for &id in &flow.order {
        if id == function.entry {
            rewriter.receive(&function.blocks[id].params);
        }
        for (point, inst) in lives
            .points(id)
            .zip(std::mem::take(&mut function.blocks[id].body))
        {
            match inst.is_call() {
                true => rewriter.call(point, inst),
                false => rewriter.inst(inst),
            }
        }
        let source = match function.blocks[id].exit.opcode {
            Opcode::Jump => Some(id),
            Opcode::Branch => rewriter.early_edge(function, id),
            _ => None,
        };
        if let Some(source) = source {
            let steps = rewriter.edge_moves(function, source);
            moves::perform_all(&mut rewriter.out, lives, steps);
            function.blocks[source].edges[0].args.clear();
        }
        let block = &mut function.blocks[id];
        rewriter.exit(&mut block.exit);
        block.body = rewriter.out.take();
    }
    for block in function.blocks.values_mut() {
        block.params.clear();
    }
}

struct Rewriter<'a> {
    out: Writer,
    lives: &'a Lives,
    assignment: &'a Assignment,
}

impl Rewriter<'_> {
    fn home(&self, reg: Reg) -> Home {
        self.assignment.homes[reg]
    }

    /// Where a move finds `reg`. Moves do not keep constants live, so they make their own.
    fn origin(&self, reg: Reg) -> Home {
        match self.lives.of[reg].constant {
            Some(_) => Home::Remade(reg),
            None => self.home(reg),
        }
    }

    fn call(&mut self, point: Point, mut call: Inst) {
        let parked = || self.assignment.parked.get(&point).into_iter().flatten();
        parked().for_each(|&(reg, offset)| self.out.spill(reg, offset));
        self.send(&mut call);
        let results = std::mem::take(&mut call.results);
        call.results = (0..results.len()).map(abi::argument).collect();
        self.out.push(call);
        self.receive(&results);
        parked().for_each(|&(reg, offset)| self.out.reload(reg, offset));
    }

    fn inst(&mut self, mut inst: Inst) {
        if inst.is_copy() && inst.is_pure() && inst.sources[0].is_virtual() {
            let (to, from) = (self.home(inst.results[0]), self.home(inst.sources[0]));
            return moves::perform_all(&mut self.out, self.lives, vec![Move { to, from }]);
        }
        let home = inst.results.first().map(|&result| self.home(result));
        let result = match home {
            Some(Home::Remade(_)) => return,
            Some(Home::Register(result)) => result,
            _ => OPERAND_SCRATCH[2],
        };
        let tied = inst.tied_source().and_then(|_| inst.sources.pop());
        self.fetch_sources(&mut inst.sources);
        if let Some(tied) = tied {
            let from = self.origin(tied);
            moves::fetch(&mut self.out, self.lives, result, from);
            inst.sources.push(result);
        }
        inst.results.fill(result);
        self.out.push(inst);
        if let Some(Home::Frame(offset)) = home {
            self.out.spill(result, offset);
        }
    }

    fn exit(&mut self, exit: &mut Inst) {
        match exit.opcode {
            Opcode::Return => {
                self.send(exit);
                exit.sources.push(abi::LINK);
            }
            Opcode::TailCall => self.send(exit),
            _ => self.fetch_sources(&mut exit.sources),
        }
    }

    /// Replaces each source by a physical register that holds it.
    fn fetch_sources(&mut self, sources: &mut Sources) {
        let virtuals = sources.clone();
        for (index, &source) in virtuals.iter().enumerate() {
            let first = virtuals.iter().position(|&other| other == source);
            sources[index] = match (self.home(source), first) {
                (Home::Register(physical), _) => physical,
                (_, Some(first)) if first < index => sources[first],
                (home, _) => {
                    moves::fetch(&mut self.out, self.lives, OPERAND_SCRATCH[index], home);
                    OPERAND_SCRATCH[index]
                }
            };
        }
    }

    /// Moves the arguments of a call or return into place.
    fn send(&mut self, inst: &mut Inst) {
        let step = |(index, &arg)| Move {
            to: Home::Register(abi::argument(index)),
            from: self.origin(arg),
        };
        let mut steps: Vec<Move> = inst.arguments().iter().enumerate().map(step).collect();
        let target = inst.indirect_target().map(|target| {
            let from = self.home(target);
            let restored =
                |reg| inst.opcode == Opcode::TailCall && RegSet::CALLEE_SAVED.contains(reg);
            match from {
                Home::Register(reg) if !restored(reg) && steps.iter().all(|s| s.to != from) => reg,
                _ => {
                    let to = Home::Register(OPERAND_SCRATCH[2]);
                    steps.insert(0, Move { to, from });
                    OPERAND_SCRATCH[2]
                }
            }
        });
        moves::perform_all(&mut self.out, self.lives, steps);
        let arguments = (0..inst.arguments().len()).map(abi::argument);
        inst.sources = arguments.chain(target).collect();
    }

    /// Moves parameters, or the results of a call, from the registers in which they arrive.
    fn receive(&mut self, regs: &[Reg]) {
        let step = |(index, &reg)| Move {
            to: self.home(reg),
            from: Home::Register(abi::argument(index)),
        };
        let steps = regs.iter().enumerate().map(step).collect();
        moves::perform_all(&mut self.out, self.lives, steps);
    }

    /// The moves that the jump at the end of `block` needs.
    fn edge_moves(&self, function: &Function, block: BlockId) -> Vec<Move> {
        let edge = &function.blocks[block].edges[0];
        let step = |(&param, &arg)| Move {
            to: self.home(param),
            from: self.origin(arg),
        };
        let pairs = function.blocks[edge.target].params.iter().zip(&edge.args);
        pairs.map(step).filter(Move::is_needed).collect()
    }

    /// A successor of the branch in `id` that has nothing but moves, which do no harm on the other
    /// path. Doing them before the branch saves a jump.
    fn early_edge(&self, function: &Function, id: BlockId) -> Option<BlockId> {
        let block = &function.blocks[id];
        let mut edges = [&block.edges[0], &block.edges[1]];
        edges.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let condition = self.home(block.exit.sources[0]);
        let choices = [(edges[0], edges[1]), (edges[1], edges[0])];
        let (edge, _) = choices.into_iter().find(|(edge, other)| {
            let next = &function.blocks[edge.target];
            let only_jumps = next.exit.opcode == Opcode::Jump
                && (next.body.iter()).all(|inst| self.emits_nothing(inst));
            if !only_jumps || function.goal == Goal::Speed && edge.probability < LIKELY_ENOUGH {
                return false;
            }
            let is_harmless = |step: &Move| match step.to {
                Home::Register(reg) if step.to != condition => {
                    !self.assignment.occupied[reg.index()].contains(self.lives.starts[other.target])
                }
                _ => false,
            };
            let steps = self.edge_moves(function, edge.target);
            !steps.is_empty() && steps.iter().all(is_harmless)
        })?;
        Some(edge.target)
    }

    fn emits_nothing(&self, inst: &Inst) -> bool {
        inst.is_constant() && matches!(self.home(inst.results[0]), Home::Remade(_))
    }
}
