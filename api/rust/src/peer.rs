//! Whom a message is for, and whom it came from.

use core::ffi::c_int;

use moc_calls::abi;

use crate::ffi::RawStatus;
use crate::{Comm, Error, ErrorKind, Result};

/// As a [`Source`] or a [`Tag`], it matches any.
#[derive(Clone, Copy, Debug)]
pub struct Any;

/// Where a message goes: a rank as a `usize`, or an `Option<usize>`.
///
/// `None` is nobody, and the send does nothing. That suits the ends of a line of ranks:
/// `world.rank().checked_sub(1)` is the left neighbour.
pub trait Destination: Source {}

/// Where a message may come from: a [`Destination`], or [`Any`].
///
/// A receive from `None` ends at once, and leaves its buffer as it is.
pub trait Source: Copy + sealed::Rank {}

/// The tags that a receive takes: one `u32`, or [`Any`]. No tag is above `i32::MAX`.
pub trait Tag: Copy + sealed::Tag {}

impl Destination for usize {}
impl Destination for Option<usize> {}
impl Source for usize {}
impl Source for Option<usize> {}
impl Source for Any {}
impl Tag for u32 {}
impl Tag for Any {}

pub(crate) mod sealed {
    use super::*;

    pub trait Rank {
        fn raw_rank(self, comm: &Comm) -> Result<c_int>;
    }

    pub trait Tag {
        fn raw_tag(self) -> Result<c_int>;
    }

    impl Rank for usize {
        #[inline(always)]
        fn raw_rank(self, comm: &Comm) -> Result<c_int> {
            comm.member(self)
        }
    }

    impl Rank for Option<usize> {
        #[inline(always)]
        fn raw_rank(self, comm: &Comm) -> Result<c_int> {
            self.map_or(Ok(abi::MPI_PROC_NULL), |rank| comm.member(rank))
        }
    }

    impl Rank for Any {
        #[inline(always)]
        fn raw_rank(self, _: &Comm) -> Result<c_int> {
            Ok(abi::MPI_ANY_SOURCE)
        }
    }

    impl Tag for u32 {
        #[inline(always)]
        fn raw_tag(self) -> Result<c_int> {
            #[cold]
            fn too_large(tag: u32) -> Error {
                Error::new(ErrorKind::Tag, format_args!("tag {tag} is above i32::MAX"))
            }
            c_int::try_from(self).map_err(|_| too_large(self))
        }
    }

    impl Tag for Any {
        #[inline(always)]
        fn raw_tag(self) -> Result<c_int> {
            Ok(abi::MPI_ANY_TAG)
        }
    }
}

/// What a receive or a probe has found.
///
/// After a receive from `None`, `len` is 0, and `source` and `tag` are no valid rank or tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The sender's rank.
    pub source: usize,
    /// The message's tag.
    pub tag: u32,
    /// The number of items in the message, which may be fewer than the buffer holds.
    pub len: usize,
}

impl Status {
    #[inline(always)]
    pub(crate) fn new(raw: &RawStatus, len: usize) -> Self {
        Self {
            source: raw.source as usize,
            tag: raw.tag as u32,
            len,
        }
    }

    /// Fails unless the message is made of whole items of `item` bytes.
    #[inline(always)]
    pub(crate) fn received(raw: &RawStatus, item: usize) -> Result<Self> {
        #[cold]
        fn ragged(source: c_int, bytes: usize, item: usize) -> Error {
            let message = format_args!(
                "rank {source} sent {bytes} bytes, which are received as items of {item}"
            );
            Error::new(ErrorKind::Type, message)
        }
        match raw.bytes().is_multiple_of(item) {
            true => Ok(Self::new(raw, raw.bytes() / item)),
            false => Err(ragged(raw.source, raw.bytes(), item)),
        }
    }
}
