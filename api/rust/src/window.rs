//! One-sided communication.
//!
//! Another rank may write a window at any time, so its memory is never lent: a rank reaches even its own
//! part by operations. Each has finished with its buffers when it returns.

use core::ffi::c_int;
use core::fmt;
use core::marker::PhantomData;
use core::ptr::null_mut;

use moc_calls::abi;

use crate::ffi::{Handle, call};
use crate::reduce::handle_of;
use crate::requests::Live;
use crate::{Buffer, Comm, Error, ErrorKind, Plain, Predefined, Result, machine, plain};

/// # Windows
impl Comm<'_> {
    /// Runs `work` with a window in which this rank has `len` items, all zeros. It is a collective, and so
    /// is its end unless `work` fails.
    ///
    /// ```
    /// # moc::test(3, |world| {
    /// world.window::<usize, _>(2, |window| {
    ///     let (me, right, mut own) = (world.rank(), (world.rank() + 1) % 3, [0; 2]);
    ///     window.fence(|epoch| epoch.put(&me, right, 1))?;
    ///     let ticket = window.lock_shared(0, |epoch| epoch.fetch_and_op(1, moc::Sum, 0, 0))?;
    ///     world.barrier()?;
    ///     window.lock(me, |epoch| epoch.get(&mut own, me, 0))?;
    ///     assert!(ticket < 3 && own == [[3, 2], [0, 0], [0, 1]][me]);
    ///     Ok(())
    /// })
    /// # });
    /// ```
    #[track_caller]
    pub fn window<T: Plain, R>(
        &self,
        len: usize,
        work: impl FnOnce(&mut Window<T>) -> Result<R>,
    ) -> Result<R> {
        machine::note_caller();
        let bytes = len.saturating_mul(size_of::<T>()).min(isize::MAX as usize);
        let (unit, mut base, mut handle) = (size_of::<T>() as c_int, null_mut(), 0);
        // SAFETY: the window has that many bytes, which no rank reaches before the barrier.
        unsafe {
            call!(MPI_Win_allocate(
                bytes as isize,
                unit,
                abi::MPI_INFO_NULL,
                self.handle,
                &mut base,
                &mut handle
            ))?;
            call!(MPI_Win_set_errhandler(handle, abi::MPI_ERRORS_RETURN))?;
            base.write_bytes(0, bytes);
        }
        self.barrier()?;
        let value = work(&mut Window {
            comm: self,
            handle,
            items: PhantomData,
        })?;
        machine::note_caller();
        // SAFETY: the handle is not used again.
        unsafe { call!(MPI_Win_free(&mut handle)) }.map(|()| value)
    }
}

/// An array of `T` on each rank, which every rank can read and write within an [`Epoch`].
pub struct Window<'comm, T> {
    comm: &'comm Comm<'comm>,
    handle: Handle,
    items: PhantomData<T>,
}

impl<T: Plain> Window<'_, T> {
    /// Runs `work` in an epoch that all ranks begin and end together. They then see each other's writes.
    #[track_caller]
    pub fn fence<R>(&mut self, work: impl FnOnce(&Epoch<T>) -> Result<R>) -> Result<R> {
        machine::note_caller();
        // SAFETY: the calls take no pointer.
        let fence = |assertion| unsafe { call!(MPI_Win_fence(assertion, self.handle)) };
        fence(0)?;
        let value = work(&Epoch(self))?;
        fence(abi::MPI_MODE_NOSUCCEED).map(|()| value)
    }

    /// Runs `work` while this rank alone has the lock of one rank's part. That rank need make no call.
    #[track_caller]
    pub fn lock<R>(&mut self, rank: usize, work: impl FnOnce(&Epoch<T>) -> Result<R>) -> Result<R> {
        self.lock_as(abi::MPI_LOCK_EXCLUSIVE, rank, work)
    }

    /// The same with a lock that others may share.
    #[track_caller]
    pub fn lock_shared<R>(
        &mut self,
        rank: usize,
        work: impl FnOnce(&Epoch<T>) -> Result<R>,
    ) -> Result<R> {
        self.lock_as(abi::MPI_LOCK_SHARED, rank, work)
    }

    /// The same with the shared locks of all ranks.
    #[track_caller]
    pub fn lock_all<R>(&mut self, work: impl FnOnce(&Epoch<T>) -> Result<R>) -> Result<R> {
        machine::note_caller();
        // SAFETY: the call takes no pointer.
        unsafe { call!(MPI_Win_lock_all(0, self.handle))? };
        let outcome = work(&Epoch(self));
        // SAFETY: nor does this one.
        let end = unsafe { call!(MPI_Win_unlock_all(self.handle)) };
        outcome.and_then(|value| end.map(|()| value))
    }

    #[track_caller]
    fn lock_as<R>(
        &mut self,
        mode: c_int,
        rank: usize,
        work: impl FnOnce(&Epoch<T>) -> Result<R>,
    ) -> Result<R> {
        machine::note_caller();
        let rank = self.comm.member(rank)?;
        // SAFETY: the call takes no pointer.
        unsafe { call!(MPI_Win_lock(mode, rank, 0, self.handle))? };
        let outcome = work(&Epoch(self));
        // SAFETY: nor does this one.
        let end = unsafe { call!(MPI_Win_unlock(rank, self.handle)) };
        outcome.and_then(|value| end.map(|()| value))
    }
}

