//! Communicators.
//!
//! They are reference-counted. The program's handle is one reference, and whatever is pending has
//! another, so a context is never used again while anything could still match in it.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::cell::{Cell, RefCell};
use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering};

use moc_calls::{Problem, abi};

use super::context::Reserved;
use super::group::Group;
use crate::coll::{Root, Sequence, Team};
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Origin, Outcome};
use crate::mpi::base::handle::{Handle, Handled, Kind};
use crate::types::{Communicator, Destination, Member, Pattern};

/// One is only ever made inside an `Rc`.
pub struct Comm {
    /// Its members are the ranks that messages go to: in an intercommunicator, the remote group.
    pub(crate) communicator: Communicator,
    /// It is null once the program has freed the communicator. A window, a file and a session each have a
    /// communicator that the program never sees, with their handle and their error handler.
    pub(crate) handle: Cell<Handle>,
    errhandler: AtomicUsize,
    pub(crate) sequence: Sequence,
    /// The size of this rank's group.
    size: u32,
    is_inter: bool,
    /// At most one value of each type, such as its name or its topology. None is ever removed.
    extensions: RefCell<Vec<Rc<dyn Any>>>,
}

impl Handled for Rc<Comm> {
    const KIND: Kind = Kind::Comm;
}

/// The members of both groups, in an order that both agree on.
#[derive(Clone)]
pub struct Groups {
    pub members: Box<[Cell<Member>]>,
    /// Where this rank's group is among them. The other one, if any, is the rest.
    pub local: Range<usize>,
}

impl Groups {
    pub fn single(members: &[Member]) -> Self {
        Self::new(members, &[], true)
    }

    pub fn new(local: &[Member], remote: &[Member], is_local_first: bool) -> Self {
        let (first, second, start) = match is_local_first {
            true => (local, remote, 0),
            false => (remote, local, remote.len()),
        };
        let members = first.iter().chain(second).copied().map(Cell::new).collect();
        Self {
            members,
            local: start..start + local.len(),
        }
    }

    pub fn remote(&self) -> Range<usize> {
        match self.local.start {
            0 => self.local.end..self.members.len(),
            start => 0..start,
        }
    }

    pub fn local_group(&self) -> Group {
        self.group(self.local.clone())
    }

    pub fn remote_group(&self) -> Group {
        self.group(self.remote())
    }

    fn group(&self, part: Range<usize>) -> Group {
        Group::new(self.members[part].iter().map(|it| it.get().rank).collect())
    }
}

/// What the tags on a communicator's private side are for. Each use has its own range, and the
/// first is that of persistent collectives.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// A window has a communicator of its own, on which no collective is persistent.
    Window,
    Partitioned,
    /// Making a communicator of some ranks, which a program's tag tells from others.
    Subgroup,
    /// The leaders of two groups meet.
    Bridge,
}

impl Purpose {
    pub const TAG_BITS: u32 = 29;

    pub const fn tag(self, number: i32) -> i32 {
        (self as i32) << Self::TAG_BITS | number & ((1 << Self::TAG_BITS) - 1)
    }
}

/// Whom a receive is from.
#[derive(Clone, Copy)]
pub enum Source {
    Member(u32),
    Any,
    Nobody,
}

impl Comm {
    #[cfg_attr(spu, inline(never))]
    fn new(handle: Handle, communicator: Communicator, size: u32, is_inter: bool) -> Rc<Self> {
        Rc::new(Self {
            communicator,
            handle: Cell::new(handle),
            errhandler: AtomicUsize::new(abi::MPI_ERRORS_ARE_FATAL),
            sequence: Sequence::default(),
            size,
            is_inter,
            extensions: RefCell::default(),
        })
    }

    pub(crate) fn predefined(handle: Handle, communicator: Communicator) -> Rc<Self> {
        Self::new(handle, communicator, communicator.size(), false)
    }

    /// Makes a communicator in whose local group this rank has the number `rank`.
    pub(crate) fn create(
        handle: Handle,
        groups: Groups,
        rank: usize,
        context: Reserved,
        spans_jobs: bool,
    ) -> Rc<Self> {
        let is_inter = !groups.remote().is_empty();
        let peers = if is_inter {
            groups.remote()
        } else {
            groups.local.clone()
        };
        let groups = Rc::new(groups);
        // SAFETY: the members are an extension, which is freed only with the communicator.
        let communicator =
            unsafe { Communicator::new(context.context(), rank as u32, &groups.members[peers]) };
        let comm = Self::new(
            handle,
            communicator.spanning(spans_jobs),
            groups.local.len() as u32,
            is_inter,
        );
        comm.extend(groups);
        comm.extend(Rc::new(context));
        comm
    }

    /// Another reference, for something that is pending.
    #[inline(always)]
    pub fn keep(&self) -> Rc<Self> {
        // SAFETY: `new` has put it in an `Rc`, which lives at least as long as this borrow.
        unsafe {
            Rc::increment_strong_count(self);
            Rc::from_raw(self)
        }
    }

