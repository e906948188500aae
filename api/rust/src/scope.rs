//! Sends and receives that do not block.
//!
//! The scope owns every request, and a [`Request`] is only a ticket for one. So the borrows of the
//! buffers last as long as the requests, whatever becomes of the tickets.

use alloc::vec::Vec;
use core::ffi::c_int;
use core::fmt;
use core::marker::PhantomData;
use core::ptr::NonNull;

use smallvec::SmallVec;

use crate::ffi::{Handle, RawStatus, call};
use crate::peer::sealed::Tag as _;
use crate::plain::{self, item_bytes};
use crate::requests::{INLINE, Live, Requests, SEND};
use crate::{Buffer, Comm, Destination, Plain, Result, Source, Status, Tag, machine};

/// # Without blocking
impl Comm<'_> {
    /// Runs `work`, which may start sends and receives, and then waits for all that remain.
    ///
    /// ```
    /// # moc::test(3, |world| {
    /// let left = world.rank().checked_sub(1);
    /// let right = Some(world.rank() + 1).filter(|&rank| rank < world.size());
    /// let (edge, mut halo) = ([world.rank(); 4], [0_usize; 4]);
    /// world.scope(|scope| {
    ///     scope.irecv(&mut halo, left, 0)?;
    ///     scope.isend(&edge, right, 0)?;
    ///     // Compute on the interior here.
    ///     Ok(())
    /// })?;
    /// assert_eq!(halo, [left.unwrap_or(0); 4]);
    /// # Ok(()) });
    /// ```
    ///
    /// If `work` fails or panics, the requests that have not matched are withdrawn, and the others
    /// are waited for. Withdrawing a send waits for its receiver to call the library.
    ///
    /// # What does not compile
    ///
    /// A buffer stays borrowed to the end of the scope, even if its request is forgotten. It cannot
    /// be read while a receive may write it,
    ///
    /// ```compile_fail,E0502
    /// # moc::run(|world| {
    /// let mut room = vec![0; 4];
    /// world.scope(|scope| {
    ///     std::mem::forget(scope.irecv(&mut room, 0, 0)?);
    ///     Ok(room.contains(&1))
    /// })
    /// # });
    /// ```
    ///
    /// or changed while a send may read it,
    ///
    /// ```compile_fail,E0502
    /// # moc::run(|world| {
    /// let mut data = vec![0; 4];
    /// world.scope(|scope| {
    ///     std::mem::forget(scope.isend(&data, 0, 0)?);
    ///     data.push(1);
    ///     Ok(())
    /// })
    /// # });
    /// ```
    ///
    /// or freed, by a panic or otherwise, before the scope has ended.
    ///
    /// ```compile_fail,E0597
    /// # moc::run::<()>(|world| {
    /// world.scope(|scope| {
    ///     let mut room = vec![0; 4];
    ///     scope.irecv(&mut room, 0, 0)?;
    ///     panic!()
    /// })
    /// # });
    /// ```
    ///
    /// Nor can a request leave its scope.
    ///
    /// ```compile_fail
    /// # moc::run(|world| {
    /// let request = world.scope(|scope| scope.isend(&1, 0, 0))?;
    /// request.wait()
    /// # });
    /// ```
    #[inline]
    #[track_caller]
    pub fn scope<'env, T>(
        &'env self,
        work: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> Result<T>,
    ) -> Result<T> {
        let requests = Requests::default();
        let scope = Scope {
            comm: self,
            requests: &requests,
            borrows: PhantomData,
        };
        let outcome = work(&scope);
        machine::note_caller();
        outcome.and_then(|value| requests.wait_all().map(|()| value))
    }
}

/// Starts sends, receives and collectives whose buffers are borrowed until [`Comm::scope`] returns.
pub struct Scope<'scope, 'env: 'scope> {
    pub(crate) comm: &'env Comm<'env>,
    requests: &'scope Requests,
    /// Neither lifetime may shrink, as in `std::thread::Scope`.
    borrows: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

