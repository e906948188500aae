//! A rank's state, and the loop that moves it on. There is no background thread: every call that
//! waits drains all incoming queues and serves all transfers.

use alloc::boxed::Box;
use alloc::vec::Vec;

use crate::communicator::{Communicator, Label, Rank};
use crate::fabric::Fabric;
use crate::index::List;
use crate::memory::Budget;
use crate::posted::Posted;
use crate::queue::{Inlet, Outlet};
use crate::request::{Detached, Error, Handle};
use crate::spill::Spilled;
use crate::status::StatusArray;
use crate::stream::{Incoming, Outgoing};
use crate::testimony::{Awaited, Handles};
use crate::trace::Step;
use crate::unexpected::Unexpected;

/// What a rank keeps about another, or about itself as a correspondent.
#[derive(Default)]
pub(crate) struct Peer {
    pub outlet: Outlet,
    pub inlet: Inlet,
    /// The sends that wait for room in the queue, oldest first.
    pub backlog: List,
    pub sends_under_way: u32,
    has_rung: bool,
    /// Whether sends may take the fast path: not before the first, and never under `--check`.
    pub is_open: bool,
    is_polled: bool,
    /// Whether its next tiny message gets a memo: it has just read their slate, or is in a swap.
    pub holds_slate: bool,
    pub incoming: Incoming,
    pub outgoing: Outgoing,
    pub spilled: Spilled,
    pub trays: crate::collective::TrayState,
}

impl Peer {
    /// Whether a new envelope may go straight into the queue.
    #[inline(always)]
    pub fn is_clear(&self) -> bool {
        self.backlog.first().is_none() & self.is_open
    }
}

/// One rank of a job.
#[repr(align(16))]
pub struct Runtime<F> {
    pub(crate) fabric: F,
    pub(crate) call: u32,
    /// What the program takes its latest collective to be.
    pub(crate) signature: u32,
    /// How many memos it has pinned to the board, wrapping.
    pub(crate) memos_pinned: u32,
    peers: Box<[Peer]>,
    /// With a doorbell: the ranks whose lanes are in use.
    polled: Vec<Rank>,
    pub(crate) sends_under_way: u32,
    pub(crate) receives_under_way: u32,
    /// The number of unexpected messages in main storage.
    pub(crate) spilled: u32,
    pub(crate) ids: StatusArray,
    pub(crate) posted: Posted,
    pub(crate) unexpected: Unexpected,
    pub(crate) budget: Budget,
    /// Finished requests, for reuse.
    pub(crate) pool: Option<Handle>,
    /// How many requests have ever been allocated.
    pub(crate) requests: usize,
    pub(crate) detached: Detached,
    pub(crate) background: Option<fn(&mut Self) -> bool>,
    pub(crate) recalls: Option<crate::recall::Recalls<F>>,
}

impl<F: Fabric> Runtime<F> {
    pub fn new(fabric: F) -> Self {
        Self {
            peers: (0..fabric.size()).map(|_| Peer::default()).collect(),
            fabric,
            call: 0,
            signature: 0,
            memos_pinned: 0,
            polled: Vec::new(),
            sends_under_way: 0,
            receives_under_way: 0,
            spilled: 0,
            ids: StatusArray::default(),
            posted: Posted::new(),
            unexpected: Unexpected::new(),
            budget: Budget::default(),
            pool: None,
            requests: 0,
            detached: Detached::default(),
            background: None,
            recalls: None,
        }
    }

    #[inline]
    pub fn fabric(&mut self) -> &mut F {
        &mut self.fabric
    }

    /// Notes which call of the library the program is in, for a report of what the rank waits for.
    #[inline(always)]
    pub fn enter(&mut self, call: u32) {
        self.call = call;
        self.fabric.charge_call();
    }

    /// Describes the collective that is about to begin, in up to 20 bits on which all its ranks must
    /// agree. A message of one that was described otherwise is an [`Error::Mismatch`].
    #[inline(always)]
    pub fn sign_collective(&mut self, signature: u32) {
        self.signature = signature;
    }

    /// The communicator of all ranks.
    pub fn world(&self) -> Communicator {
        Communicator::world(self.fabric.rank(), self.fabric.size())
    }

    /// Installs work that is done at each turn of every wait and test, and returns whether it got
    /// anywhere. It may start, test and finish requests, but must not wait.
    pub fn set_background(&mut self, work: Option<fn(&mut Self) -> bool>) {
        self.background = work;
    }

    /// Does whatever can be done without waiting. For calls that test.
    pub fn progress(&mut self) {
        if !self.advance() {
            self.fabric.relax();
        }
    }

    /// Makes progress, and sleeps when there is none to make, until `is_over` says so.
    #[inline]
    pub fn wait_until(&mut self, is_over: impl FnMut(&mut Self) -> bool) {
        self.wait_for(Awaited::Anything, is_over);
    }

