//! Sends and receives. A destination of `None` is `MPI_PROC_NULL`, and a tag of `None` is `MPI_ANY_TAG`.

use alloc::boxed::Box;
use core::cell::RefCell;

use crate::datatype::Buffer;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::base::status::{Completion, Status};
use crate::mpi::object::comm::{Comm, Source};
use crate::mpi::request::exchange::Exchange;
use crate::mpi::request::operation::Request;
use crate::mpi::request::persistent::{Persistent, Starter};
use crate::mpi::state::Mpi;
use crate::p2p::Mode;
use crate::types::{self, Data, Destination, Pattern};

impl<M: Machine> Mpi<M> {
    #[inline(always)]
    fn send_in(&self, mode: Mode, buffer: &Buffer, to: Option<Destination>) -> Outcome {
        // The mode stays a constant, so that an SPE links only the code for it.
        let Some(to) = to else { return Ok(()) };
        Ok(self.engine.send(buffer, to, mode)?)
    }

    #[inline(always)]
    pub fn send(&self, buffer: Buffer, dest: Option<u32>, tag: i32, comm: &Comm) -> Outcome {
        self.send_in(Mode::Standard, &buffer, comm.to(dest, tag))
    }

    #[inline(always)]
    pub fn ssend(&self, buffer: Buffer, dest: Option<u32>, tag: i32, comm: &Comm) -> Outcome {
        self.send_in(Mode::Synchronous, &buffer, comm.to(dest, tag))
    }

    #[inline(always)]
    pub fn isend(
        &self,
        buffer: Buffer,
        dest: Option<u32>,
        tag: i32,
        comm: &Comm,
    ) -> Outcome<Handle> {
        self.publish(|| {
            Request::send(
                &self.engine,
                &buffer,
                comm.to(dest, tag),
                Mode::Standard,
                comm,
            )
        })
    }

    /// The same for an array that has not left at once.
    ///
    /// # Safety
    /// `data` is readable and unchanged until the request has ended.
    #[inline(never)]
    pub unsafe fn isend_array(&self, data: Data, to: Destination, comm: &Comm) -> Outcome<Handle> {
        let mut requests = self.requests.borrow_mut();
        let insert = requests.vacancy().ok_or(types::Error::OutOfMemory)?;
        // SAFETY: as the caller promises. It neither waits nor calls the program.
        let send = unsafe { self.engine.start_standard_send(data, to)? };
        Ok(insert(Request::Transfer(send, comm.keep())))
    }

    pub fn issend(
        &self,
        buffer: Buffer,
        dest: Option<u32>,
        tag: i32,
        comm: &Comm,
    ) -> Outcome<Handle> {
        self.publish(|| {
            Request::send(
                &self.engine,
                &buffer,
                comm.to(dest, tag),
                Mode::Synchronous,
                comm,
            )
        })
    }

    fn require_free_id(&self, dest: Option<u32>) -> Outcome {
        dest.map_or(Ok(()), |_| Ok(self.engine.require_free_id()?))
    }

    pub fn moc_issend(
        &self,
        buffer: Buffer,
        dest: Option<u32>,
        tag: i32,
        comm: &Comm,
    ) -> Outcome<Handle> {
        self.require_free_id(dest)?;
        self.issend(buffer, dest, tag, comm)
    }

    pub fn moc_bsend(&self, buffer: Buffer, dest: Option<u32>, tag: i32, comm: &Comm) -> Outcome {
        self.require_free_id(dest)?;
        self.send_in(Mode::Buffered, &buffer, comm.to(dest, tag))
    }

    #[inline(always)]
    pub fn recv(
        &self,
        buffer: Buffer,
        source: Source,
        tag: Option<i32>,
        comm: &Comm,
    ) -> Outcome<Completion> {
        Ok(match comm.from(source, tag) {
            Some(from) => self.engine.receive(&buffer, from).into(),
            None => Status::NO_SOURCE.into(),
        })
    }

    #[inline(always)]
    pub fn irecv(
        &self,
        buffer: Buffer,
        source: Source,
        tag: Option<i32>,
        comm: &Comm,
    ) -> Outcome<Handle> {
        self.publish(|| Request::receive(&self.engine, &buffer, comm.from(source, tag), comm))
    }

    /// The same for an array, with every value in a register.
    ///
    /// # Safety
    /// `data` is writable, and left alone until the request has ended.
    #[inline(always)]
    pub unsafe fn irecv_array(&self, data: Data, from: Pattern, comm: &Comm) -> Outcome<Handle> {
        let mut requests = self.requests.borrow_mut();
        let insert = requests.vacancy().ok_or(types::Error::OutOfMemory)?;
        // SAFETY: as the caller promises. It neither waits nor calls the program.
        let receive = unsafe { self.engine.start_receive_array(data, from)? };
        Ok(insert(Request::Transfer(receive, comm.keep())))
    }

