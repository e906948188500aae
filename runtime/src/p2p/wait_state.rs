//! What a rank says about itself when the job is deadlocked, or when it ends under `--check`.
//!
//! The runtime only lists entries. The host, which has room for words, makes a report of them.

use core::mem::MaybeUninit;

use super::request::{Descriptor, Handle, Request};
use super::{Backend, Endpoint, Offer};
use crate::types::{MatchBits, Pattern, Rank};
use crate::wire::Flag;

/// What a [`WaitEntry`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum EntryKind {
    /// The rank is in the call with the ID `amount`, and the tag is that of its last collective.
    Call,
    /// It waits until `peer` receives `amount` bytes with these bits.
    Sends,
    /// It waits for a message that the bits take, from `peer` unless the source is a wildcard.
    Receives,
    /// `amount` of its sends to `peer` have not ended.
    HasSends,
    /// A message of `amount` bytes with these bits has come from `peer`, and is not received.
    Holds,
    /// The same, and the sender waits for that.
    HoldsUp,
    /// It has not freed `amount` handles, of the kind that the tag finds in [`HANDLE_KINDS`].
    Leaks,
    /// There are `amount` more entries.
    More,
    /// It waits for the lock of the window of the rank `amount`, which `peer` holds.
    Locks,
}

impl EntryKind {
    const ALL: [Self; 9] = {
        use EntryKind::*;
        [
            Call, Sends, Receives, HasSends, Holds, HoldsUp, Leaks, More, Locks,
        ]
    };
}

/// One entry of a wait state. An SPE hands these over as five words each.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct WaitEntry {
    pub kind: EntryKind,
    pub peer: Rank,
    route: u32,
    tag: i32,
    pub amount: u32,
}

impl WaitEntry {
    /// The most entries that a rank gives.
    pub const LIMIT: usize = 16;

    fn new(kind: EntryKind, peer: Rank, bits: MatchBits, amount: usize) -> Self {
        let amount = u32::try_from(amount).unwrap_or(u32::MAX);
        Self {
            kind,
            peer,
            route: bits.route,
            tag: bits.tag,
            amount,
        }
    }

    /// The call that a rank is in, and the signature of its latest blocking collective.
    pub(super) fn call(call: u32, signature: u32) -> Self {
        let tag = MatchBits::collective_tag(signature, 0);
        Self::new(
            EntryKind::Call,
            Rank(0),
            MatchBits { route: 0, tag },
            call as usize,
        )
    }

    pub fn from_words([kind, peer, route, tag, amount]: [u32; 5]) -> Option<Self> {
        let kind = *EntryKind::ALL.get(kind as usize)?;
        Some(Self {
            kind,
            peer: Rank(peer),
            route,
            tag: tag as i32,
            amount,
        })
    }

    pub fn to_words(&self) -> [u32; 5] {
        [
            self.kind as u32,
            self.peer.0,
            self.route,
            self.tag as u32,
            self.amount,
        ]
    }

    pub fn bits(&self) -> MatchBits {
        MatchBits {
            route: self.route,
            tag: self.tag,
        }
    }
}

/// The kinds of handle that a program should free.
pub const HANDLE_KINDS: [&str; 6] = [
    "request",
    "communicator",
    "datatype",
    "group",
    "info object",
    "operator",
];

/// How many handles of each kind a program holds.
pub type Handles = [u32; HANDLE_KINDS.len()];

/// What a wait is for.
#[derive(Clone, Copy)]
pub struct Awaited(Option<WaitEntry>);

impl Awaited {
    /// Any of the rank's requests.
    pub const ANYTHING: Self = Self(None);

    #[inline(always)]
    pub(super) fn message(from: Pattern) -> Self {
        Self(Some(WaitEntry::new(
            EntryKind::Receives,
            from.peer,
            from.bits,
            0,
        )))
    }

    pub(crate) fn lock(target: Rank, holder: Rank) -> Self {
        let bits = MatchBits::default();
        Self(Some(WaitEntry::new(
            EntryKind::Locks,
            holder,
            bits,
            target.0 as usize,
        )))
    }

    #[inline(always)]
    pub(super) fn offer(it: Offer) -> Self {
        Self(Some(WaitEntry::new(
            EntryKind::Sends,
            it.to.peer,
            it.to.bits,
            it.bytes,
        )))
    }

