//! A rendezvous by bounce buffer: the RTS gives the address of shared memory instead of the sender's
//! own. It leaves first, so that the receiver copies out while the sender still copies in. To the
//! receiver it is a [get](super::get) like any other.

use crate::p2p::Backend;
use crate::p2p::endpoint::Peer;
use crate::types::Data;
use crate::wire::{Channel, Envelope, Flag};

impl Peer {
    /// Sends an RTS in that way, if the fabric has a bounce buffer to spare.
    ///
    /// # Safety
    /// The queue has room, and `payload` is readable for the size in the RTS.
    #[inline(always)]
    pub(in crate::p2p) unsafe fn push_by_bounce_buffer<F: Backend>(
        &mut self,
        channel: &mut Channel<F>,
        rts: &Envelope,
        payload: *const u8,
    ) -> bool {
        let (to, mut rts) = (channel.peer(), *rts);
        let Some(address) = (channel.fabric.bounce_buffers())
            .filter(|_| !rts.has(Flag::Pipelined))
            .and_then(|it| it.reserve(to, Data::raw(payload.cast_mut(), rts.bytes())))
        else {
            return false;
        };
        rts.set_address(address);
        rts.set(Flag::Bounced, true);
        // SAFETY: as the caller promises, and the buffer has just been reserved for that size.
        unsafe {
            self.push(channel, &rts, payload);
            if let Some(buffers) = channel.fabric.bounce_buffers() {
                buffers.fill(to, address, payload);
            }
        }
        true
    }
}
