//! One rank's MPI, and finding the objects behind its handles.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, OnceCell, RefCell};

use moc_calls::{Problem, abi};

use super::base::argument::At;
use super::base::error::{Error, Outcome};
use super::base::handle::{Handle, Handled, Kind, Table};
use super::base::machine::{Engine, Machine};
use super::object::attribute::Key;
use super::object::comm::Comm;
use super::object::context::Contexts;
use super::object::datatype::Type;
use super::object::group::Group;
use super::object::operator::UserDefined;
use super::request::freed::Freed;
use super::request::operation::Request;
use super::request::outbox::Outbox;
use super::rma::Windows;
use crate::p2p::MatchedMessage;
use crate::types::Communicator;

/// A rank between `MPI_Init` and `MPI_Finalize`. One thread at a time uses it: with
/// `MPI_THREAD_MULTIPLE`, the one that holds the engine's lock. A wait and a callback release that
/// lock, so no table stays borrowed across either.
pub struct Mpi<M: Machine> {
    pub engine: Engine<M>,
    /// `MPI_COMM_WORLD` and `MPI_COMM_SELF`.
    pub(super) predefined: [Rc<Comm>; 2],
    pub(super) requests: RefCell<Table<Request<M>>>,
    pub(super) comms: RefCell<Table<Rc<Comm>>>,
    pub(super) types: RefCell<Table<Type>>,
    pub(super) groups: RefCell<Table<Group>>,
    pub(super) operators: RefCell<Table<UserDefined>>,
    pub(super) windows: OnceCell<Rc<Windows>>,
    pub(super) hooks: Hooks<M>,
    rare: OnceCell<Rc<Rare<M>>>,
}

/// What only some programs need. It is made on first use, so that `MPI_Init` is small.
pub struct Rare<M: Machine> {
    pub contexts: Rc<Contexts>,
    pub messages: RefCell<Table<Message>>,
    pub freed: OnceCell<Rc<Freed<M>>>,
    /// The buffer for communicators that have none of their own.
    pub outbox: OnceCell<Rc<Outbox>>,
    pub keys: RefCell<Table<Rc<Key>>>,
    /// The keys that were freed while attributes had them.
    pub freed_keys: RefCell<Vec<Handle>>,
    /// The predefined datatypes that have been asked for as objects.
    pub named_types: RefCell<Vec<Type>>,
    /// The datatypes that were freed while reductions had them.
    pub freed_types: RefCell<Vec<Handle>>,
    /// The values of two predefined attributes.
    pub universe_size: Cell<i32>,
    pub application: Cell<i32>,
}

/// A message that a probe has matched.
pub struct Message(pub MatchedMessage, pub Rc<Comm>);

impl Handled for Message {
    const KIND: Kind = Kind::Message;
}

pub type Hook<M> = Cell<Option<fn(&Mpi<M>) -> Outcome>>;

/// What `MPI_Finalize` does for a feature, which installs it.
pub struct Hooks<M: Machine> {
    pub delete_attributes: Hook<M>,
    /// It runs before the ranks meet, and again afterwards.
    pub finish_freed: Hook<M>,
    pub release_datatypes: Hook<M>,
    pub close_windows: Hook<M>,
}

impl<M: Machine> Mpi<M> {
    /// The handles of the two requests that need no memory.
    pub const DONE: Handle = Handle::of(Kind::EndedRequest, 0);
    pub(super) const NO_SOURCE: Handle = Handle::of(Kind::EndedRequest, 1);
    pub(super) const ENDED: [Handle; 2] = [Self::DONE, Self::NO_SOURCE];

    #[inline(always)]
    pub(super) fn new(transport: M::Transport) -> Self {
        let engine = Engine::<M>::new(transport);
        let (delete_attributes, finish_freed, release_datatypes, close_windows) =
            Default::default();
        Self {
            predefined: [
                Comm::predefined(Handle::WORLD, engine.world()),
                Comm::predefined(Handle::SELF, Communicator::alone(engine.rank())),
            ],
            engine,
            requests: RefCell::new(Table::new()),
            comms: RefCell::new(Table::new()),
            types: RefCell::new(Table::new()),
            groups: RefCell::new(Table::new()),
            operators: RefCell::new(Table::new()),
            windows: OnceCell::new(),
            hooks: Hooks {
                delete_attributes,
                finish_freed,
                release_datatypes,
                close_windows,
            },
            rare: OnceCell::new(),
        }
    }

    #[inline(never)]
    pub(super) fn rare(&self) -> &Rare<M> {
        self.rare.get_or_init(|| {
            let (
                contexts,
                freed,
                outbox,
                freed_keys,
                named_types,
                freed_types,
                universe_size,
                application,
            ) = Default::default();
            let (messages, keys) = (RefCell::new(Table::new()), RefCell::new(Table::new()));
            Rc::new(Rare {
                contexts,
                messages,
                freed,
                outbox,
                keys,
                freed_keys,
                named_types,
                freed_types,
                universe_size,
                application,
            })
        })
    }

    pub fn world(&self) -> &Comm {
        &self.predefined[0]
    }

    /// This rank in the job.
    pub(super) fn own_rank(&self) -> u16 {
        self.engine.rank().0 as u16
    }

    /// The communicator behind a handle, without the cost of counting a reference.
    ///
    /// # Safety
    /// The program does not free the communicator while the reference is used, or else the caller
    /// [keeps](Comm::keep) it.
    #[inline(always)]
    pub unsafe fn find_comm(&self, handle: Handle) -> Option<&Comm> {
        let comm = match self.predefined.get(handle.0.wrapping_sub(Handle::WORLD.0)) {
            Some(predefined) => Rc::as_ptr(predefined),
            None => {
                // An SPE pays for each branch that it takes, as it does for a listed member.
                #[cfg(spu)]
                core::hint::cold_path();
                // SAFETY: the table does not change during the look.
                Rc::as_ptr(
                    unsafe { self.comms.try_borrow_unguarded() }
                        .ok()?
                        .get(handle)?,
                )
            }
        };
        // The mask changes nothing, and tells the SPU's compiler where each field is in its quadword.
        #[cfg(spu)]
        let comm = comm.map_addr(|address| address & !(align_of::<Comm>() - 1));
        // SAFETY: as the caller promises.
        Some(unsafe { &*comm })
    }

    pub fn comm(&self, handle: At<Handle>) -> Outcome<Rc<Comm>> {
        // SAFETY: it is kept at once.
        let comm = unsafe { self.find_comm(handle.0) }.map(Comm::keep);
        comm.ok_or_else(|| handle.reject(Problem::BadComm))
    }

    pub fn group(&self, handle: At<Handle>) -> Outcome<Group> {
        match handle.0.0 {
            abi::MPI_GROUP_EMPTY => Ok(Group::default()),
            _ => self
                .groups
                .borrow()
                .get(handle.0)
                .cloned()
                .ok_or_else(|| handle.reject(Problem::BadGroup)),
        }
    }

    /// Starts a request and hands it to the program. Nothing starts if there is no memory for that.
    #[inline(always)]
    pub(super) fn publish(&self, start: impl FnOnce() -> Outcome<Request<M>>) -> Outcome<Handle> {
        if !self.requests.borrow_mut().reserve() {
            return Err(Error::of(Problem::OutOfMemory));
        }
        Ok(self.handle_of(start()?))
    }

    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    fn handle_of(&self, request: Request<M>) -> Handle {
        match request {
            Request::Done => Self::DONE,
            Request::NoSource => Self::NO_SOURCE,
            request => self.requests.borrow_mut().insert(request),
        }
    }
}
