//! Fortran, and the ABIs of Open MPI and MPICH, over the standard ABI.
//!
//! An entry converts its arguments, calls `libmpi_abi.so.1`, and converts the results. It checks
//! nothing: what has no meaning is passed on, for that library to refuse. Three libraries are linked
//! from this code, and each fills the tables of its own ABI when it is loaded.
//!
//! | Module | Job |
//! |---|---|
//! | `abi`, `map` | the three ABIs, and the tables of the one in use |
//! | `standard` | the standard ABI's functions |
//! | `language` | what differs between a peer's C and Fortran |
//! | `conversion`, `status`, `text`, `attributes` | values from one ABI to the other |
//! | `argument`, `lengths` | the same for what an argument points to |
//! | `sections` | the array sections of `mpi_f08` |
//! | `thunks`, `callbacks` | a program's functions, as the standard ABI calls them |
//! | `adapted` | the few calls that need more than that |
//! | `entries` | the calls, which are generated |
//! | `helpers`, `cxx` | what else programs import |
//!
//! # Safety
//! Each unsafe function here asks what the standard asks of a program: a pointer is null, a
//! sentinel, or valid for what the call does with it.
//!
//! This crate is internal to MOC: its interface may change in any release.

mod abi;
mod adapted;
mod argument;
mod attributes;
mod callbacks;
mod conversion;
mod cxx;
mod helpers;
mod language;
mod lengths;
mod map;
mod sections;
mod standard;
mod status;
mod text;
mod thunks;

type Address = *mut u8;

/// Ends the process, and so its job.
fn fail(message: impl std::fmt::Display) -> ! {
    let program = std::env::args_os().next().unwrap_or_default();
    let line = format!("moc: {}: {message}\n", program.display());
    eprint!("{line}");
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(1) }
}

#[allow(unsafe_op_in_unsafe_fn, non_snake_case, unused, clippy::all)]
mod entries {
    use std::mem::MaybeUninit;
    use std::ptr::null_mut;

    use crate::abi::{Class, Kind};
    use crate::argument::{Array, Scratch, Slot, read, unless_null, write};
    use crate::conversion::*;
    use crate::language::{Fortran, Language, Mpich, OpenMpi};
    use crate::sections::{self, Action, Section, Use, Watch};
    use crate::status::{Status, Statuses};
    use crate::text::{Room, Words, text};
    use crate::{Address, adapted, attributes, callbacks, lengths, standard, thunks};

    include!(concat!(env!("OUT_DIR"), "/entries.rs"));
}
