//! The calls on a session that is open. [`Process`](super::Process) opens and closes them.

use alloc::rc::Rc;
use alloc::string::ToString;
use core::cell::{Cell, RefCell};

use moc_calls::{Problem, abi};

use super::base::argument::{At, Text, Wide};
use super::base::error::{Error, Origin, Outcome};
use super::base::handle::{Handle, Handled, Kind, Table};
use super::base::machine::Machine;
use super::object::comm::Comm;
use super::object::info::Info;
use super::state::Mpi;

/// The process sets, in the order of `Mpi::predefined`.
const SETS: [&[u8]; 2] = [b"mpi://WORLD", b"mpi://SELF"];

pub const THREAD_LEVELS: [(&[u8], i32); 4] = [
    (b"MPI_THREAD_SINGLE", abi::MPI_THREAD_SINGLE),
    (b"MPI_THREAD_FUNNELED", abi::MPI_THREAD_FUNNELED),
    (b"MPI_THREAD_SERIALIZED", abi::MPI_THREAD_SERIALIZED),
    (b"MPI_THREAD_MULTIPLE", abi::MPI_THREAD_MULTIPLE),
];

pub struct Session {
    origin: Cell<Origin>,
    thread_level: i32,
    /// The address and the size of its buffer for buffered sends.
    buffer: Cell<Option<(*mut u8, i64)>>,
}

impl Handled for Rc<Session> {
    const KIND: Kind = Kind::Session;
}

impl Session {
    pub(super) fn origin(&self) -> Origin {
        self.origin.get()
    }
}

impl<M: Machine> Mpi<M> {
    /// They are an extension of `MPI_COMM_SELF`.
    #[inline(never)]
    fn sessions(&self) -> Rc<RefCell<Table<Rc<Session>>>> {
        self.predefined[1].extension_or_default()
    }

    pub(super) fn has_sessions(&self) -> bool {
        self.sessions().borrow().len() > 0
    }

    pub(super) fn add_session(&self, errhandler: Handle, thread_level: i32) -> Handle {
        let sessions = self.sessions();
        let origin = Cell::new(Origin {
            comm: sessions.borrow().next_handle(),
            errhandler,
        });
        sessions.borrow_mut().insert(Rc::new(Session {
            origin,
            thread_level,
            buffer: Cell::new(None),
        }))
    }

    pub(super) fn remove_session(&self, handle: At<&Cell<Handle>>) -> Outcome {
        self.session_detach_buffer(self.session(handle.get())?)?;
        self.sessions()
            .borrow_mut()
            .remove(handle.0.replace(Handle::NO_SESSION));
        Ok(())
    }

    pub fn session(&self, handle: At<Handle>) -> Outcome<Rc<Session>> {
        let found = self.sessions().borrow().get(handle.0).cloned();
        found.ok_or_else(|| handle.reject(Problem::BadSession))
    }

    /// The same error for a session's handler, if the handle is a session's.
    #[cold]
    pub fn blame_session(&self, error: Error, handle: Handle) -> Error {
        match self.sessions().borrow().get(handle) {
            Some(session) => error.arising_in(session.origin()),
            None => error,
        }
    }

    fn process_set(&self, name: At<&[u8]>) -> Outcome<&Comm> {
        let index = SETS.iter().position(|it| it.eq_ignore_ascii_case(name.0));
        Ok(&self.predefined[index.ok_or_else(|| name.part(0).reject(Problem::NoSuchSet))?])
    }

    pub fn session_get_num_psets(&self, _session: Rc<Session>) -> Outcome<usize> {
        Ok(SETS.len())
    }

    pub fn session_get_nth_pset(&self, _session: Rc<Session>, index: At<i32>) -> Outcome<Text> {
        Ok(SETS[index.below(SETS.len(), Problem::OutOfRange)?].into())
    }

    pub fn session_get_pset_info(&self, _session: Rc<Session>, name: At<&[u8]>) -> Outcome<Info> {
        let mut info = Info::default();
        info.set(
            b"mpi_size",
            self.process_set(name)?.size().to_string().as_bytes(),
        );
        Ok(info)
    }

    pub fn group_from_session_pset(
        &self,
        _session: Rc<Session>,
        name: At<&[u8]>,
    ) -> Outcome<Handle> {
        self.comm_group(self.process_set(name)?)
    }

    pub fn session_get_info(&self, session: Rc<Session>) -> Outcome<Info> {
        let level = THREAD_LEVELS.iter().find(|it| it.1 == session.thread_level);
        Ok(Info::default()
            .with_defaults(&[(b"thread_level", level.unwrap_or(&THREAD_LEVELS[0]).0)]))
    }

    pub fn session_set_errhandler(&self, session: Rc<Session>, errhandler: Handle) -> Outcome {
        session.origin.update(|origin| Origin {
            errhandler,
            ..origin
        });
        Ok(())
    }

    pub fn session_get_errhandler(&self, session: Rc<Session>) -> Outcome<Handle> {
        Ok(session.origin().errhandler)
    }

    /// The largest buffer of any session serves every communicator.
    fn set_session_buffer(
        &self,
        session: &Session,
        buffer: Option<(*mut u8, i64)>,
    ) -> Option<(*mut u8, i64)> {
        let old = session.buffer.replace(buffer);
        let room = |(address, size): (*mut u8, i64)| {
            if address.addr() == abi::MPI_BUFFER_AUTOMATIC {
                i64::MAX
            } else {
                size
            }
        };
        let largest = self
            .sessions()
            .borrow()
            .iter()
            .filter_map(|it| it.1.buffer.get())
            .map(room)
            .max();
        self.outbox().session_bytes.set(largest.unwrap_or(0));
        old
    }

    pub fn session_attach_buffer(
        &self,
        session: Rc<Session>,
        address: *mut u8,
        size: Wide,
    ) -> Outcome {
        if session.buffer.get().is_some() {
            return Err(Error::of(Problem::BufferAttached));
        }
        let size = if address.addr() == abi::MPI_BUFFER_AUTOMATIC {
            0
        } else {
            size.value()
        };
        self.set_session_buffer(&session, Some((address, size)));
        Ok(())
    }

    pub fn session_detach_buffer(&self, session: Rc<Session>) -> Outcome<(*mut u8, i64)> {
        if session.buffer.get().is_some() {
            self.buffer_flush()?;
        }
        Ok(self.set_session_buffer(&session, None).unwrap_or_default())
    }

    pub fn session_flush_buffer(&self, _session: Rc<Session>) -> Outcome {
        self.buffer_flush()
    }

    pub fn session_iflush_buffer(&self, _session: Rc<Session>) -> Outcome<Handle> {
        self.buffer_iflush()
    }
}
