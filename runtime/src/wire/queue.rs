//! The envelope queue from one rank to another. It lies in the receiver's segment.
//!
//! A queue is a ring of envelopes and a ring of eager payloads. There is no shared index. An
//! envelope is there when both its quadwords bear the sequence number of the current pass round the
//! ring; and the sender learns of free room from credits, which the receiver writes into the sender's
//! segment. So each end reads only its own memory, and an inline message costs one remote write.

use core::hint::cold_path;

use super::{Channel, Envelope, Flag, fastbox};
use crate::fabric::{Fabric, Geometry, Offset, Order, Quad};

const SEQUENCE_SHIFT: u32 = 24;
/// How many envelopes ahead the receiver of a stream prefetches.
const LOOK_AHEAD: u32 = 7;

/// A place in a queue: counts of envelopes and of eager bytes, which wrap.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
struct Position {
    envelopes: u32,
    bytes: u32,
}

impl Position {
    /// The sequence number of the envelope here, as it stands in a quadword's first word. It differs
    /// from that of the last pass, and from fresh memory.
    #[inline(always)]
    fn sequence<F: Fabric>(self) -> u32 {
        (1 + self.envelopes / F::GEOMETRY.queue_size % 2) << SEQUENCE_SHIFT
    }

    /// Where an eager payload of this size begins and ends. One that would wrap skips the ring's end.
    #[inline(always)]
    fn span<F: Fabric>(self, bytes: usize) -> (u32, u32) {
        let Geometry {
            alignment,
            gap,
            ring_bytes,
            ..
        } = F::GEOMETRY;
        let size = (bytes as u32).next_multiple_of(alignment);
        let size = size + if size <= gap { gap } else { 0 };
        let room = ring_bytes - self.bytes % ring_bytes;
        let start = self.bytes.wrapping_add(if size > room { room } else { 0 });
        (start, start.wrapping_add(size))
    }

    /// The place after this envelope.
    #[inline(always)]
    fn after<F: Fabric>(self, envelope: &Envelope) -> Self {
        Self {
            envelopes: self.envelopes.wrapping_add(1),
            bytes: match envelope.kind().uses_ring() {
                true => self.span::<F>(envelope.bytes()).1,
                false => self.bytes,
            },
        }
    }

    /// Whether it is more than so many envelopes or so many bytes ahead of `earlier`.
    #[inline(always)]
    fn leads(self, earlier: Self, envelopes: u32, bytes: u32) -> bool {
        (self.envelopes.wrapping_sub(earlier.envelopes) > envelopes)
            | (self.bytes.wrapping_sub(earlier.bytes) > bytes)
    }
}

/// The sender's end of a queue.
#[derive(Default)]
#[repr(C, align(16))]
pub struct Producer {
    sent: Position,
    /// How far the receiver is known to have got.
    credited: Position,
}

impl Producer {
    /// The number of the next envelope.
    #[inline(always)]
    pub fn number(&self) -> u32 {
        self.sent.envelopes
    }

    /// Whether `envelope` and its payload fit now.
    #[inline(always)]
    pub fn has_room<F: Fabric>(&mut self, channel: &mut Channel<F>, envelope: &Envelope) -> bool {
        self.fits::<F>(envelope) || {
            cold_path();
            let at = F::GEOMETRY.credit(channel.peer());
            // SAFETY: the place is in the peer's channel here.
            let [envelopes, bytes, ..] = unsafe { channel.fabric.load(at) }.0;
            fastbox::expire(channel, self.credited.envelopes, envelopes);
            self.credited = Position { envelopes, bytes };
            self.fits::<F>(envelope)
        }
    }

    #[inline(always)]
    fn fits<F: Fabric>(&self, envelope: &Envelope) -> bool {
        let Geometry {
            queue_size,
            ring_bytes,
            ..
        } = F::GEOMETRY;
        !(self.sent.after::<F>(envelope)).leads(self.credited, queue_size, ring_bytes)
    }

    /// Sends an envelope, and its payload if its kind uses the ring. Returns the envelope as it left.
    ///
    /// # Safety
    /// [`has_room`](Self::has_room) has said yes. If the kind uses the ring, `payload` is readable
    /// for the envelope's size, which is at most [`Geometry::largest_eager`].
    #[inline(always)]
    pub unsafe fn push<F: Fabric>(
        &mut self,
        channel: &mut Channel<F>,
        envelope: &Envelope,
        payload: *const u8,
    ) -> Envelope {
        let (sent, kind, bytes) = (self.sent, envelope.kind(), envelope.bytes());
        let (me, peer) = (channel.fabric.rank(), channel.peer());
        let place = |position: Position| F::GEOMETRY.eager(me, position.span::<F>(bytes).0);
        let number = |Quad([first, b, c, d]): Quad| Quad([first | sent.sequence::<F>(), b, c, d]);
        let order = match kind.uses_ring() | !kind.is_message() | envelope.has(Flag::Put) {
            true => Order::AfterEarlier,
            false => Order::Any,
        };
        // SAFETY: the caller vouches for `payload`. The places are in this rank's channel at the
        // peer, and the credit shows that they are free.
        unsafe {
            if kind.uses_ring() {
                channel.fabric.write(peer, place(sent), payload, bytes);
            }
            let quads = [number(envelope.0[0]), number(envelope.0[1])];
            channel
                .fabric
                .publish(peer, F::GEOMETRY.envelope(me, sent.envelopes), quads, order);
            self.sent = sent.after::<F>(envelope);
            if let Some(caches) = channel.fabric.prefetch()
                && kind.uses_ring()
                && self.fits::<F>(envelope)
            {
                caches.expect_write(peer, place(self.sent), bytes);
            }
            Envelope(quads)
        }
    }
}

