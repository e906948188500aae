//! The collectives, and for each the table that chooses its algorithm.
//!
//! All ranks must choose alike, so a choice rests only on what they know alike: the team, the job's
//! placement, the operator and the number of elements. A size in bytes counts only where all ranks
//! are native, since it may differ between a PPU and an SPE. An SPE has no room for the algorithms
//! that only native ranks choose, and `NATIVE` keeps them out of its kernel.

use super::algorithm::hosts::Groups;
use super::algorithm::{
    bruck, dissemination, flat, halving, hosts, inter, linear, one_step, pairwise, prefix,
    recursive_doubling, segments, tree,
};
use super::operands::Reduction;
use super::steps::Outcome;
use super::{Blocks, Collective, Op, Root, Steps, Team};
use crate::datatype::{Buffer, Format};
use crate::p2p::{Transport, transport};
use crate::tunables::Tunables;
use crate::types::Tree;
use crate::wire::INLINE_BYTES;

const NATIVE: bool = cfg!(not(spu));

/// What the choices rest on.
trait Conditions: Steps + Sized {
    #[inline(always)]
    fn limit(&self, pick: impl FnOnce(&Tunables) -> usize) -> usize {
        self.engine().tunable(pick)
    }

    /// Whether all ranks are native ones, and so agree on sizes.
    #[inline(always)]
    fn is_native(&self) -> bool {
        NATIVE && self.engine().format() == Format::Native
    }

    /// Whether ranks take turns on the cores, so that few steps matter more than few messages.
    #[inline(always)]
    fn is_oversubscribed(&self) -> bool {
        NATIVE && self.engine().job().placement.is_oversubscribed
    }

    /// Whether each rank may as well send to every other in one step.
    #[inline(always)]
    fn meets_in_one_step(&self, team: &Team) -> bool {
        self.is_oversubscribed() && team.size as usize <= self.limit(|it| it.one_step_ranks)
    }

    /// Whether blocks of this size go among so many ranks that they should be forwarded together.
    #[inline(always)]
    fn forwards(&self, team: &Team, bytes: Option<usize>) -> bool {
        self.is_native()
            && team.size as usize > self.limit(|it| it.direct_exchange_ranks)
            && bytes.is_some_and(|bytes| bytes <= self.limit(|it| it.short_block))
    }

    /// Whether blocks of this size are worth staging, for which a rank needs its partner's attention.
    #[inline(always)]
    fn stages(&self, bytes: Option<usize>) -> bool {
        Self::BLOCKS
            && self.is_native()
            && bytes.is_some_and(|bytes| bytes > self.limit(|it| it.staging_beyond))
            && !self.is_oversubscribed()
    }

    /// The tree that enters each host once, if the team has several ranks on some of several hosts.
    #[inline(always)]
    fn tree_across_hosts(&self, team: &Team, root: u32) -> Option<Tree> {
        let engine = self.engine();
        (!engine.nodes().is_empty()).then_some(())?;
        transport!(engine.tree(team.communicator, root))
    }

    #[inline(always)]
    fn best_tree(&self, team: &Team, root: u32) -> Tree {
        (self.tree_across_hosts(team, root))
            .unwrap_or_else(|| Tree::binomial(team.size, team.me, root))
    }

    /// The same condition for native ranks: the members by host, or by runs of neighbours on one.
    #[inline(always)]
    fn groups(&self, team: &Team, in_runs: bool) -> Option<Groups> {
        let nodes = self.engine().nodes();
        (!nodes.is_empty() && self.is_native()).then(|| Groups::of(team, nodes, in_runs))?
    }
}

impl<S: Steps> Conditions for S {}

pub struct Barrier;

impl Collective for Barrier {
    #[inline(always)]
    fn take_steps(self, steps: &mut impl Steps, team: &Team) -> Outcome {
        match () {
            _ if team.is_inter() => linear::barrier(steps, team),
            _ if let Some(tree) = steps.tree_across_hosts(team, 0) => {
                tree::barrier(steps, team, &tree)
            }
            _ if steps.meets_in_one_step(team) => linear::barrier(steps, team),
            _ if steps.is_oversubscribed() => flat::barrier(steps, team),
            _ => dissemination::barrier(steps, team),
        }
        Ok(())
    }
}

/// The barrier of `MPI_Finalize`. Every program on an SPE links it, so there it has one algorithm.
pub(super) struct FinalBarrier;

impl Collective for FinalBarrier {
    #[inline(always)]
    fn take_steps(self, steps: &mut impl Steps, team: &Team) -> Outcome {
        match () {
            _ if steps.engine().nodes().is_empty() && steps.is_oversubscribed() => {
                flat::barrier(steps, team)
            }
            _ => dissemination::barrier(steps, team),
        }
        Ok(())
    }
}

