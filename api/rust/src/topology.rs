//! Communicators whose ranks have neighbours.

use alloc::vec::Vec;
use core::ffi::c_int;
use core::ops::Deref;
use core::ptr::without_provenance;

use moc_calls::abi;

use crate::ffi::{Handle, call, ints};
use crate::{Buffer, Comm, Error, ErrorKind, Result, machine, plain};

/// A communicator in which each rank has sources and destinations.
///
/// ```
/// # moc::test(3, |world| {
/// let ring = world.graph(&[(world.rank() + 2) % 3], &[(world.rank() + 1) % 3])?;
/// let mut left = 0_usize;
/// ring.neighbor_all_gather(&ring.rank(), &mut left)?;
/// assert_eq!((left + 1) % 3, ring.rank());
/// # Ok(()) });
/// ```
#[derive(Debug)]
pub struct Topology<'job> {
    comm: Comm<'job>,
    sources: usize,
    destinations: usize,
}

/// A [`Topology`] whose ranks are the points of a grid, with the last axis running fastest. A rank's
/// neighbours are the one before it and the one after it on each axis in turn. The block of one that does
/// not exist is left alone.
///
/// ```
/// # moc::test(6, |world| {
/// let grid = world.grid(&[0, 2], &[false, true])?;
/// let [row, column] = grid.coordinates(grid.rank())[..] else { unreachable!() };
/// assert_eq!((grid.lengths(), 2 * row + column), (&[3, 2][..], grid.rank()));
/// assert_eq!(grid.shift(0, 1)?.0, grid.rank().checked_sub(2));
/// assert_eq!(grid.slice(&[false, true])?.rank(), column);
///
/// let mut around = [9_usize; 4];
/// grid.neighbor_all_to_all(&[row; 4], &mut around)?;
/// assert_eq!(around[0], row.checked_sub(1).unwrap_or(9));
/// # Ok(()) });
/// ```
#[derive(Debug)]
pub struct Grid<'job> {
    topology: Topology<'job>,
    lengths: Vec<usize>,
}

impl<'job> Deref for Topology<'job> {
    type Target = Comm<'job>;

    fn deref(&self) -> &Comm<'job> {
        &self.comm
    }
}

impl<'job> Deref for Grid<'job> {
    type Target = Topology<'job>;

    fn deref(&self) -> &Topology<'job> {
        &self.topology
    }
}

/// A flag for each of so many axes.
fn flags(flags: &[bool], axes: usize) -> Result<Vec<c_int>> {
    match flags.len() == axes {
        true => Ok(flags.iter().map(|&it| it.into()).collect()),
        false => Err(Error::new(
            ErrorKind::Length,
            format_args!("{} flags are given for {axes} axes", flags.len()),
        )),
    }
}

/// # Topologies
///
/// Making one is a collective, and the ranks keep their numbers.
impl<'job> Comm<'job> {
    /// Arranges all ranks in a grid. A length of 0 is chosen, to make the grid as square as it can be.
    #[track_caller]
    pub fn grid(&self, lengths: &[usize], is_periodic: &[bool]) -> Result<Grid<'job>> {
        machine::note_caller();
        let (mut lengths, periods) = (
            ints("a length", lengths)?,
            flags(is_periodic, lengths.len())?,
        );
        let (axes, mut new) = (lengths.len() as c_int, 0);
        // SAFETY: both arrays have an entry for each axis. The lengths multiply to the size, so each rank
        // gets a communicator.
        unsafe {
            call!(MPI_Dims_create(
                self.size() as c_int,
                axes,
                lengths.as_mut_ptr()
            ))?;
            call!(MPI_Cart_create(
                self.handle,
                axes,
                lengths.as_ptr(),
                periods.as_ptr(),
                0,
                &mut new
            ))?;
            Grid::adopt(new, lengths.iter().map(|&it| it as usize).collect())
        }
    }

    /// Gives this rank the neighbours that it receives from, and those that it sends to.
    #[track_caller]
    pub fn graph(&self, sources: &[usize], destinations: &[usize]) -> Result<Topology<'job>> {
        machine::note_caller();
        let members = |ranks: &[usize]| {
            ranks
                .iter()
                .map(|&it| self.member(it))
                .collect::<Result<Vec<_>>>()
        };
        let (from, to, degrees) = (
            members(sources)?,
            members(destinations)?,
            ints("a degree", &[sources.len(), destinations.len()])?,
        );
        let (unweighted, mut new) = (without_provenance(abi::MPI_UNWEIGHTED), 0);
        // SAFETY: the arrays have those lengths, and the call makes a communicator in the same job.
        let comm = unsafe {
            call!(MPI_Dist_graph_create_adjacent(
                self.handle,
                degrees[0],
                from.as_ptr(),
                unweighted,
                degrees[1],
                to.as_ptr(),
                unweighted,
                abi::MPI_INFO_NULL,
                0,
                &mut new
            ))?;
            Self::adopt(new)?
        };
        Ok(Topology {
            comm,
            sources: from.len(),
            destinations: to.len(),
        })
    }
}

