//! The checks of buffers.
//!
//! A collective's buffers matter only on some ranks, and the others may pass anything. So they
//! reach the body unchecked, and it asks for those that it needs.

use alloc::vec::Vec;

use moc_calls::{Problem, abi};
use moc_runtime::datatype::{Buffer, Datatype};

use crate::argument::{At, Integer, Integers, Parameter, Value};
use crate::error::{Error, Outcome};
use crate::handle::Handle;
use crate::object::datatype;

/// The buffer, if it is plainly an array of one element.
#[inline(always)]
pub unsafe fn plain_buffer(
    address: *mut u8,
    count: impl Integer,
    handle: Handle,
) -> Option<Buffer> {
    /// So many of the largest element still fit an `isize`.
    const SAFE_COUNT: usize = isize::MAX as usize / 32;
    let items = count.nearest() as usize;
    match datatype::predefined(handle) {
        Some((element, family))
            if !datatype::may_have_holes(family)
                && items <= SAFE_COUNT
                && address.addr() > abi::MPI_IN_PLACE =>
        {
            // SAFETY: as the caller promises.
            Some(unsafe { Buffer::new(address, items, Datatype::Basic(element)) })
        }
        _ => {
            core::hint::cold_path();
            None
        }
    }
}

#[inline(always)]
pub unsafe fn data<T: Integer>(
    address: At<*mut u8>,
    count: At<T>,
    handle: At<Handle>,
) -> Outcome<Buffer> {
    let (items, limit) = (count.part(count.0.nearest()), T::GREATEST.nearest());
    // SAFETY: as the caller promises.
    unsafe {
        match plain_buffer(address.0, count.0, handle.0) {
            Some(buffer) => Ok(buffer),
            None => unusual(address, items, limit, handle),
        }
    }
}

pub use data as room;

#[cold]
#[inline(never)]
unsafe fn unusual(
    address: At<*mut u8>,
    count: At<isize>,
    limit: isize,
    handle: At<Handle>,
) -> Outcome<Buffer> {
    let (datatype, bytes, start) = match datatype::predefined(handle.0) {
        Some((element, _)) => (datatype::layout_of(element), element.size(), 0),
        None => {
            let datatype = datatype::derived(handle, true)?;
            let (bytes, start) = datatype
                .derived_measures()
                .map_or((0, 0), |it| (it.bytes, it.start));
            (datatype, bytes, start)
        }
    };
    let limit = limit.min(isize::MAX / bytes.max(1) as isize);
    let items = count.below(limit as usize + 1, Problem::BadCount)?;
    match address.0.addr() {
        abi::MPI_IN_PLACE => Err(address.part(0).reject(Problem::MisplacedInPlace)),
        // A datatype with absolute addresses goes with `MPI_BOTTOM`, which is null.
        0 if start == 0 && items * bytes > 0 => {
            Err(address.part(count.0).reject(Problem::NullBuffer))
        }
        // SAFETY: as the caller promises.
        _ => Ok(unsafe { Buffer::new(address.0, items, datatype) }),
    }
}

/// A collective's buffer whose blocks are all alike.
#[derive(Clone, Copy)]
pub struct Even {
    address: At<*mut u8>,
    count: At<isize>,
    datatype: At<Handle>,
}

#[inline(always)]
pub unsafe fn blocks(
    address: At<*mut u8>,
    count: At<impl Integer>,
    datatype: At<Handle>,
) -> Outcome<Even> {
    Ok(Even {
        address,
        count: count.part(count.0.nearest()),
        datatype,
    })
}

pub use blocks as rooms;

impl Even {
    #[inline(always)]
    pub fn is_in_place(&self) -> bool {
        self.address.0.addr() == abi::MPI_IN_PLACE
    }

    /// The first block.
    #[cfg_attr(not(spu), inline(always))]
    #[cfg_attr(spu, inline(never))]
    pub fn one(&self) -> Outcome<Buffer> {
        // SAFETY: the caller of `blocks` has vouched for it.
        unsafe { data(self.address, self.count, self.datatype) }
    }

    /// The first block, or `None` for `MPI_IN_PLACE` where that is allowed.
    pub fn one_or_in_place(&self, is_allowed: bool) -> Outcome<Option<Buffer>> {
        if is_allowed && self.is_in_place() {
            Ok(None)
        } else {
            self.one().map(Some)
        }
    }
}

/// A collective's buffer with a count for each block.
#[derive(Clone, Copy)]
pub struct Uneven {
    address: At<*mut u8>,
    counts: At<Integers>,
    /// Without them, the blocks follow each other.
    displacements: Option<At<Integers>>,
    types: At<Types>,
}

#[derive(Clone, Copy)]
pub enum Types {
    /// Displacements count items of it.
    One(Handle),
    /// Displacements count bytes.
    Each(*mut Handle),
}

