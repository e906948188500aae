//! Asking about communicators, and their names and hints.

use core::cell::Cell;

use moc_calls::abi;

use crate::mpi::base::argument::{At, Text};
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::comm::Comm;
use crate::mpi::object::info::Info;
use crate::mpi::object::name::Name;
use crate::mpi::state::Mpi;

/// The standard's hints that are true or false. They are kept, though none has an effect.
const ASSERTIONS: [&[u8]; 5] = [
    b"mpi_assert_no_any_tag",
    b"mpi_assert_no_any_source",
    b"mpi_assert_exact_length",
    b"mpi_assert_allow_overtaking",
    b"mpi_assert_strict_persistent_collective_ordering",
];

#[derive(Default)]
struct Assertions([Cell<bool>; ASSERTIONS.len()]);

impl<M: Machine> Mpi<M> {
    #[inline(always)]
    pub fn comm_rank(&self, comm: &Comm) -> Outcome<i32> {
        Ok(comm.rank() as i32)
    }

    #[inline(always)]
    pub fn comm_size(&self, comm: &Comm) -> Outcome<i32> {
        Ok(comm.size() as i32)
    }

    pub fn comm_remote_size(&self, comm: &Comm) -> Outcome<i32> {
        Ok(comm.peers() as i32)
    }

    pub fn comm_test_inter(&self, comm: &Comm) -> Outcome<bool> {
        Ok(comm.is_inter())
    }

    pub fn comm_group(&self, comm: &Comm) -> Outcome<Handle> {
        self.add_group(comm.groups().local_group())
    }

    pub fn comm_remote_group(&self, comm: &Comm) -> Outcome<Handle> {
        self.add_group(comm.groups().remote_group())
    }

    pub fn comm_compare(&self, one: &Comm, other: &Comm) -> Outcome<i32> {
        if core::ptr::eq(one, other) {
            return Ok(abi::MPI_IDENT);
        }
        let (one, other) = (one.groups(), other.groups());
        let local = one.local_group().compare(&other.local_group());
        let remote = one.remote_group().compare(&other.remote_group());
        // The ABI numbers the results from the closest to the farthest.
        Ok(local.max(remote).max(abi::MPI_CONGRUENT))
    }

    pub fn comm_set_name(&self, comm: &Comm, name: &[u8]) -> Outcome {
        comm.extension_or_default::<Name>().set(name);
        Ok(())
    }

    pub fn comm_get_name(&self, handle: At<Handle>) -> Outcome<Text> {
        let comm = (handle.0 != Handle::NO_COMM)
            .then(|| self.comm(handle))
            .transpose()?;
        Ok(Name::or(
            comm.and_then(|it| it.extension()).as_deref(),
            abi::COMM.name_of(handle.0.0),
        ))
    }

    pub fn comm_set_errhandler(&self, comm: &Comm, errhandler: Handle) -> Outcome {
        comm.set_errhandler(errhandler);
        Ok(())
    }

    pub fn comm_get_errhandler(&self, comm: &Comm) -> Outcome<Handle> {
        Ok(comm.errhandler())
    }

    pub fn comm_set_info(&self, comm: &Comm, hints: Info) -> Outcome {
        for (key, is_true) in ASSERTIONS
            .iter()
            .zip(&comm.extension_or_default::<Assertions>().0)
        {
            match hints.get(key).map(<[u8]>::trim_ascii) {
                Some(b"true") => is_true.set(true),
                Some(b"false") => is_true.set(false),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn comm_get_info(&self, comm: &Comm) -> Outcome<Info> {
        let mut info = Info::default();
        for (key, is_true) in ASSERTIONS
            .iter()
            .zip(&comm.extension_or_default::<Assertions>().0)
        {
            info.set(key, if is_true.get() { b"true" } else { b"false" });
        }
        info.set(b"mpi_memory_alloc_kinds", b"mpi,system");
        Ok(info)
    }

    pub fn get_hw_resource_info(&self) -> Outcome<Info> {
        Ok(Info::default())
    }
}
