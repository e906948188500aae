//! The standard ABI's functions.
//!
//! A peer's library has functions of the same names, so `libmpi_abi.so.1` is opened privately and
//! called through a table.

use std::ffi::CStr;

use crate::abi::Family;
use crate::fail;

pub use generated::*;

const LIBRARY: &CStr = c"libmpi_abi.so.1";

pub type Functions = [usize; NAMES.len()];

#[allow(unsafe_op_in_unsafe_fn, non_snake_case, unused, clippy::all)]
mod generated {
    use std::mem::transmute;

    use super::CStr;
    use crate::Address;
    use crate::abi::tables;

    include!(concat!(env!("OUT_DIR"), "/standard.rs"));
}

pub fn load(family: Family) -> Functions {
    // SAFETY: the names are C strings, as is the loader's message.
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
        NAMES.map(|name| {
            let function = (!library.is_null()).then(|| libc::dlsym(library, name.as_ptr()));
            let missing = || fail(CStr::from_ptr(libc::dlerror()).to_string_lossy());
            (function.filter(|it| !it.is_null())).map_or_else(missing, |it| it.expose_provenance())
        })
    }
}
