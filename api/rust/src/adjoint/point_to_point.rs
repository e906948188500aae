//! Sends and receives.
//!
//! A message ends with a ticket: the number of the sender's step. Its adjoint goes back to the rank
//! that it really came from, with the ticket as its tag. So wildcards, and the order in which
//! requests ended, do not matter in reverse.
//!
//! A send is recorded where it starts, and a receive where it ends. In reverse, the one waits for its
//! adjoint and the other sends it without waiting. Each wait then reverses something that happened
//! in that order before, so the sweep cannot deadlock.

use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use super::transfer::Transfer;
use super::{Recorder, Tool, store};
use crate::machine::Site;
use crate::{Destination, Error, ErrorKind, Result, Source, Status, Tag};

/// # Point-to-point
impl<T: Tool> Recorder<'_, T> {
    /// As [`Comm::send`](crate::Comm::send).
    #[track_caller]
    pub fn send(&self, data: &[T::Var], to: impl Destination, tag: u32) -> Result {
        let _pinned = Site::current().pin();
        self.start_send(data, to, tag)?.wait().map(drop)
    }

    /// As [`Comm::recv`](crate::Comm::recv). Wildcards and short messages differentiate too.
    #[track_caller]
    pub fn recv(&self, room: &mut [T::Var], from: impl Source, tag: impl Tag) -> Result<Status> {
        self.irecv(room, from, tag)?.wait()
    }

    /// As [`Comm::send_recv`](crate::Comm::send_recv).
    #[track_caller]
    pub fn send_recv(
        &self,
        data: &[T::Var],
        to: impl Destination,
        send_tag: u32,
        room: &mut [T::Var],
        from: impl Source,
        recv_tag: impl Tag,
    ) -> Result<Status> {
        let _pinned = Site::current().pin();
        // Both peers are checked before anything is sent or taken.
        from.raw_rank(&self.links.forward)?;
        recv_tag.raw_tag()?;
        let send = self.start_send(data, to, send_tag)?;
        let status = self.recv(room, from, recv_tag)?;
        send.wait().map(|_| status)
    }

    /// Sends without waiting. The recorder keeps a copy of the values until they have left, so there
    /// is no request to wait for.
    #[track_caller]
    pub fn isend(&self, data: &[T::Var], to: impl Destination, tag: u32) -> Result {
        let _pinned = Site::current().pin();
        self.links.outbox.post(self.start_send(data, to, tag)?);
        Ok(())
    }

    /// Starts a receive, whose [`wait`](Request::wait) writes `room`.
    ///
    /// ```
    /// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tape/mod.rs"));
    /// # use moc::adjoint::{Recorder, Tool};
    /// # fn main() { moc::test(2, |world| {
    /// # let tape = &Tape::default();
    /// # let recorder = Recorder::new(world, tape)?;
    /// let x = tape.variable(3.0);
    /// let mut theirs = [x];
    /// let request = recorder.irecv(&mut theirs, moc::Any, 0)?;
    /// recorder.isend(&[x * x], 1 - world.rank(), 0)?;
    /// request.wait()?;
    ///
    /// tape.add_adjoint(&theirs[0], 1.0);
    /// recorder.reverse()?;
    /// assert_eq!(tape.adjoint(&x), 6.0);
    /// # Ok(()) }) }
    /// ```
    #[track_caller]
    pub fn irecv<'a>(
        &'a self,
        room: &'a mut [T::Var],
        from: impl Source,
        tag: impl Tag,
    ) -> Result<Request<'a, T>> {
        let _pinned = Site::current().pin();
        let transfer = Transfer::receive(&self.links.forward, room.len() + 1, from, tag)?;
        Ok(Request {
            recorder: self,
            room,
            transfer: Some(transfer),
            site: Site::current(),
        })
    }

    fn start_send(&self, data: &[T::Var], to: impl Destination, tag: u32) -> Result<Transfer> {
        let ticket = i32::try_from(self.recording.steps.borrow().len())
            .map_err(|_| Error::other("a recording holds at most i32::MAX calls"))?
            as u32;
        let values = data.iter().map(|var| self.recording.tool.value(var));
        let message = values.chain([ticket.into()]).collect();
        let transfer = Transfer::send(&self.links.forward, message, to, tag)?;
        if let Ok(receiver) = usize::try_from(to.raw_rank(&self.links.forward)?) {
            let len = data.len();
            self.record(data, &[], move |links, _| {
                let mut adjoints = vec![0.0; len];
                links.reverse.recv(&mut adjoints, receiver, ticket)?;
                Ok(adjoints)
            });
        }
        Ok(transfer)
    }
}

/// A receive of variables that has been started.
///
/// Dropping it withdraws the receive or, if that has matched already, completes it.
#[must_use = "dropping it withdraws the receive"]
pub struct Request<'a, T: Tool> {
    recorder: &'a Recorder<'a, T>,
    room: &'a mut [T::Var],
    /// `None` once it has ended.
    transfer: Option<Transfer>,
    site: Site,
}

impl<T: Tool> Request<'_, T> {
    /// Waits for the message, and writes a new variable for each of its values.
    #[track_caller]
    pub fn wait(mut self) -> Result<Status> {
        let _pinned = Site::current().pin();
        let Some(transfer) = self.transfer.take() else {
            unreachable!("a request ends only once")
        };
        let (message, status) = transfer.wait().map_err(|error| match error.kind() {
            // The library's own count would include the ticket.
            ErrorKind::Length => {
                let len = self.room.len();
                let message = format_args!(
                    "a message has more than the {len} variables that its buffer holds"
                );
                Error::new(ErrorKind::Length, message)
            }
            _ => error,
        })?;
        Ok(self.deliver(&message, status))
    }

    /// Moves all messages on, and says whether [`wait`](Self::wait) would return at once.
    #[track_caller]
    pub fn is_done(&self) -> bool {
        let _pinned = Site::current().pin();
        self.transfer.as_ref().is_none_or(Transfer::is_done)
    }

    fn deliver(&mut self, message: &[f64], mut status: Status) -> Status {
        // Only a receive from nobody has no ticket.
        if let Some((&ticket, values)) = message[..status.len].split_last() {
            let (sender, ticket) = (status.source, ticket as u32);
            let vars = self.recorder.record(&[], values, move |links, adjoints| {
                let send = Transfer::send(&links.reverse, adjoints, sender, ticket)?;
                links.outbox.post(send);
                Ok(Vec::new())
            });
            store(self.room, vars);
            status.len = values.len();
        }
        status
    }
}

impl<T: Tool> Drop for Request<'_, T> {
    fn drop(&mut self) {
        let _pinned = self.site.pin();
        if let Some(Ok(Some((message, status)))) = self.transfer.take().map(Transfer::cancel) {
            self.deliver(&message, status);
        }
    }
}

impl<T: Tool> fmt::Debug for Request<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request").finish_non_exhaustive()
    }
}
