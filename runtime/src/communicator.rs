//! Ranks, communicators, and the labels by which messages are matched.

use core::cell::Cell;
use core::ptr::NonNull;

/// A rank of the job, as `MPI_COMM_WORLD` numbers them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(pub u32);

/// Keeps one communicator's messages apart from all others'. It has 15 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context(pub u16);

impl Context {
    pub const WORLD: Self = Self(0);
    pub const SELF: Self = Self(1);
    /// The contexts that communicators have lie below this. The rest are their
    /// [private](Communicator::private) sides.
    pub const COUNT: u16 = 1 << 14;
}

/// A member of a communicator, and the context that it receives in.
///
/// Only the receiver matches messages, so each member picks a context that is free for itself. The
/// members tell each other, and never have to agree on one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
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
}

impl Communicator {
    /// All the ranks of a job, as `me` sees them.
    pub const fn world(me: Rank, size: u32) -> Self {
        Self {
            context: Context::WORLD,
            rank: me.0,
            size,
            members: None,
            first: Rank(0),
        }
    }

    /// All the ranks, as they meet to finalise. The context is one whose special messages are
    /// otherwise unused, so that this cannot be taken for a collective that is still to come.
    pub(crate) const fn farewell(me: Rank, size: u32) -> Self {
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
        }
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

    #[inline(always)]
    fn locate(&self, member: u32) -> (Rank, Context) {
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
            label: Label::new(context, self.rank, tag),
        }
    }

    /// Describes the messages to receive. `None` is a wildcard.
    #[inline(always)]
    pub fn from(&self, member: Option<u32>, tag: Option<i32>) -> Pattern {
        let (source, tag) = (
            member.unwrap_or(Label::ANY_SOURCE),
            tag.unwrap_or(Label::ANY_TAG),
        );
        Pattern {
            peer: member.map_or(Rank(0), |member| self.peer(member)),
            label: Label::new(self.context, source, tag),
        }
    }
}

/// Where a message goes, and how it is labelled.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Destination {
    pub(crate) peer: Rank,
    pub(crate) label: Label,
}

impl Destination {
    /// The same as part of a blocking collective with this signature.
    #[must_use]
    pub const fn signed(self, signature: u32) -> Self {
        Self {
            label: self.label.signed(signature),
            ..self
        }
    }

    /// The same for the runtime's own traffic.
    #[inline(always)]
    #[must_use]
    pub const fn special(self) -> Self {
        Self {
            label: self.label.special(),
            ..self
        }
    }
}

/// The messages that a receive or a probe is for.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Pattern {
    /// The sender, unless the label takes any.
    pub(crate) peer: Rank,
    pub(crate) label: Label,
}

impl Pattern {
    /// The same as part of a blocking collective, whatever its signature.
    #[must_use]
    pub const fn signed(self) -> Self {
        Self {
            label: self.label.signed(0),
            ..self
        }
    }

    /// The same for the runtime's own traffic.
    #[inline(always)]
    #[must_use]
    pub const fn special(self) -> Self {
        Self {
            label: self.label.special().key(),
            ..self
        }
    }

    #[inline(always)]
    pub fn sender(&self) -> Option<Rank> {
        (self.label.source() != Label::ANY_SOURCE).then_some(self.peer)
    }
}

/// A message's communicator, source and tag. In a pattern, the last two may be wildcards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(spu, repr(C, align(8)))]
pub struct Label {
    /// From the top: one bit that marks the runtime's own traffic, the context, and the source.
    pub(crate) route: u32,
    pub(crate) tag: i32,
}

impl Label {
    const ANY_SOURCE: u32 = 0xffff;
    const ANY_TAG: i32 = -1;
    const SPECIAL: u32 = 1 << 31;
    /// In a special tag: the message only gives the size of a payload that is to go by trays.
    pub(crate) const ANNOUNCEMENT: i32 = i32::MIN;
    /// The bits of a special tag that tell concurrent collectives apart. Blocking ones use zero.
    pub const SEQUENCE: i32 = 0x7ff;

