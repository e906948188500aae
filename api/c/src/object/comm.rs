//! Communicators.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::{Cell, OnceCell, RefCell};
use core::ffi::c_int;
use core::ops::Range;

use moc_runtime::schedule::Planner;
use moc_runtime::{Communicator, Context, Member};

use super::attribute::Attributes;
use super::context::{FREED_TOLERANT, Reserved};
use super::topology::Topology;
use crate::error::Errhandler;
use crate::handle::{Handle, Kind, Table};
use crate::request::outbox::Attached;
use crate::state::Global;

pub struct Comm {
    pub handle: Handle,
    /// Its members are the ranks that messages go to: in an intercommunicator, the remote group.
    pub communicator: Communicator,
    pub errhandler: Cell<Errhandler>,
    /// How many collectives have been planned on it.
    sequence: Cell<c_int>,
    is_inter: bool,
    /// The predefined communicators get these only when a call asks for them.
    details: OnceCell<Box<Details>>,
}

/// Whether a partitioned request sends, its peer and its tag.
type Channel = (bool, u32, c_int);

#[derive(Default)]
pub struct Details {
    pub roster: Roster,
    pub name: RefCell<Option<Vec<u8>>>,
    pub attributes: Attributes,
    /// A bit for each hint that the program has set to `true`.
    pub assertions: Cell<u8>,
    pub topology: RefCell<Option<Rc<Topology>>>,
    /// Its context's [`Reserved`], unless it is predefined.
    reserved: Option<Rc<dyn Any>>,
    pub attached: RefCell<Option<Attached>>,
    /// How many partitioned requests were made on each channel.
    pub partitioned: RefCell<Vec<(Channel, c_int)>>,
}

/// The members of both groups, in an order that both agree on.
#[derive(Clone, Default)]
pub struct Roster {
    pub members: Box<[Cell<Member>]>,
    /// Where this rank's group is among them. The other one, if any, is the rest.
    pub local: Range<usize>,
}

impl Roster {
    /// The group whose first member has the lower rank comes first.
    pub fn new(local: &[Member], remote: &[Member]) -> Self {
        let is_second = remote.first().is_some_and(|it| it.rank < local[0].rank);
        let (first, second) = if is_second {
            (remote, local)
        } else {
            (local, remote)
        };
        let start = if is_second { remote.len() } else { 0 };
        let members = first.iter().chain(second).copied().map(Cell::new).collect();
        Self {
            members,
            local: start..start + local.len(),
        }
    }

    pub fn remote(&self) -> Range<usize> {
        if self.local.start > 0 {
            0..self.local.start
        } else {
            self.local.end..self.members.len()
        }
    }

    pub fn local_ranks(&self) -> Vec<u16> {
        self.ranks(self.local.clone())
    }

    pub fn remote_ranks(&self) -> Vec<u16> {
        self.ranks(self.remote())
    }

    fn ranks(&self, part: Range<usize>) -> Vec<u16> {
        self.members[part]
            .iter()
            .map(|member| member.get().rank)
            .collect()
    }
}

/// What the tags on a communicator's private side are for. Each use has its own range.
#[derive(Clone, Copy)]
pub enum Purpose {
    Collective,
    Partitioned,
    /// Making a communicator of some ranks, which a program's tag tells from others.
    Gathering,
    /// The leaders of two groups meet.
    Bridge,
}

impl Purpose {
    pub fn tag(self, number: c_int) -> c_int {
        const BITS: u32 = 29;
        (self as c_int) << BITS | number & ((1 << BITS) - 1)
    }
}

/// The world, then the rank alone.
static PREDEFINED: [Global<Cell<Option<&'static Comm>>>; 2] =
    [const { Global(Cell::new(None)) }; 2];
static COMMS: Table<&'static Comm> = Table::new(Kind::Comm);

/// The reference is good until the program frees the communicator.
#[inline(always)]
pub fn find(handle: Handle) -> Option<&'static Comm> {
    match PREDEFINED.get(handle.0.wrapping_sub(Handle::WORLD.0)) {
        Some(predefined) => predefined.get(),
        None => COMMS.get(handle),
    }
}

pub fn with_context(context: Context) -> Option<&'static Comm> {
    match PREDEFINED.get(usize::from(context.0)) {
        Some(predefined) => predefined.get(),
        None => find(COMMS.find(|comm| comm.communicator.context() == context)?),
    }
}

