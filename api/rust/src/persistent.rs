//! Requests that are made once and started many times.

use alloc::boxed::Box;
use core::fmt;
use core::marker::PhantomData;
use core::ptr::NonNull;

use moc_calls::abi::MPI_INFO_NULL;

use crate::ffi::{self, Handle, IN_PLACE, RawStatus, call};
use crate::peer::sealed::Tag as _;
use crate::plain::{self, item_bytes};
use crate::reduce::handle_of;
use crate::requests::Live;
use crate::{Comm, Destination, Plain, Predefined, Result, Source, Status, Tag, machine};

/// A transfer or a collective that can be started again and again. It owns its items, and lends them only
/// while it is not under way. Dropping it withdraws it, or else waits for it.
///
/// ```
/// # moc::test(2, |world| {
/// let other = 1 - world.rank();
/// let (mut edge, mut halo) = (world.send_init([0; 4], other, 0)?, world.recv_init([0; 4], other, 0)?);
/// let mut largest = world.all_reduce_init([0], moc::Max)?;
/// for step in 0..3 {
///     edge.wait()?.fill(step + world.rank());
///     halo.start()?;
///     edge.start()?;
///     largest.wait()?[0] = halo.wait()?[3];
///     largest.start()?;
///     assert_eq!(largest.wait()?, [step + 1]);
/// }
/// edge.wait().map(drop)
/// # });
/// ```
pub struct Persistent<'comm, T: Plain> {
    request: Live,
    /// A box, which the library may use while the request is active.
    items: NonNull<[T]>,
    is_active: bool,
    is_receive: bool,
    status: Option<Status>,
    comm: PhantomData<&'comm Comm<'comm>>,
}

impl<T: Plain> Persistent<'_, T> {
    /// `make` gets the items as C takes them, and a place for the request.
    fn new(
        items: Box<[T]>,
        is_receive: bool,
        make: impl FnOnce((*mut u8, usize, Handle), *mut Handle) -> Result,
    ) -> Result<Self> {
        let items = NonNull::from(Box::leak(items));
        let mut new = Self {
            request: Live::NULL,
            items,
            is_active: false,
            is_receive,
            status: None,
            comm: PhantomData,
        };
        let address = plain::address::<T>(items.as_ptr().cast(), items.len());
        make(
            (address, items.len(), plain::datatype::<T>()?),
            new.request.place(),
        )
        .map(|()| new)
    }

    /// Starts it, after waiting for its last start if that has not been done.
    #[track_caller]
    pub fn start(&mut self) -> Result {
        self.wait()?;
        // SAFETY: the request is inactive, and the items are not lent.
        unsafe { call!(MPI_Start(self.request.place()))? };
        self.is_active = true;
        Ok(())
    }

    /// Waits for it to end, if it is under way, and lends its items. After an error they are zeros.
    #[track_caller]
    pub fn wait(&mut self) -> Result<&mut [T]> {
        machine::note_caller();
        let (mut status, was_active) = (RawStatus::default(), core::mem::take(&mut self.is_active));
        let outcome = if was_active {
            self.request.wait_in_place(Some(&mut status))
        } else {
            Ok(())
        };
        // SAFETY: the request is inactive, and cannot be started while they are lent.
        let items = unsafe { self.items.as_mut() };
        outcome.inspect_err(|_| plain::clear(items))?;
        if was_active && self.is_receive {
            self.status = Some(Status::received(&status, item_bytes::<T>())?);
        }
        Ok(items)
    }

    /// Moves all messages on, and says whether [`wait`](Self::wait) would return at once.
    #[track_caller]
    pub fn is_done(&self) -> bool {
        machine::note_caller();
        !self.is_active || self.request.is_done()
    }

    /// For a receive: the message that it has last been found to have taken.
    pub fn status(&self) -> Option<Status> {
        self.status
    }
}

impl<T: Plain> Drop for Persistent<'_, T> {
    fn drop(&mut self) {
        if self.is_active {
            self.request.ask_to_cancel();
            _ = self.wait();
        }
        // SAFETY: the request is inactive, and `new` has leaked the box.
        unsafe {
            if !self.request.is_null() {
                ffi::MPI_Request_free(self.request.place());
            }
            drop(Box::from_raw(self.items.as_ptr()));
        }
    }
}

