//! The [`Fabric`] of a rank on an SPE, where every remote access is a command for the MFC.
//!
//! The kernel shares the MFC with the program. It uses tags 28 to 31 and signal 2, and restores the
//! tag mask.

mod gather;
mod main_storage;
mod outbox;
mod trace;
mod transfer;

use core::mem::MaybeUninit;
use core::ops::Range;

use moc_runtime::datatype::Rows;
use moc_runtime::trace::Step;
use moc_runtime::{
    Address, Communicator, Data, Fabric, Fact, Geometry, Limits, Offset, Order, Quad, Rank,
    TINY_BYTES, Tree,
};
use moc_spe_abi::assist::{Fatal, Moc};
use moc_spe_abi::cell::{self, Contact};

use crate::spu::{self, channel};
use crate::{assist, heap};
use main_storage::MainStorage;
use outbox::Outbox;

/// How many turns a rank polls for before it sleeps on its signal, which adds a fenced DMA to the
/// latency of the message that ends the sleep. They last a few microseconds.
const POLLS_BEFORE_SLEEP: u32 = 32;

/// How many status entries are added at a time.
const STATUS_BATCH: u32 = 64;

/// An SPE rank's view of its job.
#[repr(align(16))]
pub struct MfcFabric {
    rank: Rank,
    size: u32,
    ppu: Rank,
    is_checked: bool,
    region: *mut u8,
    contacts: *const Contact,
    outbox: Outbox,
    main_storage: MainStorage,
    idle_turns: u32,
}

impl MfcFabric {
    /// Joins the job, and waits for all its SPEs to do so.
    pub fn join() -> Self {
        // SAFETY: the host writes only the region that it is given, which is allocated for that.
        let join = |region: u32| unsafe { assist::call(Moc::Join, [spu::Quad::preferred(region)]) };
        let [rank, size, ppu, _] = join(cell::GREETING).words();
        let (size, is_checked) = (size & !cell::CHECKED, size & cell::CHECKED != 0);
        let bytes = cell::joined_bytes(size);
        let region = heap::allocate(bytes as usize, size_of::<Quad>());
        if region.is_null() {
            assist::die(Fatal::OutOfLocalStore, bytes, 0, 0);
        }
        join(region.expose_provenance() as u32);
        Self {
            rank: Rank(rank),
            size,
            ppu: Rank(ppu),
            is_checked,
            region,
            contacts: region
                .wrapping_add(cell::GEOMETRY.region_bytes(size) as usize)
                .cast(),
            outbox: Outbox::default(),
            main_storage: MainStorage::default(),
            idle_turns: 0,
        }
    }

    #[inline(always)]
    pub fn has_several_hosts(&self) -> bool {
        self.ppu.0 == cell::SEVERAL_HOSTS
    }

    #[inline(always)]
    fn contact(&self, rank: Rank) -> Contact {
        // SAFETY: the host has written a contact for each rank of the job.
        unsafe { *self.contacts.add(rank.0 as usize) }
    }

