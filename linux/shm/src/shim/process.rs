//! Copying between two processes by the kernel, which many containers forbid.

use libc::{c_ulong, iovec, pid_t};

type SystemCall =
    unsafe extern "C" fn(pid_t, *const iovec, c_ulong, *const iovec, c_ulong, c_ulong) -> isize;

/// Copies from an address of `process` to one of this. Returns false if the kernel refuses.
///
/// # Safety
/// `to` is writable for `bytes`.
pub unsafe fn read_process(process: u32, from: u64, to: u64, bytes: u64) -> bool {
    // SAFETY: as the caller promises.
    unsafe { copy(libc::process_vm_readv, process, to, from, bytes) }
}

/// Copies from an address of this process to one of `process`. Returns false if the kernel refuses.
///
/// # Safety
/// That process has lent `bytes` bytes at `to`.
pub unsafe fn write_process(process: u32, from: u64, to: u64, bytes: u64) -> bool {
    // SAFETY: as the caller promises.
    unsafe { copy(libc::process_vm_writev, process, from, to, bytes) }
}

/// # Safety
/// The bytes that `call` writes, in either process, may be overwritten.
unsafe fn copy(call: SystemCall, process: u32, here: u64, there: u64, bytes: u64) -> bool {
    let mut done = 0;
    // One call moves just under 2 GiB at most.
    while done < bytes {
        let rest = |start: u64| iovec {
            iov_base: (start + done) as *mut _,
            iov_len: (bytes - done) as usize,
        };
        // SAFETY: as the caller promises; the kernel checks all addresses.
        match unsafe { call(process as pid_t, &rest(here), 1, &rest(there), 1, 0) } {
            ..=0 => return false,
            moved => done += moved as u64,
        }
    }
    true
}

/// Some bytes of a process. It has the layout of an `iovec`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Piece {
    pub start: usize,
    pub bytes: usize,
}

/// Copies pieces of this process to those of another, or the other way. Returns how many bytes it has copied.
///
/// # Safety
/// The bytes that it writes, in either process, may be overwritten.
pub unsafe fn copy_pieces(process: u32, writes: bool, here: &[Piece], there: &[Piece]) -> usize {
    let call: SystemCall = if writes {
        libc::process_vm_writev
    } else {
        libc::process_vm_readv
    };
    // SAFETY: as the caller promises; the kernel checks all addresses.
    unsafe {
        call(
            process as pid_t,
            here.as_ptr().cast(),
            here.len() as _,
            there.as_ptr().cast(),
            there.len() as _,
            0,
        )
    }
    .max(0) as usize
}

/// Whether the kernel copies between this process and that one. It checks that before any address.
pub fn may_access(process: u32) -> bool {
    let mut byte = 0_u8;
    let [here, there] =
        [(&raw mut byte).expose_provenance(), 0].map(|start| [Piece { start, bytes: 1 }]);
    // SAFETY: at most the byte is written.
    unsafe {
        copy_pieces(process, false, &here, &there) == 1 || nix::Error::last() == nix::Error::EFAULT
    }
}
