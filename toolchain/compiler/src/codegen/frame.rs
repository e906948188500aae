//! Prologues and epilogues.
//!
//! The prologue is put off until the first block that needs a frame, so a path that calls nothing
//! and saves nothing pays nothing. The stack pointer moves only by sums, which keeps its second
//! word, the stack space left, true.

use std::collections::HashMap;

use moc_isa::{Immediate, Op};

use super::abi::{self, OFFSET_SCRATCH, QUADWORD, RegSet};
use super::alias::Place;
use super::flow::Flow;
use super::hints::MISS;
use super::mir::{Block, BlockId, Effect, Function, Goal, Imm, Inst, Opcode, Reg};
use super::routines::{ROUTINE_LINK, Routine};
use super::writer::Writer;

/// The shuffle pattern that copies word 0 to all four.
pub const FIRST_WORD: u32 = 0x0001_0203;

/// What the prologue does and the epilogue undoes.
struct Plan {
    /// How far the stack pointer moves. A leaf without slots saves registers in the red zone.
    size: i32,
    /// The registers to save, each with its offset from the stack pointer on entry.
    saves: Vec<(Reg, i32)>,
    frame: super::mir::Frame,
    /// The saves are the link and the first callee-saved registers, as the shared routines have them.
    is_regular: bool,
    /// The cycles that one instruction less is worth, each time that the frame is built.
    allowance: f32,
}

impl Plan {
    fn of(
        function: &Function,
        flow: &Flow,
        start: BlockId,
        calls: bool,
        clobbered: RegSet,
    ) -> Self {
        let frame = function.frame.clone();
        let mut written = function.written(flow);
        written.insert(frame.base());
        let mut saves = Vec::new();
        if calls || frame.inspected {
            saves.push((abi::LINK, abi::LINK_OFFSET));
        }
        let mut top = frame.variadic_area();
        let mut saved = written.within(RegSet::CALLEE_SAVED);
        if frame.preserves_all {
            saved |= clobbered.without([abi::argument(0)].into_iter().collect());
        }
        for reg in saved.iter() {
            top += QUADWORD;
            saves.push((reg, -top));
        }
        let moves = calls
            || frame.is_cut
            || frame.inspected
            || frame.dynamic
            || frame.size > abi::FRAME_HEADER;
        let size = if moves { frame.size + top } else { 0 };
        let regular = [abi::LINK].into_iter().chain(RegSet::CALLEE_SAVED.iter());
        let is_regular = saves
            .iter()
            .map(|save| save.0)
            .eq(regular.take(saves.len()));
        Self {
            size,
            is_regular: is_regular && calls && !frame.inspected && !frame.dynamic,
            allowance: match function.goal {
                Goal::Size | Goal::LeastSize => function.exchange_rate() / flow.frequency[start],
                _ => 0.0,
            },
            saves,
            frame,
        }
    }

    /// Whether to call on a shared routine, which saves so many instructions and adds so many branches.
    fn shares(&self, instructions: usize, branches: f32) -> bool {
        self.is_regular && instructions as f32 * self.allowance > branches * MISS
    }

    /// The place `offset` bytes from the stack pointer on entry.
    fn place(&self, offset: i32) -> Place {
        match self.frame.inspected || self.frame.dynamic {
            true => Place::ANYWHERE,
            false => Place::private(self.size + offset),
        }
    }

    fn prologue(&self) -> Vec<Inst> {
        let mut out = Writer::new(abi::STACK);
        let call = |entry| {
            Inst::spu(Op::Brsl, &[], entry)
                .defining(ROUTINE_LINK)
                .with_effect(Effect::Boundary)
        };
        if let Some(named) = self.frame.named_arguments {
            out.push(call(
                Routine::SaveArguments.entry(abi::ARGUMENT_REGISTERS - named),
            ));
        }
        if self.shares(self.saves.len().saturating_sub(1), 2.0) {
            out.push(call(Routine::SaveRegisters.entry(self.saves.len() - 1)));
        } else {
            for &(reg, offset) in &self.saves {
                out.store(reg, abi::STACK, offset, self.place(offset));
            }
        }
        if self.size > 0 {
            out.store(abi::STACK, abi::STACK, -self.size, self.place(-self.size));
            out.move_stack(-self.size);
            out.copy(self.frame.base(), abi::STACK);
        }
        out.take()
    }

    /// Adds the epilogue to a block that leaves the function.
    fn leave(&self, block: &mut Block) {
        if block.exit.opcode != Opcode::Return || !self.shares(self.saves.len(), 1.5) {
            return block.body.extend(self.epilogue());
        }
        let mut out = Writer::new(abi::STACK);
        out.move_stack(self.size);
        block.body.extend(out.take());
        let entry = Routine::RestoreRegisters.entry(self.saves.len() - 1);
        block.exit = Inst::new(Opcode::TailCall, &[], entry).with_effect(Effect::Boundary);
    }

