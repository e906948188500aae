//! One rank's protocol state, and the turn of work that moves it on.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::Backend;
use super::protocol::{Inbound, Outbound, Readiness};
use super::request::{Handle, Pool, Request, RequestList, State};
use super::trace::Step;
use crate::datatype::Format;
use crate::fabric::capability::{ExternalRanks, ProcessName, Refusal};
use crate::fabric::{Placement, Quad};
use crate::matching::{List, Matcher};
use crate::tunables::Tunables;
use crate::types::{Rank, Status};
use crate::wire::{Channel, Consumer, Envelope, HeldBuffers, Kind, Producer, StatusArray};

/// What does not change while a rank runs.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub rank: Rank,
    pub size: u32,
    pub format: Format,
    pub is_checked: bool,
    pub placement: Placement,
}

/// What a rank keeps about another, or about itself as a correspondent.
#[derive(Default)]
pub(super) struct Peer {
    pub producer: Producer,
    pub consumer: Consumer,
    /// The sends that wait for room in the queue, oldest first.
    pub backlog: List,
    pub sends_under_way: u32,
    /// Whether sends may take the fast path, which the first one never does.
    pub is_open: bool,
    has_rung: bool,
    is_polled: bool,
    /// Whether this rank has just read their fastbox, and so can write it for free.
    pub holds_fastbox: bool,
    pub inbound: Inbound,
    pub outbound: Outbound,
    pub buffers: HeldBuffers,
    pub readiness: Readiness,
}

/// Which messages it is an error to receive as another type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TypeCheck {
    None,
    /// Under `--check`. Bytes and packed data go with any type.
    Lenient,
    Strict,
}

/// One rank of a job, on one fabric.
#[repr(align(16))]
pub struct Endpoint<F> {
    pub(super) fabric: F,
    peers: Box<[Peer]>,
    /// With a doorbell: the ranks whose channels are in use.
    polled: Vec<Rank>,
    pub(super) sends_under_way: u32,
    pub(super) receives_under_way: u32,
    /// False if every message must take the general path, to be converted or checked.
    pub(super) has_fast_paths: bool,
    /// Whether those paths may give a message to a receive without looking at its element.
    pub(super) ignores_types: bool,
    pub(super) type_check: TypeCheck,
    /// Whether other threads may want the endpoint while one waits.
    pub(super) is_shared: bool,
    /// Whether cancel requests wait among the messages, for a gateway to pass on.
    pub(super) is_relay: bool,
    pub(super) ids: StatusArray,
    pub(super) matcher: Matcher,
    /// The receives whose gets are under way, oldest first.
    pub(super) gets: List,
    /// On a host: room for a piece of a streamed payload.
    pub(super) piece: Vec<Quad>,
    pub(super) pool: Pool,
    detached: Detached,
    #[cfg(not(spu))]
    pub(super) monitor: Option<Box<super::monitor::Monitor>>,
}

/// The requests that nobody waits for.
#[derive(Default)]
struct Detached {
    list: RequestList,
    count: usize,
    /// Sweeping only when the list has doubled keeps the cost of each request constant.
    next_sweep: usize,
}

impl<F: Backend> Endpoint<F> {
    pub fn new(mut fabric: F) -> Self {
        let has_fast_paths = Self::allows_fast_paths(&mut fabric);
        Self {
            peers: (0..fabric.size()).map(|_| Peer::default()).collect(),
            polled: Vec::new(),
            sends_under_way: 0,
            receives_under_way: 0,
            has_fast_paths,
            ignores_types: has_fast_paths && fabric.format() == Format::Native,
            type_check: if fabric.is_checked() {
                TypeCheck::Lenient
            } else {
                TypeCheck::None
            },
            is_shared: false,
            is_relay: false,
            ids: StatusArray::default(),
            matcher: Matcher::new(&mut fabric),
            gets: List::default(),
            piece: Vec::new(),
            pool: Pool::default(),
            detached: Detached::default(),
            #[cfg(not(spu))]
            monitor: None,
            fabric,
        }
    }

    #[inline(always)]
    pub(super) fn allows_fast_paths(fabric: &mut F) -> bool {
        !fabric.is_checked() && fabric.conversion().is_none() && fabric.tunables().fast_path != 0
    }

    pub(super) fn peer_count(&self) -> u32 {
        self.peers.len() as u32
    }

    #[inline]
    pub fn fabric(&mut self) -> &mut F {
        &mut self.fabric
    }

