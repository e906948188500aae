//! The [`Fabric`] of a rank in a job of several hosts: the native one for the ranks of its own
//! host, and records in its link for all others.

use std::collections::VecDeque;
use std::ops::Range;
use std::ptr::NonNull;
use std::{io, slice};

use moc_launch::BridgedRank;
use moc_runtime::datatype::Format;
use moc_runtime::fabric::capability::{
    CooperativeCopy, Doorbell, Hierarchy, Prefetch, Reach, RemoteMemory, Threads,
};
use moc_runtime::fabric::{
    Address, Capabilities, Fabric, Geometry, Limits, Offset, Order, Placement, Quad, Transfer,
    TransferId,
};
use moc_runtime::has;
use moc_runtime::p2p::trace::Step;
use moc_runtime::p2p::{Backend, WaitEntry};
use moc_runtime::tunables::Tunables;
use moc_runtime::types::{Communicator, Data, Rank, Rows, Tree};

use super::{Action, Links, Record, SleepProxy, Stage, Writer};
use crate::native::HostFabric;
use crate::shim::valgrind;
use crate::tunables;
use crate::wait::Policy;

/// A rank's view of a job of several hosts.
pub struct BridgedFabric {
    local: HostFabric,
    link: Writer,
    hosts: super::Placement,
    /// The host of each rank.
    nodes: &'static [u32],
    /// The ranks of this host.
    on_node: Range<u32>,
    /// The gets through the bridge that are not known to have ended, oldest first, with their sizes.
    gets: VecDeque<(TransferId, usize)>,
    /// Whether the bridges may copy from process to process, and have never failed to.
    has_remote_get: bool,
    is_traced: bool,
}

impl BridgedFabric {
    /// Joins the job that the launcher has started. It waits for no other rank.
    pub fn join(place: &BridgedRank) -> io::Result<Self> {
        static NODES: std::sync::OnceLock<Vec<u32>> = std::sync::OnceLock::new();
        let (rank, hosts) = (Rank(place.native.rank), place.placement.clone());
        let on_node = hosts.ranks_of(hosts.host_of(rank));
        let tunables = tunables::from_environment(!hosts.spes.is_empty())?;
        let local = HostFabric::join_with(&place.native, tunables, 0)?;
        let links = Links::map(&place.links, on_node.clone())?;
        Ok(Self {
            link: Writer::new(links, rank, local.has_single_copy.then(std::process::id)),
            has_remote_get: local.has_single_copy,
            local,
            // A process is part of one job, even if it stands for several of its ranks.
            nodes: NODES.get_or_init(|| hosts.hosts()),
            hosts,
            on_node,
            gets: VecDeque::new(),
            is_traced: false,
        })
    }

    /// Shows each step of the protocol to the trace, if the job has one.
    pub fn traced(self) -> Self {
        let is_traced = moc_trace::rank::stream::get().is_some();
        Self { is_traced, ..self }
    }

    /// For a process that stands for several ranks.
    pub fn sleep_proxy(&self) -> SleepProxy {
        SleepProxy::new(self.local.header())
    }

    /// Tells the bridge that the rank has finalised.
    pub fn leave(&mut self) {
        self.link.reach(Stage::Left);
    }

    #[inline(always)]
    fn is_on_node(&self, peer: Rank) -> bool {
        self.on_node.contains(&peer.0)
    }

    #[inline]
    fn has_spes(&self) -> bool {
        !self.hosts.spes.is_empty()
    }

    #[inline(always)]
    fn record<'a>(&self, to: Rank, action: Action<'a>) -> Record<'a> {
        let from = self.rank();
        Record { from, to, action }
    }
}

/// Methods that only concern the rank's own segment, and so are the native fabric's.
macro_rules! as_native {
    ($(fn $name:ident(&self $(, $argument:ident: $type:ty)*) -> $result:ty;)*) => {$(
        #[inline(always)]
        fn $name(&self $(, $argument: $type)*) -> $result {
            self.local.$name($($argument),*)
        }
    )*};
    ($(fn $name:ident(&mut self $(, $argument:ident: $type:ty)*) $(-> $result:ty)?;)*) => {$(
        #[inline(always)]
        fn $name(&mut self $(, $argument: $type)*) $(-> $result)? {
            self.local.$name($($argument),*)
        }
    )*};
    ($(unsafe fn $name:ident(&mut self $(, $argument:ident: $type:ty)*) $(-> $result:ty)?;)*) => {$(
        #[inline(always)]
        unsafe fn $name(&mut self $(, $argument: $type)*) $(-> $result)? {
            // SAFETY: as the caller promises.
            unsafe { self.local.$name($($argument),*) }
        }
    )*};
}