    fn epilogue(&self) -> Vec<Inst> {
        let mut out = Writer::new(abi::STACK);
        if self.frame.dynamic {
            let (change, pattern) = (OFFSET_SCRATCH, abi::CYCLE_SCRATCH);
            let spu = |op, sources: &[Reg]| Inst::spu(op, sources, Imm::None);
            out.push(spu(Op::Sf, &[abi::STACK, abi::FRAME]).defining(change));
            out.push(Inst::splat(FIRST_WORD).defining(pattern));
            out.push(spu(Op::Shufb, &[change, change, pattern]).defining(change));
            let sum = spu(Op::A, &[abi::STACK, change]).defining(abi::STACK);
            out.push(sum.with_effect(Effect::Boundary));
        }
        // Loads that come before the frame is freed can start sooner, but must be able to reach.
        let near = Immediate::Quadwords.fits(self.size + abi::LINK_OFFSET);
        let (before, after) = if near { (0, self.size) } else { (self.size, 0) };
        if before > 0 {
            out.move_stack(before);
        }
        for &(reg, offset) in &self.saves {
            out.load(reg, abi::STACK, after + offset, self.place(offset));
        }
        if after > 0 {
            out.move_stack(after);
        }
        out.take()
    }
}

/// Adds the prologue and the epilogues to a function whose registers are allocated. It and its
/// callees write the volatile registers `clobbered`.
pub fn build_frame(function: &mut Function, flow: &Flow, clobbered: RegSet) {
    let blocks = || flow.order.iter().map(|&id| (id, &function.blocks[id]));
    let has_slots = function.frame.size > abi::FRAME_HEADER;
    let needing = blocks().filter(|(_, block)| needs_frame(block, has_slots));
    let latest = (needing.map(|(id, _)| id)).reduce(|a, b| flow.common_dominator(a, b));
    let start = match latest {
        _ if function.frame.inspected || function.frame.dynamic => function.entry,
        _ if function.frame.preserves_all => function.entry,
        Some(latest) => start_of_frame(function, flow, latest),
        None => return,
    };
    let framed = blocks().filter(|&(id, _)| flow.dominates(start, id));
    let calls = framed.into_iter().any(|(_, block)| calls(block, true));
    let plan = Plan::of(function, flow, start, calls, clobbered);

    function.blocks[start].body.splice(..0, plan.prologue());
    let mut epilogues = HashMap::new();
    for &id in flow.order.iter().filter(|&&id| flow.dominates(start, id)) {
        if returns(&function.blocks[id]) {
            plan.leave(&mut function.blocks[id]);
        }
        for index in 0..function.blocks[id].edges.len() {
            let target = function.blocks[id].edges[index].target;
            if leaves_frame(function, flow, start, target) {
                let epilogue = *epilogues.entry(target).or_insert_with(|| {
                    let mut block = Block::jumping(target, Vec::new());
                    block.body = plan.epilogue();
                    function.blocks.push(block)
                });
                function.blocks[id].edges[index].target = epilogue;
            }
        }
    }
}

fn returns(block: &Block) -> bool {
    matches!(block.exit.opcode, Opcode::Return | Opcode::TailCall)
}

/// Whether `block` has a call. One that never returns counts only if `fatal_too`.
fn calls(block: &Block, fatal_too: bool) -> bool {
    let is_fatal = block.exit.opcode == Opcode::Unreachable;
    let count = block.body.iter().filter(|inst| inst.is_call()).count();
    count > usize::from(is_fatal && !fatal_too)
}

fn needs_frame(block: &Block, has_slots: bool) -> bool {
    let touches_frame = |inst: &Inst| {
        let mut regs = inst.sources.iter().chain(&inst.results);
        inst.needs_stack() || regs.any(|&reg| RegSet::CALLEE_SAVED.contains(reg))
    };
    calls(block, has_slots) || block.insts().any(touches_frame)
}

/// Whether an edge to `target`, from a block that `start` dominates, needs an epilogue.
fn leaves_frame(function: &Function, flow: &Flow, start: BlockId, target: BlockId) -> bool {
    let block = &function.blocks[target];
    !flow.dominates(start, target) && (returns(block) || !block.edges.is_empty())
}

/// The block for the prologue: `latest`, or a dominator of it.
fn start_of_frame(function: &Function, flow: &Flow, latest: BlockId) -> BlockId {
    let edges = || {
        let out_of =
            |&id: &BlockId| (function.blocks[id].edges.iter()).map(move |e| (id, e.target));
        flow.order.iter().flat_map(out_of)
    };
    let irreducible =
        edges().any(|(from, to)| flow.is_backward(from, to) && !flow.dominates(to, from));
    if irreducible || function.calls_returns_twice || function.frame.size > abi::RED_ZONE {
        return function.entry;
    }
    let start = flow.outside_loops(latest);

    let count_epilogues = |start: BlockId| {
        let mut exits = function.blocks.filled(false);
        for (from, to) in edges() {
            exits[to] |= flow.dominates(start, from) && leaves_frame(function, flow, start, to);
        }
        let is_exit = |&&id: &&BlockId| {
            exits[id] || flow.dominates(start, id) && returns(&function.blocks[id])
        };
        flow.order.iter().filter(is_exit).count()
    };
    let spare = if function.goal == Goal::Speed { 2 } else { 0 };
    if count_epilogues(start) <= count_epilogues(function.entry) + spare {
        start
    } else {
        function.entry
    }
}
