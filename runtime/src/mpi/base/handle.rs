//! Handles, and the tables that give them their meaning.
//!
//! An object's handle is a number above those that the ABI reserves: its place in a table, and its
//! kind. So a handle that is stale, of another kind or made up is an error and never a crash, and
//! each fits an `int`.

use alloc::vec::Vec;
use core::mem;

use moc_calls::abi;

/// Any of the ABI's opaque pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(pub usize);

impl Handle {
    pub const WORLD: Self = Self(abi::MPI_COMM_WORLD);
    pub const SELF: Self = Self(abi::MPI_COMM_SELF);
    pub const NO_COMM: Self = Self(abi::MPI_COMM_NULL);
    pub const NO_REQUEST: Self = Self(abi::MPI_REQUEST_NULL);
    pub const NO_WINDOW: Self = Self(abi::MPI_WIN_NULL);
    pub const NO_FILE: Self = Self(abi::MPI_FILE_NULL);
    pub const NO_SESSION: Self = Self(abi::MPI_SESSION_NULL);
    pub const NO_DATATYPE: Self = Self(abi::MPI_DATATYPE_NULL);

    /// The low bits of a handle hold its [`Kind`].
    const KIND_BITS: u32 = 4;

    #[inline(always)]
    pub(crate) const fn of(kind: Kind, index: usize) -> Self {
        Self(abi::FIRST_OBJECT_ADDRESS + (index << Self::KIND_BITS) + kind as usize)
    }

    /// Its place in the table of a kind. That of a handle of any other kind is beyond every table.
    #[inline(always)]
    const fn index(self, kind: Kind) -> usize {
        self.0
            .wrapping_sub(Self::of(kind, 0).0)
            .rotate_right(Self::KIND_BITS)
    }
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
    /// A request that ended as it began, and so is in no table.
    EndedRequest,
    Window,
    File,
    Session,
    /// Any of the tools interface's.
    Tool,
}

/// An object that programs have handles of.
pub trait Handled {
    const KIND: Kind;
}

/// The objects of one kind.
pub struct Table<T> {
    slots: Vec<Slot<T>>,
    /// The first slot on the list of vacant ones. The list ends with the number of slots.
    vacant: usize,
    objects: u32,
}

enum Slot<T> {
    Taken(T),
    /// It names the next on the list.
    Vacant(usize),
}

impl<T: Handled> Default for Table<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Handled> Table<T> {
    pub const fn new() -> Self {
        Self {
            slots: Vec::new(),
            vacant: 0,
            objects: 0,
        }
    }

    pub fn len(&self) -> u32 {
        self.objects
    }

    /// The handle that the next object will get.
    #[inline(always)]
    pub fn next_handle(&self) -> Handle {
        Handle::of(T::KIND, self.vacant)
    }

    /// Makes room for one more object, and returns whether there was memory for that.
    #[inline(always)]
    pub fn reserve(&mut self) -> bool {
        self.vacant < self.slots.len() || self.grow()
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self) -> bool {
        let has_room = self.slots.try_reserve(1).is_ok();
        if has_room {
            self.slots.push(Slot::Vacant(self.vacant + 1));
        }
        has_room
    }

    pub fn insert(&mut self, object: T) -> Handle {
        self.vacancy().expect("out of memory")(object)
    }

    /// The way to insert one object, unless there is no memory for that.
    #[inline(always)]
    pub fn vacancy(&mut self) -> Option<impl FnOnce(T) -> Handle> {
        let handle = self.reserve().then_some(self.next_handle())?;
        let Self {
            slots,
            vacant,
            objects,
        } = self;
        let slot = slots.get_mut(*vacant)?;
        let &mut Slot::Vacant(next) = slot else {
            return None;
        };
        Some(
            #[inline(always)]
            move |object| {
                // A vacant slot has nothing to drop.
                mem::forget(mem::replace(slot, Slot::Taken(object)));
                (*vacant, *objects) = (next, *objects + 1);
                handle
            },
        )
    }

    pub fn remove(&mut self, handle: Handle) -> Option<T> {
        self.remove_if(handle, |_| true)
    }

    #[inline(always)]
    pub fn remove_if(&mut self, handle: Handle, test: impl FnOnce(&T) -> bool) -> Option<T> {
        let index = handle.index(T::KIND);
        let slot = self
            .slots
            .get_mut(index)
            .filter(|it| matches!(it, Slot::Taken(it) if test(it)))?;
        let next = mem::replace(&mut self.vacant, index);
        self.objects -= 1;
        match mem::replace(slot, Slot::Vacant(next)) {
            Slot::Taken(object) => Some(object),
            Slot::Vacant(_) => None,
        }
    }

    #[inline(always)]
    pub fn get(&self, handle: Handle) -> Option<&T> {
        match self.slots.get(handle.index(T::KIND))? {
            Slot::Taken(object) => Some(object),
            Slot::Vacant(_) => None,
        }
    }

    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        match self.slots.get_mut(handle.index(T::KIND))? {
            Slot::Taken(object) => Some(object),
            Slot::Vacant(_) => None,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Handle, &T)> {
        self.slots
            .iter()
            .enumerate()
            .filter_map(|(index, slot)| match slot {
                Slot::Taken(object) => Some((Handle::of(T::KIND, index), object)),
                Slot::Vacant(_) => None,
            })
    }

    /// The handle of the first object that passes a test.
    pub fn find(&self, test: impl Fn(&T) -> bool) -> Option<Handle> {
        let passes = |slot: &Slot<T>| matches!(slot, Slot::Taken(object) if test(object));
        Some(Handle::of(T::KIND, self.slots.iter().position(passes)?))
    }
}