    #[inline(always)]
    pub fn is_inter(&self) -> bool {
        self.is_inter
    }

    #[inline(always)]
    pub fn rank(&self) -> usize {
        self.communicator.rank() as usize
    }

    /// The size of this rank's group.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size as usize
    }

    /// How many ranks it can send to.
    #[inline(always)]
    pub fn peers(&self) -> usize {
        self.communicator.size() as usize
    }

    /// Checks a rank to send to. `None` is `MPI_PROC_NULL`.
    #[inline(always)]
    pub fn dest(&self, rank: At<i32>) -> Outcome<Option<u32>> {
        match rank.0 {
            abi::MPI_PROC_NULL => Ok(None),
            _ => Ok(Some(rank.below(self.peers(), Problem::BadRank)? as u32)),
        }
    }

    #[inline(always)]
    pub fn source(&self, rank: At<i32>) -> Outcome<Source> {
        match rank.0 {
            abi::MPI_ANY_SOURCE => Ok(Source::Any),
            _ => Ok(self.dest(rank)?.map_or(Source::Nobody, Source::Member)),
        }
    }

    #[inline]
    pub fn root(&self, rank: At<i32>) -> Outcome<Root> {
        match rank.0 {
            abi::MPI_ROOT if self.is_inter => Ok(Root::Me),
            abi::MPI_PROC_NULL if self.is_inter => Ok(Root::Neighbour),
            _ => Ok(Root::Member(
                rank.below(self.peers(), Problem::BadRoot)? as u32
            )),
        }
    }

    #[inline(always)]
    pub fn to(&self, dest: Option<u32>, tag: i32) -> Option<Destination> {
        Some(self.communicator.to(dest?, tag))
    }

    /// A tag of `None` is `MPI_ANY_TAG`.
    #[inline(always)]
    pub fn from(&self, source: Source, tag: Option<i32>) -> Option<Pattern> {
        match source {
            Source::Member(member) => Some(self.communicator.from(Some(member), tag)),
            Source::Any => Some(self.communicator.from(None, tag)),
            Source::Nobody => None,
        }
    }

    /// The ranks of its collectives.
    #[inline(always)]
    pub(crate) fn team(&self) -> Team<'_> {
        match self.is_inter {
            true => Team::between(&self.communicator, self.size),
            false => Team::new(&self.communicator),
        }
    }

    /// Both of its groups as one, in the order of [`Groups::members`].
    pub(crate) fn everyone(&self) -> Communicator {
        if !self.is_inter {
            return self.communicator;
        }
        let groups = self.groups();
        let rank = (groups.local.start + self.rank()) as u32;
        // SAFETY: the members last as long as the communicator, which each collective holds.
        unsafe { Communicator::new(self.communicator.context(), rank, &groups.members) }
            .spanning(self.communicator.spans_jobs())
    }

    /// A predefined communicator gets them only when a call asks.
    pub(crate) fn groups(&self) -> Rc<Groups> {
        self.extension_or(|| {
            let context = self.communicator.context().0;
            let member = |number| Member {
                rank: self.communicator.peer(number).0 as u16,
                context,
            };
            Groups::single(&(0..self.size).map(member).collect::<Vec<_>>())
        })
    }

    pub fn errhandler(&self) -> Handle {
        // ORDER(errhandler): a call that is always thread-safe may read it without the lock. The
        // handler itself is found under the lock of the `Process`.
        Handle(self.errhandler.load(Ordering::Relaxed))
    }

    pub(crate) fn set_errhandler(&self, errhandler: Handle) {
        // ORDER(errhandler): see `errhandler`.
        self.errhandler.store(errhandler.0, Ordering::Relaxed);
    }

    pub(crate) fn origin(&self) -> Origin {
        Origin {
            comm: self.handle.get(),
            errhandler: self.errhandler(),
        }
    }

    /// The same error, for this communicator's handler.
    #[cold]
    #[inline(never)]
    pub(crate) fn claim(&self, error: Error) -> Error {
        error.arising_in(self.origin())
    }

    pub(crate) fn extend(&self, extension: Rc<dyn Any>) {
        self.extensions.borrow_mut().push(extension);
    }

    #[inline(never)]
    pub(crate) fn find_extension(&self, id: TypeId) -> Option<Rc<dyn Any>> {
        self.extensions
            .borrow()
            .iter()
            .find(|it| (***it).type_id() == id)
            .cloned()
    }

    pub(crate) fn extension<T: Any>(&self) -> Option<Rc<T>> {
        self.find_extension(TypeId::of::<T>())?.downcast().ok()
    }

    pub(crate) fn extension_or<T: Any>(&self, make: impl FnOnce() -> T) -> Rc<T> {
        self.extension().unwrap_or_else(|| {
            let made = Rc::new(make());
            self.extend(made.clone());
            made
        })
    }

    pub(crate) fn extension_or_default<T: Any + Default>(&self) -> Rc<T> {
        self.extension_or(T::default)
    }
}