/// Shows any rank whose neighbour has another signature.
pub(super) struct SignatureCheck;

impl Collective for SignatureCheck {
    fn take_steps(self, steps: &mut impl Steps, team: &Team) -> Outcome {
        match team.is_inter() {
            true => linear::barrier(steps, team),
            false => dissemination::barrier(steps, team),
        }
        Ok(())
    }
}

pub struct Broadcast<'a> {
    pub buffer: &'a Buffer,
    pub root: Root,
}

impl Collective for Broadcast<'_> {
    #[inline(always)]
    fn take_steps(self, steps: &mut impl Steps, team: &Team) -> Outcome {
        let view = self.buffer.view();
        match self.root {
            Root::Member(root) if !team.is_inter() => {
                let tree = steps.best_tree(team, root);
                tree::broadcast(steps, team, &tree, view);
            }
            root => inter::broadcast(steps, team, view, root),
        }
        Ok(())
    }
}

/// A block or a room that is `None` is in place, or is not this rank's business.
pub struct Gather<'a> {
    pub block: Option<&'a Buffer>,
    pub rooms: Blocks<'a>,
    pub root: Root,
}

impl Collective for Gather<'_> {
    #[inline(always)]
    fn take_steps(self, steps: &mut impl Steps, team: &Team) -> Outcome {
        linear::gather(
            steps,
            team,
            self.block.map(Buffer::view),
            &self.rooms,
            self.root,
        );
        Ok(())
    }
}

pub struct Scatter<'a> {
    pub blocks: Blocks<'a>,
    pub room: Option<&'a Buffer>,
    pub root: Root,
}

impl Collective for Scatter<'_> {
    #[inline(always)]
    fn take_steps(self, steps: &mut impl Steps, team: &Team) -> Outcome {
        linear::scatter(
            steps,
            team,
            &self.blocks,
            self.room.map(Buffer::view),
            self.root,
        );
        Ok(())
    }
}

pub struct Allgather<'a> {
    pub block: Option<&'a Buffer>,
    pub rooms: Blocks<'a>,
}

impl Collective for Allgather<'_> {
    #[inline(always)]
    fn take_steps(self, steps: &mut impl Steps, team: &Team) -> Outcome {
        let rooms = &self.rooms;
        let block = self.block.map_or_else(|| rooms.of(team.me), Buffer::view);
        let (blocks, bytes) = (
            &Blocks::repeated(block),
            rooms.even_bytes().filter(|&it| it == block.bytes()),
        );
        match () {
            _ if team.is_inter() => linear::all_to_all(steps, team, blocks, rooms),
            _ if let Some(groups) = steps.groups(team, false) => {
                hosts::all_gather(steps, team, &groups, block, rooms)
            }
            _ if steps.forwards(team, bytes) => bruck::all_gather(steps, team, block, rooms)?,
            _ if steps.stages(bytes) => pairwise::all_to_all(steps, team, blocks, rooms),
            _ => linear::all_to_all(steps, team, blocks, rooms),
        }
        Ok(())
    }
}

pub struct Alltoall<'a> {
    pub blocks: Option<Blocks<'a>>,
    pub rooms: Blocks<'a>,
}

impl Collective for Alltoall<'_> {
    #[inline(always)]
    fn take_steps(self, steps: &mut impl Steps, team: &Team) -> Outcome {
        let (blocks, rooms) = (self.blocks.as_ref().unwrap_or(&self.rooms), &self.rooms);
        let bytes = rooms
            .even_bytes()
            .filter(|&it| Some(it) == blocks.even_bytes());
        match () {
            _ if team.is_inter() => linear::all_to_all(steps, team, blocks, rooms),
            _ if steps.forwards(team, bytes) && steps.engine().nodes().is_empty() => {
                bruck::all_to_all(steps, team, blocks, rooms)?
            }
            _ if self.blocks.is_none() => pairwise::all_to_all_in_place(steps, team, rooms)?,
            _ if steps.stages(bytes) && steps.engine().nodes().is_empty() => {
                pairwise::all_to_all(steps, team, blocks, rooms)
            }
            _ => linear::all_to_all(steps, team, blocks, rooms),
        }
        Ok(())
    }
}

/// A neighbour that is `None` is `MPI_PROC_NULL`.
pub struct NeighborAlltoall<'a> {
    pub blocks: Blocks<'a>,
    pub destinations: &'a [Option<u32>],
    pub rooms: Blocks<'a>,
    pub sources: &'a [Option<u32>],
    /// Whether the neighbours come in pairs, one pair for each axis of a grid.
    pub is_grid: bool,
}

