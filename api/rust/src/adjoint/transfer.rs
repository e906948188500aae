//! Requests that own their buffers, and so need no scope.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::mem;

use crate::ffi::call;
use crate::job::{JobLocal, at_end};
use crate::peer::sealed::Tag as _;
use crate::requests::Live;
use crate::{Comm, Destination, Result, Source, Status, Tag, plain};

/// A send or a receive of numbers.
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

/// It never waits, which would hide the error that has led to it. The job takes it over.
impl Drop for Transfer {
    fn drop(&mut self) {
        if !self.request.is_null() {
            at_end(end_orphans);
            let mut orphans = ORPHANS.0.borrow_mut();
            orphans.push((self.request.take(), mem::take(&mut self.values)));
            for (request, _values) in orphans.extract_if(.., |(request, _)| request.is_done()) {
                _ = request.wait();
            }
        }
    }
}

/// What is left of the transfers that were dropped before they had ended.
static ORPHANS: JobLocal<Vec<(Live, Vec<f64>)>> = JobLocal(RefCell::new(Vec::new()));

/// Waits for them, at the end of the job.
fn end_orphans() -> Result {
    let mut orphans = ORPHANS.0.borrow_mut();
    while let Some((request, _values)) = orphans.pop() {
        request.wait()?;
    }
    Ok(())
}

/// Sends that nobody waits for yet.
#[derive(Default)]
pub struct Outbox(RefCell<VecDeque<Transfer>>);

impl Outbox {
    /// Keeps a send until it has ended, and lets go of earlier ones that have.
    pub fn post(&self, send: Transfer) {
        let mut sends = self.0.borrow_mut();
        sends.push_back(send);
        while let Some(ended) = sends.pop_front_if(|send| send.is_done()) {
            _ = ended.wait();
        }
    }

    /// Waits for all of them.
    pub fn flush(&self) -> Result {
        let mut sends = self.0.take().into_iter();
        sends.try_for_each(|send| send.wait().map(drop))
    }
}
