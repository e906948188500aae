//! Buffered sends.

use alloc::rc::Rc;

use moc_calls::{Problem, abi};

use crate::datatype::Buffer;
use crate::mpi::base::argument::Wide;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::object::comm::Comm;
use crate::mpi::request::operation::Request;
use crate::mpi::request::outbox::Outbox;
use crate::mpi::state::Mpi;
use crate::types::Destination;

fn attach(outbox: &Outbox, address: *mut u8, size: Wide) -> Outcome {
    if outbox.attached.get().is_some() {
        return Err(Error::of(Problem::BufferAttached));
    }
    let is_automatic = address.addr() == abi::MPI_BUFFER_AUTOMATIC;
    outbox
        .attached
        .set(Some((address, if is_automatic { 0 } else { size.value() })));
    Ok(())
}

/// Sends through the communicator's own buffer, or else through the shared one.
fn send<M: Machine>(
    engine: &Engine<M>,
    shared: &Rc<Outbox>,
    buffer: &Buffer,
    to: Option<Destination>,
    comm: &Comm,
) -> Outcome {
    let own = comm
        .extension::<Outbox>()
        .filter(|it| it.attached.get().is_some());
    to.map_or(Ok(()), |to| {
        own.unwrap_or_else(|| shared.clone())
            .send(engine, buffer, to)
    })
}

impl<M: Machine> Mpi<M> {
    pub(in crate::mpi) fn outbox(&self) -> Rc<Outbox> {
        self.rare().outbox.get_or_init(Rc::default).clone()
    }

    fn flush(&self, outbox: Rc<Outbox>) -> Outcome {
        let flush = outbox.flush();
        self.engine.wait_until(|| flush.is_done());
        Ok(())
    }

    fn detach(&self, outbox: Rc<Outbox>) -> Outcome<(*mut u8, i64)> {
        self.flush(outbox.clone())?;
        Ok(outbox.attached.take().unwrap_or_default())
    }

    pub fn bsend(&self, buffer: Buffer, dest: Option<u32>, tag: i32, comm: &Comm) -> Outcome {
        send::<M>(
            &self.engine,
            &self.outbox(),
            &buffer,
            comm.to(dest, tag),
            comm,
        )
    }

    pub fn ibsend(
        &self,
        buffer: Buffer,
        dest: Option<u32>,
        tag: i32,
        comm: &Comm,
    ) -> Outcome<Handle> {
        self.bsend(buffer, dest, tag, comm).map(|()| Self::DONE)
    }

    pub fn bsend_init(
        &self,
        buffer: Buffer,
        dest: Option<u32>,
        tag: i32,
        comm: &Comm,
    ) -> Outcome<Handle> {
        let (to, shared) = (comm.to(dest, tag), self.outbox());
        self.keep(comm, move |engine, comm| {
            send::<M>(engine, &shared, &buffer, to, comm).map(|()| Request::Done)
        })
    }

    pub fn buffer_attach(&self, address: *mut u8, size: Wide) -> Outcome {
        attach(&self.outbox(), address, size)
    }

    pub fn buffer_detach(&self) -> Outcome<(*mut u8, i64)> {
        self.detach(self.outbox())
    }

    pub fn buffer_flush(&self) -> Outcome {
        self.flush(self.outbox())
    }

    pub fn buffer_iflush(&self) -> Outcome<Handle> {
        self.publish(|| Ok(Request::of(self.outbox().flush())))
    }

    pub fn comm_attach_buffer(&self, comm: &Comm, address: *mut u8, size: Wide) -> Outcome {
        attach(&comm.extension_or_default(), address, size)
    }

    pub fn comm_detach_buffer(&self, comm: &Comm) -> Outcome<(*mut u8, i64)> {
        self.detach(comm.extension_or_default())
    }

    pub fn comm_flush_buffer(&self, comm: &Comm) -> Outcome {
        self.flush(comm.extension_or_default())
    }

    pub fn comm_iflush_buffer(&self, comm: &Comm) -> Outcome<Handle> {
        self.publish(|| Ok(Request::of(comm.extension_or_default::<Outbox>().flush())))
    }
}
