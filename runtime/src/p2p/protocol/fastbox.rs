//! When to use the [fastbox](crate::wire::fastbox).
//!
//! Writing it pays only for a rank that holds its cache line. So a program's send uses it if a
//! receive has just looked there, as in a request and its reply. In a collective whose traffic is
//! *mutual*, every inline message uses it, and receivers count on that.

use crate::p2p::endpoint::Peer;
use crate::p2p::trace::Step;
use crate::p2p::{Backend, Endpoint};
use crate::types::{Data, Destination, MatchBits, Pattern};
use crate::wire::{Channel, Envelope, INLINE_BYTES, fastbox};

/// How often a receiver that counts on the fastbox looks there for each look at the queue. As long
/// as it does not look, the queue's lines stay with the sender and cost nothing.
const LOOKS: u32 = 32;

impl Peer {
    #[inline(always)]
    pub(super) fn may_use_fastbox<F: Backend>(&self, channel: &mut Channel<F>, data: Data) -> bool {
        fastbox::exists(channel) && data.bytes <= INLINE_BYTES
    }

    /// Copies an inline envelope that is about to be pushed, if this rank holds the fastbox.
    #[inline(always)]
    pub(super) fn copy_to_fastbox<F: Backend>(
        &mut self,
        channel: &mut Channel<F>,
        envelope: &Envelope,
    ) {
        if channel.fabric.fastboxes().is_some() && core::mem::take(&mut self.holds_fastbox) {
            fastbox::write(channel, &self.producer, envelope);
        }
    }

    /// Receives the next message, if it is in the fastbox with exactly these bits and this size.
    ///
    /// # Safety
    /// `data` is writable and [may use the fastbox](Self::may_use_fastbox), and the receive is first
    /// in line.
    #[inline(always)]
    pub(super) unsafe fn take_from_fastbox<F: Backend>(
        &mut self,
        channel: &mut Channel<F>,
        bits: MatchBits,
        data: Data,
    ) -> Option<Envelope> {
        self.holds_fastbox = true;
        let envelope = fastbox::take(channel, &mut self.consumer, bits, data.bytes)?;
        // SAFETY: as the caller promises.
        unsafe { envelope.copy_out(data.address, data.bytes) };
        let from = channel.peer();
        channel.fabric.trace(Step::Taken(from, envelope));
        Some(envelope)
    }
}

impl<F: Backend> Endpoint<F> {
    /// [`try_send`](Self::try_send) for mutual traffic.
    ///
    /// # Safety
    /// `data` is readable.
    #[inline(always)]
    pub(in crate::p2p) unsafe fn try_send_mutual(&mut self, data: Data, to: Destination) -> bool {
        let (peer, mut channel) = self.channel(to.peer);
        if peer.may_use_fastbox(&mut channel, data) {
            peer.holds_fastbox = true;
        }
        // SAFETY: as the caller promises.
        unsafe { self.try_send(data, to) }
    }

    /// Waits a while for a message of mutual traffic that has exactly this tag and fills `data`.
    /// Returns false if the message is still to be received.
    ///
    /// # Safety
    /// `data` is writable, and the pattern names its sender.
    #[inline(always)]
    pub(in crate::p2p) unsafe fn try_receive_mutual(
        &mut self,
        data: Data,
        from: Pattern,
        tag: i32,
    ) -> bool {
        let (peer, mut channel) = self.channel(from.peer);
        if !peer.may_use_fastbox(&mut channel, data) {
            return false;
        }
        let spins = self.spins_for::<false>(from).unwrap_or(0);
        let (peer, mut channel) = self.channel(from.peer);
        channel.fabric.trace(Step::Poll);
        for look in 1..spins {
            let bits = MatchBits { tag, ..from.bits };
            // SAFETY: as the caller promises, and the receive is first in line.
            if unsafe { peer.take_from_fastbox(&mut channel, bits, data) }.is_some() {
                return true;
            }
            if look % LOOKS == 0 && peer.consumer.peek(&mut channel).is_some() {
                break;
            }
            channel.fabric.pause();
        }
        false
    }
}
