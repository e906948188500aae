//! Collectives that move data. Each checks that its buffers hold what C will read and write.

use alloc::vec::Vec;
use core::ffi::c_int;

use crate::ffi::call;
use crate::{Buffer, Comm, Error, ErrorKind, Result, machine, plain};

/// # Collectives
///
/// A buffer that holds a block for each rank has them one after another, in the order of the ranks,
/// and nothing else. In the `_v` forms, `counts` gives the length of each block; together they hold
/// at most `i32::MAX` items. What only the root needs is ignored on other ranks, and may be empty.
impl Comm<'_> {
    /// Waits until every rank has called it.
    #[inline]
    #[track_caller]
    pub fn barrier(&self) -> Result {
        machine::note_caller();
        // SAFETY: the call takes no pointer.
        unsafe { call!(MPI_Barrier(self.handle)) }
    }

    /// Copies the root's `buffer` to every other rank's, which has the same length.
    #[inline]
    #[track_caller]
    pub fn broadcast<B: Buffer + ?Sized>(&self, buffer: &mut B, root: usize) -> Result {
        machine::note_caller();
        let (buffer, len, datatype) = plain::room(buffer.items_mut())?;
        let root = self.member(root)?;
        // SAFETY: the items are borrowed until the call returns.
        unsafe { call!([len] MPI_Bcast(buffer, len, datatype, root, self.handle)) }
    }

    /// Collects every rank's `data` in the root's `room`.
    ///
    /// ```
    /// # moc::test(3, |world| {
    /// let mut squares = vec![0; world.size()];
    /// world.gather(&world.rank().pow(2), &mut squares, 0)?;
    /// assert!(world.rank() != 0 || squares == [0, 1, 4]);
    /// # Ok(()) });
    /// ```
    #[inline]
    #[track_caller]
    pub fn gather<D, R>(&self, data: &D, room: &mut R, root: usize) -> Result
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let (data, len, datatype) = plain::data(data.items())?;
        let (room, total, _) = plain::room(room.items_mut())?;
        if self.rank() == root {
            self.require_blocks("gather", total, len)?;
        }
        let root = self.member(root)?;
        // SAFETY: the root has room for every block.
        unsafe {
            call!([len] MPI_Gather(data, len, datatype, room, len, datatype, root, self.handle))
        }
    }

    /// Deals out the root's `data`, a block to each rank's `room`.
    #[inline]
    #[track_caller]
    pub fn scatter<D, R>(&self, data: &D, room: &mut R, root: usize) -> Result
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let (data, total, datatype) = plain::data(data.items())?;
        let (room, len, _) = plain::room(room.items_mut())?;
        if self.rank() == root {
            self.require_blocks("scatter", total, len)?;
        }
        let root = self.member(root)?;
        // SAFETY: the root has a block for every rank.
        unsafe {
            call!([len] MPI_Scatter(data, len, datatype, room, len, datatype, root, self.handle))
        }
    }

    /// Collects every rank's `data` in every rank's `room`.
    #[inline]
    #[track_caller]
    pub fn all_gather<D, R>(&self, data: &D, room: &mut R) -> Result
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let (data, len, datatype) = plain::data(data.items())?;
        let (room, total, _) = plain::room(room.items_mut())?;
        self.require_blocks("all_gather", total, len)?;
        // SAFETY: there is room for every block.
        unsafe { call!([len] MPI_Allgather(data, len, datatype, room, len, datatype, self.handle)) }
    }

    /// Sends block `j` of rank `i`'s `data` to block `i` of rank `j`'s `room`.
    #[inline]
    #[track_caller]
    pub fn all_to_all<D, R>(&self, data: &D, room: &mut R) -> Result
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let (data, total, datatype) = plain::data(data.items())?;
        let (room, room_total, _) = plain::room(room.items_mut())?;
        let len = total.div_ceil(self.size());
        self.require_blocks("all_to_all", total, len)?;
        self.require_blocks("all_to_all", room_total, len)?;
        // SAFETY: both buffers have a block for every rank.
        unsafe { call!([len] MPI_Alltoall(data, len, datatype, room, len, datatype, self.handle)) }
    }

    /// As [`gather`](Self::gather), with blocks of different lengths.
    #[track_caller]
    pub fn gather_v<D, R>(&self, data: &D, room: &mut R, counts: &[usize], root: usize) -> Result
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let (data, len, datatype) = plain::data(data.items())?;
        let (room, total, _) = plain::room(room.items_mut())?;
        let (blocks, len) = self.blocks_at(root, "gather_v", counts, total, len)?;
        let ((counts, starts), root) = (blocks.arrays(), self.member(root)?);
        // SAFETY: the root's blocks are within its room.
        unsafe {
            call!(MPI_Gatherv(
                data,
                len,
                datatype,
                room,
                counts,
                starts,
                datatype,
                root,
                self.handle
            ))
        }
    }

    /// As [`scatter`](Self::scatter), with blocks of different lengths.
    #[track_caller]
    pub fn scatter_v<D, R>(&self, data: &D, counts: &[usize], room: &mut R, root: usize) -> Result
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let (data, total, datatype) = plain::data(data.items())?;
        let (room, len, _) = plain::room(room.items_mut())?;
        let (blocks, len) = self.blocks_at(root, "scatter_v", counts, total, len)?;
        let ((counts, starts), root) = (blocks.arrays(), self.member(root)?);
        // SAFETY: the root's blocks are within its data.
        unsafe {
            call!(MPI_Scatterv(
                data,
                counts,
                starts,
                datatype,
                room,
                len,
                datatype,
                root,
                self.handle
            ))
        }
    }

    /// As [`all_gather`](Self::all_gather), with blocks of different lengths.
    ///
    /// ```
    /// # moc::test(3, |world| {
    /// let mine = vec![world.rank(); world.rank()];
    /// let mut counts = vec![0; world.size()];
    /// world.all_gather(&mine.len(), &mut counts)?;
    /// let mut all = vec![0; counts.iter().sum()];
    /// world.all_gather_v(&mine, &mut all, &counts)?;
    /// assert_eq!(all, [1, 2, 2]);
    /// # Ok(()) });
    /// ```
    #[track_caller]
    pub fn all_gather_v<D, R>(&self, data: &D, room: &mut R, counts: &[usize]) -> Result
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let (data, len, datatype) = plain::data(data.items())?;
        let (room, total, _) = plain::room(room.items_mut())?;
        let (blocks, len) = self.blocks_at(self.rank(), "all_gather_v", counts, total, len)?;
        let (counts, starts) = blocks.arrays();
        // SAFETY: the blocks are within the room.
        unsafe {
            call!(MPI_Allgatherv(
                data,
                len,
                datatype,
                room,
                counts,
                starts,
                datatype,
                self.handle
            ))
        }
    }

    /// As [`all_to_all`](Self::all_to_all), with blocks of different lengths.
    #[track_caller]
    pub fn all_to_all_v<D, R>(
        &self,
        data: &D,
        counts: &[usize],
        room: &mut R,
        room_counts: &[usize],
    ) -> Result
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let (data, total, datatype) = plain::data(data.items())?;
        let (room, room_total, _) = plain::room(room.items_mut())?;
        let (me, own) = (self.rank(), counts.get(self.rank()).copied().unwrap_or(0));
        let (blocks, _) = self.blocks_at(me, "all_to_all_v", counts, total, own)?;
        let (rooms, _) = self.blocks_at(me, "all_to_all_v", room_counts, room_total, own)?;
        let ((counts, starts), (room_counts, room_starts)) = (blocks.arrays(), rooms.arrays());
        // SAFETY: the blocks are within their buffers.
        unsafe {
            call!(MPI_Alltoallv(
                data,
                counts,
                starts,
                datatype,
                room,
                room_counts,
                room_starts,
                datatype,
                self.handle
            ))
        }
    }

    /// Requires that `total` items are a block of `len` for each rank.
    #[inline(always)]
    pub(crate) fn require_blocks(&self, call: &str, total: usize, len: usize) -> Result {
        #[cold]
        fn unequal(call: &str, total: usize, size: usize, len: usize) -> Error {
            let message =
                format_args!("{call}: a buffer of {total} items is not {size} blocks of {len}");
            Error::new(ErrorKind::Length, message)
        }
        match len.checked_mul(self.size()) == Some(total) {
            true => Ok(()),
            false => Err(unequal(call, total, self.size(), len)),
        }
    }

    /// On the rank `owner`, divides `total` items by `counts`. This rank's own block has `own`.
    pub(crate) fn blocks_at(
        &self,
        owner: usize,
        call: &str,
        counts: &[usize],
        total: usize,
        own: usize,
    ) -> Result<(Blocks, c_int)> {
        let refuse = |why: core::fmt::Arguments| {
            Err(Error::new(ErrorKind::Length, format_args!("{call}: {why}")))
        };
        let (me, size) = (self.rank(), self.size());
        if own.max(if me == owner { total } else { 0 }) > c_int::MAX as usize {
            return refuse(format_args!("a buffer has more than i32::MAX items"));
        }
        if me != owner {
            return Ok((Blocks(Vec::new()), own as c_int));
        }
        let sum = counts
            .iter()
            .fold(0, |sum: usize, &count| sum.saturating_add(count));
        if counts.len() != size {
            return refuse(format_args!(
                "{} counts are given for {size} ranks",
                counts.len()
            ));
        } else if sum != total {
            return refuse(format_args!(
                "the counts add up to {sum}, and the buffer has {total} items"
            ));
        } else if counts[me] != own {
            return refuse(format_args!(
                "this rank's block has {own} items, and its count is {}",
                counts[me]
            ));
        }
        let counts = counts.iter().map(|&count| count as c_int);
        let starts = counts.clone().scan(0, |next, count| {
            Some(core::mem::replace(next, *next + count))
        });
        let mut blocks = Vec::with_capacity(2 * size);
        blocks.extend(counts.chain(starts));
        Ok((Blocks(blocks), own as c_int))
    }
}

/// The length of each rank's block, and then the start of each.
pub(crate) struct Blocks(Vec<c_int>);

impl Blocks {
    pub fn arrays(&self) -> (*const c_int, *const c_int) {
        let (counts, starts) = self.0.split_at(self.0.len() / 2);
        (counts.as_ptr(), starts.as_ptr())
    }
}
