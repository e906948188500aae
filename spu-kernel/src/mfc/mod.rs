//! The [`Fabric`] of a rank on an SPE, where every remote access is a command for the MFC.
//!
//! The kernel shares the MFC with the program. It uses tags 28 to 31 and signal 2, and restores the
//! tag mask.

mod bounce;
mod far;
mod gather;
mod main_storage;
mod outbox;
mod remote;
mod trace;
mod transfer;

use core::mem::MaybeUninit;
use core::ops::Range;

use moc_runtime::fabric::capability::{DirectPut, Hierarchy, Spill};
use moc_runtime::fabric::{
    Address, Capabilities, Fabric, Geometry, Limits, Offset, Order, Placement, Quad, Transfer,
    TransferId,
};
use moc_runtime::p2p::trace::Step;
use moc_runtime::p2p::{Backend, WaitEntry};
use moc_runtime::tunables::Tunables;
use moc_runtime::types::{Communicator, Data, Rank, Tree};
use moc_runtime::wire::INLINE_BYTES;
use moc_spe_abi::assist::{Fatal, Moc};
use moc_spe_abi::cell::{self, Contact};

use crate::far::{is_far, publish};
use crate::spu::{self, channel};
use crate::{assist, heap};
use main_storage::MainStorage;
use outbox::Outbox;

/// How many turns a rank polls for before it sleeps on its signal, which adds a fenced DMA to the
/// latency of the message that ends the sleep. They last a few microseconds.
const POLLS_BEFORE_SLEEP: u32 = 32;

/// How much of the local store waiting messages and buffered copies may hold.
const MESSAGE_BUDGET: usize = 16 * 1024;

/// A shorter get is over before the rank could turn to anything else.
const OVERLAPPED_FROM: usize = 2048;

/// How many status entries are added at a time.
const STATUS_BATCH: u32 = 64;

/// An SPE rank's view of its job.
#[repr(align(16))]
pub struct MfcFabric {
    rank: Rank,
    size: u32,
    ppu: Rank,
    /// See [`Placement::first`].
    first: Rank,
    is_checked: bool,
    segment: *mut u8,
    contacts: *const Contact,
    outbox: Outbox,
    main_storage: MainStorage,
    idle_turns: u32,
    /// Whether a get may be under way, whose end would not wake the rank.
    has_gets: bool,
}

impl MfcFabric {
    /// Joins the job, and waits for all its SPEs to do so.
    pub fn join() -> Self {
        // SAFETY: the host writes only the segment that it is given, which is allocated for that.
        let join =
            |segment: u32| unsafe { assist::call(Moc::Join, [spu::Quad::preferred(segment)]) };
        let [rank, size, ppu, first] = join(0).words();
        let (size, is_checked) = (size & !cell::CHECKED, size & cell::CHECKED != 0);
        let bytes = cell::joined_bytes(size);
        let segment = heap::allocate(bytes as usize, size_of::<Quad>());
        if segment.is_null() {
            assist::die(Fatal::OutOfLocalStore, bytes, 0, 0);
        }
        join(segment.expose_provenance() as u32);
        Self {
            rank: Rank(rank),
            size,
            ppu: Rank(ppu),
            first: Rank(first),
            is_checked,
            segment,
            contacts: segment
                .wrapping_add(cell::GEOMETRY.segment_bytes(size) as usize)
                .cast(),
            outbox: Outbox::default(),
            main_storage: MainStorage::default(),
            idle_turns: 0,
            has_gets: false,
        }
    }

    #[inline(always)]
    fn has_several_hosts(&self) -> bool {
        self.ppu.0 == cell::SEVERAL_HOSTS
    }

    #[inline(always)]
    fn contact(&self, rank: Rank) -> Contact {
        // SAFETY: the host has written a contact for each rank of the job.
        unsafe { *self.contacts.add(rank.0 as usize) }
    }

    #[inline(always)]
    fn offset(&self, local: *const u8) -> Offset {
        Offset(local.expose_provenance() as i32 - self.segment.addr() as i32)
    }

    #[inline(always)]
    fn own(&self, at: Offset) -> *mut u8 {
        self.segment.wrapping_offset(at.0 as isize)
    }
}

/// The host works out a collective's tree, which keeps that code out of the local store.
#[cold]
#[inline(never)]
fn ask_for_tree(communicator: &Communicator, root: u32, tree: &mut MaybeUninit<Tree>) -> bool {
    let members = communicator.members().expose_provenance() as u32;
    let tree = tree.as_mut_ptr().expose_provenance() as u32;
    let arguments = [
        members,
        communicator.size(),
        communicator.rank(),
        root,
        tree,
    ];
    // SAFETY: the host reads the members, and writes only the tree.
    unsafe { assist::call(Moc::Tree, arguments.map(spu::Quad::preferred)) }.words()[0] != 0
}