impl Fabric for BridgedFabric {
    const GEOMETRY: Geometry = HostFabric::GEOMETRY;

    as_native! {
        fn rank(&self) -> Rank;
        fn size(&self) -> u32;
        fn tunables(&self) -> &Tunables;
        fn address_of(&self, pointer: *const u8) -> Address;
        fn spin_count(&self) -> u32;
    }

    as_native! {
        fn flush(&mut self);
        fn more_status_entries(&mut self) -> Option<Range<Offset>>;
        fn pause(&mut self);
        fn yield_now(&mut self);
        fn stop_idling(&mut self);
    }

    as_native! {
        unsafe fn load(&mut self, at: Offset) -> Quad;
        unsafe fn store(&mut self, at: Offset, quad: Quad);
        unsafe fn read(&mut self, at: Offset, to: *mut u8, bytes: usize);
    }

    /// Hosts may differ in whether they are oversubscribed, and all ranks must say the same.
    #[inline]
    fn placement(&self) -> Placement {
        Placement {
            is_uniform: !self.has_spes(),
            is_oversubscribed: false,
            first: Rank(0),
            nodes: self.nodes,
        }
    }

    #[inline]
    fn limits(&self, peer: Rank) -> Limits {
        let limits = self.local.limits(peer);
        match self.is_on_node(peer) || self.has_spes() {
            true => limits,
            false => Limits {
                eager: Self::GEOMETRY.largest_eager() as usize,
                ..limits
            },
        }
    }

    #[inline]
    unsafe fn write(&mut self, peer: Rank, at: Offset, from: *const u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe {
            if self.is_on_node(peer) {
                return self.local.write(peer, at, from, bytes);
            }
            let payload = slice::from_raw_parts(from, bytes);
            let places = (0..).step_by(Record::PAYLOAD_LIMIT).map(|it| at.plus(it));
            for (at, part) in places.zip(payload.chunks(Record::PAYLOAD_LIMIT)) {
                self.link.append(self.record(peer, Action::Write(at, part)));
            }
        }
    }

    #[inline]
    unsafe fn publish<const N: usize>(
        &mut self,
        peer: Rank,
        at: Offset,
        quads: [Quad; N],
        order: Order,
    ) {
        if self.is_on_node(peer) {
            // SAFETY: as the caller promises.
            return unsafe { self.local.publish(peer, at, quads, order) };
        }
        // Records are replayed in order, which is as much as any `order` asks.
        let words = quads.map(|quad| quad.0.map(u32::to_ne_bytes));
        let action = Action::Publish(at, words.as_flattened().as_flattened());
        self.link.append(self.record(peer, action));
        self.link.show();
    }

    /// From another host, the bridges copy from process to process while this rank goes on.
    unsafe fn start_get(&mut self, peer: Rank, from: Address, into: Data) -> Transfer {
        if self.is_on_node(peer) {
            // SAFETY: as the caller promises.
            return unsafe { self.local.start_get(peer, from, into) };
        }
        if into.bytes == 0 {
            return Transfer::Complete;
        }
        if !self.has_remote_get {
            return Transfer::Refused;
        }
        valgrind::mark_defined(into.address, into.bytes);
        let get = Action::Get {
            source: from,
            target: self.address_of(into.address),
            bytes: into.bytes as u64,
        };
        let id = self.link.start_get(self.record(peer, get));
        self.gets.push_back((id, into.bytes));
        Transfer::UnderWay(id)
    }

    fn test(&mut self, id: TransferId) -> Transfer {
        let transfer = self.link.test(id);
        if !matches!(transfer, Transfer::UnderWay(_)) {
            self.has_remote_get &= transfer == Transfer::Complete;
            let place = self.gets.iter().position(|get| get.0 == id);
            self.gets.drain(..place.map_or(0, |place| place + 1));
        }
        transfer
    }

