//! What a rank says about itself when the job is deadlocked, or when it ends under `--check`.
//!
//! The runtime only lists facts. The host, which has room for words, makes a report of them.

use core::mem::MaybeUninit;

use crate::communicator::{Label, Rank};
use crate::envelope::Flag;
use crate::fabric::Fabric;
use crate::request::Handle;
use crate::{Pattern, Runtime};

/// What a [`Fact`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Topic {
    /// The rank is in the call with the ID `amount`, and the tag is that of its last collective.
    Call,
    /// It waits until `peer` receives `amount` bytes with this label.
    Sends,
    /// It waits for a message that the label takes, from `peer` unless the source is a wildcard.
    Receives,
    /// `amount` of its sends to `peer` have not ended.
    HasSends,
    /// A message of `amount` bytes with this label has come from `peer`, and is not received.
    Holds,
    /// The same, and the sender waits for that.
    HoldsUp,
    /// It has not freed `amount` handles, of the kind that the tag finds in [`HANDLE_KINDS`].
    Leaks,
    /// There are `amount` more facts.
    More,
}

impl Topic {
    const ALL: [Self; 8] = {
        use Topic::*;
        [Call, Sends, Receives, HasSends, Holds, HoldsUp, Leaks, More]
    };
}

/// One thing about a rank. An SPE hands these over as five words each.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Fact {
    pub topic: Topic,
    pub peer: Rank,
    route: u32,
    tag: i32,
    pub amount: u32,
}

impl Fact {
    /// The most facts that a rank gives.
    pub const LIMIT: usize = 16;

    fn new(topic: Topic, peer: Rank, label: Label, amount: usize) -> Self {
        let amount = u32::try_from(amount).unwrap_or(u32::MAX);
        Self {
            topic,
            peer,
            route: label.route,
            tag: label.tag,
            amount,
        }
    }

    pub fn from_words([topic, peer, route, tag, amount]: [u32; 5]) -> Option<Self> {
        let topic = *Topic::ALL.get(topic as usize)?;
        Some(Self {
            topic,
            peer: Rank(peer),
            route,
            tag: tag as i32,
            amount,
        })
    }

    pub fn to_words(&self) -> [u32; 5] {
        [
            self.topic as u32,
            self.peer.0,
            self.route,
            self.tag as u32,
            self.amount,
        ]
    }

    pub fn label(&self) -> Label {
        Label {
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

/// How many handles of each kind a program holds, apart from the runtime's own requests.
pub type Handles = [u32; HANDLE_KINDS.len()];

/// What a wait is for.
#[derive(Clone, Copy)]
pub(crate) enum Awaited<'a> {
    /// Any of the rank's requests.
    Anything,
    Request(Handle),
    Message(&'a Pattern),
}

/// The first facts, and a count of the rest.
struct Facts {
    facts: [MaybeUninit<Fact>; Fact::LIMIT],
    count: usize,
}

impl Facts {
    fn new() -> Self {
        Self {
            facts: [MaybeUninit::uninit(); Fact::LIMIT],
            count: 0,
        }
    }

    #[inline(never)]
    fn add(&mut self, topic: Topic, peer: Rank, label: Label, amount: usize) {
        self.count += 1;
        let (index, fact) = match self.count.checked_sub(Fact::LIMIT) {
            None => (self.count - 1, Fact::new(topic, peer, label, amount)),
            Some(excess) => (
                Fact::LIMIT - 1,
                Fact::new(Topic::More, peer, label, excess + 1),
            ),
        };
        self.facts[index].write(fact);
    }

    fn as_slice(&self) -> &[Fact] {
        // SAFETY: `add` has written that many.
        unsafe {
            core::slice::from_raw_parts(self.facts.as_ptr().cast(), self.count.min(Fact::LIMIT))
        }
    }
}

impl<F: Fabric> Runtime<F> {
    /// Tells the fabric what this rank waits for, and what waits for it.
    #[cold]
    #[inline(never)]
    pub(crate) fn testify(&mut self, awaited: Awaited) {
        let mut facts = Facts::new();
        let collective = Label {
            route: 0,
            tag: Label::tag_of(self.signature),
        };
        facts.add(Topic::Call, Rank(0), collective, self.call as usize);
        let mut add_request = |handle: Handle| {
            // SAFETY: a request that is waited for or posted is live.
            let (is_receive, request) = unsafe { (handle.is_receive(), handle.get()) };
            let topic = if is_receive {
                Topic::Receives
            } else {
                Topic::Sends
            };
            facts.add(topic, request.peer, request.entry.key, request.data.bytes);
        };
        match awaited {
            Awaited::Request(handle) => add_request(handle),
            Awaited::Message(from) => facts.add(Topic::Receives, from.peer, from.label, 0),
            Awaited::Anything => {
                self.posted.for_each_pattern(add_request);
                for peer in (0..self.fabric.size()).map(Rank) {
                    match self.peer(peer).sends_under_way {
                        0 => {}
                        sends => facts.add(Topic::HasSends, peer, Label::default(), sends as usize),
                    }
                }
            }
        }
        self.list_unexpected(&mut facts);
        self.fabric.testify(facts.as_slice());
    }

    /// Tells the fabric what the program has left behind, if anything.
    #[cold]
    pub(crate) fn report_leftovers(&mut self, handles: &Handles) {
        let mut facts = Facts::new();
        let mut requests = self.unfinished_requests();
        for (tag, &count) in (0..).zip(handles) {
            match count as usize + core::mem::take(&mut requests) {
                0 => {}
                leaked => facts.add(Topic::Leaks, Rank(0), Label { route: 0, tag }, leaked),
            }
        }
        self.list_unexpected(&mut facts);
        if facts.count > 0 {
            self.fabric.testify(facts.as_slice());
        }
    }

    #[inline(never)]
    fn list_unexpected(&self, facts: &mut Facts) {
        for (peer, envelope) in self.unexpected.iter() {
            let is_waited_for = envelope.has(Flag::Tracked) && !envelope.has(Flag::Eager);
            let topic = if is_waited_for {
                Topic::HoldsUp
            } else {
                Topic::Holds
            };
            facts.add(topic, peer, envelope.label(), envelope.bytes());
        }
        if self.spilled > 0 {
            facts.add(
                Topic::More,
                Rank(0),
                Label::default(),
                self.spilled as usize,
            );
        }
    }
}
