//! An SPE's rendezvous for strided data that is not packed in its local store. The RTS describes
//! the rows, and the receiver's get gathers them; or it names a copy in main storage.

use core::mem::MaybeUninit;

use super::Mode;
use crate::datatype::Buffer;
use crate::fabric::{Address, Quad};
use crate::p2p::request::{Handle, Temporary};
use crate::p2p::{Backend, Endpoint};
use crate::types::{Data, Destination, Element, Rows};
use crate::wire::{Envelope, Kind, Remarks};

impl<F: Backend> Endpoint<F> {
    pub(in crate::p2p) fn accept_rows(&mut self) {
        if let Some(gather) = self.fabric.row_gather() {
            gather.accept_rows();
        }
    }

    /// Starts a send of rows, if the fabric can and it is faster than packing.
    ///
    /// # Safety
    /// The rows are readable and unchanged until the request has ended.
    pub(in crate::p2p) unsafe fn start_rows(
        &mut self,
        rows: Rows,
        contents: (Element, Remarks),
        to: Destination,
        mode: Mode,
    ) -> Option<Handle> {
        (mode != Mode::Buffered && !self.fabric.is_checked()).then_some(())?;
        let address = self.fabric.row_gather()?.address_of_rows(to.peer, rows)?;
        // SAFETY: the caller vouches for the rows.
        unsafe { self.start_described((address, rows.total()), contents, to, mode) }
    }

    /// Starts a send of a copy that is packed into main storage, a piece at a time.
    pub(in crate::p2p) fn start_spilled(
        &mut self,
        buffer: &Buffer,
        contents: (Element, Remarks),
        to: Destination,
        mode: Mode,
    ) -> Option<Handle> {
        let (main_storage, bytes) = (self.fabric.spill()?, buffer.bytes());
        let (address, mut piece) = (
            main_storage.allocate(bytes)?,
            MaybeUninit::<[Quad; 64]>::uninit(),
        );
        let piece = Data::raw(piece.as_mut_ptr().cast(), size_of_val(&piece));
        // SAFETY: the message and the block have each piece, and the request keeps the block.
        unsafe {
            let mut done = 0;
            while done < bytes {
                let piece = piece.part(0, bytes - done);
                buffer.pack_part(done, piece);
                main_storage.write_out(address.plus(done), piece.address, piece.bytes);
                done += piece.bytes;
            }
            let send = self.start_described((address, bytes), contents, to, mode);
            match send {
                Some(send) => {
                    (&raw mut send.get().temporary).write(Temporary::Spilled { address, bytes })
                }
                None => self.fabric.spill()?.free(address, bytes),
            }
            send
        }
    }

    /// # Safety
    /// So many bytes can be got from the address until the request has ended.
    #[inline(never)]
    unsafe fn start_described(
        &mut self,
        (address, bytes): (Address, usize),
        (element, remarks): (Element, Remarks),
        to: Destination,
        mode: Mode,
    ) -> Option<Handle> {
        let mut rts = Envelope::new(Kind::RTS, to.bits, element, bytes);
        rts.add(remarks);
        rts.set_address(address);
        // Only the RTS says where the payload is.
        let handle = self
            .new_send(
                Data {
                    bytes,
                    element,
                    ..Data::EMPTY
                },
                to,
            )
            .ok()?;
        // SAFETY: as the caller promises, and the request is new and in a lasting place.
        unsafe {
            handle.get().envelope = rts;
            let begun = self.enqueue(handle, mode);
            begun.inspect_err(|_| self.pool.free(handle)).ok()?;
        }
        Some(handle)
    }
}
