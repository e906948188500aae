//! Writes out a pipelined loop.
//!
//! Each *pass* is one block: it starts an iteration, runs the next stage of every iteration under
//! way, and ends with the loop's branch. The prologue has a pass for each stage but the last, and
//! the kernel one for each unrolled iteration. The epilogue has a block for each iteration that can
//! be under way, oldest first, which finishes it; a loop that ends in the prologue enters part way.

use std::collections::HashMap;

use moc_isa::Pipe;

use super::Plan;
use super::graph::{NodeId, Operand};
use super::shape::Loop;
use crate::codegen::mir::{Block, BlockId, Function, Inst, Opcode, Reg};

/// The result of a node in one iteration, as a region numbers them.
type Instance = (NodeId, i32);

/// Blocks that are entered only at the first. Whatever they read and do not make is its parameter.
struct Region {
    head: BlockId,
    values: HashMap<Instance, Reg>,
    params: Vec<Instance>,
}

/// A jump from one region to the head of another, whose iteration 0 is iteration `shift` here.
struct Link {
    block: BlockId,
    from: usize,
    to: usize,
    shift: i32,
}

/// The prologue and the kernel count iterations from the one that their first pass starts. The
/// others count from the loop's last, and `FINISH + n` has `n` iterations left to finish.
const PROLOGUE: usize = 0;
const KERNEL: usize = 1;
const FINISH: usize = 2;

struct Expander<'a> {
    function: &'a mut Function,
    shape: &'a Loop,
    plan: &'a Plan,
    regions: Vec<Region>,
    links: Vec<Link>,
}

pub fn expand(function: &mut Function, shape: &Loop, plan: &Plan) {
    let last_stage = plan.schedule.stages() - 1;
    let region = |_| Region {
        head: function.blocks.push(Block::ending(Opcode::Trap)),
        values: HashMap::new(),
        params: Vec::new(),
    };
    let regions = (0..=FINISH + last_stage as usize).map(region).collect();
    let mut this = Expander {
        function,
        shape,
        plan,
        regions,
        links: Vec::new(),
    };
    this.passes(PROLOGUE, last_stage, |pass| pass);
    this.passes(KERNEL, plan.unrolling, |_| last_stage);
    (0..last_stage).for_each(|age| this.finish_iteration(age));
    this.leave();
    this.pass_arguments();

    let entry = &mut this.function.blocks[shape.preheader].edges[0];
    (entry.target, entry.args) = (this.regions[PROLOGUE].head, Vec::new());
}