    #[inline(always)]
    fn own(&self, at: Offset) -> *mut u8 {
        self.region.wrapping_offset(at.0 as isize)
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

/// An address in a region. A region never straddles 4 GiB, so the high word stays as it is.
#[inline(always)]
fn within(region: Address, at: Offset) -> Address {
    let low = (region.0 as u32).wrapping_add_signed(at.0);
    Address(region.0 & !u64::from(u32::MAX) | u64::from(low))
}

impl Fabric for MfcFabric {
    const GEOMETRY: Geometry = cell::GEOMETRY;
    const STREAMS: bool = false;
    const LOCAL_BUDGET: Option<usize> = Some(16 * 1024);

    #[inline(always)]
    fn rank(&self) -> Rank {
        self.rank
    }

    #[inline(always)]
    fn size(&self) -> u32 {
        self.size
    }

    #[inline(always)]
    fn is_checked(&self) -> bool {
        self.is_checked
    }

    fn is_uniform(&self) -> bool {
        self.ppu.0 == cell::NO_PPU
    }

    #[inline(always)]
    fn tree(&mut self, communicator: &Communicator, root: u32) -> Option<Tree> {
        let mut tree = MaybeUninit::uninit();
        let has_tree = self.has_several_hosts() && ask_for_tree(communicator, root, &mut tree);
        // SAFETY: the host has filled it.
        has_tree.then(|| unsafe { tree.assume_init() })
    }

    #[inline(always)]
    fn limits(&self, peer: Rank) -> Limits {
        // The PPU fetches every payload itself.
        match peer == self.ppu {
            true => Limits { tiny: 0, inline: 0 },
            false => Limits {
                tiny: TINY_BYTES,
                inline: Self::GEOMETRY.largest_body() as usize,
            },
        }
    }

    #[inline(always)]
    fn load(&mut self, at: Offset) -> Quad {
        // SAFETY: the quadword is in the region, and one instruction reads it whole. The SPU does
        // not reorder its accesses to the local store.
        Quad(unsafe { self.own(at).cast::<spu::Quad>().read_volatile() }.words())
    }

    #[inline(always)]
    fn store(&mut self, at: Offset, quad: Quad) {
        // SAFETY: the quadword is in the region, and has no other writer now.
        unsafe {
            self.own(at)
                .cast::<spu::Quad>()
                .write_volatile(spu::Quad::from_words(quad.0))
        }
    }

    #[inline]
    unsafe fn read(&mut self, at: Offset, to: *mut u8, bytes: usize) {
        // The bytes must not be read before the envelope that announced them.
        spu::dsync();
        // SAFETY: as the caller promises.
        unsafe { to.copy_from_nonoverlapping(self.own(at), bytes) }
    }

    #[inline]
    unsafe fn put(&mut self, peer: Rank, at: Offset, from: *const u8, bytes: usize) {
        // SAFETY: the caller vouches for both ends, and a body's place is whole quadwords.
        unsafe {
            self.outbox
                .put(within(self.contact(peer).region, at), from, bytes)
        }
    }

    #[inline(always)]
    fn publish<const N: usize>(&mut self, peer: Rank, at: Offset, quads: [Quad; N], order: Order) {
        let Contact { region, signal } = self.contact(peer);
        // SAFETY: the layout gives those quadwords to this rank to write.
        unsafe { self.outbox.publish(within(region, at), quads, order) };
        if peer != self.ppu {
            outbox::wake(signal);
        }
    }

    fn more_status_entries(&mut self) -> Option<Range<Offset>> {
        let bytes = STATUS_BATCH * Quad::BYTES;
        let entries = heap::allocate(bytes as usize, size_of::<Quad>());
        let start = Offset(entries.expose_provenance() as i32 - self.region.addr() as i32);
        (!entries.is_null()).then_some(start..start.plus(bytes))
    }

    #[inline]
    fn address_of(&self, pointer: *const u8) -> Address {
        let at = Offset(pointer.expose_provenance() as i32 - self.region.addr() as i32);
        within(self.contact(self.rank).region, at)
    }

    #[inline]
    unsafe fn pull(&mut self, peer: Rank, from: Address, into: Data) -> bool {
        // The PPU delivers every payload itself.
        peer != self.ppu && {
            // SAFETY: as the caller promises, and the host has written a contact for each rank.
            unsafe {
                let sender = self.contacts.add(peer.0 as usize).as_ref();
                transfer::get(from, into.address, into.bytes, sender);
            }
            true
        }
    }

    fn accept_rows(&mut self) {
        self.start_gathering();
    }

    fn address_of_rows(&mut self, peer: Rank, rows: Rows) -> Option<Address> {
        self.offer(peer, rows)
    }

    fn allocate_spill(&mut self, bytes: usize) -> Option<Address> {
        self.main_storage.allocate(bytes)
    }

    fn free_spill(&mut self, address: Address, bytes: usize) {
        self.main_storage.free(address, bytes);
    }

    unsafe fn spill(&mut self, to: Address, from: *const u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe { transfer::put_quadwords(to, from, bytes) }
    }

    #[inline(always)]
    fn trace(&mut self, step: Step) {
        step.write::<trace::SpecialRegisters>();
    }

    #[inline(always)]
    fn patience(&self) -> u32 {
        256
    }

    #[inline]
    fn idle(&mut self) -> bool {
        if self.idle_turns < POLLS_BEFORE_SLEEP {
            self.idle_turns += 1;
            return false;
        }
        // The signal stays set until it is read, so a wake-up that came early is not lost.
        channel::SIGNAL_2.read() & cell::SUMMONS != 0
    }

    fn testify(&mut self, facts: &[Fact]) {
        let arguments = [
            facts.as_ptr().expose_provenance() as u32,
            facts.len() as u32,
        ];
        // SAFETY: the host only reads the facts.
        unsafe { assist::call(Moc::Testify, arguments.map(spu::Quad::preferred)) };
    }

    #[inline(always)]
    fn stop_idling(&mut self) {
        self.idle_turns = 0;
    }

    fn flush(&mut self) {
        self.outbox.drain();
    }
}