/// The receiver's end of a queue.
#[derive(Default)]
#[repr(C, align(16))]
pub struct Consumer {
    taken: Position,
    /// How far the sender has been told that the receiver has got.
    credited: Position,
}

impl Consumer {
    /// The number of the oldest envelope.
    #[inline(always)]
    pub(super) fn number(&self) -> u32 {
        self.taken.envelopes
    }

    /// The oldest envelope, if one has arrived whole. It stays in the queue.
    #[inline(always)]
    pub fn peek<F: Fabric>(&self, channel: &mut Channel<F>) -> Option<Envelope> {
        let at = F::GEOMETRY.envelope(channel.peer(), self.taken.envelopes);
        let sequence = self.taken.sequence::<F>();
        // SAFETY: both places are in the peer's channel here.
        let Quad([a, b, c, d]) = unsafe { channel.fabric.load(at) };
        ((a ^ sequence) >> SEQUENCE_SHIFT == 0).then_some(())?;
        // SAFETY: as above.
        let Quad([e, f, g, h]) = unsafe { channel.fabric.load(at.plus(Quad::BYTES)) };
        ((e ^ sequence) >> SEQUENCE_SHIFT == 0).then_some(())?;
        Some(Envelope([
            Quad([a ^ sequence, b, c, d]),
            Quad([e ^ sequence, f, g, h]),
        ]))
    }

    /// Whether the sender may be waiting for more than a receive: for room, or for a get that it has
    /// been promised. It is a guess.
    #[inline(always)]
    pub fn may_hold_up_sender<F: Fabric>(&self, channel: &mut Channel<F>) -> bool {
        let mut third = Self {
            taken: self.taken,
            credited: self.credited,
        };
        third.taken.envelopes = third.taken.envelopes.wrapping_add(2);
        self.peek(channel)
            .is_some_and(|it| it.has(Flag::Prompt) || third.peek(channel).is_some())
    }

    /// Where the payload of the oldest envelope is, if its kind uses the ring.
    #[inline(always)]
    pub fn payload<F: Fabric>(&self, channel: &Channel<F>, envelope: &Envelope) -> Offset {
        F::GEOMETRY.eager(channel.peer(), self.taken.span::<F>(envelope.bytes()).0)
    }

    /// Frees the oldest envelope and its payload.
    #[inline(always)]
    pub fn pop<F: Fabric>(&mut self, channel: &mut Channel<F>, envelope: &Envelope) {
        let (peer, oldest) = (channel.peer(), self.taken.envelopes);
        if let Some(caches) = channel.fabric.prefetch() {
            let at = |ahead| F::GEOMETRY.envelope(peer, oldest.wrapping_add(ahead));
            // SAFETY: both are envelopes of the peer's channel here, and credit follows below.
            unsafe { caches.consumed(at(0), at(LOOK_AHEAD)) };
        }
        self.skip(channel, envelope);
    }

    /// The same for an envelope that was read from the fastbox. Credit goes back in batches.
    #[inline(always)]
    pub(super) fn skip<F: Fabric>(&mut self, channel: &mut Channel<F>, envelope: &Envelope) {
        self.taken = self.taken.after::<F>(envelope);
        let (envelopes, bytes) = (F::GEOMETRY.queue_size / 2, F::GEOMETRY.largest_eager());
        if self
            .taken
            .leads(self.credited, envelopes.max(1) - 1, bytes - 1)
        {
            let peer = channel.peer();
            // SAFETY: a channel's peer is a rank of the job.
            unsafe { self.give_credit(channel.fabric, peer) };
        }
    }

    /// It takes a channel's parts, so that the fast paths need not keep one in memory.
    #[cold]
    #[inline(never)]
    unsafe fn give_credit<F: Fabric>(&mut self, fabric: &mut F, peer: crate::types::Rank) {
        self.credited = self.taken;
        let credit = Quad([self.taken.envelopes, self.taken.bytes, 0, 0]);
        let at = F::GEOMETRY.credit(fabric.rank());
        // In order, or an older credit could overwrite this one for good.
        // SAFETY: the caller vouches for the peer, and the place is in this rank's channel there.
        unsafe { fabric.publish(peer, at, [credit], Order::AfterEarlier) };
    }
}