impl<'scope> Scope<'scope, '_> {
    /// Starts what [`Comm::send`] does.
    #[inline]
    #[track_caller]
    pub fn isend<B: Buffer + ?Sized>(
        &'scope self,
        data: &'scope B,
        to: impl Destination,
        tag: u32,
    ) -> Result<Request<'scope, ()>> {
        machine::note_caller();
        let (data, len, datatype) = plain::data(data.items())?;
        let (to, tag, comm) = (to.raw_rank(self.comm)?, tag.raw_tag()?, self.comm.handle);
        let mut request = Live::NULL;
        // SAFETY: the items are borrowed for the scope, which does not end before the request.
        unsafe { call!([len] MPI_Isend(data, len, datatype, to, tag, comm, request.place()))? };
        Ok(self.without_result(request))
    }

    /// Starts what [`Comm::recv`] does. The request gives back the items of `room`, so that they can
    /// be used before the scope ends.
    #[inline]
    #[expect(clippy::type_complexity, reason = "it says what `wait` returns")]
    #[track_caller]
    pub fn irecv<B: Buffer + ?Sized>(
        &'scope self,
        room: &'scope mut B,
        from: impl Source,
        tag: impl Tag,
    ) -> Result<Request<'scope, (&'scope mut [B::Item], Status)>> {
        machine::note_caller();
        /// # Safety
        /// `room` is the address and the length of items that are borrowed for `'a`.
        #[inline(always)]
        unsafe fn conclude<'a, T: Plain>(
            room: NonNull<[u8]>,
            status: &RawStatus,
        ) -> Result<(&'a mut [T], Status)> {
            // SAFETY: as the caller promises.
            let items = unsafe { NonNull::slice_from_raw_parts(room.cast(), room.len()).as_mut() };
            Ok((items, Status::received(status, item_bytes::<T>())?))
        }

        let (room, len, datatype) = plain::room(room.items_mut())?;
        let (from, tag, comm) = (from.raw_rank(self.comm)?, tag.raw_tag()?, self.comm.handle);
        let mut request = Live::NULL;
        // SAFETY: the items are borrowed for the scope, which does not end before the request. A
        // slice's address is not null.
        let room = unsafe {
            call!([len] MPI_Irecv(room, len, datatype, from, tag, comm, request.place()))?;
            NonNull::new_unchecked(room)
        };
        Ok(Request {
            requests: self.requests,
            index: self.requests.insert(request, item_bytes::<B::Item>()),
            room: NonNull::slice_from_raw_parts(room, len),
            conclude: conclude::<B::Item>,
        })
    }

    /// Takes over the collective that `start` puts in its argument.
    ///
    /// # Safety
    /// `room` is the address and the length of items that are borrowed for the scope.
    #[expect(clippy::mut_from_ref, reason = "the items are not the scope's")]
    pub(crate) unsafe fn adopt<T: Plain>(
        &'scope self,
        (room, len): (*mut u8, usize),
        is_reduction: bool,
        start: impl FnOnce(*mut Handle) -> Result,
    ) -> Result<Request<'scope, &'scope mut [T]>> {
        let mut request = Live::NULL;
        start(request.place())?;
        // SAFETY: as the caller promises. A slice's address is not null.
        unsafe {
            let (room, index) = (
                NonNull::new_unchecked(room),
                self.requests.insert(request, SEND),
            );
            if is_reduction {
                self.requests.note_reduction(
                    index,
                    NonNull::slice_from_raw_parts(room, len * size_of::<T>()),
                );
            }
            Ok(Request {
                requests: self.requests,
                index,
                room: NonNull::slice_from_raw_parts(room, len),
                conclude: |room, _| {
                    Ok(NonNull::slice_from_raw_parts(room.cast(), room.len()).as_mut())
                },
            })
        }
    }

    /// Starts what [`Comm::barrier`] does.
    #[track_caller]
    pub fn ibarrier(&'scope self) -> Result<Request<'scope, ()>> {
        machine::note_caller();
        let mut request = Live::NULL;
        // SAFETY: the call writes only the request.
        unsafe { call!(MPI_Ibarrier(self.comm.handle, request.place()))? };
        Ok(self.without_result(request))
    }

    #[inline(always)]
    fn without_result(&'scope self, request: Live) -> Request<'scope, ()> {
        Request {
            requests: self.requests,
            index: self.requests.insert(request, SEND),
            room: NonNull::from(&[]),
            conclude: |_, _| Ok(()),
        }
    }
}

/// A send, a receive or a collective that has been started, and that ends with a `T`.
///
/// It need not be kept: the [`Scope`] waits for it, and returns its error.
pub struct Request<'scope, T> {
    requests: &'scope Requests,
    index: usize,
    /// The address of a receive's items, and their number.
    room: NonNull<[u8]>,
    /// To be called once, with `room`, when the request has ended.
    conclude: unsafe fn(NonNull<[u8]>, &RawStatus) -> Result<T>,
}

