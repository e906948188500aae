//! Buffered sends: an RTS for a copy of the payload, in the rank's own memory or in main storage.

use core::ptr::NonNull;

use super::Mode;
use crate::fabric::{Address, Quad};
use crate::p2p::request::{Descriptor, Handle, Temporary};
use crate::p2p::{Backend, Endpoint};
use crate::types::{Data, Error};
use crate::wire::{Envelope, Kind};

impl<F: Backend> Endpoint<F> {
    /// Starts a send from a copy of its data. If that fails, it has ended.
    ///
    /// # Safety
    /// As for [`begin_send`](Self::begin_send).
    pub(in crate::p2p) unsafe fn begin_buffered(&mut self, handle: Handle) -> Result<(), Error> {
        // SAFETY: the caller vouches for the request and its data.
        unsafe {
            let send = handle.get();
            let remarks = self.export(send);
            // A packed or converted payload is a copy already, but is not within the budget.
            if self.fabric.spill().is_some() || matches!(send.temporary, Temporary::None) {
                let Some(address) = self.copy_payload(send) else {
                    self.free_temporary(send);
                    return Err(Error::OutOfMemory);
                };
                send.envelope =
                    Envelope::new(Kind::RTS, send.bits(), send.data.element, send.data.bytes);
                send.envelope.set_address(address);
            } else {
                send.envelope = self.envelope_for(send);
            }
            send.envelope.add(remarks);
            self.enqueue(handle, Mode::Buffered)
        }
    }

    /// Returns where the copy is.
    unsafe fn copy_payload(&mut self, send: &mut Descriptor) -> Option<Address> {
        let Data {
            address: original,
            bytes,
            ..
        } = send.data;
        // SAFETY: the caller vouches for the original, and each copy has room for it.
        unsafe {
            if let Some(copy) = self.matcher.budget.allocate(&mut self.fabric, bytes) {
                copy.as_ptr().copy_from_nonoverlapping(original, bytes);
                (send.data.address, send.temporary) = (copy.as_ptr(), Temporary::Budgeted);
                return Some(self.fabric.address_of(copy.as_ptr()));
            }
            // The copy keeps the original's place within a quadword, as DMA requires.
            let (skew, main_storage) =
                (original.addr() % Quad::BYTES as usize, self.fabric.spill()?);
            let address = main_storage.allocate(skew + bytes)?;
            main_storage.write_out(address, original, bytes);
            send.temporary = Temporary::Spilled {
                address,
                bytes: skew + bytes,
            };
            Some(address.plus(skew))
        }
    }

    /// Frees the copy that a request owns, if any.
    #[cold]
    #[inline(never)]
    pub(in crate::p2p) fn free_temporary(&mut self, request: &mut Descriptor) {
        // SAFETY: `copy_payload` has allocated each block with that size, and nothing needs it now.
        unsafe {
            match core::mem::replace(&mut request.temporary, Temporary::None) {
                Temporary::Budgeted => {
                    let copy = NonNull::new_unchecked(request.data.address);
                    self.matcher.budget.free(copy, request.data.bytes);
                }
                Temporary::Spilled { address, bytes } => {
                    if let Some(main_storage) = self.fabric.spill() {
                        main_storage.free(address, bytes);
                    }
                }
                Temporary::Owned(copy) => drop(copy),
                Temporary::Stream(_) | Temporary::None => {}
            }
        }
    }
}
