//! The buffers of `mpi_f08`, which may be any section of an array.
//!
//! A contiguous one is passed by its address. For another, a call that returns early gets a derived
//! datatype if one can describe it. Otherwise the call gets a contiguous copy, which is copied back
//! when it returns, or when its request completes.

mod descriptor;
mod staging;

use moc_calls::abi::{MPI_DATATYPE_NULL, MPI_REQUEST_NULL};

use crate::conversion::Unwritten;
use crate::language::{Fortran, Language};
use crate::{Address, fail, standard};
use descriptor::{Descriptor, Strided};
use staging::Staging;
pub use staging::{Action, Watch};

/// The address of the first element, or the standard's sentinel.
#[inline]
pub unsafe fn address(descriptor: Address) -> Address {
    // SAFETY: see the crate.
    Fortran::buffer(unsafe { (*descriptor.cast::<Descriptor>()).base })
}

/// For `MPI_SIZEOF`.
#[unsafe(no_mangle)]
unsafe extern "C" fn moc_element_size_(descriptor: &Descriptor) -> i32 {
    descriptor.element_bytes as i32
}

/// How long a call uses a buffer.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Blocking,
    /// Until its request completes.
    Request,
    /// From each start of its request.
    Persistent,
    /// Until a later call, which does not name the operation.
    Unbounded,
}

/// A buffer. It holds nothing if that is contiguous.
pub struct Section(Option<Box<Scattered>>);

struct Scattered {
    way: Way,
    is_written: bool,
    use_of_it: Use,
}

enum Way {
    Undecided(Strided),
    Datatype(usize),
    Copy(Staging),
}

impl Section {
    #[inline]
    pub unsafe fn new(descriptor: Address, is_written: bool, use_of_it: Use) -> Self {
        // SAFETY: see the crate.
        Self(unsafe { Strided::of(descriptor.cast()) }.map(|strided| {
            Box::new(Scattered {
                way: Way::Undecided(strided),
                is_written,
                use_of_it,
            })
        }))
    }

    /// Replaces the buffer's count and datatype by ones that describe the section, if there are any.
    #[inline]
    pub fn describe<N>(&mut self, count: &mut N, datatype: &mut usize)
    where
        N: From<i32> + TryInto<usize> + Copy,
    {
        if let Some(scattered) = &mut self.0
            && let Way::Undecided(strided) = &scattered.way
            && let Ok(items) = (*count).try_into()
            && let Some(whole) = strided.datatype(items, *datatype)
        {
            (*count, *datatype, scattered.way) = (1.into(), whole, Way::Datatype(whole));
        }
    }

    /// What to pass to the call, given the [`address`].
    #[inline]
    pub unsafe fn pointer(&mut self, address: Address) -> Address {
        // SAFETY: see the crate.
        (self.0.as_mut()).map_or(address, |it| unsafe { it.pointer(address) })
    }

    /// After the call, with the request that it has made, if it makes one.
    #[inline]
    pub unsafe fn finish(self, request: &[usize]) {
        if let Some(scattered) = self.0 {
            // SAFETY: see the crate.
            unsafe { scattered.finish(request) }
        }
    }
}

impl Scattered {
    #[inline(never)]
    unsafe fn pointer(&mut self, address: Address) -> Address {
        match std::mem::replace(&mut self.way, Way::Datatype(MPI_DATATYPE_NULL)) {
            Way::Undecided(_) if self.use_of_it == Use::Unbounded => fail(
                "a one-sided, partitioned or split call was given an array section that is not \
                 contiguous, and that no datatype can describe; pass a contiguous array",
            ),
            // SAFETY: see the crate.
            Way::Undecided(strided) => unsafe {
                let mut copy = Staging::new(strided, self.is_written);
                let pointer = copy.pointer();
                self.way = Way::Copy(copy);
                pointer
            },
            decided => {
                self.way = decided;
                address
            }
        }
    }

    #[inline(never)]
    unsafe fn finish(self, request: &[usize]) {
        // SAFETY: see the crate. An operation keeps its datatype for as long as it needs it.
        unsafe {
            match (self.way, request) {
                (Way::Datatype(mut datatype), _) => {
                    standard::Type_free((&raw mut datatype).cast());
                }
                (Way::Copy(mut copy), []) => copy.scatter(),
                // The call has failed.
                (Way::Undecided(_), _) | (_, [usize::UNWRITTEN | MPI_REQUEST_NULL, ..]) => {}
                (Way::Copy(copy), [request, ..]) => {
                    copy.keep(*request, self.use_of_it != Use::Persistent);
                }
            }
        }
    }
}
