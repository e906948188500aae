//! What the [catalogue](super::catalogue) chooses by.
//!
//! All ranks must choose alike, so a choice rests only on what they know alike: the team, the job's
//! placement, the operator and the number of elements. A size in bytes counts only where all ranks
//! are of one kind, since it may differ between a PPU and an SPE. A condition that never holds on an SPE
//! says so at compile time, which keeps its algorithms out of the local store.

use super::algorithm::Groups;
use super::operands::Reduction;
use super::{Op, Round, Steps};
use crate::datatype::Format;
use crate::p2p::{Transport, transport};
use crate::tunables::Tunables;
use crate::types::Tree;
use crate::wire::INLINE_BYTES;

impl<S: Steps> Round<'_, S> {
    #[inline(always)]
    fn tunables(&self) -> &Tunables {
        self.steps.engine().tunables()
    }

    #[inline(always)]
    fn is_native(&self) -> bool {
        cfg!(not(spu)) && self.steps.engine().format() == Format::Native
    }

    #[inline(always)]
    pub(super) fn has_one_host(&self) -> bool {
        self.steps.engine().nodes().is_empty()
    }

    /// Whether ranks take turns on the cores, so that few steps matter more than few messages. Two jobs
    /// may differ on that.
    #[inline(always)]
    pub(super) fn is_oversubscribed(&self) -> bool {
        cfg!(not(spu))
            && self.steps.engine().job().placement.is_oversubscribed
            && !self.team.communicator.spans_jobs()
    }

    /// Whether each rank may as well send to every other in one step.
    #[inline(always)]
    pub(super) fn meets_in_one_step(&self) -> bool {
        self.is_oversubscribed() && self.team.size as usize <= self.tunables().one_step_ranks
    }

    /// Whether blocks of this size go among so many ranks that they should be forwarded together.
    #[inline(always)]
    pub(super) fn should_forward(&self, bytes: Option<usize>) -> bool {
        let is_many = self.team.size as usize > self.tunables().direct_exchange_ranks;
        self.is_native() && is_many && bytes.is_some_and(|it| it <= self.tunables().short_block)
    }

    /// Whether all the ranks of the job are SPEs, whose every message costs as much as kilobytes.
    #[inline(always)]
    pub(super) fn is_cell(&self) -> bool {
        cfg!(spu) && self.steps.engine().job().placement.is_uniform
    }

    /// The size of a native reduction that may be done in parts.
    #[inline(always)]
    pub(super) fn divisible_bytes(&self, whole: &Reduction) -> Option<usize> {
        (cfg!(not(spu)) && whole.element().is_some()).then(|| whole.operand.bytes())
    }

    /// Whether a reduction among ranks of one kind may be done in parts, and its traffic matters more
    /// than its steps.
    #[inline(always)]
    pub(super) fn is_long(&self, whole: &Reduction) -> bool {
        let short = match cfg!(spu) {
            true => self.tunables().spe_reduction_segment,
            false => self.tunables().short_reduction,
        };
        let bytes = whole.operand.bytes();
        bytes > short.max(INLINE_BYTES)
            && whole.element().is_some()
            && self.steps.engine().job().placement.is_uniform
    }

    /// Whether a scan along the chain takes no more steps than one by doubling, or the ranks take
    /// turns, so that its lesser work matters more.
    #[inline(always)]
    pub(super) fn should_chain(&self, whole: &Reduction) -> bool {
        let segments = 1 + whole.operand.bytes() / self.segment_bytes(whole);
        let doublings = self.team.distances().count();
        self.team.size as usize + segments <= doublings * segments + 2
            || self.is_oversubscribed() && self.is_long(whole)
    }

    /// With fewer ranks on a host than this, a binomial tree's root sends no more than a binary one's.
    #[inline(always)]
    pub(super) fn should_segment(&self, bytes: usize) -> bool {
        let is_deep = self.team.size > if self.has_one_host() { 4 } else { 2 };
        self.is_native()
            && is_deep
            && !self.is_oversubscribed()
            && bytes / 2 >= self.tunables().broadcast_segment.max(INLINE_BYTES)
    }

    /// Among ranks that take turns, a root sends to all if they are few.
    #[inline(always)]
    pub(super) fn broadcast_tree(&self, root: u32) -> Tree {
        let is_few = self.team.size as usize
            <= self
                .tunables()
                .direct_exchange_ranks
                .min(Tree::MOST_CHILDREN);
        match self.is_oversubscribed() && self.has_one_host() && is_few {
            true => Tree::flat(self.team.size, self.team.me, root),
            false => self.best_tree(root),
        }
    }

    /// The tree that enters each host once, if the team has several ranks on some of several hosts.
    #[inline(always)]
    pub(super) fn tree_across_hosts(&self, root: u32) -> Option<Tree> {
        let engine = self.steps.engine();
        (!self.has_one_host()).then(|| transport!(engine.tree(self.team.communicator, root)))?
    }

    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub(super) fn best_tree(&self, root: u32) -> Tree {
        (self.tree_across_hosts(root)).unwrap_or_else(|| self.team.binomial(root))
    }

    /// The tree of an allreduce whose result should be computed once: across hosts, or if some ranks'
    /// floats are an SPE's and others' are not. Only a binomial tree keeps the order of the ranks.
    #[inline(always)]
    pub(super) fn tree_for_one_result(&self, op: Op) -> Option<Tree> {
        let is_uniform = self.steps.engine().job().placement.is_uniform;
        let across = op.is_predefined().then(|| self.tree_across_hosts(0));
        (across.flatten()).or_else(|| (!is_uniform).then(|| self.team.binomial(0)))
    }

    /// Native members by host, on the same condition as [`tree_across_hosts`](Self::tree_across_hosts).
    #[inline(always)]
    pub(super) fn hosts(&self) -> Option<Groups> {
        (!self.has_one_host() && self.is_native()).then(|| self.group(false))?
    }

    /// The same by runs of consecutive members on one host.
    #[inline(always)]
    pub(super) fn runs(&self) -> Option<Groups> {
        (!self.has_one_host() && self.is_native()).then(|| self.group(true))?
    }
}
