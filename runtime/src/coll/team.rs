//! Who takes part in a collective, and how its messages are addressed.

use crate::p2p::{Engine, Transport};
use crate::types::{
    Communicator, Context, Destination, Error, MatchBits, Member, Pattern, Rank, Status, Tree,
};
use crate::wire::{Envelope, Flag};

/// The root of a collective, as one rank sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    /// A member; between two groups, one of the other group.
    Member(u32),
    /// Between two groups: this rank.
    Me,
    /// Between two groups: another rank of this group, so that this one has nothing to do.
    Neighbour,
}

/// The ranks that one rank exchanges a collective's data with. Algorithms number them from zero.
#[derive(Clone, Copy)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Team<'a> {
    pub(super) communicator: &'a Communicator,
    /// The members that take part, if not all do. Only the algorithms for several hosts use this.
    subset: Option<&'a [u32]>,
    /// This rank's number. Between two groups it is that in its own.
    pub(super) me: u32,
    pub(super) size: u32,
    /// Between two groups: the size of this rank's own. Else zero.
    pub(super) local_size: u32,
}

impl<'a> Team<'a> {
    /// All the members of a communicator, this rank among them.
    #[inline(always)]
    pub fn new(communicator: &'a Communicator) -> Self {
        Self::between(communicator, 0)
    }

    /// The members of a communicator, which are another group than this rank's.
    #[inline(always)]
    pub fn between(communicator: &'a Communicator, local_size: u32) -> Self {
        let (me, size) = (communicator.rank(), communicator.size());
        Self {
            communicator,
            subset: None,
            me,
            size,
            local_size,
        }
    }

    /// Some members of a whole team, if this rank is one of them.
    pub(super) fn among(self, subset: &'a [u32]) -> Option<Self> {
        let me = subset.iter().position(|&it| it == self.me)? as u32;
        Some(Self {
            subset: Some(subset),
            me,
            size: subset.len() as u32,
            ..self
        })
    }

    #[inline(always)]
    pub(super) fn is_inter(&self) -> bool {
        self.local_size != 0
    }

    #[inline(always)]
    pub(super) fn is_root(&self, root: Root) -> bool {
        root == if self.is_inter() {
            Root::Me
        } else {
            Root::Member(self.me)
        }
    }

    /// The member with this number.
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub(super) fn at(&self, number: u32) -> Member {
        let subset = self.subset.filter(|_| cfg!(not(spu)));
        let (rank, context) = self
            .communicator
            .locate(subset.map_or(number, |it| it[number as usize]));
        Member {
            rank: rank.0 as u16,
            context: context.0,
        }
    }

    /// The member that is so many places after this rank, round the team.
    #[inline(always)]
    pub(super) fn ahead(&self, distance: u32) -> u32 {
        let sum = self.me + distance;
        sum.checked_sub(self.size).unwrap_or(sum)
    }

    #[inline(always)]
    pub(super) fn behind(&self, distance: u32) -> u32 {
        self.ahead(self.size - distance)
    }

    /// The powers of two below its size.
    #[inline(always)]
    pub(super) fn distances(self) -> impl Iterator<Item = u32> {
        core::iter::successors(Some(1), |it| Some(2 * it)).take_while(move |&it| it < self.size)
    }

    /// The ranks to exchange data with. Each rank starts at its successor, to spread the load.
    #[inline(always)]
    pub(super) fn others(mut self) -> impl DoubleEndedIterator<Item = u32> {
        let skipped = u32::from(!self.is_inter());
        self.me *= skipped;
        (skipped..self.size).map(move |distance| self.ahead(distance))
    }

    #[inline(always)]
    pub(super) fn binomial(&self, root: u32) -> Tree {
        Tree::binomial(self.size, self.me, root)
    }
}

/// In place of a signature: the sender passes on values that were too wide for it.
const OVERFLOWED: u32 = (1 << 20) - 1;

/// The match bits of one collective's messages. They name their sender by its rank in the job, so
/// that any team of a communicator can use them. To another job they name it as the receiver does.
#[derive(Clone, Copy)]
#[cfg_attr(spu, repr(align(16)))]
pub(super) struct Addressing {
    /// With a context of zero, and this rank for a source.
    bits: MatchBits,
    /// The context that this rank receives in.
    context: Context,
    /// The engine's, if the communicator spans jobs.
    #[cfg(not(spu))]
    aliases: Option<core::ptr::NonNull<crate::p2p::Aliases>>,
}