    pub(super) fn job(&mut self) -> Job {
        Job {
            rank: self.fabric.rank(),
            size: self.fabric.size(),
            format: self.fabric.format(),
            is_checked: self.fabric.is_checked(),
            placement: self.fabric.placement(),
        }
    }

    #[inline(always)]
    pub(super) fn tunables(&mut self) -> &Tunables {
        self.fabric.tunables()
    }

    #[inline(always)]
    pub(super) fn peer(&mut self, rank: Rank) -> &mut Peer {
        &mut self.peers[rank.0 as usize]
    }

    /// What is kept about a rank, and the channels to and from it.
    #[inline(always)]
    pub(super) fn channel(&mut self, rank: Rank) -> (&mut Peer, Channel<'_, F>) {
        let (peer, channel, _) = self.channel_and_matcher(rank);
        (peer, channel)
    }

    #[inline(always)]
    pub(super) fn channel_and_matcher(
        &mut self,
        rank: Rank,
    ) -> (&mut Peer, Channel<'_, F>, &mut Matcher) {
        let peer = &mut self.peers[rank.0 as usize];
        // SAFETY: there is a peer for each rank of the job, and no other.
        (
            peer,
            unsafe { Channel::new(&mut self.fabric, rank) },
            &mut self.matcher,
        )
    }

    /// See [`ExternalRanks::admit`].
    pub(super) fn admit(&mut self, name: ProcessName) -> Result<Rank, Refusal> {
        let rank = self
            .fabric
            .external_ranks()
            .ok_or(Refusal::Unreachable)?
            .admit(name)?;
        let mut peers = core::mem::take(&mut self.peers).into_vec();
        peers.resize_with(self.fabric.size() as usize, Peer::default);
        self.peers = peers.into();
        Ok(rank)
    }

    /// Forgets an external rank, if its process has ended.
    ///
    /// # Safety
    /// No request names it, and no pointer into its memory is left.
    pub(super) unsafe fn release_if_ended(&mut self, rank: Rank) {
        let is_idle = self.peer(rank).sends_under_way == 0;
        // SAFETY: as the caller promises.
        let release = |it: &mut dyn ExternalRanks| unsafe { it.release_if_ended(rank) };
        if is_idle && self.fabric.external_ranks().is_some_and(release) {
            *self.peer(rank) = Peer::default();
            self.polled.retain(|&it| it != rank);
        }
    }

    /// Prepares for the first envelope to a rank.
    #[cold]
    pub(super) fn connect(&mut self, rank: Rank) {
        let peer = &mut self.peers[rank.0 as usize];
        peer.is_open = self.has_fast_paths;
        if let Some(doorbell) = self.fabric.doorbell()
            && !core::mem::replace(&mut peer.has_rung, true)
        {
            // SAFETY: it has a peer, and so is a rank of the job.
            unsafe { doorbell.ring(rank) };
            self.start_polling(rank);
        }
    }

    #[cold]
    fn start_polling(&mut self, rank: Rank) {
        if !core::mem::replace(&mut self.peer(rank).is_polled, true) {
            self.polled.push(rank);
        }
    }

    /// Whether an envelope waits in the queue from a rank.
    #[inline(always)]
    pub(super) fn has_arrival(&mut self, from: Rank) -> bool {
        let (peer, mut channel) = self.channel(from);
        peer.consumer.peek(&mut channel).is_some()
    }

    /// How many channels are in use.
    #[inline(always)]
    pub(super) fn polled_count(&mut self) -> usize {
        self.fabric
            .doorbell()
            .map_or(self.peers.len(), |_| self.polled.len())
    }

    #[inline(always)]
    pub(super) fn polled_rank(&mut self, index: usize) -> Rank {
        self.fabric
            .doorbell()
            .map_or(Rank(index as u32), |_| self.polled[index])
    }

    /// Visits each channel once, does whatever needs no waiting, and returns whether there was any.
    #[inline(never)]
    pub fn advance(&mut self) -> bool {
        self.fabric.trace(Step::Poll);
        while let Some(ringer) = self.fabric.doorbell().and_then(|it| it.next_ringer()) {
            self.start_polling(ringer);
        }
        let mut progressed = self.sends_under_way > 0
            && (self.fabric.cooperative_copy()).is_some_and(|it| it.serve_copy_request());
        if self.gets.first().is_some() {
            progressed |= self.complete_gets();
            // The program may be about to post a receive for the next message, which an SPE takes
            // long to put aside.
            if cfg!(spu) && progressed {
                return true;
            }
        }
        for index in 0..self.polled_count() {
            let rank = self.polled_rank(index);
            if self.has_arrival(rank) {
                progressed |= self.drain(rank);
            }
            if self.peer(rank).sends_under_way > 0 {
                progressed |= self.clear_backlog(rank);
                // Every receiver can get from an SPE, so none sends it a CTS.
                progressed |= cfg!(not(spu)) && self.answer_cts(rank);
            }
            if cfg!(not(spu)) && self.peer(rank).inbound.polls_left > 0 {
                self.await_chunk(rank);
                progressed = true;
            }
        }
        self.fabric.trace(Step::Found(progressed));
        progressed
    }

