//! The requests that a scope owns.

use alloc::vec::Vec;
use core::cell::RefCell;
use core::ptr::NonNull;

use moc_calls::abi::MPI_REQUEST_NULL;
use smallvec::SmallVec;

use crate::ffi::{self, Handle, RawStatus, call};
use crate::{Result, Status};

/// A request that has not been ended, or the null one. Dropping it leaves the request running.
pub struct Live(Handle);

impl Live {
    pub const NULL: Self = Self(MPI_REQUEST_NULL);

    /// Where a call that starts a request puts it.
    #[inline(always)]
    pub fn place(&mut self) -> *mut Handle {
        &raw mut self.0
    }

    #[inline(always)]
    pub fn is_null(&self) -> bool {
        self.0 == MPI_REQUEST_NULL
    }

    #[inline(always)]
    pub fn take(&mut self) -> Self {
        core::mem::replace(self, Self::NULL)
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        let mut is_done = 0;
        // SAFETY: the request is live. If it has failed, `wait` will say so again.
        unsafe { ffi::MPI_Request_get_status(self.0, &mut is_done, core::ptr::null_mut()) };
        is_done != 0
    }

    /// The request has ended when this returns, even with an error.
    #[inline(always)]
    pub fn wait(mut self) -> Result<RawStatus> {
        let mut status = RawStatus::default();
        self.wait_in_place(Some(&mut status))?;
        Ok(status)
    }

    /// The same, and it leaves the null request unless this one is persistent.
    #[inline(always)]
    pub fn wait_in_place(&mut self, status: Option<&mut RawStatus>) -> Result {
        // SAFETY: the request is live or null.
        unsafe { call!(MPI_Wait(&mut self.0, status)) }
    }

    pub fn ask_to_cancel(&mut self) {
        // SAFETY: the request is live, and stays so.
        unsafe { ffi::MPI_Cancel(&mut self.0) };
    }

    /// As [`wait`](Self::wait), but it gives `None` for one that could be withdrawn.
    pub fn cancel(mut self) -> Result<Option<RawStatus>> {
        self.ask_to_cancel();
        let (status, mut is_cancelled) = (self.wait()?, 0);
        // SAFETY: the call writes only the flag.
        unsafe { call!(MPI_Test_cancelled(&status, &mut is_cancelled))? };
        Ok((is_cancelled == 0).then_some(status))
    }
}

/// So many requests need no allocation.
pub const INLINE: usize = 16;

/// The size of an item that marks a send, or a collective.
pub const SEND: usize = 0;

/// A table whose entries are used again, so that a scope may last for any number of requests.
/// Dropping it ends them all.
#[derive(Default)]
pub struct Requests(RefCell<Table>);

#[derive(Default)]
struct Table {
    entries: SmallVec<[Entry; INLINE]>,
    /// One more than the index of a free entry, or 0 if there is none.
    free: usize,
    /// The entries that are reductions, with their bytes. See [`plain::clear`](crate::plain::clear).
    reductions: Vec<(usize, NonNull<[u8]>)>,
}

impl Table {
    /// Notes that a request has ended.
    #[inline(always)]
    fn settle(&mut self, index: usize, has_failed: bool) {
        if let Some(place) = self.reductions.iter().position(|it| it.0 == index) {
            let (_, bytes) = self.reductions.swap_remove(place);
            if has_failed {
                // SAFETY: the scope still borrows them, and any bits are items.
                unsafe { bytes.cast::<u8>().write_bytes(0, bytes.len()) };
            }
        }
    }
}

struct Entry {
    request: Live,
    /// The bytes of a receive's item, or [`SEND`]. In a free entry, the next value of `free`.
    detail: usize,
}

impl Requests {
    /// Gives the index of the request's entry.
    #[inline(always)]
    pub fn insert(&self, request: Live, item_bytes: usize) -> usize {
        let table = &mut *self.0.borrow_mut();
        let entry = Entry {
            request,
            detail: item_bytes,
        };
        let Some(index) = table.free.checked_sub(1) else {
            let index = table.entries.len();
            table.entries.push(entry);
            return index;
        };
        table.free = core::mem::replace(&mut table.entries[index], entry).detail;
        index
    }

    /// # Safety
    /// The bytes are plain items that the scope borrows, and that the entry's request may write.
    pub unsafe fn note_reduction(&self, index: usize, bytes: NonNull<[u8]>) {
        self.0.borrow_mut().reductions.push((index, bytes));
    }

    /// To be called with the outcome of a request that has been removed.
    #[inline(always)]
    pub fn settle<T>(&self, index: usize, outcome: Result<T>) -> Result<T> {
        self.0.borrow_mut().settle(index, outcome.is_err());
        outcome
    }

    #[inline(always)]
    pub fn remove(&self, index: usize) -> Live {
        let table = &mut *self.0.borrow_mut();
        let entry = &mut table.entries[index];
        entry.detail = core::mem::replace(&mut table.free, index + 1);
        entry.request.take()
    }

    #[inline]
    pub fn handle(&self, index: usize) -> Handle {
        self.0.borrow().entries[index].request.0
    }

    #[inline]
    pub fn is_done(&self, index: usize) -> bool {
        self.0.borrow().entries[index].request.is_done()
    }

    /// Waits for each request, up to the first that fails.
    #[inline]
    pub fn wait_all(&self) -> Result {
        let Table {
            entries,
            reductions,
            ..
        } = &mut *self.0.borrow_mut();
        let mut status = RawStatus::default();
        for entry in entries.iter_mut().filter(|entry| !entry.request.is_null()) {
            if entry.detail == SEND {
                entry.request.wait_in_place(None)?;
            } else {
                entry.request.wait_in_place(Some(&mut status))?;
                Status::received(&status, entry.detail)?;
            }
        }
        entries.clear();
        reductions.clear();
        Ok(())
    }

    /// Withdraws the requests that have not matched, and waits for the others.
    #[cold]
    pub fn give_up(&self) {
        let mut entries = core::mem::take(&mut self.0.borrow_mut().entries);
        entries.retain(|entry| !entry.request.is_null());
        entries
            .iter_mut()
            .for_each(|entry| entry.request.ask_to_cancel());
        entries
            .into_iter()
            .for_each(|entry| _ = entry.request.wait());
        let table = &mut *self.0.borrow_mut();
        while let Some(&(index, _)) = table.reductions.last() {
            table.settle(index, true);
        }
    }
}

impl Drop for Requests {
    #[inline]
    fn drop(&mut self) {
        if !self.0.get_mut().entries.is_empty() {
            self.give_up();
        }
    }
}