    #[inline(always)]
    const fn new(context: Context, source: u32, tag: i32) -> Self {
        Self {
            route: (context.0 as u32) << 16 | source,
            tag,
        }
    }

    /// The same label for the runtime's own traffic, which no program's receive can match.
    #[inline(always)]
    #[must_use]
    pub(crate) const fn special(self) -> Self {
        Self {
            route: self.route | Self::SPECIAL,
            ..self
        }
    }

    #[inline(always)]
    pub const fn is_special(self) -> bool {
        self.route & Self::SPECIAL != 0
    }

    #[inline(always)]
    pub const fn context(self) -> Context {
        Context(((self.route & !Self::SPECIAL) >> 16) as u16)
    }

    /// The sender's number in the communicator.
    #[inline(always)]
    pub(crate) const fn source(self) -> u32 {
        self.route & Self::ANY_SOURCE
    }

    /// The tag of the messages of a blocking collective with this signature.
    #[inline(always)]
    pub(crate) const fn tag_of(signature: u32) -> i32 {
        (signature << Self::SEQUENCE.count_ones()) as i32
    }

    /// All blocking collectives of a communicator meet on its special side, so that ranks which
    /// are in different ones find out.
    const fn signed(self, signature: u32) -> Self {
        let route = self.route & !((Context::COUNT as u32) << 16);
        Self {
            route,
            tag: Self::tag_of(signature),
        }
        .special()
    }

    /// Whether a program has sent it, and not the library for its own purposes.
    pub const fn is_from_program(self) -> bool {
        self.route & (Self::SPECIAL | (Context::COUNT as u32) << 16) == 0
    }

    /// Whether it belongs to the barrier with which ranks finalise.
    pub const fn is_farewell(self) -> bool {
        self.is_special() && self.context().0 == Context::SELF.0
    }

    /// The source, unless it is a wildcard.
    pub fn named_source(self) -> Option<u32> {
        Some(self.source()).filter(|&source| source != Self::ANY_SOURCE)
    }

    /// The tag, unless it is a wildcard.
    pub fn named_tag(self) -> Option<i32> {
        Some(self.tag).filter(|&tag| tag != Self::ANY_TAG)
    }

    /// Whether a special message belongs to a blocking collective.
    pub const fn is_blocking(self) -> bool {
        self.tag & Self::SEQUENCE == 0
    }

    /// What a special message's sender took its collective to be.
    pub const fn signature(self) -> u32 {
        Self::signature_of(self.tag)
    }

    pub(crate) const fn signature_of(tag: i32) -> u32 {
        (tag & !Self::ANNOUNCEMENT) as u32 >> Self::SEQUENCE.count_ones()
    }

    /// What of a message's label is matched. Of a special message's tag that is only the low bits.
    /// The rest is compared afterwards, so that ranks that disagree about a collective find out.
    #[inline(always)]
    pub(crate) const fn key(self) -> Self {
        Self {
            tag: if self.is_special() {
                self.tag & Self::SEQUENCE
            } else {
                self.tag
            },
            ..self
        }
    }

    #[inline(always)]
    pub(crate) const fn has_wildcard(self) -> bool {
        (self.source() == Self::ANY_SOURCE) | (self.tag == Self::ANY_TAG)
    }

    /// The patterns with a wildcard that take a message with this key.
    pub(crate) const fn with_wildcards(self) -> [Self; 3] {
        let route = self.route | Self::ANY_SOURCE;
        [
            Self { route, ..self },
            Self {
                tag: Self::ANY_TAG,
                ..self
            },
            Self {
                route,
                tag: Self::ANY_TAG,
            },
        ]
    }

    /// Whether this pattern takes a message with that label.
    #[inline(always)]
    pub(crate) const fn takes(self, message: Self) -> bool {
        ((self.route == message.route) | (self.route == message.route | Self::ANY_SOURCE))
            & ((self.tag == message.key().tag) | (self.tag == Self::ANY_TAG))
    }
}
