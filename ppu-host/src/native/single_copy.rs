//! Copying a payload straight out of another process.

use moc_runtime::{Address, Data};

/// Set it to `0` to stream every large payload through the shared memory instead.
const SWITCH: &str = "MOC_SINGLE_COPY";

/// Whether the user allows it.
pub fn is_allowed() -> bool {
    std::env::var_os(SWITCH).is_none_or(|value| value != "0")
}

/// Fills `into` from the memory of `process`. Returns false if the kernel refuses, as it does under
/// many containers' rules.
///
/// # Safety
/// `into` is writable.
pub unsafe fn pull(process: u32, from: Address, into: Data) -> bool {
    let mut done = 0;
    // One call moves just under 2 GiB at most.
    while done < into.bytes {
        let iov_len = into.bytes - done;
        let here = libc::iovec {
            iov_base: into.address.wrapping_add(done).cast(),
            iov_len,
        };
        let there = libc::iovec {
            iov_base: from.plus(done).0 as *mut _,
            iov_len,
        };
        // SAFETY: the kernel writes only within `into`, and checks the other process's addresses.
        match unsafe { libc::process_vm_readv(process as libc::pid_t, &here, 1, &there, 1, 0) } {
            ..=0 => return false,
            moved => done += moved as usize,
        }
    }
    true
}