/// An address in a segment. A segment never straddles 4 GiB, so the high word stays as it is.
#[inline(always)]
fn within(segment: Address, at: Offset) -> Address {
    let low = (segment.0 as u32).wrapping_add_signed(at.0);
    Address(segment.0 & !u64::from(u32::MAX) | u64::from(low))
}

impl Fabric for MfcFabric {
    const GEOMETRY: Geometry = cell::GEOMETRY;

    #[inline(always)]
    fn rank(&self) -> Rank {
        self.rank
    }

    #[inline(always)]
    fn size(&self) -> u32 {
        self.size
    }

    fn placement(&self) -> Placement {
        Placement {
            is_uniform: self.ppu.0 == cell::NO_PPU,
            is_oversubscribed: false,
            first: self.first,
            nodes: &[0][..self.has_several_hosts().into()],
        }
    }

    #[inline(always)]
    fn tunables(&self) -> &Tunables {
        &Tunables::DEFAULT
    }

    #[inline(always)]
    fn limits(&self, peer: Rank) -> Limits {
        // The PPU fetches every payload itself.
        match peer == self.ppu {
            true => Limits {
                inline: 0,
                eager: 0,
            },
            false => Limits {
                inline: INLINE_BYTES,
                eager: Self::GEOMETRY.largest_eager() as usize,
            },
        }
    }

    #[inline(always)]
    unsafe fn load(&mut self, at: Offset) -> Quad {
        // SAFETY: the quadword is in the segment, and one instruction reads it whole. The SPU does
        // not reorder its accesses to the local store.
        Quad(unsafe { self.own(at).cast::<spu::Quad>().read_volatile() }.words())
    }

    #[inline(always)]
    unsafe fn store(&mut self, at: Offset, quad: Quad) {
        // SAFETY: the quadword is in the segment, and has no other writer now.
        unsafe { (self.own(at).cast::<spu::Quad>()).write_volatile(spu::Quad::from_words(quad.0)) }
    }

    #[inline]
    unsafe fn read(&mut self, at: Offset, to: *mut u8, bytes: usize) {
        // The bytes must not be read before the envelope that announced them.
        spu::dsync();
        // SAFETY: as the caller promises.
        unsafe { to.copy_from_nonoverlapping(self.own(at), bytes) }
    }

    #[inline]
    unsafe fn write(&mut self, peer: Rank, at: Offset, from: *const u8, bytes: usize) {
        // SAFETY: the caller vouches for both ends, and an eager payload's place is whole quadwords.
        unsafe { (self.outbox).put(within(self.contact(peer).segment, at), from, bytes) }
    }

    #[inline(always)]
    unsafe fn publish<const N: usize>(
        &mut self,
        peer: Rank,
        at: Offset,
        quads: [Quad; N],
        order: Order,
    ) {
        let Contact { segment, signal } = self.contact(peer);
        // SAFETY: as the caller promises.
        unsafe { self.outbox.publish(within(segment, at), quads, order) };
        if peer != self.ppu {
            outbox::wake(signal);
        }
    }

    fn flush(&mut self) {
        self.outbox.drain();
    }

    fn more_status_entries(&mut self) -> Option<Range<Offset>> {
        let bytes = STATUS_BATCH * Quad::BYTES;
        let entries = heap::allocate(bytes as usize, size_of::<Quad>());
        let start = self.offset(entries);
        (!entries.is_null()).then_some(start..start.plus(bytes))
    }

    #[inline]
    fn address_of(&self, pointer: *const u8) -> Address {
        if is_far(pointer) {
            return Address(publish(pointer));
        }
        within(self.contact(self.rank).segment, self.offset(pointer))
    }

    #[inline(always)]
    unsafe fn start_get(&mut self, peer: Rank, from: Address, into: Data) -> Transfer {
        // SAFETY: as the caller promises.
        match unsafe { self.get_payload(peer, from, into.address, into.bytes) } {
            None => Transfer::Refused,
            Some(true) => Transfer::UnderWay(TransferId(0)),
            Some(false) => Transfer::Complete,
        }
    }

    /// All gets share one tag group, and so are found to have ended together.
    #[inline]
    fn test(&mut self, id: TransferId) -> Transfer {
        self.has_gets = transfer::are_gets_under_way();
        if self.has_gets {
            Transfer::UnderWay(id)
        } else {
            Transfer::Complete
        }
    }

    #[inline(always)]
    fn wait(&mut self, _id: TransferId) -> bool {
        transfer::wait_for_gets();
        true
    }

    #[inline(always)]
    fn spin_count(&self) -> u32 {
        256
    }

    #[inline(always)]
    fn pause(&mut self) {}

    #[inline(always)]
    fn yield_now(&mut self) {}