impl Addressing {
    #[inline(always)]
    fn new<T: Transport>(_engine: &Engine<T>, team: &Team, bits: MatchBits) -> Self {
        Self {
            bits,
            context: team.communicator.context(),
            #[cfg(not(spu))]
            aliases: _engine
                .aliases
                .get()
                .filter(|_| team.communicator.spans_jobs())
                .map(|it| (&**it).into()),
        }
    }

    /// For messages that carry a signature.
    #[inline(always)]
    pub fn signed<T: Transport>(
        engine: &Engine<T>,
        team: &Team,
        signature: u32,
        sequence: i32,
    ) -> Self {
        let tag = MatchBits::collective_tag(signature, sequence);
        Self::new(
            engine,
            team,
            MatchBits::new(Context(0), engine.rank().0, tag).collective(),
        )
    }

    /// For messages on the communicator's private side, with a whole tag of their own.
    pub fn tagged<T: Transport>(engine: &Engine<T>, team: &Team, tag: i32) -> Self {
        Self::new(
            engine,
            team,
            MatchBits::new(Context(Context::COUNT), engine.rank().0, tag),
        )
    }

    #[inline(always)]
    pub fn tag(&self) -> i32 {
        self.bits.tag
    }

    #[inline(always)]
    pub fn is_signed(&self) -> bool {
        self.bits.is_collective()
    }

    /// Tells the receivers of all later messages that their values have overflowed.
    pub fn note_overflow(&mut self) {
        if self.is_signed() {
            self.bits.tag |= MatchBits::collective_tag(OVERFLOWED, 0);
        }
    }

    #[inline(always)]
    pub fn to(&self, Member { rank, context }: Member) -> Destination {
        let route = self.bits.route | u32::from(context) << 16;
        #[cfg(not(spu))]
        let route = self.aliases.map_or(route, |aliases| {
            // SAFETY: an engine never gives them up, and outlives its collectives.
            route & !0xffff | u32::from(unsafe { aliases.as_ref() }[usize::from(rank)].get())
        });
        Destination {
            peer: Rank(rank.into()),
            bits: MatchBits { route, ..self.bits },
        }
    }

    #[inline(always)]
    pub fn from(&self, Member { rank, .. }: Member) -> Pattern {
        let route = self.bits.route & !0xffff | u32::from(self.context.0) << 16 | u32::from(rank);
        Pattern {
            peer: Rank(rank.into()),
            bits: MatchBits { route, ..self.bits }.key(),
        }
    }

    /// Whether a message is just what this rank expects.
    #[inline(always)]
    pub fn agrees(&self, message: &Status, expected: usize) -> bool {
        (message.tag == self.bits.tag) & (message.bytes == expected) & message.error.is_none()
    }

    /// The same by its envelope.
    #[inline(always)]
    pub fn accepts(&self, message: &Envelope, expected: usize) -> bool {
        (message.bits().tag == self.bits.tag)
            & (message.bytes() == expected)
            & !message.has(Flag::Overflow)
    }

    /// What is wrong with a message from a rank, of which this rank expected so many bytes.
    #[cold]
    pub fn disagreement(&self, peer: Rank, message: &Status, expected: usize) -> Option<Error> {
        let [theirs, ours] = [message.tag, self.bits.tag].map(MatchBits::signature_in);
        let is_signed = self.is_signed() && ours != OVERFLOWED;
        let bytes = match message.error {
            Some(Error::OutOfMemory) => return message.error,
            _ if is_signed && theirs == OVERFLOWED => return Some(Error::Overflow),
            _ if is_signed && theirs != ours => {
                return Some(Error::Mismatch { peer, theirs, ours });
            }
            // It is an announcement of that size.
            Some(Error::Truncated { bytes, .. }) if bytes == expected => return None,
            Some(Error::Truncated { bytes, .. }) => bytes,
            None if message.bytes != expected => message.bytes,
            other => return other,
        };
        Some(Error::SizeMismatch {
            peer,
            bytes,
            expected,
        })
    }
}
