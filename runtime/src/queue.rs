//! The envelope queue from one rank to another. It lies in the receiver's region.
//!
//! A queue is a ring of envelopes and a ring of bodies. There is no shared index. An envelope is
//! there when both its quadwords bear the stamp of the current lap; and the sender learns of free
//! room from credits, which the receiver writes into the sender's region. So each end reads only
//! its own memory, and a tiny message costs one remote write.

use core::hint::cold_path;

use crate::communicator::Rank;
use crate::envelope::{Envelope, Kind};
use crate::fabric::{Fabric, Order};
use crate::layout::{Geometry, Offset, Quad};
use crate::slate;
use crate::trace::Step;

const STAMP_SHIFT: u32 = 24;
/// How many envelopes ahead the receiver of a stream prefetches.
const LOOK_AHEAD: u32 = 7;

/// A place in a queue: counts of envelopes and of body bytes, which wrap.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
struct Position {
    envelopes: u32,
    bytes: u32,
}

impl Position {
    /// The stamp of the envelope here. It differs from the last lap's, and from fresh memory.
    #[inline(always)]
    fn stamp<F: Fabric>(self) -> u32 {
        (1 + self.envelopes / F::GEOMETRY.queue_size % 2) << STAMP_SHIFT
    }

    /// Where a body of this size begins and ends. One that would wrap skips the ring's end.
    #[inline(always)]
    fn body<F: Fabric>(self, bytes: usize) -> (u32, u32) {
        let Geometry { alignment, gap, .. } = F::GEOMETRY;
        let size = (bytes as u32).next_multiple_of(alignment);
        let size = size + if size <= gap { gap } else { 0 };
        let room = F::GEOMETRY.body_bytes - self.bytes % F::GEOMETRY.body_bytes;
        let start = self.bytes.wrapping_add(if size > room { room } else { 0 });
        (start, start.wrapping_add(size))
    }

