//! The bits by which a message is matched with a receive.
//!
//! ```text
//!          31          30        29 to 16   15 to 0
//! route    collective  private   context    source
//!
//!          30 to 11    10 to 0
//! tag      signature   sequence number     (of a collective's message)
//! ```
//!
//! A communicator so has three kinds of traffic, which never meet. The program's has neither of the
//! route's top bits. The library's *private* traffic has tags of the library's choosing. In a
//! *collective's* traffic the tag also says what the sender takes the collective to be; only the
//! sequence number is matched, so that ranks which disagree about the rest meet and find out.

/// A rank of the job, or one of another job that [follows them](crate::fabric::capability::ExternalRanks).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(pub u32);

/// Keeps one communicator's messages apart from all others'.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context(pub u16);

impl Context {
    pub const WORLD: Self = Self(0);
    pub const SELF: Self = Self(1);
    /// That of the intercommunicator of the PPU and the SPEs that it has spawned.
    pub const PARENT: Self = Self(2);
    /// The contexts of communicators lie below this. With this bit, a context is the private side.
    pub const COUNT: u16 = 1 << 14;
}

/// A message's communicator, source and tag. In a pattern, the last two may be wildcards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(spu, repr(C, align(8)))]
pub struct MatchBits {
    pub(crate) route: u32,
    pub(crate) tag: i32,
}

impl MatchBits {
    pub(super) const ANY_SOURCE: u32 = 0xffff;
    pub(super) const ANY_TAG: i32 = -1;
    const COLLECTIVE: u32 = 1 << 31;
    const PRIVATE: u32 = (Context::COUNT as u32) << 16;
    /// The bits that tell concurrent collectives apart. Blocking ones use zero.
    pub(crate) const SEQUENCE: i32 = 0x7ff;

    #[inline(always)]
    pub(crate) const fn new(context: Context, source: u32, tag: i32) -> Self {
        Self {
            route: (context.0 as u32) << 16 | source,
            tag,
        }
    }

    /// The same bits as a collective's traffic.
    #[inline(always)]
    #[must_use]
    pub(crate) const fn collective(self) -> Self {
        Self {
            route: self.route | Self::COLLECTIVE,
            ..self
        }
    }

    /// The tag of a collective's message.
    #[inline(always)]
    pub(crate) const fn collective_tag(signature: u32, sequence: i32) -> i32 {
        (signature << Self::SEQUENCE.count_ones()) as i32 | sequence
    }

    /// The signature in the tag of a collective's message.
    #[inline(always)]
    pub(crate) const fn signature_in(tag: i32) -> u32 {
        tag as u32 >> Self::SEQUENCE.count_ones()
    }

    #[inline(always)]
    pub const fn is_collective(self) -> bool {
        self.route & Self::COLLECTIVE != 0
    }

    /// Whether a program has sent it, and not the library for its own purposes.
    pub const fn is_from_program(self) -> bool {
        self.route & (Self::COLLECTIVE | Self::PRIVATE) == 0
    }

    /// Whether it belongs to the barrier in `MPI_Finalize`. That has the context of `MPI_COMM_SELF`,
    /// whose collectives send nothing, so it cannot be taken for a collective of the program's.
    pub const fn is_final_barrier(self) -> bool {
        self.is_collective() && self.context().0 == Context::SELF.0
    }

    /// Whether a collective's message belongs to a blocking one.
    pub const fn is_blocking(self) -> bool {
        self.tag & Self::SEQUENCE == 0
    }

    /// What the sender of a collective's message took that collective to be.
    pub const fn signature(self) -> u32 {
        Self::signature_in(self.tag)
    }

    #[inline(always)]
    pub const fn context(self) -> Context {
        Context(((self.route & !Self::COLLECTIVE) >> 16) as u16)
    }

    /// The sender's number in the communicator. A collective gives its rank in the job instead.
    #[inline(always)]
    pub(crate) const fn source(self) -> u32 {
        self.route & Self::ANY_SOURCE
    }

    /// The source, unless it is a wildcard.
    #[inline(always)]
    pub fn named_source(self) -> Option<u32> {
        Some(self.source()).filter(|&source| source != Self::ANY_SOURCE)
    }

    /// The tag, unless it is a wildcard.
    pub fn named_tag(self) -> Option<i32> {
        Some(self.tag).filter(|&tag| tag != Self::ANY_TAG)
    }

    /// The bits of a message that are matched.
    #[inline(always)]
    pub(crate) const fn key(self) -> Self {
        let tag = match self.is_collective() {
            true => self.tag & Self::SEQUENCE,
            false => self.tag,
        };
        Self { tag, ..self }
    }

    #[inline(always)]
    pub(crate) const fn has_wildcard(self) -> bool {
        (self.source() == Self::ANY_SOURCE) | (self.tag == Self::ANY_TAG)
    }

    /// The four patterns that take a message with this key.
    pub(crate) const fn patterns(self) -> [Self; 4] {
        let (route, tag) = (self.route | Self::ANY_SOURCE, Self::ANY_TAG);
        [
            self,
            Self { route, ..self },
            Self { tag, ..self },
            Self { route, tag },
        ]
    }

    /// Whether this pattern takes a message with those bits.
    #[inline(always)]
    pub(crate) const fn takes(self, message: Self) -> bool {
        ((self.route == message.route) | (self.route == message.route | Self::ANY_SOURCE))
            & ((self.tag == message.key().tag) | (self.tag == Self::ANY_TAG))
    }
}
