//! The calls of partitioned communication.

use moc_calls::{Problem, abi};

use crate::datatype::Buffer;
use crate::mpi::base::argument::At;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::comm::{Comm, Source};
use crate::mpi::request::operation::Request;
use crate::mpi::request::partitioned::Partitioned;
use crate::mpi::state::Mpi;

impl<M: Machine> Mpi<M> {
    /// # Safety
    /// So many partitions like the first follow each other.
    unsafe fn partitioned(
        &self,
        first: Buffer,
        partitions: At<i32>,
        is_send: bool,
        peer: Option<u32>,
        tag: i32,
        comm: &Comm,
    ) -> Outcome<Handle> {
        let partitions = partitions.below(
            isize::MAX as usize / first.bytes().max(1),
            Problem::OutOfRange,
        )?;
        let count = first.count().wrapping_mul(partitions);
        // SAFETY: as the caller promises.
        let whole = unsafe { Buffer::new(first.address(), count, first.datatype().clone()) };
        self.publish(|| {
            Ok(Request::of(Partitioned::new(
                whole, partitions, is_send, peer, tag, comm,
            )))
        })
    }

    /// # Safety
    /// So many partitions like the first follow each other.
    pub unsafe fn psend_init(
        &self,
        first: Buffer,
        partitions: At<i32>,
        dest: Option<u32>,
        tag: i32,
        comm: &Comm,
    ) -> Outcome<Handle> {
        // SAFETY: as the caller promises.
        unsafe { self.partitioned(first, partitions, true, dest, tag, comm) }
    }

    /// # Safety
    /// So many partitions like the first follow each other.
    pub unsafe fn precv_init(
        &self,
        first: Buffer,
        partitions: At<i32>,
        source: At<Source>,
        tag: i32,
        comm: &Comm,
    ) -> Outcome<Handle> {
        let peer = match source.0 {
            Source::Member(member) => Some(member),
            Source::Any => comm.dest(source.part(abi::MPI_ANY_SOURCE))?,
            Source::Nobody => None,
        };
        // SAFETY: as the caller promises.
        unsafe { self.partitioned(first, partitions, false, peer, tag, comm) }
    }

    pub fn pready(&self, partition: At<i32>, request: At<Handle>) -> Outcome {
        self.operation_as::<Partitioned<M>>(request)?
            .mark_ready(&self.engine, partition)
    }

    pub fn pready_range(&self, low: At<i32>, high: i32, request: At<Handle>) -> Outcome {
        (low.0..=high).try_for_each(|partition| self.pready(low.part(partition), request))
    }

    pub fn pready_list(&self, partitions: At<&[i32]>, request: At<Handle>) -> Outcome {
        partitions
            .0
            .iter()
            .try_for_each(|&it| self.pready(partitions.part(it), request))
    }

    pub fn parrived(&self, request: At<Handle>, partition: At<i32>) -> Outcome<bool> {
        if request.0 == Handle::NO_REQUEST {
            return Ok(true);
        }
        self.operation_as::<Partitioned<M>>(request)?
            .has_arrived(&self.engine, partition)
    }
}