    fn wait(&mut self, id: TransferId) -> bool {
        loop {
            match self.test(id) {
                // No dump is requested while a bridge has a get under way.
                Transfer::UnderWay(_) => _ = self.idle(),
                ended => {
                    self.stop_idling();
                    return ended == Transfer::Complete;
                }
            }
        }
    }

    /// While a get is under way the bridge may need this core, and it wakes the rank at the end.
    #[inline]
    fn idle(&mut self) -> bool {
        let tunables = self.tunables();
        let policy = match self.gets.front() {
            None => self.local.policy,
            Some(&(_, bytes)) if bytes <= tunables.short_get => {
                Policy::new(0, tunables.short_get_yield_count)
            }
            Some(_) => Policy::new(0, 0),
        };
        self.local.idle_under(policy)
    }
}

impl Backend for BridgedFabric {
    as_native! { fn is_checked(&self) -> bool; }
    as_native! { fn report(&mut self, entries: &[WaitEntry]); }

    fn is_spe(&self, rank: Rank) -> bool {
        self.hosts.spes.contains(&rank.0)
    }

    fn format(&self) -> Format {
        if self.has_spes() {
            Format::Spe
        } else {
            Format::Native
        }
    }

    #[inline(always)]
    fn trace(&mut self, step: Step) {
        if self.is_traced {
            moc_trace::rank::process::step(step);
        }
    }
}

impl Capabilities for BridgedFabric {
    has! {
        doorbell: Doorbell,
        prefetch: Prefetch,
        cooperative_copy: CooperativeCopy,
        hierarchy: Hierarchy,
        remote_memory: RemoteMemory,
    }

    as_native! { fn threads(&mut self) -> Option<&mut dyn Threads>; }
}

impl Doorbell for BridgedFabric {
    as_native! { fn next_ringer(&mut self) -> Option<Rank>; }

    /// On another host, the proxy rings when it first writes the channel.
    unsafe fn ring(&mut self, peer: Rank) {
        if self.is_on_node(peer) {
            // SAFETY: as the caller promises.
            unsafe { self.local.ring(peer) }
        }
    }
}

impl Prefetch for BridgedFabric {
    as_native! { unsafe fn consumed(&mut self, read: Offset, ahead: Offset); }

    #[inline]
    unsafe fn expect_write(&mut self, peer: Rank, at: Offset, bytes: usize) {
        if self.is_on_node(peer) {
            // SAFETY: as the caller promises.
            unsafe { self.local.expect_write(peer, at, bytes) }
        }
    }
}

impl CooperativeCopy for BridgedFabric {
    as_native! { fn expect_cooperation(&mut self, is_likely: bool); }

    #[inline]
    fn serve_copy_request(&mut self) -> bool {
        self.local.serve_copy_request()
            | (self.tunables().cooperative_copy != 0 && self.link.serve_copy_request())
    }
}

impl RemoteMemory for BridgedFabric {
    as_native! {
        fn allocate_shared(&mut self, bytes: usize) -> Option<NonNull<u8>>;
        fn free_shared(&mut self, block: NonNull<u8>);
        fn allocate_control(&mut self, bytes: usize) -> Option<Address>;
        fn free_control(&mut self, block: Address);
        fn expose(&mut self, memory: Option<Data>) -> Option<Address>;
        fn complete(&mut self) -> bool;
        fn wake(&mut self, rank: Rank);
    fn back_off(&mut self, looks: u32);
    }

    as_native! {
        unsafe fn put(&mut self, owner: Rank, base: Address, rows: Rows, from: *const u8);
        unsafe fn get(&mut self, owner: Rank, base: Address, rows: Rows, to: *mut u8);
        unsafe fn load_word(&mut self, control: Reach) -> u32;
        unsafe fn compare_and_swap(&mut self, control: Reach, old: u32, new: u32) -> bool;
        unsafe fn store_word(&mut self, control: Reach, new: u32);
    }

    fn reach(&mut self, owner: Rank, address: Address, bytes: usize) -> Option<Reach> {
        (self.is_on_node(owner) && !self.is_spe(owner))
            .then(|| self.local.reach(owner, address, bytes))?
    }
}

impl Hierarchy for BridgedFabric {
    fn tree(&mut self, communicator: &Communicator, root: u32) -> Option<Tree> {
        let ranks = (0..communicator.size()).map(|member| communicator.peer(member));
        self.hosts.tree(ranks, communicator.rank(), root)
    }
}