/// Keeps a communicator's context from being used again, even after it is freed.
pub fn hold(context: Context) -> Option<Rc<dyn Any>> {
    with_context(context)?.details.get()?.reserved.clone()
}

pub fn make_predefined(world: Communicator) {
    let alone = Communicator::alone(world.peer(world.rank()));
    for (index, communicator) in [world, alone].into_iter().enumerate() {
        let comm = Comm::new(
            Handle(Handle::WORLD.0 + index),
            communicator,
            Errhandler::FATAL,
        );
        PREDEFINED[index].set(Some(Box::leak(Box::new(comm))));
    }
}

/// This rank in the job.
pub fn own_rank() -> u16 {
    find(Handle::WORLD).map_or(0, |world| world.communicator.rank() as u16)
}

impl Comm {
    fn new(handle: Handle, communicator: Communicator, errhandler: Errhandler) -> Self {
        let (errhandler, sequence) = (Cell::new(errhandler), Cell::new(0));
        Self {
            handle,
            communicator,
            errhandler,
            sequence,
            is_inter: false,
            details: OnceCell::new(),
        }
    }

    /// Makes a communicator of which this rank is a local member.
    pub fn create(roster: Roster, context: Reserved, errhandler: Errhandler) -> &'static Self {
        let (local, remote) = (
            &roster.members[roster.local.clone()],
            &roster.members[roster.remote()],
        );
        let rank = local
            .iter()
            .position(|it| it.get().rank == own_rank())
            .unwrap_or(0);
        let is_inter = !remote.is_empty();
        // SAFETY: the members are on the heap, and are freed only with the communicator.
        let communicator = unsafe {
            Communicator::new(
                context.0,
                rank as u32,
                if is_inter { remote } else { local },
            )
        };
        let details = Box::new(Details {
            roster,
            reserved: Some(Rc::new(context)),
            ..Details::default()
        })
        .into();
        let comm = Self {
            is_inter,
            details,
            ..Self::new(Handle::NO_COMM, communicator, errhandler)
        };
        let mut made = None;
        COMMS.insert_with(|handle| *made.insert(&*Box::leak(Box::new(Self { handle, ..comm }))));
        made.unwrap_or_else(|| unreachable!())
    }

    /// Frees a communicator that was created. What was started on it goes on.
    pub fn destroy(handle: Handle) {
        if let Some(comm) = COMMS.remove(handle) {
            FREED_TOLERANT.set(
                comm.communicator.context(),
                !comm.errhandler.get().is_fatal(),
            );
            // SAFETY: `create` has leaked the box, and a program may not use a freed communicator.
            drop(unsafe { Box::from_raw(core::ptr::from_ref(comm).cast_mut()) });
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
    #[inline]
    pub fn size(&self) -> usize {
        self.details
            .get()
            .map_or(self.peers(), |details| details.roster.local.len())
    }

    /// How many ranks it can send to.
    #[inline(always)]
    pub fn peers(&self) -> usize {
        self.communicator.size() as usize
    }

    pub fn details(&self) -> &Details {
        self.details.get_or_init(|| {
            let Self { communicator, .. } = self;
            let member = |number| Member {
                rank: communicator.peer(number).0 as u16,
                context: communicator.context().0,
            };
            let members: Vec<_> = (0..communicator.size()).map(member).collect();
            Box::new(Details {
                roster: Roster::new(&members, &[]),
                ..Details::default()
            })
        })
    }

    /// Begins the next collective.
    pub fn planner(&self) -> Planner<'static> {
        let begin = if self.is_inter {
            Planner::between
        } else {
            Planner::new
        };
        let planner = begin(self.communicator.private(), self.next_tag());
        #[cfg(not(spu))]
        if crate::state::FORMAT.get() == moc_runtime::datatype::Format::Native {
            return planner.on_hosts(crate::state::HOSTS.get());
        }
        planner
    }

    /// Begins the next collective, as one of the whole roster.
    pub fn roster_planner(&self) -> Planner<'static> {
        let Roster { members, local } = &self.details().roster;
        let rank = (local.start + self.rank()) as u32;
        // SAFETY: a planner lives only during a call, and looks at the members only while it plans.
        let everyone = unsafe { Communicator::new(self.communicator.context(), rank, members) };
        Planner::new(everyone.private(), self.next_tag())
    }

    fn next_tag(&self) -> c_int {
        Purpose::Collective.tag(self.sequence.replace(self.sequence.get().wrapping_add(1)))
    }
}
