//! A communicator's hints. Those that the standard defines are kept, though none has an effect.

use alloc::rc::Rc;
use core::cell::RefCell;

use super::{answer, comm_dup, comm_idup};
use crate::argument::Out;
use crate::error::Outcome;
use crate::handle::Handle;
use crate::object::comm::{self, Comm};
use crate::object::info::{self, INFOS, Info};

/// In the order of their bits in [`Details::assertions`](comm::Details::assertions).
const ASSERTIONS: [&[u8]; 5] = [
    b"mpi_assert_no_any_tag",
    b"mpi_assert_no_any_source",
    b"mpi_assert_exact_length",
    b"mpi_assert_allow_overtaking",
    b"mpi_assert_strict_persistent_collective_ordering",
];

pub fn comm_set_info(comm: &Comm, hints: Option<Info>) -> Outcome {
    let assertions = &comm.details().assertions;
    for (bit, key) in ASSERTIONS.iter().enumerate() {
        let value = hints.as_ref().and_then(|hints| info::value(hints, key));
        match value.as_deref().map(<[u8]>::trim_ascii) {
            Some(b"true") => assertions.update(|bits| bits | 1 << bit),
            Some(b"false") => assertions.update(|bits| bits & !(1 << bit)),
            _ => {}
        }
    }
    Ok(())
}

pub fn comm_get_info(comm: &Comm, new: Out<Handle>) -> Outcome {
    let bits = comm.details().assertions.get();
    let entries = ASSERTIONS.iter().enumerate().map(|(bit, key)| {
        let value = if bits >> bit & 1 == 1 {
            "true"
        } else {
            "false"
        };
        (key.to_vec(), value.into())
    });
    answer(new, INFOS.insert(Rc::new(RefCell::new(entries.collect()))))
}

/// Gives hints to the communicator that a call has just made, if it has made one.
pub(super) fn give_hints(new: Out<Handle>, hints: Option<Info>) -> Outcome {
    comm::find(new.get()).map_or(Ok(()), |comm| comm_set_info(comm, hints))
}

pub fn comm_dup_with_info(comm: &Comm, hints: Option<Info>, new: Out<Handle>) -> Outcome {
    comm_dup(comm, new)?;
    give_hints(new, hints)
}

pub fn comm_idup_with_info(
    comm: &Comm,
    hints: Option<Info>,
    new: Out<Handle>,
    request: Out<Handle>,
) -> Outcome {
    comm_idup(comm, new, request)?;
    give_hints(new, hints)
}