impl Collective for NeighborAlltoall<'_> {
    fn take_steps(self, steps: &mut impl Steps, team: &Team) -> Outcome {
        linear::with_neighbours(steps, team, &self);
        Ok(())
    }
}

/// The operand and the result may be the same buffer. One that does not matter may be any.
pub struct Reduce<'a> {
    pub operand: &'a Buffer,
    pub result: &'a Buffer,
    pub op: Op<'a>,
    pub root: Root,
}

impl Collective for Reduce<'_> {
    #[inline(always)]
    fn take_steps(self, steps: &mut impl Steps, team: &Team) -> Outcome {
        let whole = Reduction::new(self.operand, self.result, self.op);
        match self.root {
            Root::Member(root) if !team.is_inter() => match self.op {
                Op::User(_) if let Some(runs) = steps.groups(team, true) => {
                    hosts::reduce(steps, team, &runs, whole, root)
                }
                Op::User(_) => tree::reduce_in_order(steps, team, whole, root),
                Op::Predefined(_) => {
                    let tree = steps.best_tree(team, root);
                    tree::reduce(steps, team, &tree, whole)
                }
            },
            root => inter::reduce(steps, team, whole, root),
        }
    }
}

pub struct Allreduce<'a> {
    pub operand: &'a Buffer,
    pub result: &'a Buffer,
    pub op: Op<'a>,
}

impl Collective for Allreduce<'_> {
    #[inline(always)]
    fn take_steps(self, steps: &mut impl Steps, team: &Team) -> Outcome {
        let whole = Reduction::new(self.operand, self.result, self.op);
        if team.is_inter() {
            return inter::all_reduce(steps, team, whole);
        }
        let tree = match self.op {
            Op::User(_) if let Some(runs) = steps.groups(team, true) => {
                return hosts::all_reduce(steps, team, &runs, whole);
            }
            Op::User(_) => None,
            Op::Predefined(_) => steps.tree_across_hosts(team, 0),
        };
        // An SPE's floats are not a PPU's, so the result is computed once and broadcast.
        if tree.is_some() || !steps.engine().job().placement.is_uniform {
            let tree = tree.unwrap_or_else(|| Tree::binomial(team.size, team.me, 0));
            return tree::all_reduce(steps, team, &tree, whole);
        }
        // All of these combine the same operands in the same order, and so give the same bits.
        let bytes = whole.element().map(|_| whole.operand.bytes());
        let is_short = |bytes| bytes <= steps.limit(|it| it.short_reduction);
        match bytes.filter(|_| NATIVE) {
            Some(..=INLINE_BYTES) if steps.meets_in_one_step(team) => {
                one_step::all_reduce(steps, team, whole)
            }
            Some(bytes) if is_short(bytes) && steps.is_oversubscribed() => {
                flat::all_reduce(steps, team, whole)
            }
            Some(bytes) if !is_short(bytes) => {
                segments::each(steps, whole, |steps, part, incoming| {
                    halving::all_reduce(steps, team, part, incoming);
                })
            }
            _ => segments::each(steps, whole, |steps, part, incoming| {
                recursive_doubling::all_reduce(steps, team, part, incoming);
            }),
        }
    }
}

/// Between two groups, the blocks are those of this rank's own group and follow each other.
pub struct ReduceScatter<'a> {
    pub blocks: Blocks<'a>,
    pub result: &'a Buffer,
    pub op: Op<'a>,
}

impl Collective for ReduceScatter<'_> {
    fn take_steps(self, steps: &mut impl Steps, team: &Team) -> Outcome {
        let (blocks, result) = (&self.blocks, self.result.typed_view());
        match () {
            _ if team.is_inter() => inter::reduce_scatter(steps, team, blocks, result, self.op),
            _ if let Some(runs) = steps.groups(team, true) => {
                hosts::reduce_scatter(steps, team, &runs, blocks, result, self.op)
            }
            _ => linear::reduce_scatter(steps, team, blocks, result, self.op),
        }
    }
}

/// An exclusive scan leaves out the rank's own operand, and gives rank 0 nothing.
pub struct Scan<'a> {
    pub operand: &'a Buffer,
    pub result: &'a Buffer,
    pub op: Op<'a>,
    pub is_exclusive: bool,
}

impl Collective for Scan<'_> {
    fn take_steps(self, steps: &mut impl Steps, team: &Team) -> Outcome {
        let whole = Reduction::new(self.operand, self.result, self.op);
        match steps.groups(team, true) {
            Some(runs) => hosts::scan(steps, team, &runs, whole, self.is_exclusive),
            None => prefix::scan(steps, team, whole, self.is_exclusive).map(drop),
        }
    }
}
