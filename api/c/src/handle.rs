//! Handles, and the tables that give them their meaning.
//!
//! An object's handle is a number above those that the ABI reserves: its place in a table, and its
//! kind. So a handle that is stale, of another kind or made up is an error and never a crash, and
//! each fits an `int`. The runtime's own requests are the exception; see [`crate::request`].

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use moc_calls::abi;

use crate::state::Global;

/// Any of the ABI's opaque pointers.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(pub usize);

impl Handle {
    pub const WORLD: Self = Self(abi::MPI_COMM_WORLD);
    pub const SELF: Self = Self(abi::MPI_COMM_SELF);
    pub const NO_COMM: Self = Self(abi::MPI_COMM_NULL);
    pub const NO_REQUEST: Self = Self(abi::MPI_REQUEST_NULL);
    pub const NO_DATATYPE: Self = Self(abi::MPI_DATATYPE_NULL);

    /// The low bits of a handle hold its [`Kind`]. An aligned address has none.
    pub const KINDS: usize = 16;
}

#[derive(Clone, Copy)]
pub enum Kind {
    Comm = 1,
    Datatype,
    Errhandler,
    Group,
    Info,
    Keyval,
    Message,
    Operator,
    Request,
    /// The number that stands for the address of a runtime's request in an `int`.
    RequestNumber,
}

/// How many objects there are of each kind.
static LIVE: Global<[Cell<u32>; Handle::KINDS]> = Global([const { Cell::new(0) }; Handle::KINDS]);

/// The handles that the program should still free, in the order of [`moc_runtime::HANDLE_KINDS`].
pub fn held() -> moc_runtime::Handles {
    use Kind::*;
    [Request, Comm, Datatype, Group, Info, Operator].map(|kind| LIVE[kind as usize].get())
}

/// The objects of one kind.
pub struct Table<T> {
    kind: Kind,
    objects: Global<RefCell<Vec<Option<T>>>>,
    vacancies: Global<RefCell<Vec<usize>>>,
}

impl<T> Table<T> {
    pub const fn new(kind: Kind) -> Self {
        Self {
            kind,
            objects: Global(RefCell::new(Vec::new())),
            vacancies: Global(RefCell::new(Vec::new())),
        }
    }

    fn handle(&self, index: usize) -> Handle {
        Handle(abi::FIRST_OBJECT_ADDRESS + index * Handle::KINDS + self.kind as usize)
    }

    fn index(&self, handle: Handle) -> Option<usize> {
        let offset = handle.0.checked_sub(self.handle(0).0)?;
        offset
            .is_multiple_of(Handle::KINDS)
            .then_some(offset / Handle::KINDS)
    }

    pub fn insert(&self, object: T) -> Handle {
        self.insert_with(|_| object)
    }

    /// Adds an object that knows its own handle.
    pub fn insert_with(&self, make: impl FnOnce(Handle) -> T) -> Handle {
        let mut objects = self.objects.borrow_mut();
        let index = self.vacancies.borrow_mut().pop().unwrap_or_else(|| {
            objects.push(None);
            objects.len() - 1
        });
        LIVE[self.kind as usize].update(|live| live + 1);
        objects[index] = Some(make(self.handle(index)));
        self.handle(index)
    }

    pub fn remove(&self, handle: Handle) -> Option<T> {
        let index = self.index(handle)?;
        let object = self.objects.borrow_mut().get_mut(index)?.take()?;
        LIVE[self.kind as usize].update(|live| live - 1);
        self.vacancies.borrow_mut().push(index);
        Some(object)
    }

    /// Looks at an object. `look` may not change the table.
    #[inline]
    pub fn with<R>(&self, handle: Handle, look: impl FnOnce(&T) -> R) -> Option<R> {
        self.objects
            .borrow()
            .get(self.index(handle)?)?
            .as_ref()
            .map(look)
    }

    pub fn get(&self, handle: Handle) -> Option<T>
    where
        T: Clone,
    {
        self.with(handle, T::clone)
    }

    /// The handle of the first object that passes a test.
    pub fn find(&self, test: impl Fn(&T) -> bool) -> Option<Handle> {
        let index = self
            .objects
            .borrow()
            .iter()
            .position(|it| it.as_ref().is_some_and(&test))?;
        Some(self.handle(index))
    }
}
