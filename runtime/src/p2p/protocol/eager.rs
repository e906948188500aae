//! The eager protocol: the payload leaves with its envelope, so neither end need make a request.
//!
//! These are the fast paths. Each does the whole of an operation or nothing, and the general path
//! follows. They are inlined into their callers, so that an envelope never leaves the registers.

use core::hint::{cold_path, select_unpredictable};

use super::Protocol;
use crate::matching::{Arrival, Payload};
use crate::p2p::endpoint::Peer;
use crate::p2p::request::Handle;
use crate::p2p::trace::Step;
use crate::p2p::{Backend, Endpoint};
use crate::types::{Data, Destination, Pattern, Rank, Status};
use crate::wire::{Channel, Envelope, Flag, Kind};

/// A receive spins for this much less while the rank has other work that waits for it.
const BUSY_SPIN_DIVISOR: u32 = 8;

/// How often an SPE polls while it lingers: for some tens of microseconds.
const LINGERING_POLLS: u32 = if cfg!(spu) { 512 } else { 0 };

impl Peer {
    /// # Safety
    /// As for [`Producer::push`](crate::wire::Producer::push).
    #[inline(always)]
    pub(in crate::p2p) unsafe fn push<F: Backend>(
        &mut self,
        channel: &mut Channel<F>,
        envelope: &Envelope,
        payload: *const u8,
    ) {
        // SAFETY: as the caller promises.
        let sent = unsafe { self.producer.push(channel, envelope, payload) };
        let to = channel.peer();
        channel.fabric.trace(Step::Sent(to, sent));
        if channel.fabric.direct_put().is_some() {
            let (after, is_own) = (
                &mut self.readiness.after_message,
                envelope.bits().is_from_program(),
            );
            *after = select_unpredictable(is_own, self.producer.number(), *after);
        }
    }
}

impl<F: Backend> Endpoint<F> {
    /// Does the whole of a standard send, if its payload can enter the queue now.
    ///
    /// # Safety
    /// `data` is readable.
    #[inline(always)]
    pub(in crate::p2p) unsafe fn try_send(&mut self, data: Data, to: Destination) -> bool {
        let protocol = Protocol::for_size(data.bytes, self.fabric.limits(to.peer));
        let (peer, mut channel) = self.channel(to.peer);
        if !(peer.is_open & peer.backlog.first().is_none()) {
            cold_path();
            return false;
        }
        // SAFETY: the caller vouches for `data`, whose size suits the envelope's kind.
        unsafe {
            if protocol != Protocol::Inline {
                cold_path();
                let envelope = Envelope::new(Kind::EAGER, to.bits, data.element, data.bytes);
                return protocol == Protocol::Eager && self.push(to.peer, &envelope, data.address);
            }
            let mut envelope = Envelope::new(Kind::INLINE, to.bits, data.element, data.bytes);
            envelope.copy_in(data.address, data.bytes);
            if !peer.producer.has_room(&mut channel, &envelope) {
                cold_path();
                return false;
            }
            peer.copy_to_fastbox(&mut channel, &envelope);
            peer.push(&mut channel, &envelope, data.address);
        }
        true
    }

    /// How often a receive may poll its sender's queue by itself. It may not at all unless the next
    /// message that it takes from there is its own by the rules of matching.
    #[inline(always)]
    pub(super) fn spins_for<const IS_TYPED: bool>(&mut self, from: Pattern) -> Option<u32> {
        let is_allowed = match IS_TYPED {
            true => self.has_fast_paths & !self.ignores_types,
            false => self.ignores_types,
        };
        let is_busy = (self.sends_under_way | self.receives_under_way != 0) | self.is_shared;
        if is_busy | self.matcher.has_unexpected() | !is_allowed {
            cold_path();
            (is_allowed && self.matcher.is_first_in_line(from.bits)).then_some(())?;
            return Some(self.fabric.spin_count() / if is_busy { BUSY_SPIN_DIVISOR } else { 1 });
        }
        Some(self.fabric.spin_count())
    }