impl From<Handle> for Types {
    fn from(handle: Handle) -> Self {
        Self::One(handle)
    }
}

impl From<*mut Handle> for Types {
    fn from(handles: *mut Handle) -> Self {
        Self::Each(handles)
    }
}

pub unsafe fn parts(
    address: At<*mut u8>,
    counts: At<*mut impl Integer>,
    types: At<impl Into<Types>>,
) -> Outcome<Uneven> {
    // SAFETY: as the caller promises.
    let counts = counts.part(unsafe { Integers::new(counts.0) });
    Ok(Uneven {
        address,
        counts,
        displacements: None,
        types: At(types.0.into(), types.1),
    })
}

pub unsafe fn uneven_blocks(
    address: At<*mut u8>,
    counts: At<*mut impl Integer>,
    displacements: At<*mut impl Integer>,
    types: At<impl Into<Types>>,
) -> Outcome<Uneven> {
    // SAFETY: as the caller promises.
    unsafe {
        let displacements = Some(displacements.part(Integers::new(displacements.0)));
        Ok(Uneven {
            displacements,
            ..parts(address, counts, types)?
        })
    }
}

pub use uneven_blocks as uneven_rooms;

/// A collective's buffer of either kind.
#[derive(Clone, Copy)]
pub enum Blocks {
    Even(Even),
    Uneven(Uneven),
}

impl Parameter<Even> for Blocks {
    fn from_argument(argument: At<Even>) -> Self {
        Self::Even(argument.0)
    }
}

impl Parameter<Uneven> for Blocks {
    fn from_argument(argument: At<Uneven>) -> Self {
        Self::Uneven(argument.0)
    }
}

impl Blocks {
    pub fn address(&self) -> *mut u8 {
        let (Self::Even(Even { address, .. }) | Self::Uneven(Uneven { address, .. })) = self;
        address.0
    }

    pub fn is_in_place(&self) -> bool {
        self.address().addr() == abi::MPI_IN_PLACE
    }

    /// The same blocks in another of the call's buffers.
    pub fn moved(mut self, to: At<*mut u8>) -> Self {
        let (Self::Even(Even { address, .. }) | Self::Uneven(Uneven { address, .. })) = &mut self;
        *address = to;
        self
    }

    /// A block with the count and the datatype of one of them, at the start of the buffer.
    pub fn like(&self, index: usize) -> Outcome<Buffer> {
        match self {
            Self::Even(even) => even.one(),
            Self::Uneven(uneven) => Ok(uneven.block(index)?.0),
        }
    }

    /// The first `count` blocks.
    pub fn split(&self, count: usize) -> Outcome<Vec<Buffer>> {
        let (mut blocks, mut next) = (Vec::with_capacity(count), 0_isize);
        for index in 0..count {
            let (first, displacement, is_in_bytes) = match self {
                Self::Even(even) => (even.one()?, None, false),
                Self::Uneven(uneven) => uneven.block(index)?,
            };
            let unit = if is_in_bytes {
                1
            } else {
                first.datatype().measures().extent
            };
            let address = first
                .address()
                .wrapping_offset(displacement.unwrap_or(next).wrapping_mul(unit));
            next = next.wrapping_add_unsigned(first.count());
            // SAFETY: that is where the program has said that the block is.
            blocks.push(unsafe { Buffer::new(address, first.count(), first.datatype().clone()) });
        }
        Ok(blocks)
    }
}

impl Uneven {
    /// A block as if it came first, its displacement, and whether that counts bytes.
    fn block(&self, index: usize) -> Outcome<(Buffer, Option<isize>, bool)> {
        let read = |array: At<Integers>| match array.0.is_null() {
            true => Err(Error::new(Problem::NullPointer, array.1, 0, 0)),
            false => Ok(array.0.get(index).nearest()),
        };
        let (count, displacement) = (
            read(self.counts)?,
            self.displacements.map(read).transpose()?,
        );
        // SAFETY: the caller of `parts` has vouched for the arrays and the blocks.
        unsafe {
            let (datatype, is_in_bytes) = match self.types.0 {
                Types::One(handle) => (handle, false),
                // Programs leave the types of empty blocks undefined.
                Types::Each(_) if count == 0 => return Ok((Buffer::EMPTY, Some(0), true)),
                Types::Each(handles) => (self.types.part(handles).slice(index + 1)?[index], true),
            };
            // With `MPI_BOTTOM`, the displacements are addresses.
            let origin = displacement
                .filter(|_| is_in_bytes && self.address.0.is_null())
                .unwrap_or(0);
            let address = self.address.part(self.address.0.wrapping_offset(origin));
            let first = data(address, self.counts.part(count), self.types.part(datatype))?;
            Ok((first, displacement.map(|it| it - origin), is_in_bytes))
        }
    }
}
