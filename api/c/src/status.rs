//! `MPI_Status`.

use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::abi;
use moc_runtime::mpi;

/// A status in a program's memory.
#[derive(Default)]
#[repr(C)]
pub struct Status {
    pub source: Cell<c_int>,
    pub tag: Cell<c_int>,
    pub error: Cell<c_int>,
    /// The length of the message: the low half, then the high one. The crate `moc` reads it.
    bytes: [Cell<u32>; 2],
    /// Whether it was cancelled, in the lowest bit, and above that the number of a probed element.
    flags: Cell<c_int>,
    unused: [Cell<c_int>; 2],
}

impl Status {
    #[inline(always)]
    pub fn get(&self) -> mpi::Status {
        mpi::Status {
            source: self.source.get(),
            tag: self.tag.get(),
            bytes: u64::from(self.bytes[0].get()) | u64::from(self.bytes[1].get()) << 32,
            element: (self.flags.get() >> 1) as u8,
            is_cancelled: self.flags.get() & 1 != 0,
            is_inactive: false,
        }
    }

    #[inline(always)]
    pub fn set(&self, status: &mpi::Status) {
        self.source.set(status.source);
        self.tag.set(status.tag);
        self.bytes[0].set(status.bytes as u32);
        self.bytes[1].set((status.bytes >> 32) as u32);
        let element = if cfg!(spu) {
            0
        } else {
            c_int::from(status.element)
        };
        self.flags
            .set(element << 1 | c_int::from(status.is_cancelled));
        if status.is_inactive {
            self.error.set(abi::MPI_SUCCESS);
        }
    }

    /// The same, of which an SPE has no room for many copies.
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub fn set_compactly(&self, status: &mpi::Status) {
        self.set(status);
    }
}

/// An array of statuses, which is empty if the program has passed `MPI_STATUSES_IGNORE`.
#[derive(Clone, Copy)]
pub struct Statuses(pub &'static [Status]);

impl mpi::Statuses for Statuses {
    #[inline(always)]
    fn set(self, index: usize, status: &mpi::Status) {
        if let Some(place) = self.0.get(index) {
            place.set_compactly(status);
        }
    }

    fn set_error(self, index: usize, code: c_int) {
        self.0.get(index).inspect(|place| place.error.set(code));
    }
}
