//! Communicators.

use core::ffi::c_int;
use core::fmt;
use core::marker::PhantomData;

use moc_calls::abi;

use crate::ffi::{self, Handle, call};
use crate::{Error, ErrorKind, Result, machine};

/// A communicator: a group of ranks, numbered from 0, whose messages mix with no other's.
///
/// [`run`](crate::run) gives the one of all ranks. Every rank of a communicator must call its
/// collectives, in the same order.
///
/// Other threads may compute, but only the thread that called `run` communicates:
///
/// ```compile_fail,E0277
/// moc::run(|world| std::thread::scope(|threads| threads.spawn(|| world.barrier()).join().unwrap()));
/// ```
pub struct Comm<'job> {
    pub(crate) handle: Handle,
    rank: usize,
    size: usize,
    /// Keeps it on its thread, and out of any `static` from which an operator could reach it.
    job: PhantomData<*const &'job ()>,
}

impl<'job> Comm<'job> {
    /// # Safety
    /// `handle` is a communicator that nothing else frees, and the job lasts for `'job`.
    pub(crate) unsafe fn adopt(handle: Handle) -> Result<Self> {
        let (mut rank, mut size) = (0, 0);
        // SAFETY: as the caller promises.
        unsafe {
            call!(MPI_Comm_rank(handle, &mut rank))?;
            call!(MPI_Comm_size(handle, &mut size))?;
        }
        Ok(Self {
            handle,
            rank: rank as usize,
            size: size as usize,
            job: PhantomData,
        })
    }

    /// This rank's number.
    #[inline]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of ranks.
    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    /// Makes another communicator of the same ranks, as a library does for its own messages. It is a
    /// collective.
    #[track_caller]
    pub fn duplicate(&self) -> Result<Self> {
        machine::note_caller();
        let mut new = 0;
        // SAFETY: the call makes a communicator in the same job.
        unsafe {
            call!(MPI_Comm_dup(self.handle, &mut new))?;
            Self::adopt(new)
        }
    }

    /// Makes a communicator of the ranks that pass the same `group`, numbered in the order of `key`
    /// and then of their old numbers. It is a collective. Neither argument may exceed `i32::MAX`.
    ///
    /// ```
    /// # moc::test(6, |world| {
    /// let row = world.split(world.rank() / 3, 0)?;
    /// assert_eq!((row.rank(), row.size()), (world.rank() % 3, 3));
    /// # Ok(()) });
    /// ```
    #[track_caller]
    pub fn split(&self, group: usize, key: usize) -> Result<Self> {
        machine::note_caller();
        let (Ok(color), Ok(order)) = (c_int::try_from(group), c_int::try_from(key)) else {
            let message = format_args!("split: group {group} or key {key} is above i32::MAX");
            return Err(Error::new(ErrorKind::Other, message));
        };
        let mut new = 0;
        // SAFETY: the colour is not `MPI_UNDEFINED`, so the call makes a communicator.
        unsafe {
            call!(MPI_Comm_split(self.handle, color, order, &mut new))?;
            Self::adopt(new)
        }
    }

    /// Seconds since some moment in the past. On a simulated Cell they are simulated ones.
    pub fn time(&self) -> f64 {
        // SAFETY: the call has no arguments.
        unsafe { ffi::MPI_Wtime() }
    }

    /// Ends every rank of the job, which exits with `status`.
    pub fn abort(&self, status: u8) -> ! {
        machine::flush();
        // SAFETY: the call takes no pointer.
        unsafe { ffi::MPI_Abort(self.handle, status.into()) }
    }

    /// A rank's number for C, where a negative one would have a meaning of its own.
    #[inline(always)]
    pub(crate) fn member(&self, rank: usize) -> Result<c_int> {
        #[cold]
        fn stranger(rank: usize, size: usize) -> Error {
            let message = format_args!("rank {rank} is not in this communicator of {size}");
            Error::new(ErrorKind::Rank, message)
        }
        match rank < self.size {
            true => Ok(rank as c_int),
            false => Err(stranger(rank, self.size)),
        }
    }
}

impl Drop for Comm<'_> {
    fn drop(&mut self) {
        if self.handle != abi::MPI_COMM_WORLD {
            // SAFETY: the handle is this value's own. The call waits for no other rank.
            unsafe { ffi::MPI_Comm_free(&mut self.handle) };
        }
    }
}

impl fmt::Debug for Comm<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Comm {{ rank: {}, size: {} }}", self.rank, self.size)
    }
}
