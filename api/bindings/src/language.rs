//! What differs between a peer's C and Fortran.

use std::ptr::{null_mut, with_exposed_provenance_mut};

use moc_calls::abi::{MPI_BUFFER_AUTOMATIC, MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY};

use crate::Address;
use crate::abi::{self, Family, HandleTables, tables};
use crate::status::Layout;

pub trait Language: 'static {
    const IS_FORTRAN: bool = false;
    /// Whether a handle is as wide as an address, and not an `int`. A file's always is, in C.
    const HAS_WIDE_HANDLES: bool = false;

    #[inline]
    fn handles() -> &'static HandleTables {
        &tables().c
    }

    fn status() -> &'static Layout;

    /// A buffer's address, or the standard's sentinel for it.
    #[inline]
    fn buffer(address: Address) -> Address {
        address
    }

    /// The language's `MPI_BUFFER_AUTOMATIC`.
    fn automatic() -> usize {
        MPI_BUFFER_AUTOMATIC
    }

    /// Null if the program has passed a sentinel that the standard ABI has as null.
    #[inline]
    fn nullable(address: Address) -> Address {
        address
    }

    /// Null if the program ignores the status.
    #[inline]
    fn status_address(address: Address) -> Address {
        Self::nullable(address)
    }

    fn weights(address: Address) -> Address {
        match address.addr() {
            2 => address.with_addr(MPI_UNWEIGHTED),
            3 => address.with_addr(MPI_WEIGHTS_EMPTY),
            _ => address,
        }
    }
}

pub struct OpenMpi;

impl Language for OpenMpi {
    const HAS_WIDE_HANDLES: bool = true;

    #[inline]
    fn status() -> &'static Layout {
        &Layout::OPEN_MPI
    }
}

pub struct Mpich;

impl Language for Mpich {
    #[inline]
    fn status() -> &'static Layout {
        &Layout::MPICH
    }

    /// Its `MPI_IN_PLACE` and `MPI_BUFFER_AUTOMATIC` are the negatives of the standard's.
    #[inline]
    fn buffer(address: Address) -> Address {
        if (address.addr() as isize) < 0 {
            std::hint::cold_path();
            return address.map_addr(usize::wrapping_neg);
        }
        address
    }

    fn automatic() -> usize {
        MPI_BUFFER_AUTOMATIC.wrapping_neg()
    }

    #[inline]
    fn status_address(address: Address) -> Address {
        if address.addr() == 1 {
            null_mut()
        } else {
            address
        }
    }
}

/// In whichever ABI the library has.
pub struct Fortran;

impl Language for Fortran {
    const IS_FORTRAN: bool = true;

    #[inline]
    fn handles() -> &'static HandleTables {
        &tables().fortran
    }

    #[inline]
    fn status() -> &'static Layout {
        match abi::current().family {
            Family::Standard => &Layout::STANDARD,
            Family::OpenMpi => &Layout::OPEN_MPI,
            Family::Mpich => &Layout::MPICH,
        }
    }

    #[inline]
    fn buffer(address: Address) -> Address {
        with_exposed_provenance_mut(tables().sentinels.get(address.expose_provenance()))
    }

    fn automatic() -> usize {
        abi::current().sentinel(MPI_BUFFER_AUTOMATIC)
    }

    #[inline]
    fn nullable(address: Address) -> Address {
        Self::buffer(address)
    }

    fn weights(address: Address) -> Address {
        Self::buffer(address)
    }
}