impl<T: Plain> fmt::Debug for Persistent<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Persistent").finish_non_exhaustive()
    }
}

/// # Persistent requests
///
/// Each takes its items, such as an array or a `Vec`. Making that of a collective is a collective.
impl Comm<'_> {
    /// Prepares what [`send`](Self::send) does.
    pub fn send_init<T: Plain>(
        &self,
        data: impl Into<Box<[T]>>,
        to: impl Destination,
        tag: u32,
    ) -> Result<Persistent<'_, T>> {
        let (to, tag) = (to.raw_rank(self)?, tag.raw_tag()?);
        // SAFETY: the request owns the items.
        Persistent::new(
            data.into(),
            false,
            |(data, len, datatype), request| unsafe {
                call!([len] MPI_Send_init(data, len, datatype, to, tag, self.handle, request))
            },
        )
    }

    /// Prepares what [`recv`](Self::recv) does.
    pub fn recv_init<T: Plain>(
        &self,
        room: impl Into<Box<[T]>>,
        from: impl Source,
        tag: impl Tag,
    ) -> Result<Persistent<'_, T>> {
        let (from, tag) = (from.raw_rank(self)?, tag.raw_tag()?);
        // SAFETY: the request owns the items.
        Persistent::new(room.into(), true, |(room, len, datatype), request| unsafe {
            call!([len] MPI_Recv_init(room, len, datatype, from, tag, self.handle, request))
        })
    }

    /// Prepares what [`broadcast`](Self::broadcast) does.
    pub fn broadcast_init<T: Plain>(
        &self,
        items: impl Into<Box<[T]>>,
        root: usize,
    ) -> Result<Persistent<'_, T>> {
        let root = self.member(root)?;
        // SAFETY: the request owns the items.
        Persistent::new(
            items.into(),
            false,
            |(room, len, datatype), request| unsafe {
                call!([len] MPI_Bcast_init(room, len, datatype, root, self.handle, MPI_INFO_NULL, request))
            },
        )
    }

    /// Prepares what [`all_reduce`](Self::all_reduce) does.
    pub fn all_reduce_init<T: Plain>(
        &self,
        items: impl Into<Box<[T]>>,
        op: impl Predefined<T>,
    ) -> Result<Persistent<'_, T>> {
        let op = handle_of(op);
        // SAFETY: the request owns the items.
        Persistent::new(
            items.into(),
            false,
            |(room, len, datatype), request| unsafe {
                call!([len] MPI_Allreduce_init(IN_PLACE, room, len, datatype, op, self.handle, MPI_INFO_NULL, request))
            },
        )
    }

    /// Prepares what [`all_gather`](Self::all_gather) does, in place: each rank fills its own block.
    pub fn all_gather_init<T: Plain>(
        &self,
        blocks: impl Into<Box<[T]>>,
    ) -> Result<Persistent<'_, T>> {
        Persistent::new(blocks.into(), false, |(room, total, datatype), request| {
            let len = total.div_ceil(self.size());
            self.require_blocks("all_gather_init", total, len)?;
            // SAFETY: the request owns the items, which are a block for every rank.
            unsafe {
                call!([len] MPI_Allgather_init(IN_PLACE, len, datatype, room, len, datatype, self.handle, MPI_INFO_NULL, request))
            }
        })
    }

    /// Prepares what [`all_to_all`](Self::all_to_all) does, in place: each block is replaced by the one that arrives.
    pub fn all_to_all_init<T: Plain>(
        &self,
        blocks: impl Into<Box<[T]>>,
    ) -> Result<Persistent<'_, T>> {
        Persistent::new(blocks.into(), false, |(room, total, datatype), request| {
            let len = total.div_ceil(self.size());
            self.require_blocks("all_to_all_init", total, len)?;
            // SAFETY: the request owns the items, which are a block for every rank.
            unsafe {
                call!([len] MPI_Alltoall_init(IN_PLACE, len, datatype, room, len, datatype, self.handle, MPI_INFO_NULL, request))
            }
        })
    }
}
