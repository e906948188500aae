//! A recorder's communicators, and its transfers under way.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::mem;

use crate::ffi::call;
use crate::peer::sealed::Tag as _;
use crate::requests::Live;
use crate::{Comm, Destination, Result, Source, Status, Tag, plain};

pub struct Links<'job> {
    /// Sends that nobody waits for yet.
    outbox: RefCell<VecDeque<Transfer>>,
    pub forward: Comm<'job>,
    /// Apart from `forward`, where a slower rank may still have a wildcard.
    pub reverse: Comm<'job>,
    /// The ranks in the opposite order, in which adjoints are scanned.
    pub mirror: Comm<'job>,
}

impl<'job> Links<'job> {
    pub fn new(comm: &Comm<'job>) -> Result<Self> {
        Ok(Self {
            outbox: RefCell::default(),
            forward: comm.duplicate()?,
            reverse: comm.duplicate()?,
            mirror: comm.split(0, comm.size() - comm.rank())?,
        })
    }

    /// Keeps a send until it has ended, and lets go of earlier ones that have.
    pub fn post(&self, send: Transfer) {
        let mut outbox = self.outbox.borrow_mut();
        outbox.push_back(send);
        while outbox.pop_front_if(|send| send.request.is_done()).is_some() {}
    }

    /// Waits for all sends.
    pub fn flush(&self) -> Result {
        (self.outbox.take().into_iter()).try_for_each(|send| send.wait().map(drop))
    }
}

/// A request that owns its buffer, and so needs no scope.
pub struct Transfer {
    request: Live,
    values: Vec<f64>,
}

impl Transfer {
    pub fn send(comm: &Comm, values: Vec<f64>, to: impl Destination, tag: u32) -> Result<Self> {
        let (data, len, datatype) = plain::data(&values)?;
        let (to, tag, mut request) = (to.raw_rank(comm)?, tag.raw_tag()?, Live::NULL);
        // SAFETY: the values are neither used nor freed until the request has ended.
        unsafe {
            call!([len] MPI_Isend(data, len, datatype, to, tag, comm.handle, request.place()))?
        };
        Ok(Self { request, values })
    }

    pub fn receive(comm: &Comm, len: usize, from: impl Source, tag: impl Tag) -> Result<Self> {
        let mut values = alloc::vec![0.0; len];
        let (room, len, datatype) = plain::room(&mut values)?;
        let (from, tag, mut request) = (from.raw_rank(comm)?, tag.raw_tag()?, Live::NULL);
        // SAFETY: the values are neither used nor freed until the request has ended.
        unsafe {
            call!([len] MPI_Irecv(room, len, datatype, from, tag, comm.handle, request.place()))?
        };
        Ok(Self { request, values })
    }

    pub fn is_done(&self) -> bool {
        self.request.is_done()
    }

    /// Gives the buffer back.
    pub fn wait(mut self) -> Result<(Vec<f64>, Status)> {
        let status = Status::received(&self.request.take().wait()?, size_of::<f64>())?;
        Ok((mem::take(&mut self.values), status))
    }

    /// As [`wait`](Self::wait), but it gives `None` for a receive that could be withdrawn.
    pub fn cancel(mut self) -> Result<Option<(Vec<f64>, Status)>> {
        let Some(status) = self.request.take().cancel()? else {
            return Ok(None);
        };
        let status = Status::received(&status, size_of::<f64>())?;
        Ok(Some((mem::take(&mut self.values), status)))
    }
}

/// It never waits, which would hide the error that has led to it. It leaks the buffer instead.
impl Drop for Transfer {
    fn drop(&mut self) {
        let request = self.request.take();
        if request.is_null() {
        } else if request.is_done() {
            _ = request.wait();
        } else {
            request.detach();
            mem::forget(mem::take(&mut self.values));
        }
    }
}