    #[inline]
    fn idle(&mut self) -> bool {
        if self.idle_turns < POLLS_BEFORE_SLEEP {
            self.idle_turns += 1;
            return false;
        }
        self.sleep()
    }

    #[inline(always)]
    fn stop_idling(&mut self) {
        self.idle_turns = 0;
    }
}

impl MfcFabric {
    /// Returns whether the get is still under way, unless it is refused.
    ///
    /// # Safety
    /// As for [`Fabric::start_get`].
    #[inline(never)]
    unsafe fn get_payload(
        &mut self,
        peer: Rank,
        from: Address,
        to: *mut u8,
        bytes: usize,
    ) -> Option<bool> {
        // The PPU delivers every payload itself.
        (peer != self.ppu).then_some(())?;
        // SAFETY: as the caller promises, and the host has written a contact for each rank.
        unsafe {
            transfer::start_get(
                from,
                to,
                bytes,
                self.contacts.add(peer.0 as usize).as_ref(),
                self.is_checked,
            )
        };
        // The checker would take a program's loads beside the buffer for a race.
        let is_overlapped = bytes >= OVERLAPPED_FROM && !self.is_checked && !is_far(to);
        match is_overlapped {
            true => self.has_gets = true,
            false => transfer::wait_for_gets(),
        }
        Some(is_overlapped)
    }

    /// Waits for the gets if there may be any, and else for a signal. Returns whether that is the
    /// host's request for the wait state.
    #[cold]
    fn sleep(&mut self) -> bool {
        if core::mem::take(&mut self.has_gets) {
            transfer::wait_for_gets();
            return false;
        }
        // The signal stays set until it is read, so a wake-up that came early is not lost.
        channel::SIGNAL_2.read() & cell::DUMP_REQUEST != 0
    }
}

impl Capabilities for MfcFabric {
    moc_runtime::has!(row_gather: RowGather, spill: Spill, hierarchy: Hierarchy, direct_put: DirectPut, remote_memory: RemoteMemory);
}

impl DirectPut for MfcFabric {
    #[inline(always)]
    fn offset_of(&self, pointer: *const u8) -> Option<Offset> {
        (self.ppu.0 == cell::NO_PPU && !is_far(pointer)).then(|| self.offset(pointer))
    }

    #[inline(always)]
    unsafe fn start_put(&mut self, peer: Rank, to: Offset, payload: Data) {
        // SAFETY: as the caller promises.
        unsafe { (self.outbox).put_in_place(within(self.contact(peer).segment, to), payload) }
    }

    unsafe fn load_remote(&mut self, peer: Rank, at: Offset) -> Quad {
        let mut quad = Quad::default();
        // SAFETY: as the caller promises, and both ends are aligned.
        unsafe {
            transfer::get_quadwords(
                within(self.contact(peer).segment, at),
                (&raw mut quad).cast(),
                size_of::<Quad>(),
            )
        };
        quad
    }

    #[inline(always)]
    fn order_own_accesses(&self) {
        spu::dsync();
    }
}

impl Spill for MfcFabric {
    #[inline(always)]
    fn budget(&self) -> usize {
        MESSAGE_BUDGET
    }

    fn allocate(&mut self, bytes: usize) -> Option<Address> {
        self.main_storage.allocate(bytes)
    }

    unsafe fn free(&mut self, block: Address, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe { self.main_storage.free(block, bytes) }
    }

    unsafe fn write_out(&mut self, to: Address, from: *const u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe {
            match is_far(from) {
                true => far::put_quadwords(to, from, bytes),
                false => transfer::put_quadwords(to, from, bytes),
            }
        }
    }

    #[inline(always)]
    unsafe fn fetch_put(&mut self, at: Offset, into: Data) -> bool {
        // SAFETY: as the caller promises.
        is_far(into.address)
            && unsafe {
                far::fetch_put(self.own(at).cast(), into.address, into.bytes);
                true
            }
    }
}

impl Hierarchy for MfcFabric {
    #[inline(always)]
    fn tree(&mut self, communicator: &Communicator, root: u32) -> Option<Tree> {
        let mut tree = MaybeUninit::uninit();
        // SAFETY: the host has filled it.
        ask_for_tree(communicator, root, &mut tree).then(|| unsafe { tree.assume_init() })
    }
}

impl Backend for MfcFabric {
    #[inline(always)]
    fn is_checked(&self) -> bool {
        self.is_checked
    }

    fn report(&mut self, entries: &[WaitEntry]) {
        let arguments = [
            entries.as_ptr().expose_provenance() as u32,
            entries.len() as u32,
        ];
        // SAFETY: the host only reads the entries.
        unsafe { assist::call(Moc::Report, arguments.map(spu::Quad::preferred)) };
    }

    #[inline(always)]
    fn trace(&mut self, step: Step) {
        moc_spe_abi::trace::write::<trace::SpecialRegisters>(step);
    }
}
