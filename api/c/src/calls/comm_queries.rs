//! Asking about communicators.

use core::ffi::c_int;

use moc_calls::abi;

use super::{answer, object_name, store_name};
use crate::argument::{At, Out, Text};
use crate::check;
use crate::error::Outcome;
use crate::handle::Handle;
use crate::object::comm::Comm;
use crate::object::group;

pub fn comm_rank(comm: &Comm, rank: Out<c_int>) -> Outcome {
    answer(rank, comm.rank() as c_int)
}

pub fn comm_size(comm: &Comm, size: Out<c_int>) -> Outcome {
    answer(size, comm.size() as c_int)
}

pub fn comm_remote_size(comm: &Comm, size: Out<c_int>) -> Outcome {
    answer(size, comm.peers() as c_int)
}

pub fn comm_test_inter(comm: &Comm, flag: Out<c_int>) -> Outcome {
    answer(flag, comm.is_inter().into())
}

pub fn comm_group(comm: &Comm, new: Out<Handle>) -> Outcome {
    answer(new, group::publish(&comm.details().roster.local_ranks()))
}

pub fn comm_remote_group(comm: &Comm, new: Out<Handle>) -> Outcome {
    answer(new, group::publish(&comm.details().roster.remote_ranks()))
}

pub fn comm_compare(one: &Comm, other: &Comm, result: Out<c_int>) -> Outcome {
    if one.handle == other.handle {
        return answer(result, abi::MPI_IDENT);
    }
    let (one, other) = (&one.details().roster, &other.details().roster);
    let local = group::compare(&one.local_ranks(), &other.local_ranks());
    let remote = group::compare(&one.remote_ranks(), &other.remote_ranks());
    // The ABI numbers the results from the closest to the farthest.
    answer(result, local.max(remote).max(abi::MPI_CONGRUENT))
}

/// No job is ever spawned by another.
pub fn comm_get_parent(parent: Out<Handle>) -> Outcome {
    answer(parent, Handle::NO_COMM)
}

pub fn comm_set_name(comm: &Comm, name: &[u8]) -> Outcome {
    comm.details().name.replace(object_name(name));
    Ok(())
}

pub fn comm_get_name(handle: At<Handle>, text: Text, length: Out<c_int>) -> Outcome {
    let comm = (handle.0 != Handle::NO_COMM)
        .then(|| check::comm(handle))
        .transpose()?;
    let given = comm.and_then(|comm| comm.details().name.borrow().clone());
    store_name(given, abi::COMM.name_of(handle.0.0), text, length)
}