/// The operations on a [`Window`]. Each names a rank, and the index of an item in that rank's part. A write
/// has arrived when the epoch has ended. Where writes of two ranks meet, only the atomic ones are whole.
pub struct Epoch<'window, T>(&'window Window<'window, T>);

impl<T: Plain> Epoch<'_, T> {
    /// Waits for the operation that `start` makes of a target, a displacement, a window and a request's place.
    #[track_caller]
    fn run(
        &self,
        rank: usize,
        index: usize,
        start: impl FnOnce(c_int, isize, Handle, *mut Handle) -> Result,
    ) -> Result {
        machine::note_caller();
        let mut request = Live::NULL;
        start(
            self.0.comm.member(rank)?,
            index.min(isize::MAX as usize) as isize,
            self.0.handle,
            request.place(),
        )?;
        request.wait().map(drop)
    }

    /// Writes `data` there.
    #[track_caller]
    pub fn put<B: Buffer<Item = T> + ?Sized>(&self, data: &B, rank: usize, index: usize) -> Result {
        let (data, len, datatype) = plain::data(data.items())?;
        // SAFETY: the items are borrowed until the request has ended, and the library checks the target's.
        self.run(rank, index, |target, at, window, request| unsafe {
            call!([len] MPI_Rput(data, len, datatype, target, at, len, datatype, window, request))
        })
    }

    /// Fills `room` from there.
    #[track_caller]
    pub fn get<B: Buffer<Item = T> + ?Sized>(
        &self,
        room: &mut B,
        rank: usize,
        index: usize,
    ) -> Result {
        let (room, len, datatype) = plain::room(room.items_mut())?;
        // SAFETY: as in `put`.
        self.run(rank, index, |target, at, window, request| unsafe {
            call!([len] MPI_Rget(room, len, datatype, target, at, len, datatype, window, request))
        })
    }

    /// Combines `data` with the items there, atomically for each.
    #[track_caller]
    pub fn accumulate<B: Buffer<Item = T> + ?Sized>(
        &self,
        data: &B,
        op: impl Predefined<T>,
        rank: usize,
        index: usize,
    ) -> Result {
        let ((data, len, datatype), op) = (plain::data(data.items())?, handle_of(op));
        // SAFETY: as in `put`.
        self.run(rank, index, |target, at, window, request| unsafe {
            call!([len] MPI_Raccumulate(data, len, datatype, target, at, len, datatype, op, window, request))
        })
    }

    /// The same for one item, whose old value it returns.
    #[track_caller]
    pub fn fetch_and_op(
        &self,
        value: T,
        op: impl Predefined<T>,
        rank: usize,
        index: usize,
    ) -> Result<T> {
        let (datatype, op, mut old) = (plain::datatype::<T>()?, handle_of(op), value);
        let (data, room) = ((&raw const value).cast(), (&raw mut old).cast());
        // SAFETY: as in `put`.
        self.run(rank, index, |target, at, window, request| unsafe {
            call!(MPI_Rget_accumulate(
                data, 1, datatype, room, 1, datatype, target, at, 1, datatype, op, window, request
            ))
        })?;
        Ok(old)
    }

    /// Under a lock: atomically replaces an integer if it is `expected`, and returns its old value.
    #[track_caller]
    pub fn compare_and_swap(&self, expected: T, new: T, rank: usize, index: usize) -> Result<T> {
        machine::note_caller();
        let (datatype, target, window, mut old) = (
            plain::datatype::<T>()?,
            self.0.comm.member(rank)?,
            self.0.handle,
            new,
        );
        let at = isize::try_from(index).map_err(|_| {
            Error::new(
                ErrorKind::Window,
                format_args!("no window has item {index}"),
            )
        })?;
        // SAFETY: the first flush shows that the target is locked, so the second ends the operation.
        unsafe {
            call!(MPI_Win_flush(target, window))?;
            call!(MPI_Compare_and_swap(
                (&raw const new).cast(),
                (&raw const expected).cast(),
                (&raw mut old).cast(),
                datatype,
                target,
                at,
                window
            ))?;
            call!(MPI_Win_flush(target, window))?;
        }
        Ok(old)
    }

    /// Under a lock: waits until this rank's writes have arrived.
    #[track_caller]
    pub fn flush(&self) -> Result {
        machine::note_caller();
        // SAFETY: the call takes no pointer.
        unsafe { call!(MPI_Win_flush_all(self.0.handle)) }
    }
}

impl<T> fmt::Debug for Window<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Window").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Epoch<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Epoch").finish_non_exhaustive()
    }
}