    #[inline(always)]
    pub(super) fn request(it: &Descriptor) -> Self {
        let kind = if it.is_receive() {
            EntryKind::Receives
        } else {
            EntryKind::Sends
        };
        Self(Some(WaitEntry::new(
            kind,
            it.peer,
            it.bits(),
            it.data.bytes,
        )))
    }
}

impl Request {
    #[inline(always)]
    pub fn awaited(&self) -> Awaited {
        self.inspect(Awaited::request).unwrap_or(Awaited::ANYTHING)
    }
}

/// The first entries, and a count of the rest.
struct Entries {
    entries: [MaybeUninit<WaitEntry>; WaitEntry::LIMIT],
    count: usize,
}

impl Entries {
    fn new() -> Self {
        Self {
            entries: [MaybeUninit::uninit(); WaitEntry::LIMIT],
            count: 0,
        }
    }

    #[inline(never)]
    fn add(&mut self, kind: EntryKind, peer: Rank, bits: MatchBits, amount: usize) {
        self.count += 1;
        let (index, entry) = match self.count.checked_sub(WaitEntry::LIMIT) {
            None => (self.count - 1, WaitEntry::new(kind, peer, bits, amount)),
            Some(excess) => (
                WaitEntry::LIMIT - 1,
                WaitEntry::new(EntryKind::More, peer, bits, excess + 1),
            ),
        };
        self.entries[index].write(entry);
    }

    fn as_slice(&self) -> &[WaitEntry] {
        // SAFETY: `add` has written that many.
        unsafe {
            core::slice::from_raw_parts(
                self.entries.as_ptr().cast(),
                self.count.min(WaitEntry::LIMIT),
            )
        }
    }
}

impl<F: Backend> Endpoint<F> {
    /// Tells the host what this rank waits for, and what waits for it.
    #[cold]
    #[inline(never)]
    pub(super) fn report_wait_state(&mut self, call: WaitEntry, awaited: Awaited) {
        let mut entries = Entries::new();
        entries.entries[0].write(call);
        entries.count = 1;
        if let Some(entry) = awaited.0 {
            entries.entries[1].write(entry);
            entries.count = 2;
        } else {
            self.matcher.posted.for_each_pattern(|node| {
                // SAFETY: a posted receive is live.
                let receive = unsafe { Handle::of_listed(node).get() };
                entries.add(
                    EntryKind::Receives,
                    receive.peer,
                    receive.bits(),
                    receive.data.bytes,
                );
            });
            for peer in (0..self.fabric.size()).map(Rank) {
                match self.peer(peer).sends_under_way {
                    0 => {}
                    sends => entries.add(
                        EntryKind::HasSends,
                        peer,
                        MatchBits::default(),
                        sends as usize,
                    ),
                }
            }
        }
        self.report_with_unexpected(&mut entries);
    }

    /// Tells the host what the program has left behind, if anything.
    #[cold]
    pub(super) fn report_leftovers(&mut self, handles: &Handles) {
        let mut entries = Entries::new();
        for (tag, &count) in (0..).zip(handles).filter(|it| *it.1 > 0) {
            entries.add(
                EntryKind::Leaks,
                Rank(0),
                MatchBits { route: 0, tag },
                count as usize,
            );
        }
        self.report_with_unexpected(&mut entries);
    }

    /// A part of a collective that waits here, other than of the barrier in `MPI_Finalize`.
    #[cold]
    #[inline(never)]
    pub(super) fn find_stray(&mut self) -> Option<(Rank, MatchBits)> {
        let is_stray = |bits: MatchBits| bits.is_collective() && !bits.is_final_barrier();
        let (sender, envelope) = self
            .matcher
            .find_any(&mut self.fabric, &|it| is_stray(it.bits()))?;
        Some((sender, envelope.bits()))
    }

    #[inline(never)]
    fn report_with_unexpected(&mut self, entries: &mut Entries) {
        let (messages, spilled) = self.matcher.list_unexpected();
        for (peer, envelope) in messages {
            let is_waited_for = envelope.has(Flag::Tracked) && !envelope.has(Flag::Prompt);
            let kind = if is_waited_for {
                EntryKind::HoldsUp
            } else {
                EntryKind::Holds
            };
            entries.add(kind, peer, envelope.bits(), envelope.bytes());
        }
        if spilled > 0 {
            entries.add(EntryKind::More, Rank(0), MatchBits::default(), spilled);
        }
        if entries.count > 0 {
            self.fabric.report(entries.as_slice());
        }
    }
}
