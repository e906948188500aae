//! The [`Fabric`] of a rank in a job of several hosts: the native one for the ranks of its own
//! host, and records in its link for all others.

use std::ops::Range;
use std::{io, slice};

use moc_launch::BridgedRank;
use moc_runtime::trace::Step;
use moc_runtime::{Address, Data, Fabric, Fact, Geometry, Limits, Offset, Order, Quad, Rank};
use moc_runtime::{Communicator, Tree};

use super::link::Writer;
use super::{Action, Links, Placement, Record, Stage};
use crate::native::{self, Deputy, HostFabric};

/// A pull of up to this size is awaited with so many yields, since waking takes a tenth of it.
const BRIEF_PULL: (usize, u32) = (128 * 1024, 500);

/// A rank's view of a job of several hosts.
pub struct BridgedFabric {
    local: HostFabric,
    link: Writer,
    placement: Placement,
    /// The ranks of this host.
    neighbours: Range<u32>,
    /// Whether the bridges have never refused a pull.
    may_pull: bool,
    is_traced: bool,
}

impl BridgedFabric {
    /// Joins the job that the launcher has started. It waits for no other rank.
    pub fn join(place: &BridgedRank) -> io::Result<Self> {
        let (rank, placement) = (Rank(place.native.rank), place.placement.clone());
        let neighbours = placement.ranks_of(placement.host_of(rank));
        let links = Links::map(&place.links, neighbours.clone())?;
        let may_pull = place.native.shares_process_ids && native::is_single_copy_allowed();
        Ok(Self {
            local: HostFabric::join(&place.native)?,
            link: Writer::new(&links, rank, may_pull),
            placement,
            neighbours,
            may_pull,
            is_traced: false,
        })
    }

    /// Shows each step of the protocol to the trace, if the job has one.
    pub fn traced(self) -> Self {
        let is_traced = moc_trace::rank::stream::get().is_some();
        Self { is_traced, ..self }
    }

    /// For a process that stands for several ranks.
    pub fn deputy(&self) -> Deputy {
        Deputy::of(&self.local)
    }

    /// Tells the bridge that the rank has finalised.
    pub fn leave(&mut self) {
        self.link.reach(Stage::Left);
    }

    #[inline(always)]
    fn is_local(&self, peer: Rank) -> bool {
        self.neighbours.contains(&peer.0)
    }

    #[inline(always)]
    fn record<'a>(&self, to: Rank, action: Action<'a>) -> Record<'a> {
        let from = self.rank();
        Record { from, to, action }
    }

    /// Has the bridges copy a payload from process to process. The sender takes no part.
    fn pull_remotely(&mut self, peer: Rank, source: Address, into: Data) -> bool {
        let action = Action::Pull {
            source,
            target: self.address_of(into.address),
            bytes: into.bytes as u64,
        };
        let (brief, yields) = BRIEF_PULL;
        let yields = if into.bytes <= brief { yields } else { 0 };
        self.may_pull = self.may_pull && self.link.pull(self.record(peer, action), yields);
        self.may_pull
    }
}

/// Methods that only concern the rank's own region, and so are the native fabric's.
macro_rules! as_native {
    ($(fn $name:ident(&mut self $(, $argument:ident: $type:ty)*) $(-> $result:ty)?;)*) => {$(
        #[inline(always)]
        fn $name(&mut self $(, $argument: $type)*) $(-> $result)? {
            self.local.$name($($argument),*)
        }
    )*};
}

impl Fabric for BridgedFabric {
    const GEOMETRY: Geometry = <HostFabric as Fabric>::GEOMETRY;
    const DOORBELL: bool = <HostFabric as Fabric>::DOORBELL;

