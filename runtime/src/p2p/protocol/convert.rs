//! What a rank that converts for unlike ranks does besides.
//!
//! It sends converted copies. It holds typed elements in its own form and packed ones in an SPE's,
//! so a message of the one kind is converted once more for a receive of the other.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::{EAGER_BYTES, Mode};
use crate::datatype::Format;
use crate::fabric::Transfer;
use crate::matching::Arrival;
use crate::p2p::request::{Copied, Descriptor, Temporary};
use crate::p2p::{Backend, Endpoint};
use crate::types::{Data, Destination, Element, Error};
use crate::wire::Flag;

impl Copied for Vec<u8> {}

impl Descriptor {
    /// Whether exactly one of a receive and its message is packed, and the other has a form.
    pub(in crate::p2p) fn needs_recoding(&self) -> bool {
        let elements = (self.envelope.element(), self.data.element);
        matches!(elements, (Element::Packed, other) | (other, Element::Packed) if other.size() > 1)
    }
}

impl<F: Backend> Endpoint<F> {
    /// Makes a send one of a converted copy, if its receiver needs that. Returns whether an integer
    /// did not fit.
    ///
    /// # Safety
    /// The send's data is readable.
    #[inline(always)]
    pub(in crate::p2p) unsafe fn export(&mut self, send: &mut Descriptor) -> bool {
        // SAFETY: as the caller promises.
        let copy =
            (self.fabric.conversion()).and_then(|it| unsafe { it.export(send.peer, send.data) });
        copy.is_some_and(|mut copy| {
            (send.data.address, send.data.bytes) = (copy.bytes.as_mut_ptr(), copy.bytes.len());
            send.temporary = Temporary::Owned(Box::new(copy.bytes));
            copy.overflow
        })
    }

    /// An SPE cannot get a payload from here. So one that must not wait for its receive, and is too
    /// long for the queue, waits as a copy at this end.
    pub(in crate::p2p) fn is_buffered_here(&self, send: &Descriptor, mode: Mode) -> bool {
        let lengths = self.fabric.limits(send.peer).eager..=EAGER_BYTES;
        mode == Mode::Standard && lengths.contains(&send.data.bytes)
    }

    /// Ends a new send, and has a buffered one take its place.
    ///
    /// # Safety
    /// The send's data is readable.
    pub(in crate::p2p) unsafe fn send_detached_copy(
        &mut self,
        send: &mut Descriptor,
    ) -> Result<(), Error> {
        let temporary = core::mem::replace(&mut send.temporary, Temporary::None);
        let (peer, bits) = (send.peer, send.bits());
        let copy = self.new_send(send.data, Destination { peer, bits })?;
        // SAFETY: as the caller promises, and the request is new and in a lasting place.
        unsafe {
            copy.get().temporary = temporary;
            let begun = self.begin_buffered(copy);
            self.detach(copy);
            begun
        }
    }

    /// [`fetch`](Self::fetch) by way of a copy. A fabric that converts refuses no get.
    ///
    /// # Safety
    /// As for `fetch`, with the receive's data for a room.
    #[cold]
    pub(in crate::p2p) unsafe fn fetch_recoded(
        &mut self,
        receive: &mut Descriptor,
        arrival: &Arrival,
    ) -> Transfer {
        let (sent, room) = (arrival.envelope.element(), receive.data);
        let mut whole = vec![0; arrival.envelope.bytes()];
        let copy = Data::raw(whole.as_mut_ptr(), whole.len());
        // SAFETY: as the caller promises, and the copy outlives the transfer.
        unsafe { self.fetch(arrival, copy) }.wait(&mut self.fabric);
        let mut recoded;
        if sent == Element::Packed {
            recoded = vec![0; whole.len() / Format::Spe.size(room.element) * room.element.size()];
            Format::Spe.decode(room.element, &whole, &mut recoded);
        } else {
            recoded = vec![0; whole.len() / sent.size() * Format::Spe.size(sent)];
            if Format::Spe.encode(sent, &whole, &mut recoded) {
                receive.envelope.set(Flag::Overflow, true);
            }
        }
        receive.envelope.set_bytes(recoded.len());
        // SAFETY: no more is copied than the buffer and the copy both have.
        unsafe { (room.address).copy_from(recoded.as_ptr(), recoded.len().min(room.bytes)) };
        Transfer::Complete
    }
}