    /// Takes in up to a queue's worth of envelopes, and returns whether it took any.
    #[inline(never)]
    fn drain(&mut self, from: Rank) -> bool {
        if cfg!(not(spu)) && self.ignores_types && self.receive_inline_stream(from) {
            return true;
        }
        let had_receives = self.receives_under_way > 0;
        for count in 0..F::GEOMETRY.queue_size {
            let (peer, mut channel) = self.channel(from);
            let Some(envelope) = peer.consumer.peek(&mut channel) else {
                return count > 0;
            };
            // SAFETY: the envelope is the oldest in that queue.
            if !unsafe { self.accept(from, &envelope) } {
                return count > 0;
            }
            let (peer, mut channel) = self.channel(from);
            peer.consumer.pop(&mut channel, &envelope);
            // The program may be about to post receives for the rest, which saves a copy of each.
            let being_got = cfg!(spu) && self.gets.first().is_some();
            if had_receives && self.receives_under_way == being_got.into() {
                break;
            }
        }
        true
    }

    /// Hands an envelope to its protocol. Returns false if it must stay in the queue.
    ///
    /// # Safety
    /// It is the oldest from that rank.
    #[inline(always)]
    unsafe fn accept(&mut self, from: Rank, envelope: &Envelope) -> bool {
        let is_cancel = envelope.kind() == Kind::CANCEL;
        // SAFETY: as the caller promises.
        unsafe {
            if envelope.kind().is_message() || cfg!(not(spu)) && is_cancel && self.is_relay {
                return self.accept_message(from, envelope);
            }
            match is_cancel {
                true => self.accept_cancel(from, envelope),
                false => self.accept_part(from, envelope),
            }
        }
        true
    }

    /// Whether a request has ended. It makes no progress.
    ///
    /// # Safety
    /// The request is live, and this endpoint's.
    #[inline]
    pub(super) unsafe fn is_done(&mut self, handle: Handle) -> bool {
        // SAFETY: as the caller promises.
        let request = unsafe { handle.get() };
        if request.state == State::Outstanding {
            // SAFETY: an outstanding send has an ID of this rank's.
            if let Some(answer) = unsafe { request.envelope.id().acknowledgement(&mut self.fabric) }
            {
                self.end_send(request, answer);
            }
        }
        request.has_ended()
    }

    /// Frees a request, and returns its status.
    ///
    /// # Safety
    /// The request is from this endpoint's pool and has ended. It is not used again.
    #[inline(always)]
    pub(super) unsafe fn finish(&mut self, handle: Handle) -> Status {
        self.fabric.trace(Step::Finished(handle.into()));
        // SAFETY: as the caller promises.
        unsafe {
            let status = handle.get().status();
            self.pool.free(handle);
            status
        }
    }

    /// Lets a request end unwatched.
    ///
    /// # Safety
    /// The request is from this endpoint's pool, and is not used again.
    pub(super) unsafe fn detach(&mut self, handle: Handle) {
        self.detached.list.push(Request(Some(handle)));
        self.detached.count += 1;
        if self.detached.count >= self.detached.next_sweep {
            self.sweep();
        }
    }

    /// Frees the detached requests that have ended, and returns whether a send is left.
    #[cfg_attr(spu, cold)]
    #[inline(never)]
    pub(super) fn sweep(&mut self) -> bool {
        let (mut rest, mut is_sending) = (core::mem::take(&mut self.detached).list, false);
        while let Some(request @ Request(Some(handle))) = rest.pop() {
            // SAFETY: detached requests are live, and nothing else names them.
            if unsafe { self.is_done(handle) } {
                self.fabric.trace(Step::Finished(handle.into()));
                // SAFETY: as above, and it has ended.
                unsafe { self.pool.free(handle) };
            } else {
                is_sending |= !request.is_receive();
                self.detached.list.push(request);
                self.detached.count += 1;
            }
        }
        self.detached.next_sweep = 2 * self.detached.count;
        is_sending
    }
}
