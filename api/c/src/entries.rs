//! The exported symbols. `build.rs` writes them.
//!
//! `MPI_X` and `PMPI_X` both jump to a function without a name outside, so that a tool that
//! redefines one of them never sees a call from the library itself.

use core::ffi::c_int;

use moc_calls::{CallId, Problem, abi};

use crate::error::{self, Error, Outcome};
use crate::handle::Handle;
use crate::observe::Called;
use crate::threads;

/// Runs an `MPI_` call, whose errors go to a handler.
#[inline(always)]
fn handled<const N: usize>(
    id: CallId,
    arguments: impl FnOnce() -> [i64; N],
    comm: Handle,
    call: impl FnOnce() -> Outcome,
) -> c_int {
    threads::guarded::<true, N, _>(
        Called { id, is_moc: false },
        arguments,
        #[inline(always)]
        || {
            call().map_or_else(
                |error| error::handle(error, id, comm),
                |()| abi::MPI_SUCCESS,
            )
        },
    )
}

/// Runs a `MOC_` call, which returns its errors.
#[inline(always)]
fn returned<const N: usize>(
    id: CallId,
    arguments: impl FnOnce() -> [i64; N],
    call: impl FnOnce() -> Outcome,
) -> c_int {
    threads::guarded::<true, N, _>(Called { id, is_moc: true }, arguments, call)
        .map_or_else(Error::code, |()| abi::MPI_SUCCESS)
}

/// Runs a call that cannot fail, and takes no lock.
#[inline(always)]
fn answered<R>(id: CallId, is_moc: bool, call: impl FnOnce() -> R) -> R {
    threads::guarded::<false, 0, _>(Called { id, is_moc }, || [], call)
}

#[inline(never)]
fn unsupported(id: CallId, name: &'static str, comm: Handle) -> c_int {
    handled(
        id,
        || [],
        comm,
        || {
            error::LATEST_UNSUPPORTED.set(Some(name));
            Err(Error::of(Problem::Unsupported))
        },
    )
}

// The standard binds the caller to pass pointers that are valid, or null, and `check` rests on that.
#[allow(unsafe_op_in_unsafe_fn, unused_variables, clippy::all)]
mod generated {
    use super::*;
    use crate::argument::At;
    use crate::status::Status;
    use crate::{calls, check, state};

    include!(concat!(env!("OUT_DIR"), "/entries.rs"));
}
