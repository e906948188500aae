//! Collectives that move data. Each is a linear map, and its adjoint is its transpose.

use alloc::vec;
use alloc::vec::Vec;

use super::{Recorder, Tool, only_if, store};
use crate::machine::Site;
use crate::{Comm, Result, Sum};

/// # Collectives
///
/// Each takes the arguments of its namesake in [`Comm`].
impl<T: Tool> Recorder<'_, T> {
    /// Its adjoint is a sum at the root, which needs memory for one buffer whatever the number of ranks.
    #[track_caller]
    pub fn broadcast(&self, buffer: &mut [T::Var], root: usize) -> Result {
        let _pinned = Site::current().pin();
        let (mut values, len) = (self.values(buffer), buffer.len());
        self.links.forward.broadcast(&mut values, root)?;
        let inputs = self.at(root, buffer);
        values.truncate(len - inputs.len());
        let vars = self.record(inputs, &values, move |links, mut adjoints| {
            adjoints.resize(len, 0.0);
            links.reverse.reduce(&mut adjoints, Sum, root)?;
            Ok(adjoints)
        });
        store(buffer, vars);
        Ok(())
    }

    /// Its adjoint is a scatter.
    #[track_caller]
    pub fn gather(&self, data: &[T::Var], room: &mut [T::Var], root: usize) -> Result {
        let vars = self.gathered(data, self.at(root, room).len(), root)?;
        store(room, vars);
        Ok(())
    }

    /// Its adjoint is a gather.
    #[track_caller]
    pub fn scatter(&self, data: &[T::Var], room: &mut [T::Var], root: usize) -> Result {
        self.linear(
            self.at(root, data),
            room.len(),
            |comm, data, room| comm.scatter(data, room, root),
            move |comm, data, room| comm.gather(data, room, root),
        )
        .map(|vars| store(room, vars))
    }

    /// Its adjoint sums each block at the rank that it came from.
    #[track_caller]
    pub fn all_gather(&self, data: &[T::Var], room: &mut [T::Var]) -> Result {
        let vars = self.all_gathered(data, room.len())?;
        store(room, vars);
        Ok(())
    }

    /// It is its own adjoint.
    #[track_caller]
    pub fn all_to_all(&self, data: &[T::Var], room: &mut [T::Var]) -> Result {
        let exchange = |comm: &Comm, data: &[f64], room: &mut [f64]| comm.all_to_all(data, room);
        self.linear(data, room.len(), exchange, exchange)
            .map(|vars| store(room, vars))
    }

    /// As [`gather`](Self::gather), with blocks of different lengths.
    #[track_caller]
    pub fn gather_v(
        &self,
        data: &[T::Var],
        room: &mut [T::Var],
        counts: &[usize],
        root: usize,
    ) -> Result {
        let kept = self.at(root, counts).to_vec();
        self.linear(
            data,
            self.at(root, room).len(),
            |comm, data, room| comm.gather_v(data, room, counts, root),
            move |comm, data, room| comm.scatter_v(data, &kept, room, root),
        )
        .map(|vars| store(room, vars))
    }

    /// As [`scatter`](Self::scatter), with blocks of different lengths.
    #[track_caller]
    pub fn scatter_v(
        &self,
        data: &[T::Var],
        counts: &[usize],
        room: &mut [T::Var],
        root: usize,
    ) -> Result {
        let kept = self.at(root, counts).to_vec();
        self.linear(
            self.at(root, data),
            room.len(),
            |comm, data, room| comm.scatter_v(data, counts, room, root),
            move |comm, data, room| comm.gather_v(data, room, &kept, root),
        )
        .map(|vars| store(room, vars))
    }

    /// As [`all_gather`](Self::all_gather), with blocks of different lengths.
    #[track_caller]
    pub fn all_gather_v(&self, data: &[T::Var], room: &mut [T::Var], counts: &[usize]) -> Result {
        let kept = counts.to_vec();
        self.linear(
            data,
            room.len(),
            |comm, data, room| comm.all_gather_v(data, room, counts),
            move |comm, data, room| sum_blocks(comm, data, &kept, room),
        )
        .map(|vars| store(room, vars))
    }

    /// As [`all_to_all`](Self::all_to_all), with blocks of different lengths.
    #[track_caller]
    pub fn all_to_all_v(
        &self,
        data: &[T::Var],
        counts: &[usize],
        room: &mut [T::Var],
        room_counts: &[usize],
    ) -> Result {
        let (sent, received) = (counts.to_vec(), room_counts.to_vec());
        self.linear(
            data,
            room.len(),
            |comm, data, room| comm.all_to_all_v(data, counts, room, room_counts),
            move |comm, data, room| comm.all_to_all_v(data, &received, room, &sent),
        )
        .map(|vars| store(room, vars))
    }

    /// Gathers into `len` new variables.
    #[track_caller]
    pub(super) fn gathered(&self, data: &[T::Var], len: usize, root: usize) -> Result<Vec<T::Var>> {
        self.linear(
            data,
            len,
            |comm, data, room| comm.gather(data, room, root),
            move |comm, data, room| comm.scatter(data, room, root),
        )
    }

    /// Gathers into `len` new variables on every rank.
    #[track_caller]
    pub(super) fn all_gathered(&self, data: &[T::Var], len: usize) -> Result<Vec<T::Var>> {
        self.linear(
            data,
            len,
            |comm, data, room| comm.all_gather(data, room),
            |comm, data, room| sum_blocks(comm, data, &vec![room.len(); comm.size()], room),
        )
    }

    /// Runs and records a map from `data` to `len` new variables.
    #[track_caller]
    fn linear(
        &self,
        data: &[T::Var],
        len: usize,
        map: impl FnOnce(&Comm, &[f64], &mut [f64]) -> Result,
        transpose: impl Fn(&Comm, &[f64], &mut [f64]) -> Result + 'static,
    ) -> Result<Vec<T::Var>> {
        let _pinned = Site::current().pin();
        let (mut values, inputs) = (vec![0.0; len], data.len());
        map(&self.links.forward, &self.values(data), &mut values)?;
        Ok(self.record(data, &values, move |links, adjoints| {
            let mut room = vec![0.0; inputs];
            transpose(&links.reverse, &adjoints, &mut room).map(|()| room)
        }))
    }

    /// An argument that matters only at the root, and is empty elsewhere.
    pub(super) fn at<'a, A>(&self, root: usize, items: &'a [A]) -> &'a [A] {
        only_if(self.links.forward.rank() == root, items)
    }
}

/// Adds every rank's copy of this rank's block to `sums`.
fn sum_blocks(comm: &Comm, blocks: &[f64], counts: &[usize], sums: &mut [f64]) -> Result {
    let mut copies = vec![0.0; comm.size() * sums.len()];
    comm.all_to_all_v(blocks, counts, &mut copies, &vec![sums.len(); comm.size()])?;
    for copy in copies.chunks(sums.len().max(1)) {
        sums.iter_mut()
            .zip(copy)
            .for_each(|(sum, term)| *sum += term);
    }
    Ok(())
}
