//! The exported symbols. `build.rs` writes them.
//!
//! `MPI_X` and `PMPI_X` both jump to a function without a name outside, so that a tool that
//! redefines one of them never sees a call from the library itself.

use core::ffi::c_int;

use moc_calls::{CallId, abi};
use moc_runtime::mpi::{At, Error, Handle, Outcome};

#[cfg(not(spu))]
use crate::host;
use crate::library::{Mpi, PROCESS};

/// Ends an `MPI_` call, whose errors go to a handler.
#[inline(always)]
fn handled<const IS_ANYTIME: bool>(outcome: Outcome, id: CallId, comm: Handle) -> c_int {
    match outcome {
        Ok(()) => abi::MPI_SUCCESS,
        Err(error) if IS_ANYTIME && cfg!(not(spu)) => raise::<false>(error, id, comm),
        Err(error) => raise::<true>(error, id, comm),
    }
}

#[cold]
#[inline(never)]
fn raise<const HOLDS_LOCK: bool>(error: Error, call: CallId, comm: Handle) -> c_int {
    #[cfg(not(spu))]
    host::LATEST_ERROR.set(Some(moc_calls::Report {
        call,
        ..error.details().report
    }));
    match HOLDS_LOCK {
        true => PROCESS.handle_error(error, call, comm),
        false => PROCESS.handle_error_unlocked(error, call, comm),
    }
}

/// Ends a `MOC_` call, which returns its errors.
#[inline(always)]
fn returned(outcome: Outcome) -> c_int {
    outcome.map_or_else(|error| error.code(), |()| abi::MPI_SUCCESS)
}

/// Ends an `MPI_T_` call, which does the same with codes of its own.
#[inline(never)]
fn returned_to_tool(outcome: Outcome) -> c_int {
    match returned(outcome) {
        code @ (abi::MPI_SUCCESS | abi::MPI_T_ERR_CANNOT_INIT..) => code,
        _ => abi::MPI_T_ERR_INVALID,
    }
}

#[inline(always)]
fn blamed(error: Error, handle: Handle, blame: fn(&Mpi, Error, Handle) -> Error) -> Error {
    match PROCESS.running() {
        Some(mpi) => blame(mpi, error, handle),
        None => error,
    }
}

/// A body takes an argument with its position or without, as it needs.
trait Parameter<T> {
    fn from_argument(argument: At<T>) -> Self;
}

impl<T> Parameter<T> for T {
    #[inline(always)]
    fn from_argument(argument: At<T>) -> T {
        argument.0
    }
}

impl<T> Parameter<T> for At<T> {
    #[inline(always)]
    fn from_argument(argument: Self) -> Self {
        argument
    }
}

#[inline(always)]
fn pass<T, P: Parameter<T>>(argument: At<T>) -> P {
    P::from_argument(argument)
}

// The standard binds the caller to pass pointers that are valid, or null, and `check` rests on that.
#[allow(unsafe_op_in_unsafe_fn, unused_variables, unused_parens, clippy::all)]
mod generated {
    use moc_calls::Collective;
    use moc_runtime::mpi;

    use super::*;
    use crate::library::{Anytime, Running};
    use crate::results::Answer;
    use crate::status::Status;
    use crate::{check, fast_path};

    include!(concat!(env!("OUT_DIR"), "/entries.rs"));
}