impl<T> Request<'_, T> {
    /// Waits for it to end.
    ///
    /// ```
    /// # moc::test(1, |world| {
    /// let mut room = [0; 4];
    /// world.scope(|scope| {
    ///     let request = scope.irecv(&mut room, moc::Any, moc::Any)?;
    ///     world.send(&[5, 6], 0, 0)?;
    ///     let (items, status) = request.wait()?;
    ///     assert_eq!(items[..status.len], [5, 6]);
    ///     Ok(())
    /// })
    /// # });
    /// ```
    #[inline]
    #[track_caller]
    pub fn wait(self) -> Result<T> {
        machine::note_caller();
        let status = self
            .requests
            .settle(self.index, self.requests.remove(self.index).wait())?;
        // SAFETY: the request has ended.
        unsafe { (self.conclude)(self.room, &status) }
    }

    /// Moves all messages on, and says whether [`wait`](Self::wait) would return at once.
    #[inline]
    #[track_caller]
    pub fn is_done(&self) -> bool {
        machine::note_caller();
        self.requests.is_done(self.index)
    }

    /// Withdraws it and gives `None`, if it has not matched or left. Otherwise it is
    /// [`wait`](Self::wait).
    #[track_caller]
    pub fn cancel(self) -> Result<Option<T>> {
        machine::note_caller();
        let status = self
            .requests
            .settle(self.index, self.requests.remove(self.index).cancel())?;
        // SAFETY: the request has ended.
        status
            .map(|status| unsafe { (self.conclude)(self.room, &status) })
            .transpose()
    }

    /// Waits for one of `requests`, removes it, and gives the index that it had with its outcome. It
    /// gives `None` if there are none.
    ///
    /// ```
    /// # moc::test(3, |world| {
    /// let mut ranks = [0_usize; 3];
    /// (0..3).try_for_each(|to| world.send(&world.rank(), to, 0))?;
    /// world.scope(|scope| {
    ///     let mut requests = Vec::new();
    ///     for (from, room) in ranks.iter_mut().enumerate() {
    ///         requests.push(scope.irecv(room, from, 0)?);
    ///     }
    ///     while let Some((_, outcome)) = moc::Request::wait_any(&mut requests) {
    ///         let (items, status) = outcome?;
    ///         assert_eq!(items, [status.source]);
    ///     }
    ///     Ok(())
    /// })
    /// # });
    /// ```
    #[track_caller]
    pub fn wait_any(requests: &mut Vec<Self>) -> Option<(usize, Result<T>)> {
        machine::note_caller();
        let handles = requests.iter().map(|it| it.requests.handle(it.index));
        let mut handles: SmallVec<[Handle; INLINE]> = handles.take(c_int::MAX as usize).collect();
        let (len, mut index, mut status) = (handles.len() as c_int, -1, RawStatus::default());
        // SAFETY: there are `len` live requests.
        let outcome = unsafe {
            call!(MPI_Waitany(
                len,
                handles.as_mut_ptr(),
                &mut index,
                &mut status
            ))
        };
        let index = usize::try_from(index).ok()?;
        let ended = requests.remove(index);
        ended.requests.remove(ended.index);
        let outcome = ended.requests.settle(ended.index, outcome);
        // SAFETY: that request has ended.
        Some((
            index,
            outcome.and_then(|()| unsafe { (ended.conclude)(ended.room, &status) }),
        ))
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Request<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request").finish_non_exhaustive()
    }
}
