//! Getting a rendezvous payload from a rank of the same host.

use moc_runtime::fabric::Address;
use moc_runtime::types::{Data, Rank};

use super::NativeFabric;
use crate::pair;
use crate::shim::{self, Ordering};
use crate::transfer::single_copy;

impl<const QUEUE_SIZE: u32, const RING_BYTES: u32, const IS_TRACED: bool>
    NativeFabric<QUEUE_SIZE, RING_BYTES, IS_TRACED>
{
    /// Returns false if the sender must pipeline the payload instead.
    ///
    /// # Safety
    /// As for [`Fabric::start_get`](moc_runtime::fabric::Fabric::start_get).
    pub(super) unsafe fn get_payload(&mut self, peer: Rank, from: Address, into: Data) -> bool {
        let index = peer.0 as usize;
        // SAFETY: as the caller promises, and this rank's own addresses are pointers.
        unsafe {
            if let Some(payload) = self.mapped_payload(peer, from, into.bytes) {
                shim::peek(payload.address, into.address, into.bytes);
                return true;
            }
            if peer == self.rank {
                let from = std::ptr::with_exposed_provenance(from.0 as usize);
                into.address.copy_from(from, into.bytes);
                return true;
            }
            if pair::is_bounced(from) {
                let buffers = self.buffers(peer);
                let copy = |start, piece: Data| {
                    shim::peek(piece.address, into.address.add(start), piece.bytes)
                };
                self.pairs[index].empty(buffers, from, into.bytes, copy);
                return true;
            }
            // The kernel may refuse another job's memory, and still allow this one's.
            if peer.0 >= self.job.layout.ranks {
                return self.has_single_copy && self.copy_once(peer, from, into);
            }
            self.has_single_copy = self.has_single_copy && self.copy_once(peer, from, into);
        }
        if let Some(pair) = self.pairs.get_mut(index) {
            pair.record_single_copy(into.bytes);
        }
        self.has_single_copy
    }

    /// # Safety
    /// As for [`get_payload`](Self::get_payload).
    unsafe fn copy_once(&self, peer: Rank, from: Address, into: Data) -> bool {
        let (sender, tunables) = (self.peers[peer.0 as usize].header(), &self.tunables);
        // ORDER: relaxed, since each was stored before its rank's first envelope.
        let processes = [sender, self.header()].map(|it| it.process.load(Ordering::Relaxed));
        let cooperates = self.expects_cooperation
            && !self.is_oversubscribed
            && tunables.cooperative_copy != 0
            && into.bytes >= tunables.cooperative_copy_from;
        let wake = || {
            if into.bytes >= tunables.cooperative_wake_from {
                sender.sleep.wake();
            }
        };
        // SAFETY: as the caller promises.
        unsafe {
            match processes {
                [0, _] => false,
                _ if cooperates => single_copy::get_cooperatively(
                    processes,
                    &sender.copy_request,
                    from,
                    into,
                    wake,
                ),
                [process, _] => single_copy::get(process, from, into),
            }
        }
    }
}
