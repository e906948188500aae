//! A rendezvous for strided data that is not packed: the RTS describes its rows, and the receiver's
//! get gathers them.

use super::Mode;
use crate::p2p::request::Handle;
use crate::p2p::{Backend, Endpoint};
use crate::types::{Data, Destination, Element, Rows};
use crate::wire::{Envelope, Kind, Remarks};

impl<F: Backend> Endpoint<F> {
    pub(in crate::p2p) fn accept_rows(&mut self) {
        if let Some(gather) = self.fabric.row_gather() {
            gather.accept_rows();
        }
    }

    /// Starts a send in that way, if the fabric can and it is faster than packing.
    ///
    /// # Safety
    /// The rows are readable and unchanged until the request has ended.
    pub(in crate::p2p) unsafe fn start_rows(
        &mut self,
        rows: Rows,
        (element, remarks): (Element, Remarks),
        to: Destination,
        mode: Mode,
    ) -> Option<Handle> {
        (mode != Mode::Buffered && !self.fabric.is_checked()).then_some(())?;
        let mut rts = Envelope::new(Kind::RTS, to.bits, element, rows.total());
        rts.add(remarks);
        rts.set_address(self.fabric.row_gather()?.address_of_rows(to.peer, rows)?);
        // Only the RTS says where the payload is.
        let data = Data {
            bytes: rows.total(),
            element,
            ..Data::EMPTY
        };
        let handle = self.new_send(data, to).ok()?;
        // SAFETY: the caller vouches for the rows, and the request is new and in a lasting place.
        unsafe {
            handle.get().envelope = rts;
            let begun = self.enqueue(handle, mode);
            begun.inspect_err(|_| self.pool.free(handle)).ok()?;
        }
        Some(handle)
    }
}
