//! Messages that are packed at one end and typed at the other, on a rank that converts.
//!
//! Such a rank holds typed elements in its own form, and packed ones in an SPE's. So a message of the
//! one kind is converted once more for a receive of the other.

use alloc::vec;

use crate::datatype::Format;
use crate::envelope::{Arrival, Flag};
use crate::request::{Data, Handle};
use crate::{Element, Fabric, Runtime};

/// Whether exactly one of them is packed, and the other has a form.
#[inline]
pub fn is_needed(sent: Element, wanted: Element) -> bool {
    matches!((sent, wanted), (Element::Packed, other) | (other, Element::Packed) if other.size() > 1)
}

impl<F: Fabric> Runtime<F> {
    /// [`deliver`](Self::deliver) by way of a copy. A fabric that converts never asks for a stream.
    #[cold]
    pub(crate) unsafe fn deliver_recoded(&mut self, receive: Handle, arrival: &Arrival) {
        let (sent, bytes) = (arrival.envelope.element(), arrival.envelope.bytes());
        let mut whole = vec![0; bytes];
        let copy = Data {
            address: whole.as_mut_ptr(),
            bytes,
            element: sent,
        };
        // SAFETY: the caller vouches for the receive, which is done before the copy is used.
        let (request, room) = unsafe {
            let room = core::mem::replace(&mut receive.get().data, copy);
            self.deliver(receive, arrival);
            (receive.get(), room)
        };
        let mut recoded;
        if sent == Element::Packed {
            recoded = vec![0; bytes / Format::Spe.size(room.element) * room.element.size()];
            Format::Spe.decode(room.element, &whole, &mut recoded);
        } else {
            recoded = vec![0; bytes / sent.size() * Format::Spe.size(sent)];
            if Format::Spe.encode(sent, &whole, &mut recoded) {
                request.envelope.set(Flag::Overflow, true);
            }
        }
        request.data = room;
        request.envelope.set_bytes(recoded.len());
        // SAFETY: no more is copied than the buffer and the copy both have.
        unsafe { (room.address).copy_from(recoded.as_ptr(), recoded.len().min(room.bytes)) };
    }
}
