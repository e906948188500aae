//! The two channels between a rank and a peer, and the parts of them that need no room in a queue.

use super::{Acknowledgement, Envelope, MessageId};
use crate::fabric::{Fabric, Order, Quad, Transfer};
use crate::types::{Data, Rank};

/// A fabric, and a peer that is known to be a rank of its job. Every place that this layer works
/// out from one is therefore valid.
pub struct Channel<'a, F> {
    pub fabric: &'a mut F,
    peer: Rank,
}

/// Clear to send: a receiver's request for the payload of an RTS.
#[derive(Clone, Copy)]
pub struct Cts {
    /// Differs from that of the receiver's last one. It has 30 bits.
    pub number: u32,
    /// Whether it only ends that one, and asks for nothing.
    pub is_withdrawal: bool,
    /// Whether the sender must wait for an acknowledgement even when it has sent everything.
    pub acknowledges_later: bool,
    pub id: MessageId,
    /// The receiver's buffer. Only a sender that puts needs it, and its receivers have 32 bits.
    pub address: u32,
    pub capacity: u32,
}

impl Cts {
    /// The number that follows this one.
    pub const fn after(number: u32) -> u32 {
        (number + 1) % (1 << 30)
    }

    pub const fn withdrawal(number: u32) -> Self {
        Self {
            number,
            is_withdrawal: true,
            acknowledges_later: false,
            id: MessageId::from_word(0),
            address: 0,
            capacity: 0,
        }
    }
}

/// The bytes of a buffer that lie before its first whole quadword and after its last.
pub const fn head_and_tail(address: usize, bytes: usize) -> (usize, usize) {
    const QUAD: usize = Quad::BYTES as usize;
    let head = address.wrapping_neg() % QUAD;
    match head >= bytes {
        true => (bytes, 0),
        false => (head, (bytes - head) % QUAD),
    }
}

impl<'a, F: Fabric> Channel<'a, F> {
    /// # Safety
    /// `peer` is a rank of the fabric's job.
    #[inline(always)]
    pub unsafe fn new(fabric: &'a mut F, peer: Rank) -> Self {
        Self { fabric, peer }
    }

    #[inline(always)]
    pub fn peer(&self) -> Rank {
        self.peer
    }

    /// Tells the peer that a message has been taken.
    ///
    /// # Safety
    /// It is a tracked message from the peer, which has not been acknowledged yet.
    #[inline(always)]
    pub unsafe fn acknowledge(&mut self, message: &Envelope) {
        // SAFETY: as the caller promises.
        unsafe { message.id().acknowledge(self, Acknowledgement::Taken) }
    }

    /// Starts to get the payload of an RTS from `start` on, as the element that it was sent as.
    ///
    /// # Safety
    /// The RTS is the peer's and outstanding, and its payload has as much after `start` as `into`,
    /// for which [`Fabric::start_get`] has the rule.
    #[inline(always)]
    pub unsafe fn start_get(
        &mut self,
        rts: &Envelope,
        start: usize,
        into: Data,
        is_sender_free: bool,
    ) -> Transfer {
        let mut into = Data::raw(into.address, into.bytes);
        if self.fabric.conversion().is_some() {
            into.element = rts.element();
        }
        if let Some(copy) = self.fabric.cooperative_copy() {
            copy.expect_cooperation(is_sender_free);
        }
        // SAFETY: as the caller promises.
        unsafe {
            self.fabric
                .start_get(self.peer, rts.address().plus(start), into)
        }
    }

    /// Replaces this rank's CTS at the peer.
    pub fn send_cts(&mut self, cts: Cts) {
        let first =
            cts.number << 2 | u32::from(cts.is_withdrawal) << 1 | u32::from(cts.acknowledges_later);
        let quad = Quad([first, cts.id.to_word(), cts.address, cts.capacity]);
        let at = F::GEOMETRY.cts(self.fabric.rank());
        // SAFETY: the place is in this rank's channel at the peer.
        unsafe { self.fabric.publish(self.peer, at, [quad], Order::Any) }
    }

    /// The peer's latest CTS. Before its first, the number is zero.
    #[inline]
    pub fn latest_cts(&mut self) -> Cts {
        // SAFETY: the place is in the peer's channel here.
        let Quad([first, id, address, capacity]) =
            unsafe { self.fabric.load(F::GEOMETRY.cts(self.peer)) };
        Cts {
            number: first >> 2,
            is_withdrawal: first & 2 != 0,
            acknowledges_later: first & 1 != 0,
            id: MessageId::from_word(id),
            address,
            capacity,
        }
    }

    /// Completes a buffer whose whole quadwords the peer has put.
    ///
    /// # Safety
    /// The buffer is writable, and an envelope has said that the peer's put into it is over.
    pub unsafe fn merge_head_and_tail(&mut self, buffer: Data) {
        let (head, tail) = head_and_tail(buffer.address.addr(), buffer.bytes);
        let at = F::GEOMETRY.head_and_tail(self.peer);
        // SAFETY: as the caller promises, and each part is shorter than its quadword.
        unsafe {
            if (self.fabric.spill()).is_some_and(|it| it.fetch_put(at, buffer)) {
                return;
            }
            self.fabric.read(at, buffer.address, head);
            self.fabric.read(
                at.plus(Quad::BYTES),
                buffer.address.add(buffer.bytes - tail),
                tail,
            );
        }
    }
}