impl Topology<'_> {
    /// Requires that `total` items are a block of `len` for each of some neighbours.
    fn require_blocks(total: usize, neighbours: usize, len: usize) -> Result {
        match len.checked_mul(neighbours) == Some(total) {
            true => Ok(()),
            false => Err(Error::new(
                ErrorKind::Length,
                format_args!("a buffer of {total} items is not {neighbours} blocks of {len}"),
            )),
        }
    }

    /// Sends `data` to each destination, and fills `room` with a block from each source.
    #[track_caller]
    pub fn neighbor_all_gather<D, R>(&self, data: &D, room: &mut R) -> Result
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let ((data, len, datatype), (room, total, _)) =
            (plain::data(data.items())?, plain::room(room.items_mut())?);
        Self::require_blocks(total, self.sources, len)?;
        // SAFETY: there is room for every block.
        unsafe {
            call!([len] MPI_Neighbor_allgather(data, len, datatype, room, len, datatype, self.handle))
        }
    }

    /// Sends a block of `data` to each destination, and fills `room` with a block from each source.
    #[track_caller]
    pub fn neighbor_all_to_all<D, R>(&self, data: &D, room: &mut R) -> Result
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let ((data, given, datatype), (room, wanted, _)) =
            (plain::data(data.items())?, plain::room(room.items_mut())?);
        let (len, each) = (
            given / self.destinations.max(1),
            wanted / self.sources.max(1),
        );
        Self::require_blocks(given, self.destinations, len)?;
        Self::require_blocks(wanted, self.sources, each)?;
        // SAFETY: both buffers have a block for every neighbour.
        unsafe {
            call!([len, each] MPI_Neighbor_alltoall(data, len, datatype, room, each, datatype, self.handle))
        }
    }
}

impl Grid<'_> {
    /// # Safety
    /// As for [`Comm::adopt`], and it is a grid with these lengths.
    unsafe fn adopt(handle: Handle, lengths: Vec<usize>) -> Result<Self> {
        // SAFETY: as the caller promises.
        let (comm, neighbours) = (unsafe { Comm::adopt(handle)? }, 2 * lengths.len());
        Ok(Self {
            topology: Topology {
                comm,
                sources: neighbours,
                destinations: neighbours,
            },
            lengths,
        })
    }

    /// How many ranks each axis has.
    pub fn lengths(&self) -> &[usize] {
        &self.lengths
    }

    /// Where a rank is on each axis.
    pub fn coordinates(&self, mut rank: usize) -> Vec<usize> {
        let mut coordinates = self.lengths.clone();
        for length in coordinates.iter_mut().rev() {
            (rank, *length) = (rank / *length, rank % *length);
        }
        coordinates
    }

    /// The rank at a point, if the grid has that.
    pub fn rank_at(&self, coordinates: &[usize]) -> Option<usize> {
        let mut axes = (coordinates.len() == self.lengths.len())
            .then(|| coordinates.iter().zip(&self.lengths))?;
        axes.try_fold(0, |rank, (&at, &length)| {
            (at < length).then(|| rank * length + at)
        })
    }

    /// The ranks that are so many steps before and after this one, which can be sent to and received from.
    pub fn shift(&self, axis: usize, steps: i32) -> Result<(Option<usize>, Option<usize>)> {
        let (axis, mut from, mut to) = (ints("the axis", &[axis])?[0], 0, 0);
        // SAFETY: the call writes only the two variables.
        unsafe { call!(MPI_Cart_shift(self.handle, axis, steps, &mut from, &mut to))? };
        Ok((from.try_into().ok(), to.try_into().ok()))
    }

    /// The grid of the ranks that differ from this one only on the axes that are kept, such as its row. It
    /// is a collective.
    #[track_caller]
    pub fn slice(&self, is_kept: &[bool]) -> Result<Self> {
        machine::note_caller();
        let (kept, mut new) = (flags(is_kept, self.lengths.len())?, 0);
        let lengths = self
            .lengths
            .iter()
            .zip(is_kept)
            .filter(|it| *it.1)
            .map(|it| *it.0);
        // SAFETY: there is a flag for each axis, and each rank gets a communicator.
        unsafe {
            call!(MPI_Cart_sub(self.handle, kept.as_ptr(), &mut new))?;
            Self::adopt(new, lengths.collect())
        }
    }
}
