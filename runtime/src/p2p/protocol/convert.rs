//! What a host's rank does besides, in a job with SPEs.
//!
//! The PPU sends converted copies. Any such rank holds typed elements in its own form and packed ones
//! in an SPE's, so a message of the one kind is converted once more for a receive of the other.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::mem::replace;

use super::{EAGER_BYTES, Mode};
use crate::datatype::{Fit, Format};
use crate::p2p::request::{Copied, Descriptor, Temporary};
use crate::p2p::{Backend, Endpoint};
use crate::types::{Data, Destination, Element, Error};
use crate::wire::{Flag, Remarks};

impl Copied for Vec<u8> {}

/// A whole payload that is still to be converted, and what its receive had before it got this.
struct Recoding {
    payload: Vec<u8>,
    room: Data,
    temporary: Temporary,
}

impl Descriptor {
    /// Has a matched receive take its payload into a copy, if just one of the two is packed.
    #[cold]
    pub(in crate::p2p) fn prepare_recoding(&mut self) {
        let (element, bytes) = (self.envelope.element(), self.envelope.bytes());
        match (element, self.data.element) {
            (Element::Packed, other) | (other, Element::Packed) if other.size() > 1 => {}
            (Element::HostPacked, Element::Packed) => {}
            _ => return,
        }
        let mut payload = vec![0; bytes];
        let room = replace(&mut self.data, Data::raw(payload.as_mut_ptr(), bytes));
        let temporary = replace(&mut self.temporary, Temporary::None);
        self.temporary = Temporary::Owned(Box::new(Recoding {
            payload,
            room,
            temporary,
        }));
    }
}

impl Copied for Recoding {
    fn unpack(self: Box<Self>, receive: &mut Descriptor) {
        let (recoded, fit) = match receive.envelope.element() {
            Element::Packed => Format::Spe.decoded(self.room.element.basic(), &self.payload),
            Element::HostPacked => (Vec::new(), Fit::Overflow),
            sent => Format::Spe.encoded(sent, &self.payload),
        };
        if fit == Fit::Overflow {
            receive.envelope.set(Flag::Overflow, true);
        }
        receive.envelope.set_bytes(recoded.len());
        receive.moved = recoded.len().min(self.room.bytes);
        // SAFETY: no more is copied than the buffer and the copy both have.
        unsafe { self.room.address.copy_from(recoded.as_ptr(), receive.moved) };
        (receive.data, receive.temporary) = (self.room, self.temporary);
        receive.unpack();
    }
}

impl<F: Backend> Endpoint<F> {
    /// Makes a send one of a converted copy, if its receiver needs that.
    ///
    /// # Safety
    /// The send's data is readable.
    #[inline(always)]
    pub(in crate::p2p) unsafe fn export(&mut self, send: &mut Descriptor) -> Remarks {
        let mut remarks = match &send.temporary {
            Temporary::Owned(packed) => packed.remarks(),
            _ => Remarks::default(),
        };
        // SAFETY: as the caller promises.
        let copy =
            (self.fabric.conversion()).and_then(|it| unsafe { it.export(send.peer, send.data) });
        if let Some(mut copy) = copy {
            (send.data.address, send.data.bytes) = (copy.bytes.as_mut_ptr(), copy.bytes.len());
            send.temporary = Temporary::Owned(Box::new(copy.bytes));
            remarks.has_overflowed |= copy.overflow;
        }
        remarks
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
        let temporary = replace(&mut send.temporary, Temporary::None);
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
}