impl Expander<'_> {
    /// Writes `count` passes, each with the stages up to the one that `oldest` gives, and then a
    /// jump to the kernel.
    fn passes(&mut self, region: usize, count: u32, oldest: impl Fn(u32) -> u32) {
        let Plan {
            graph, schedule, ..
        } = self.plan;
        let mut order: Vec<NodeId> = (0..graph.nodes.len()).collect();
        order.sort_by_key(|&id| {
            (
                schedule.times[id] % schedule.interval,
                graph.nodes[id].pipe() == Pipe::Odd,
            )
        });
        let mut edges = self.function.blocks[self.shape.body].edges.clone();
        let (exit, onward) = (self.shape.exit_edge, 1 - self.shape.exit_edge);
        edges[exit].probability /= self.plan.unrolling.max(schedule.stages()) as f32;
        edges[onward].probability = 1.0 - edges[exit].probability;

        let mut at = self.regions[region].head;
        for pass in 0..count {
            let nodes = order
                .iter()
                .filter(|&&id| schedule.stage(id) <= oldest(pass));
            let insts = nodes
                .map(|&id| self.instance(region, (id, pass as i32 - schedule.stage(id) as i32)));
            let mut body: Vec<Inst> = insts.collect();
            [edges[exit].target, edges[onward].target] =
                [(); 2].map(|()| self.function.blocks.push(Block::ending(Opcode::Trap)));
            let unfinished = (oldest(pass) + 1).min(schedule.stages() - 1);
            self.link(
                edges[exit].target,
                region,
                FINISH + unfinished as usize,
                pass,
            );

            let block = &mut self.function.blocks[at];
            block.exit = body.pop().expect("the branch has the last slot");
            (block.body, block.edges) = (body, edges.clone());
            // The very first pass holds one iteration, and may mingle with what precedes the loop.
            block.is_pipelined = region == KERNEL || pass > 0;
            at = edges[onward].target;
        }
        self.link(at, region, KERNEL, count);
    }

    /// Writes the stages that remain of the iteration that is `age` before the last.
    fn finish_iteration(&mut self, age: u32) {
        let Plan {
            graph, schedule, ..
        } = self.plan;
        let region = FINISH + 1 + age as usize;
        let mut order: Vec<NodeId> = (0..graph.nodes.len())
            .filter(|&id| schedule.stage(id) > age)
            .collect();
        order.sort_by_key(|&id| (schedule.times[id], graph.nodes[id].pipe() == Pipe::Odd));
        let body = order
            .into_iter()
            .map(|id| self.instance(region, (id, -(age as i32))))
            .collect();
        let head = self.regions[region].head;
        self.link(head, region, region - 1, 0);
        let block = &mut self.function.blocks[head];
        (block.body, block.is_pipelined) = (body, true);
    }

    /// Gives the values that outlive the loop their old names, and goes on to what followed it.
    fn leave(&mut self) {
        let graph = &self.plan.graph;
        let region = &mut self.regions[FINISH];
        for &operand in &graph.nodes[graph.branch].operands[1..] {
            if let Operand::Result(node, distance) = operand {
                region.params.push((node, -(distance as i32)));
            }
        }
        let edge = self.function.blocks[self.shape.body].edges[self.shape.exit_edge].clone();
        self.function.blocks[region.head] = Block {
            params: graph.outputs.clone(),
            ..Block::jumping(edge.target, edge.args)
        };
    }

    fn link(&mut self, block: BlockId, from: usize, to: usize, shift: u32) {
        let jump = Block::jumping(self.regions[to].head, Vec::new());
        let own = &mut self.function.blocks[block];
        (own.exit, own.edges) = (jump.exit, jump.edges);
        self.links.push(Link {
            block,
            from,
            to,
            shift: shift as i32,
        });
    }

    /// Gives each jump its arguments. One that its region only passes on becomes a parameter there too.
    fn pass_arguments(&mut self) {
        let links = std::mem::take(&mut self.links);
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for link in &links {
                let passed = |this: &Self| this.function.blocks[link.block].edges[0].args.len();
                while let Some(&(node, iteration)) = self.regions[link.to].params.get(passed(self))
                {
                    let arg = self.value(link.from, (node, iteration + link.shift));
                    self.function.blocks[link.block].edges[0].args.push(arg);
                    has_grown = true;
                }
            }
        }
    }

    /// The instruction of a node in one iteration.
    fn instance(&mut self, region: usize, (id, iteration): Instance) -> Inst {
        let node = &self.plan.graph.nodes[id];
        let mut inst = node.inst.clone();
        for (source, &operand) in inst.sources.iter_mut().zip(&node.operands) {
            *source = match operand {
                Operand::Invariant(reg) => reg,
                Operand::Result(maker, distance) => {
                    self.value(region, (maker, iteration - distance as i32))
                }
            };
        }
        for result in &mut inst.results {
            *result = self.function.new_reg();
            self.regions[region].values.insert((id, iteration), *result);
        }
        inst
    }

    fn value(&mut self, region: usize, instance: Instance) -> Reg {
        let Region {
            head,
            values,
            params,
        } = &mut self.regions[region];
        *values.entry(instance).or_insert_with(|| {
            if region == PROLOGUE {
                return self.plan.graph.initial[&(instance.0, (-instance.1) as u32)];
            }
            let param = self.function.new_reg();
            params.push(instance);
            self.function.blocks[*head].params.push(param);
            param
        })
    }
}
