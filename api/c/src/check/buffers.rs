//! The checks of buffers. Those of a collective are checked by its body, on the ranks that use them.

use alloc::vec::Vec;

use moc_calls::abi;
use moc_runtime::coll::Blocks;
use moc_runtime::datatype::Buffer;
use moc_runtime::mpi::{self, At, Even, Handle, Integer, Items, Layout, Machine, Outcome, Typed};

use crate::library::Mpi;

#[inline(always)]
pub unsafe fn data(
    mpi: &Mpi,
    address: At<*mut u8>,
    count: At<impl Integer>,
    datatype: At<Handle>,
) -> Outcome<Buffer> {
    // SAFETY: as the caller promises.
    unsafe { mpi.buffer(address, count, datatype) }
}

#[inline(always)]
pub unsafe fn blocks(
    address: At<*mut u8>,
    count: At<impl Integer>,
    datatype: At<Handle>,
) -> Outcome<Even> {
    // SAFETY: as the caller promises.
    Ok(unsafe { Even::new(address, count.part(count.0.nearest()), datatype) })
}

pub unsafe fn typed_data(
    mpi: &Mpi,
    address: At<*mut u8>,
    count: At<impl Integer>,
    datatype: At<Handle>,
) -> Outcome<Typed> {
    // SAFETY: as the caller promises.
    let buffer = unsafe { data(mpi, address, count, datatype)? };
    Ok(Typed { buffer, datatype })
}

#[inline(always)]
pub fn target(
    mpi: &Mpi,
    displacement: At<isize>,
    count: At<impl Integer>,
    datatype: At<Handle>,
) -> Outcome<Items> {
    mpi.items(displacement, count.part(count.0.nearest()), datatype)
}

pub use {blocks as rooms, data as room, typed_data as typed_room, uneven_blocks as uneven_rooms};

/// An array of integers of any width, and the way to read one.
#[derive(Clone, Copy)]
struct Integers(At<*mut u8>, unsafe fn(*mut u8, usize) -> isize);

impl Integers {
    fn new<T: Integer>(items: At<*mut T>) -> Self {
        Self(items.part(items.0.cast()), |items, index| {
            // SAFETY: `get` passes this array, and an index that the call's arguments promise.
            unsafe { items.cast::<T>().add(index).read() }.nearest()
        })
    }

    /// # Safety
    /// The array is null, or has that item.
    unsafe fn get(self, index: usize) -> Outcome<isize> {
        // SAFETY: as the caller promises.
        Ok(unsafe { self.1(self.0.not_null()?, index) })
    }
}

/// A collective's buffer with a count for each block.
#[derive(Clone, Copy)]
pub struct Uneven {
    address: At<*mut u8>,
    counts: Integers,
    /// Without them, the blocks follow each other.
    displacements: Option<Integers>,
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
    At(types, position): At<impl Into<Types>>,
) -> Outcome<Uneven> {
    let (counts, types) = (Integers::new(counts), At(types.into(), position));
    Ok(Uneven {
        address,
        counts,
        displacements: None,
        types,
    })
}

pub unsafe fn uneven_blocks(
    address: At<*mut u8>,
    counts: At<*mut impl Integer>,
    displacements: At<*mut impl Integer>,
    types: At<impl Into<Types>>,
) -> Outcome<Uneven> {
    let displacements = Some(Integers::new(displacements));
    // SAFETY: as the caller promises.
    unsafe { parts(address, counts, types) }.map(|it| Uneven {
        displacements,
        ..it
    })
}

impl Uneven {
    /// A block as if it came first, and its displacement.
    #[inline(never)]
    fn block<M: Machine>(
        &self,
        mpi: &mpi::Mpi<M>,
        index: usize,
    ) -> Outcome<(Buffer, Option<isize>)> {
        // SAFETY: the caller of `parts` has vouched for the arrays and the blocks.
        unsafe {
            let count = self.counts.get(index)?;
            let displacement = self.displacements.map(|it| it.get(index)).transpose()?;
            let (datatype, origin) = match self.types.0 {
                Types::One(handle) => (handle, 0),
                // Programs leave the types of empty blocks undefined.
                Types::Each(_) if count == 0 => return Ok((Buffer::EMPTY, Some(0))),
                Types::Each(handles) => {
                    // With `MPI_BOTTOM`, the displacements are addresses.
                    let origin = displacement.filter(|_| self.address.0.is_null());
                    (
                        self.types.part(handles).slice(index + 1)?[index],
                        origin.unwrap_or(0),
                    )
                }
            };
            let address = self.address.part(self.address.0.wrapping_offset(origin));
            let first = mpi.buffer(
                address,
                self.counts.0.part(count),
                self.types.part(datatype),
            )?;
            Ok((first, displacement.map(|it| it - origin)))
        }
    }
}

impl Layout for Uneven {
    type Checked = Vec<Buffer>;

    fn is_in_place(&self) -> bool {
        self.address.0.addr() == abi::MPI_IN_PLACE
    }

    #[inline(never)]
    fn check<M: Machine>(&self, mpi: &mpi::Mpi<M>, count: usize) -> Outcome<Vec<Buffer>> {
        let (mut blocks, mut next) = (Vec::with_capacity(count), 0_isize);
        for index in 0..count {
            let (first, displacement) = self.block(mpi, index)?;
            let unit = match self.types.0 {
                Types::One(_) => first.datatype().measures().extent,
                Types::Each(_) => 1,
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

    fn like<M: Machine>(&self, mpi: &mpi::Mpi<M>, index: usize) -> Outcome<Buffer> {
        Ok(self.block(mpi, index)?.0)
    }

    fn blocks(checked: &Vec<Buffer>) -> Blocks<'_> {
        Blocks::listed(checked)
    }

    unsafe fn moved(self, address: At<*mut u8>) -> Self {
        Self { address, ..self }
    }
}