    /// The place after this envelope.
    #[inline(always)]
    fn after<F: Fabric>(self, envelope: &Envelope) -> Self {
        Self {
            envelopes: self.envelopes.wrapping_add(1),
            bytes: match envelope.kind().has_body() {
                true => self.body::<F>(envelope.bytes()).1,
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
pub struct Outlet {
    sent: Position,
    /// How far the receiver is known to have got.
    credited: Position,
}

impl Outlet {
    /// The number of the next envelope.
    #[inline(always)]
    pub(crate) fn number(&self) -> u32 {
        self.sent.envelopes
    }

    /// Whether `envelope` and its body fit now.
    #[inline(always)]
    pub fn has_room<F: Fabric>(&mut self, fabric: &mut F, peer: Rank, envelope: &Envelope) -> bool {
        self.fits::<F>(envelope) || {
            cold_path();
            let [envelopes, bytes, ..] = fabric.load(F::GEOMETRY.credit(peer)).0;
            slate::age(fabric, peer, self.credited.envelopes, envelopes);
            self.credited = Position { envelopes, bytes };
            self.fits::<F>(envelope)
        }
    }

    #[inline(always)]
    fn fits<F: Fabric>(&self, envelope: &Envelope) -> bool {
        let end = self.sent.after::<F>(envelope);
        !end.leads(
            self.credited,
            F::GEOMETRY.queue_size,
            F::GEOMETRY.body_bytes,
        )
    }

    /// Sends an envelope, and its body if its kind has one. Returns false if there is no room.
    ///
    /// # Safety
    /// If there is a body, or a payload that a host offers, `body` is readable for the envelope's
    /// size. A body's is at most [`largest_body`](crate::Geometry::largest_body).
    #[inline(always)]
    pub unsafe fn push<F: Fabric>(
        &mut self,
        fabric: &mut F,
        peer: Rank,
        envelope: &Envelope,
        body: *const u8,
    ) -> bool {
        if !self.has_room(fabric, peer, envelope) {
            cold_path();
            return false;
        }
        // SAFETY: the caller vouches for the body, and there is room.
        unsafe { self.write(fabric, peer, envelope, body) };
        true
    }

    /// # Safety
    /// As for [`push`](Self::push), and [`has_room`](Self::has_room) has said yes.
    #[inline(always)]
    pub(crate) unsafe fn write<F: Fabric>(
        &mut self,
        fabric: &mut F,
        peer: Rank,
        envelope: &Envelope,
        body: *const u8,
    ) {
        let (sent, me, kind) = (self.sent, fabric.rank(), envelope.kind());
        if kind.has_body() {
            let at = F::GEOMETRY.body(me, sent.body::<F>(envelope.bytes()).0);
            // SAFETY: the caller vouches for `body`, and the credit shows that its place is free.
            unsafe { fabric.put(peer, at, body, envelope.bytes()) };
        }
        let stamped = |Quad([first, b, c, d]): Quad| Quad([first | sent.stamp::<F>(), b, c, d]);
        let order = match kind.has_body() || !kind.is_message() {
            true => Order::AfterEarlier,
            false => Order::Any,
        };
        let mut leaving = Envelope([stamped(envelope.0[0]), stamped(envelope.0[1])]);
        let parcel = (kind == Kind::OFFER)
            .then(|| fabric.wrap(peer, envelope.bytes()))
            .flatten();
        if let Some(address) = parcel {
            leaving.set_address(address);
        }
        fabric.publish(
            peer,
            F::GEOMETRY.envelope(me, sent.envelopes),
            leaving.0,
            order,
        );
        fabric.trace(Step::Sent(peer, leaving));
        if let Some(address) = parcel {
            // SAFETY: the caller vouches for `body`.
            unsafe { fabric.fill(peer, address, body) };
        }
        self.sent = sent.after::<F>(envelope);
        if kind.has_body() && self.fits::<F>(envelope) {
            let next = F::GEOMETRY.body(me, self.sent.body::<F>(envelope.bytes()).0);
            fabric.expect_put(peer, next, envelope.bytes());
        }
    }
}

/// The receiver's end of a queue.
#[derive(Default)]
#[repr(C, align(16))]
pub struct Inlet {
    taken: Position,
    /// How far the sender has been told that the receiver has got.
    credited: Position,
}

impl Inlet {
    /// The number of the oldest envelope.
    #[inline(always)]
    pub(crate) fn number(&self) -> u32 {
        self.taken.envelopes
    }

    /// The oldest envelope from `peer`, if one has arrived whole. It stays in the queue.
    #[inline(always)]
    pub fn peek<F: Fabric>(&self, fabric: &mut F, peer: Rank) -> Option<Envelope> {
        let at = F::GEOMETRY.envelope(peer, self.taken.envelopes);
        let stamp = self.taken.stamp::<F>();
        let Quad([a, b, c, d]) = fabric.load(at);
        ((a ^ stamp) >> STAMP_SHIFT == 0).then_some(())?;
        let Quad([e, f, g, h]) = fabric.load(at.plus(Quad::BYTES));
        ((e ^ stamp) >> STAMP_SHIFT == 0).then_some(())?;
        Some(Envelope([
            Quad([a ^ stamp, b, c, d]),
            Quad([e ^ stamp, f, g, h]),
        ]))
    }

    /// Where the body of the oldest envelope is.
    #[inline(always)]
    pub fn body<F: Fabric>(&self, peer: Rank, envelope: &Envelope) -> Offset {
        F::GEOMETRY.body(peer, self.taken.body::<F>(envelope.bytes()).0)
    }

    /// Frees the oldest envelope and its body. Credit goes back in batches.
    #[inline(always)]
    pub fn pop<F: Fabric>(&mut self, fabric: &mut F, peer: Rank, envelope: &Envelope) {
        let at = |ahead| F::GEOMETRY.envelope(peer, self.taken.envelopes.wrapping_add(ahead));
        fabric.move_on(at(0), at(LOOK_AHEAD));
        self.skip(fabric, peer, envelope);
    }

    /// The same for an envelope that was read elsewhere, as the next ones may be.
    #[inline(always)]
    pub(crate) fn skip<F: Fabric>(&mut self, fabric: &mut F, peer: Rank, envelope: &Envelope) {
        self.taken = self.taken.after::<F>(envelope);
        let (envelopes, bytes) = (F::GEOMETRY.queue_size / 2, F::GEOMETRY.largest_body());
        if self
            .taken
            .leads(self.credited, envelopes.max(1) - 1, bytes - 1)
        {
            self.give_credit(fabric, peer);
        }
    }

    #[cold]
    #[inline(never)]
    fn give_credit<F: Fabric>(&mut self, fabric: &mut F, peer: Rank) {
        self.credited = self.taken;
        let credit = Quad([self.taken.envelopes, self.taken.bytes, 0, 0]);
        // In order, or an older credit could overwrite this one for good.
        let at = F::GEOMETRY.credit(fabric.rank());
        fabric.publish(peer, at, [credit], Order::AfterEarlier);
    }
}