    #[inline]
    pub(crate) fn wait_for(&mut self, what: Awaited, mut is_over: impl FnMut(&mut Self) -> bool) {
        while !is_over(self) {
            if self.advance() {
                self.fabric.stop_idling();
            } else if self.fabric.idle() {
                self.testify(what);
            }
        }
        self.fabric.trace(Step::Resume);
        self.fabric.stop_idling();
    }

    /// Waits until all ranks have come to their end. Fails if another has sent this one a part of
    /// a collective that it never took. Under `--check`, it reports what is left, `handles` too.
    pub fn finalize(&mut self, handles: &Handles) -> Result<(), Error> {
        self.wait_until(|runtime| !runtime.sweep() || runtime.refuse_strays().is_err());
        self.refuse_strays()?;
        self.fabric.flush();
        self.sign_collective(0);
        self.barrier(&Communicator::farewell(
            self.fabric.rank(),
            self.fabric.size(),
        ))?;
        while self.advance() {}
        self.fabric.flush();
        self.refuse_strays()?;
        if self.fabric.is_checked() {
            self.report_leftovers(handles);
        }
        Ok(())
    }

    /// Fails if a part of a collective waits, though this rank has called its last.
    #[inline(never)]
    fn refuse_strays(&mut self) -> Result<(), Error> {
        let is_stray = |label: Label| label.is_special() && !label.is_farewell();
        let refuse = |peer, label: Label| {
            Err(Error::Mismatch {
                peer,
                theirs: label.signature(),
                ours: 0,
            })
        };
        for sender in (0..self.fabric.size())
            .map(Rank)
            .filter(|_| F::LOCAL_BUDGET.is_some())
        {
            let (peer, fabric) = self.peer_and_fabric(sender);
            if let Some(found) = peer.spilled.find(fabric, &|found| is_stray(found.label())) {
                return refuse(sender, found.label());
            }
        }
        let mut waiting = self.unexpected.iter();
        match waiting.find(|(_, envelope)| is_stray(envelope.label())) {
            Some((sender, envelope)) => refuse(sender, envelope.label()),
            None => Ok(()),
        }
    }

    #[inline(always)]
    pub(crate) fn peer(&mut self, rank: Rank) -> &mut Peer {
        self.peer_and_fabric(rank).0
    }

    #[inline(always)]
    pub(crate) fn peer_and_fabric(&mut self, rank: Rank) -> (&mut Peer, &mut F) {
        (&mut self.peers[rank.0 as usize], &mut self.fabric)
    }

    /// Prepares for the first envelope to a rank.
    #[cold]
    pub(crate) fn introduce(&mut self, rank: Rank) {
        self.peer(rank).is_open = !self.fabric.is_checked();
        if F::DOORBELL && !core::mem::replace(&mut self.peer(rank).has_rung, true) {
            self.fabric.ring(rank);
            self.start_polling(rank);
        }
    }

    #[cold]
    fn start_polling(&mut self, rank: Rank) {
        if !core::mem::replace(&mut self.peer(rank).is_polled, true) {
            self.polled.push(rank);
        }
    }

    /// Visits each lane once, and returns whether anything happened.
    #[inline(never)]
    pub(crate) fn advance(&mut self) -> bool {
        self.fabric.trace(Step::Poll);
        while let Some(caller) = self.fabric.next_caller() {
            self.start_polling(caller);
        }
        let mut progressed = self.sends_under_way > 0 && self.fabric.help();
        for index in 0..if F::DOORBELL {
            self.polled.len()
        } else {
            self.peers.len()
        } {
            let rank = if F::DOORBELL {
                self.polled[index]
            } else {
                Rank(index as u32)
            };
            let (peer, fabric) = self.peer_and_fabric(rank);
            if peer.inlet.peek(fabric, rank).is_some() {
                progressed |= self.drain(rank);
            }
            if self.peer(rank).sends_under_way > 0 {
                progressed |= self.clear_backlog(rank);
                progressed |= F::STREAMS && self.feed_stream(rank);
            }
        }
        self.fabric.trace(Step::Found(progressed));
        progressed | self.background.is_some_and(|work| work(self))
    }

    /// Takes in up to a queue's worth of envelopes, and returns whether it took any.
    #[inline(never)]
    fn drain(&mut self, from: Rank) -> bool {
        let has_fast_path = cfg!(not(spu)) && !F::CONVERTS && !self.fabric.is_checked();
        if has_fast_path && self.receive_tiny_messages(from) > 0 {
            return true;
        }
        let had_receives = self.receives_under_way > 0;
        for count in 0..F::GEOMETRY.queue_size {
            let (peer, fabric) = self.peer_and_fabric(from);
            let Some(envelope) = peer.inlet.peek(fabric, from) else {
                return count > 0;
            };
            if !envelope.kind().is_message() {
                self.receive_part(from, &envelope);
            } else if !self.receive_message(from, &envelope) {
                return count > 0;
            }
            let (peer, fabric) = self.peer_and_fabric(from);
            peer.inlet.pop(fabric, from, &envelope);
            // The program may be about to post receives for the rest, which saves a copy of each.
            if had_receives && self.receives_under_way == 0 {
                break;
            }
        }
        true
    }
}