    /// Does the whole of a receive from one rank, if the next envelope from there is its message and
    /// comes soon. Returns that envelope. The typed form serves a rank that may not ignore types:
    /// it takes only a message of the same element, and so none from the fastbox, which names none.
    ///
    /// # Safety
    /// `data` is writable.
    #[inline(always)]
    pub(in crate::p2p) unsafe fn try_receive<const IS_TYPED: bool>(
        &mut self,
        data: Data,
        from: Pattern,
    ) -> Option<Envelope> {
        let sender = from.sender()?;
        let mut spins = self.spins_for::<IS_TYPED>(from)?;
        let (peer, mut channel) = self.channel(sender);
        channel.fabric.trace(Step::Poll);
        // A collective's pattern names only a part of its message's tag.
        let has_fastbox =
            !IS_TYPED && !from.bits.is_collective() && peer.may_use_fastbox(&mut channel, data);
        let envelope = loop {
            if has_fastbox
                // SAFETY: the caller vouches for `data`, and this receive is first in line.
                && let Some(it) = unsafe { peer.take_from_fastbox(&mut channel, from.bits, data) }
            {
                return Some(it);
            }
            if let Some(envelope) = peer.consumer.peek(&mut channel) {
                break envelope;
            }
            spins = spins.checked_sub(1)?;
            channel.fabric.pause();
        };
        let (kind, room) = (envelope.kind(), data.part(0, envelope.bytes()));
        if !from.bits.takes(envelope.bits()) || IS_TYPED && envelope.element() != data.element {
            cold_path();
            return None;
        }
        // SAFETY: no more is copied than the buffer and the payload both have, and the envelope is
        // the oldest in the queue.
        unsafe {
            if kind == Kind::INLINE {
                envelope.copy_out(room.address, room.bytes);
            } else if kind == Kind::EAGER {
                cold_path();
                channel.fabric.trace(Step::Resume);
                let at = peer.consumer.payload(&channel, &envelope);
                channel.fabric.read(at, room.address, room.bytes);
            } else {
                cold_path();
                // Any other kind is no message, whatever its bits.
                (kind == Kind::RTS).then_some(())?;
                channel.fabric.trace(Step::Resume);
                let get = peer.start_get(&mut channel, &envelope, room);
                get.wait(channel.fabric).then_some(())?;
            }
            if envelope.has(Flag::Tracked) {
                cold_path();
                channel.acknowledge(&envelope);
            }
        }
        channel.fabric.trace(Step::Taken(sender, envelope));
        peer.consumer.pop(&mut channel, &envelope);
        Some(envelope)
    }

    /// Describes the next message from one rank, if a receive would get that, and leaves it in the
    /// queue for the fast path of the receive. If `spins`, it may come soon.
    pub(in crate::p2p) fn try_peek(&mut self, from: Pattern, spins: bool) -> Option<Status> {
        let sender = from.sender().filter(|_| cfg!(not(spu)))?;
        let mut spins = self.spins_for::<false>(from)? * u32::from(spins);
        let (peer, mut channel) = self.channel(sender);
        loop {
            if let Some(envelope) = peer.consumer.peek(&mut channel) {
                let is_taken = envelope.kind().is_message() && from.bits.takes(envelope.bits());
                return is_taken.then(|| envelope.probed());
            }
            spins = spins.checked_sub(1)?;
            channel.fabric.pause();
        }
    }

    #[inline(never)]
    fn is_holding_up(&mut self, rank: Rank) -> bool {
        let (peer, mut channel) = self.channel(rank);
        peer.consumer.may_hold_up_sender(&mut channel)
    }

    /// Waits a good while for `is_over`, unless some rank needs this one's attention, and returns
    /// whether it came to that. To an SPE, each message that a general wait would take in meanwhile
    /// costs ten times as much as one that is received from its queue.
    #[inline(always)]
    pub(in crate::p2p) fn linger(&mut self, mut is_over: impl FnMut(&mut Self) -> bool) -> bool {
        let is_idle = self.sends_under_way | self.receives_under_way == 0;
        let mut next = 0;
        for _ in 0..LINGERING_POLLS * u32::from(is_idle) {
            if is_over(self) {
                return true;
            }
            next = if next == 0 { self.fabric.size() } else { next } - 1;
            if self.is_holding_up(Rank(next)) {
                break;
            }
        }
        false
    }

    /// [`try_receive`](Self::try_receive) out of line, since an SPE has no room for many copies.
    ///
    /// # Safety
    /// `data` is writable.
    #[inline(never)]
    pub(in crate::p2p) unsafe fn try_receive_compactly(
        &mut self,
        data: Data,
        from: Pattern,
    ) -> Option<Envelope> {
        // SAFETY: as the caller promises.
        unsafe { self.try_receive::<false>(data, from) }
    }

    /// Gives inline messages to the receives that are posted for them, for as long as they come, and
    /// returns whether there was one.
    #[inline(always)]
    pub(in crate::p2p) fn receive_inline_stream(&mut self, from: Rank) -> bool {
        let mut count = 0;
        while self.receives_under_way > 0 && count < F::GEOMETRY.queue_size {
            let (peer, mut channel, matcher) = self.channel_and_matcher(from);
            let Some(envelope) = peer
                .consumer
                .peek(&mut channel)
                .filter(Envelope::is_plain_inline)
            else {
                break;
            };
            let Some(handle) = matcher.posted.take(envelope.bits()).map(Handle::of_listed) else {
                break;
            };
            // SAFETY: a posted receive is live, and has just left its list.
            if unsafe { handle.get() }.stream().is_some() {
                cold_path();
                peer.consumer.pop(&mut channel, &envelope);
                let arrival = Arrival {
                    envelope,
                    peer: from,
                    payload: Payload::AsSent,
                };
                // SAFETY: as above.
                unsafe { self.deliver(handle, &arrival) };
                return true;
            }
            channel
                .fabric
                .trace(Step::Matched(from, envelope, handle.into()));
            peer.consumer.pop(&mut channel, &envelope);
            // SAFETY: a posted receive is live, and no more is copied than it has room for.
            unsafe {
                let receive = handle.get();
                envelope.copy_out(
                    receive.data.address,
                    envelope.bytes().min(receive.data.bytes),
                );
                (receive.envelope, receive.peer) = (envelope, from);
                self.end_receive(receive);
            }
            count += 1;
        }
        count > 0
    }
}
