//! Ready to receive, between two SPEs. It takes the place of the CTS, which they never send each other.
//!
//! ```text
//! word 0                       word 1            word 2   word 3
//! number of the next envelope  context, serial   tag      the room's offset and size, in quadwords
//! ```
//!
//! A receive may be cancelled, so the two ends follow Dekker's protocol. The sender notes the serial
//! in its own segment and then reads the RTR again. The receiver clears the RTR and then reads the note.

use super::{Channel, Consumer, Envelope};
use crate::fabric::{Fabric, Offset, Order, Quad};
use crate::types::{MatchBits, Rank};

#[derive(Clone, Copy)]
pub struct Rtr(Quad);

const LOW: u32 = 0xffff;

impl Rtr {
    pub const NONE: Self = Self(Quad([0; 4]));

    /// The serial is not zero, and the room starts with a quadword.
    #[inline(always)]
    pub fn new(
        consumer: &Consumer,
        serial: u16,
        pattern: MatchBits,
        (start, bytes): (Offset, usize),
    ) -> Self {
        Self(Quad([
            consumer.number(),
            pattern.route & !LOW | u32::from(serial),
            pattern.tag as u32,
            ((start.0 as u32 / Quad::BYTES) << 16) | (bytes as u32 / Quad::BYTES),
        ]))
    }

    #[inline(always)]
    fn serial(self) -> u32 {
        self.0.0[1] & LOW
    }

    #[inline(always)]
    pub fn room(self) -> Offset {
        Offset((self.0.0[3].cast_signed() >> 16) * Quad::BYTES as i32)
    }

    /// Whether a message fits it and is the first that could: none has been sent after the envelope
    /// before number `after_message`.
    #[inline(always)]
    pub fn takes(self, message: &Envelope, after_message: u32) -> bool {
        let Quad([number, route, tag, room]) = self.0;
        let pattern = MatchBits {
            route: route | LOW,
            tag: tag as i32,
        };
        pattern.takes(message.bits())
            & (message.bytes() <= ((room & LOW) * Quad::BYTES) as usize)
            & (number.wrapping_sub(after_message).cast_signed() >= 0)
    }
}

/// Where a sender notes the serial of the last RTR of `receiver`'s that it has claimed.
#[inline(always)]
fn note<F: Fabric>(receiver: Rank) -> Offset {
    F::GEOMETRY.head_and_tail(receiver).plus(Quad::BYTES)
}

impl<F: Fabric> Channel<'_, F> {
    /// Replaces this rank's RTR at the peer.
    #[inline(never)]
    pub fn send_rtr(&mut self, Rtr(quad): Rtr) {
        let (peer, at) = (self.peer(), F::GEOMETRY.cts(self.fabric.rank()));
        // SAFETY: the place is in this rank's channel at the peer.
        unsafe { self.fabric.publish(peer, at, [quad], Order::AfterEarlier) }
    }

    #[inline(always)]
    pub fn latest_rtr(&mut self) -> Rtr {
        // SAFETY: the place is in the peer's channel here.
        Rtr(unsafe { self.fabric.load(F::GEOMETRY.cts(self.peer())) })
    }

    /// As the sender: returns whether the room is this rank's to fill.
    #[inline(always)]
    pub fn claim(&mut self, rtr: Rtr) -> bool {
        // SAFETY: no SPE writes that place.
        unsafe {
            self.fabric
                .store(note::<F>(self.peer()), Quad([rtr.serial(), 0, 0, 0]))
        };
        self.fabric
            .direct_put()
            .inspect(|it| it.order_own_accesses());
        self.latest_rtr().serial() == rtr.serial()
    }

    /// As the receiver, which has just withdrawn its RTR: whether a message for it is on its way.
    #[inline(always)]
    pub fn is_claimed(&mut self, serial: u16) -> bool {
        let (peer, at) = (self.peer(), note::<F>(self.fabric.rank()));
        self.fabric.flush();
        // SAFETY: the place is in this rank's channel at the peer.
        (self.fabric.direct_put())
            .is_some_and(|it| unsafe { it.load_remote(peer, at) }.0[0] == u32::from(serial))
    }
}
