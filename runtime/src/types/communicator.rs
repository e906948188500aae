//! Addressing: from a communicator's numbers for its members to ranks of the job and match bits.

use core::cell::Cell;
use core::ops::Range;
use core::ptr::NonNull;

use super::{Context, MatchBits, Rank};

/// A member of a communicator, and the context that it receives in.
///
/// Only the receiver matches messages, so each member picks a context that is free for itself. The
/// members tell each other, and never have to agree on one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Member {
    /// Its rank in the job.
    pub rank: u16,
    pub context: u16,
}

/// The ranks that one rank can exchange messages with, in one context. Members are numbered from
/// zero. Between two groups they are the other group, and this rank has its number in its own.
#[derive(Clone, Copy, Debug)]
#[repr(align(16))]
pub struct Communicator {
    /// The context that this rank receives in.
    context: Context,
    /// This rank's number in the communicator.
    rank: u32,
    size: u32,
    /// The first of `size` members. Without them, the members are `first` and the ranks that
    /// follow it, and all have this rank's context.
    members: Option<NonNull<Member>>,
    first: Rank,
    /// Whether its ranks belong to more than one job.
    #[cfg(not(spu))]
    spans_jobs: bool,
}

impl Communicator {
    /// All the ranks of a job, as `me` sees them.
    pub const fn world(me: Rank, size: u32) -> Self {
        Self::consecutive(Rank(0)..Rank(size), me)
    }

    /// Some ranks as a world of their own.
    #[inline(always)]
    pub(crate) const fn consecutive(ranks: Range<Rank>, me: Rank) -> Self {
        Self {
            context: Context::WORLD,
            rank: me.0 - ranks.start.0,
            size: ranks.end.0 - ranks.start.0,
            members: None,
            first: ranks.start,
            #[cfg(not(spu))]
            spans_jobs: false,
        }
    }

    /// All the ranks, as they meet in `MPI_Finalize`. See [`MatchBits::is_final_barrier`].
    pub(crate) const fn finalizing(me: Rank, size: u32) -> Self {
        Self {
            context: Context::SELF,
            ..Self::world(me, size)
        }
    }

    /// `me` alone.
    pub const fn alone(me: Rank) -> Self {
        Self {
            context: Context::SELF,
            first: me,
            ..Self::world(Rank(0), 1)
        }
    }

    /// # Safety
    /// The members are ranks of the job, and outlive every use of the communicator and its copies.
    pub unsafe fn new(context: Context, rank: u32, members: &[Cell<Member>]) -> Self {
        let (size, members) = (members.len() as u32, Some(NonNull::from(members).cast()));
        Self {
            context,
            rank,
            size,
            members,
            first: Rank(0),
            #[cfg(not(spu))]
            spans_jobs: false,
        }
    }

    /// The same, known to have ranks of more than one job or not.
    #[must_use]
    #[inline(always)]
    pub(crate) const fn spanning(self, _spans_jobs: bool) -> Self {
        Self {
            #[cfg(not(spu))]
            spans_jobs: _spans_jobs,
            ..self
        }
    }

    #[inline(always)]
    pub(crate) const fn spans_jobs(&self) -> bool {
        #[cfg(spu)]
        return false;
        #[cfg(not(spu))]
        self.spans_jobs
    }

    /// The same members in a second context, for the library's own messages.
    #[must_use]
    pub const fn private(self) -> Self {
        Self {
            context: Context(self.context.0 | Context::COUNT),
            ..self
        }
    }

    #[inline(always)]
    pub const fn context(&self) -> Context {
        self.context
    }

    #[inline(always)]
    pub const fn rank(&self) -> u32 {
        self.rank
    }

    #[inline(always)]
    pub const fn size(&self) -> u32 {
        self.size
    }

    /// Its [`Member`]s, or null if they are consecutive ranks.
    #[inline(always)]
    pub fn members(&self) -> *const Member {
        self.members.map_or(core::ptr::null(), |it| it.as_ptr())
    }

    /// The rank in the job of a member.
    #[inline(always)]
    pub fn peer(&self, member: u32) -> Rank {
        self.locate(member).0
    }

    /// A member's rank in the job, and the context that it receives in.
    #[inline(always)]
    pub(crate) fn locate(&self, member: u32) -> (Rank, Context) {
        let Some(members) = self.members else {
            return (Rank(self.first.0 + member), self.context);
        };
        core::hint::cold_path();
        assert!(member < self.size);
        // SAFETY: there are `size` members, which `new` was promised would last.
        let Member { rank, context } = unsafe { members.add(member as usize).read() };
        (
            Rank(rank.into()),
            Context(context | self.context.0 & Context::COUNT),
        )
    }

    /// Addresses a message to `member`, with a tag that is not negative.
    #[inline(always)]
    pub fn to(&self, member: u32, tag: i32) -> Destination {
        let (peer, context) = self.locate(member);
        Destination {
            peer,
            bits: MatchBits::new(context, self.rank, tag),
        }
    }

    /// Describes the messages to receive. `None` is a wildcard.
    #[inline(always)]
    pub fn from(&self, member: Option<u32>, tag: Option<i32>) -> Pattern {
        let (source, tag) = (
            member.unwrap_or(MatchBits::ANY_SOURCE),
            tag.unwrap_or(MatchBits::ANY_TAG),
        );
        Pattern {
            peer: member.map_or(Rank(0), |member| self.peer(member)),
            bits: MatchBits::new(self.context, source, tag),
        }
    }
}

/// Where a message goes, and the bits by which it is matched there.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Destination {
    pub(crate) peer: Rank,
    pub(crate) bits: MatchBits,
}

/// The messages that a receive or a probe is for.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Pattern {
    /// The sender, unless the bits take any.
    pub(crate) peer: Rank,
    pub(crate) bits: MatchBits,
}

impl Pattern {
    #[inline(always)]
    pub fn sender(&self) -> Option<Rank> {
        self.bits.named_source().map(|_| self.peer)
    }
}
