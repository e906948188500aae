//! Handles as integers.

use core::ffi::c_int;

use crate::handle::{Handle, Kind, Table};
use crate::threads;

/// The addresses of the runtime's requests that were converted and do not fit. The runtime reuses
/// its requests, so there are never more than it has had at once.
static ADDRESSES: Table<Handle> = Table::new(Kind::RequestNumber);

pub fn handle_to_int(handle: Handle) -> c_int {
    handle.0 as c_int
}

pub fn handle_from_int(value: c_int) -> Handle {
    Handle(value as usize)
}

pub fn request_to_int(request: Handle) -> c_int {
    let number = || {
        ADDRESSES
            .find(|&it| it == request)
            .unwrap_or_else(|| ADDRESSES.insert(request))
    };
    c_int::try_from(request.0).unwrap_or_else(|_| handle_to_int(threads::exclusively(number)))
}

pub fn request_from_int(value: c_int) -> Handle {
    let handle = handle_from_int(value);
    threads::exclusively(|| ADDRESSES.get(handle)).unwrap_or(handle)
}