    /// Makes a persistent request.
    pub(crate) fn keep(
        &self,
        comm: &Comm,
        starter: impl Fn(&Engine<M>, &Comm) -> Outcome<Request<M>> + 'static,
    ) -> Outcome<Handle> {
        self.keep_boxed(comm, Box::new(starter))
    }

    #[cfg_attr(spu, cold)]
    #[inline(never)]
    fn keep_boxed(&self, comm: &Comm, starter: Box<Starter<M>>) -> Outcome<Handle> {
        self.publish(|| Ok(Request::of(Persistent::new(comm, starter))))
    }

    #[cfg_attr(spu, cold)]
    pub fn send_init(
        &self,
        buffer: Buffer,
        dest: Option<u32>,
        tag: i32,
        comm: &Comm,
    ) -> Outcome<Handle> {
        let to = comm.to(dest, tag);
        self.keep(comm, move |engine, comm| {
            Request::send(engine, &buffer, to, Mode::Standard, comm)
        })
    }

    pub fn ssend_init(
        &self,
        buffer: Buffer,
        dest: Option<u32>,
        tag: i32,
        comm: &Comm,
    ) -> Outcome<Handle> {
        let to = comm.to(dest, tag);
        self.keep(comm, move |engine, comm| {
            Request::send(engine, &buffer, to, Mode::Synchronous, comm)
        })
    }

    #[cfg_attr(spu, cold)]
    pub fn recv_init(
        &self,
        buffer: Buffer,
        source: Source,
        tag: Option<i32>,
        comm: &Comm,
    ) -> Outcome<Handle> {
        let from = comm.from(source, tag);
        self.keep(comm, move |engine, comm| {
            Request::receive(engine, &buffer, from, comm)
        })
    }

    #[expect(clippy::too_many_arguments, reason = "they are the standard's")]
    pub fn sendrecv(
        &self,
        outgoing: Buffer,
        dest: Option<u32>,
        send_tag: i32,
        incoming: Buffer,
        source: Source,
        tag: Option<i32>,
        comm: &Comm,
    ) -> Outcome<Completion> {
        Ok(match (comm.to(dest, send_tag), comm.from(source, tag)) {
            (Some(to), Some(from)) => self.engine.exchange(&outgoing, to, &incoming, from).into(),
            (None, Some(from)) => self.engine.receive(&incoming, from).into(),
            (to, None) => self
                .send_in(Mode::Standard, &outgoing, to)
                .map(|()| Status::NO_SOURCE.into())?,
        })
    }

    #[expect(clippy::too_many_arguments, reason = "they are the standard's")]
    pub fn isendrecv(
        &self,
        outgoing: Buffer,
        dest: Option<u32>,
        send_tag: i32,
        incoming: Buffer,
        source: Source,
        tag: Option<i32>,
        comm: &Comm,
    ) -> Outcome<Handle> {
        self.publish(|| {
            let send = Request::send(
                &self.engine,
                &outgoing,
                comm.to(dest, send_tag),
                Mode::Standard,
                comm,
            )?;
            match Request::receive(&self.engine, &incoming, comm.from(source, tag), comm) {
                Ok(receive) => {
                    let [send, receive] = [send, receive].map(RefCell::new);
                    Ok(Request::of(Exchange {
                        send,
                        receive,
                        comm: comm.keep(),
                    }))
                }
                Err(error) => {
                    if let Request::Transfer(send, _) = send {
                        self.engine.detach(send);
                    }
                    Err(error)
                }
            }
        })
    }

    pub fn sendrecv_replace(
        &self,
        buffer: Buffer,
        dest: Option<u32>,
        send_tag: i32,
        source: Source,
        tag: Option<i32>,
        comm: &Comm,
    ) -> Outcome<Completion> {
        self.send_in(Mode::Buffered, &buffer, comm.to(dest, send_tag))?;
        self.recv(buffer, source, tag, comm)
    }

    pub fn isendrecv_replace(
        &self,
        buffer: Buffer,
        dest: Option<u32>,
        send_tag: i32,
        source: Source,
        tag: Option<i32>,
        comm: &Comm,
    ) -> Outcome<Handle> {
        self.send_in(Mode::Buffered, &buffer, comm.to(dest, send_tag))?;
        self.irecv(buffer, source, tag, comm)
    }
}
