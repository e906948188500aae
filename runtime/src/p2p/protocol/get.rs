//! The get rendezvous: the receiver of an RTS copies the payload from the address in it, and then
//! acknowledges it. The sender need not call the library meanwhile, and the receiver goes on with
//! other work while the get is under way.

use crate::fabric::Transfer;
use crate::p2p::endpoint::Peer;
use crate::p2p::request::Handle;
use crate::p2p::{Backend, Endpoint};
use crate::types::Data;
use crate::wire::{Channel, Envelope, Flag};

impl Peer {
    /// # Safety
    /// As for [`Channel::start_get`].
    #[inline(always)]
    pub(in crate::p2p) unsafe fn start_get<F: Backend>(
        &self,
        channel: &mut Channel<F>,
        rts: &Envelope,
        room: Data,
    ) -> Transfer {
        if super::pipeline::prefers_chunks(channel, rts, false) {
            return Transfer::Refused;
        }
        // A peer that is being sent to is likely to be busy with a get of its own.
        // SAFETY: as the caller promises.
        unsafe { channel.start_get(rts, 0, room, self.sends_under_way == 0) }
    }
}

impl<F: Backend> Endpoint<F> {
    /// Takes a matched receive's next step, by how far the transfer of its payload has come.
    ///
    /// # Safety
    /// The receive is live and in no list.
    #[cfg_attr(spu, inline(never))]
    pub(in crate::p2p) unsafe fn follow(&mut self, handle: Handle, transfer: Transfer) {
        // SAFETY: as the caller promises, and a message is acknowledged only here once it is matched.
        unsafe {
            let receive = handle.get();
            match transfer {
                Transfer::Complete => {
                    let envelope = &receive.envelope;
                    if envelope.awaits_acknowledgement() && !envelope.has(Flag::Relayed) {
                        self.channel(receive.peer).1.acknowledge(envelope);
                    }
                    self.end_receive(receive);
                }
                Transfer::UnderWay(id) => {
                    receive.transfer = id;
                    self.gets.push(handle.entry());
                }
                Transfer::Refused => self.request_payload(handle),
            }
        }
    }

    /// Follows up the gets that have ended, and returns whether one had.
    #[inline(never)]
    pub(in crate::p2p) fn complete_gets(&mut self) -> bool {
        let mut progressed = false;
        while let Some(entry) = self.gets.first() {
            let handle = Handle::of_listed(entry);
            // SAFETY: a listed receive is live.
            unsafe {
                let transfer = self.fabric.test(handle.get().transfer);
                if let Transfer::UnderWay(_) = transfer {
                    break;
                }
                self.gets.remove(entry);
                self.follow(handle, transfer);
            }
            progressed = true;
        }
        progressed
    }
}
