//! The system calls that make native ranks faster. A job runs without them.

use std::io::Error;
use std::{env, ptr};

use anyhow::{Result, bail, ensure};

/// Whether one process of a job may read another's memory. A child tries to read this one's, with
/// the permission that ranks give each other.
pub fn single_copy() -> Result<String> {
    const COST: &str = "so large messages are copied twice";
    ensure!(
        env::var_os("MOC_SINGLE_COPY").is_none_or(|value| value != "0"),
        "MOC_SINGLE_COPY=0 forbids it, {COST}; unset that"
    );
    let (mut byte, mut status) = (0_u8, 0);
    let piece = libc::iovec {
        iov_base: ptr::from_mut(&mut byte).cast(),
        iov_len: 1,
    };
    // SAFETY: the child makes two system calls, and the byte is live in both processes.
    unsafe {
        let parent = libc::getpid();
        libc::prctl(libc::PR_SET_PTRACER, parent as libc::c_ulong);
        let child = libc::fork();
        if child == 0 {
            let is_read = libc::process_vm_readv(parent, &piece, 1, &piece, 1, 0) == 1;
            libc::_exit(if is_read {
                0
            } else {
                *libc::__errno_location()
            });
        }
        ensure!(
            child > 0 && libc::waitpid(child, &mut status, 0) == child,
            Error::last_os_error()
        );
    }
    match libc::WIFEXITED(status).then_some(libc::WEXITSTATUS(status)) {
        Some(0) => Ok("process_vm_readv moves large messages between ranks".into()),
        Some(libc::ENOSYS) => {
            bail!(
                "there is no process_vm_readv, {COST}; use a kernel with CONFIG_CROSS_MEMORY_ATTACH"
            )
        }
        _ => bail!(
            "process_vm_readv is forbidden, {COST}; set kernel.yama.ptrace_scope to 0 or 1, \
             or give the container CAP_SYS_PTRACE"
        ),
    }
}

pub fn membarrier() -> Result<String> {
    let register = libc::MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED;
    // SAFETY: the call takes no pointers.
    let is_registered = unsafe { libc::syscall(libc::SYS_membarrier, register, 0, 0) } == 0;
    ensure!(
        is_registered,
        "{}, so each send pays for a fence; use Linux 4.16 or later, with the call allowed",
        Error::last_os_error()
    );
    Ok("a send needs no fence".into())
}
