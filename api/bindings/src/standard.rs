//! The standard ABI's functions.
//!
//! A peer's library has functions of the same names, so `libmpi_abi.so.1` is opened privately and
//! called through a table.

use std::ffi::CStr;

use crate::abi::Family;
use crate::fail;

pub use generated::*;

const LIBRARY: &CStr = c"libmpi_abi.so.1";

static mut FUNCTIONS: [usize; NAMES.len()] = [0; NAMES.len()];

#[allow(unsafe_op_in_unsafe_fn, non_snake_case, unused, clippy::all)]
mod generated {
    use std::mem::transmute;

    use super::{CStr, FUNCTIONS};
    use crate::Address;

    include!(concat!(env!("OUT_DIR"), "/standard.rs"));
}

/// # Safety
/// No call has been made yet.
pub unsafe fn load(family: Family) {
    // SAFETY: the names are C strings, as is the loader's message, and nothing reads the table yet.
    unsafe {
        let open = |flags| libc::dlopen(LIBRARY.as_ptr(), libc::RTLD_NOW | flags);
        if family != Family::Standard && !open(libc::RTLD_NOLOAD).is_null() {
            fail(format_args!(
                "it mixes two MPIs: a part of it was built for {}, and a part for another; build \
                 all parts with one",
                family.name()
            ));
        }
        let library = open(libc::RTLD_LOCAL);
        for (place, name) in NAMES.iter().enumerate() {
            FUNCTIONS[place] = match library.is_null() {
                true => 0,
                false => libc::dlsym(library, name.as_ptr()).expose_provenance(),
            };
            if FUNCTIONS[place] == 0 {
                fail(CStr::from_ptr(libc::dlerror()).to_string_lossy());
            }
        }
    }
}
