//! Ending a rank when its supervisor dies, even if a wrapper stands between the two.
//!
//! `PR_SET_PDEATHSIG` does that only for the supervisor's own children. Under a wrapper it would
//! fire as soon as the wrapper's *thread* that started the rank ended. So the supervisor holds the
//! writing end of a pipe, and the rank asks for `SIGKILL` as its signal for events on that pipe.
//! Each rank has its own pipe, since older kernels count the closing of another reader as an event.

use std::io::{self, PipeWriter};
use std::os::fd::{AsRawFd, IntoRawFd};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::unistd::{Pid, getpid};

use super::control::Inherited;

/// From Linux's `asm-generic/fcntl.h`.
const F_SETSIG: libc::c_int = 10;

/// As the supervisor: makes the pipe of one rank.
pub fn create() -> io::Result<PipeWriter> {
    let (_, writer) = io::pipe()?;
    // Nothing is ever written, and the capacity of a pipe counts against its user's quota.
    _ = fcntl(&writer, FcntlArg::F_SETPIPE_SZ(1));
    Ok(writer)
}

/// As a rank: has this process killed when the supervisor's end of `pipe` is closed.
pub fn hold(pipe: Inherited, supervisor: Pid) -> io::Result<()> {
    let reader = pipe.reopen(supervisor, false)?;
    for (command, value) in [
        (libc::F_SETOWN, getpid().as_raw()),
        (F_SETSIG, libc::SIGKILL),
        (libc::F_SETFL, libc::O_ASYNC),
    ] {
        // SAFETY: the descriptor is open, and each of these commands takes an integer.
        Errno::result(unsafe { libc::fcntl(reader.as_raw_fd(), command, value) })?;
    }
    // The pipe must stay open for as long as the process lives.
    _ = reader.into_raw_fd();
    Ok(())
}