    as_native! {
        fn load(&mut self, at: Offset) -> Quad;
        fn move_on(&mut self, read: Offset, ahead: Offset);
        fn store(&mut self, at: Offset, quad: Quad);
        fn more_status_entries(&mut self) -> Option<Range<Offset>>;
        fn next_caller(&mut self) -> Option<Rank>;
        fn spin(&mut self);
        fn relax(&mut self);
        fn idle(&mut self) -> bool;
        fn admit_threads(&mut self) -> Option<moc_runtime::Alarm>;
        fn testify(&mut self, facts: &[Fact]);
        fn stop_idling(&mut self);
    }

    #[inline]
    fn rank(&self) -> Rank {
        self.local.rank()
    }

    #[inline]
    fn size(&self) -> u32 {
        self.local.size()
    }

    fn is_uniform(&self) -> bool {
        self.placement.spes.is_empty()
    }

    fn tree(&mut self, communicator: &Communicator, root: u32) -> Option<Tree> {
        let ranks = (0..communicator.size()).map(|member| communicator.peer(member));
        self.placement.tree(ranks, communicator.rank(), root)
    }

    #[inline]
    fn is_checked(&self) -> bool {
        self.local.is_checked()
    }

    #[inline]
    fn limits(&self, peer: Rank) -> Limits {
        let limits = self.local.limits(peer);
        match self.is_local(peer) || !self.is_uniform() {
            true => limits,
            false => Limits {
                inline: Self::GEOMETRY.largest_body() as usize,
                ..limits
            },
        }
    }

    #[inline]
    fn patience(&self) -> u32 {
        self.local.patience()
    }

    #[inline]
    fn address_of(&self, pointer: *const u8) -> Address {
        self.local.address_of(pointer)
    }

    #[inline]
    unsafe fn read(&mut self, at: Offset, to: *mut u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe { self.local.read(at, to, bytes) }
    }

    #[inline]
    unsafe fn put(&mut self, peer: Rank, at: Offset, from: *const u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe {
            if self.is_local(peer) {
                return self.local.put(peer, at, from, bytes);
            }
            let body = slice::from_raw_parts(from, bytes);
            let places = (0..).step_by(Record::PAYLOAD_LIMIT).map(|it| at.plus(it));
            for (at, part) in places.zip(body.chunks(Record::PAYLOAD_LIMIT)) {
                self.link.append(self.record(peer, Action::Put(at, part)));
            }
        }
    }

    #[inline]
    fn expect_put(&mut self, peer: Rank, at: Offset, bytes: usize) {
        if self.is_local(peer) {
            self.local.expect_put(peer, at, bytes);
        }
    }

    #[inline]
    fn publish<const N: usize>(&mut self, peer: Rank, at: Offset, quads: [Quad; N], order: Order) {
        if self.is_local(peer) {
            return self.local.publish(peer, at, quads, order);
        }
        // Records are replayed in order, which is as much as any `order` asks.
        let words = quads.map(|quad| quad.0.map(u32::to_ne_bytes));
        let action = Action::Publish(at, words.as_flattened().as_flattened());
        self.link.append(self.record(peer, action));
        self.link.show();
    }

    #[inline]
    fn help(&mut self) -> bool {
        self.local.help() | self.link.run_errand()
    }

    #[inline(always)]
    fn trace(&mut self, step: Step) {
        if self.is_traced {
            moc_trace::rank::process::step(step);
        }
    }

    fn ring(&mut self, peer: Rank) {
        match self.is_local(peer) {
            true => self.local.ring(peer),
            false => self.link.append(self.record(peer, Action::Ring)),
        }
    }

    unsafe fn pull(&mut self, peer: Rank, from: Address, into: Data) -> bool {
        match self.is_local(peer) {
            // SAFETY: as the caller promises.
            true => unsafe { self.local.pull(peer, from, into) },
            false => self.pull_remotely(peer, from, into),
        }
    }

    unsafe fn pull_with_help(&mut self, peer: Rank, from: Address, into: Data) -> bool {
        match self.is_local(peer) {
            // SAFETY: as the caller promises.
            true => unsafe { self.local.pull_with_help(peer, from, into) },
            false => self.pull_remotely(peer, from, into),
        }
    }
}
