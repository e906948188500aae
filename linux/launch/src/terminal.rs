//! Pseudo-terminals for the ranks' standard output.
//!
//! C, Python, Perl and most others pass each line on at once only if they write to a terminal. What
//! they write to a pipe stays in a buffer, and is lost when the job is killed.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::OwnedFd;
use std::os::unix::fs::OpenOptionsExt;

use nix::fcntl::OFlag;
use nix::pty::{grantpt, posix_openpt, ptsname_r, unlockpt};
use nix::sys::termios::{SetArg, cfmakeraw, tcgetattr, tcsetattr};

/// Like [`io::pipe`], but the writer is a terminal. It changes no byte, and controls no process.
pub fn open() -> io::Result<(PipeReader, PipeWriter)> {
    let master = posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC)?;
    grantpt(&master)?;
    unlockpt(&master)?;
    let mut options = File::options();
    let slave = options
        .write(true)
        .custom_flags(libc::O_NOCTTY)
        .open(ptsname_r(&master)?)?;
    let mut settings = tcgetattr(&slave)?;
    cfmakeraw(&mut settings);
    tcsetattr(&slave, SetArg::TCSANOW, &settings)?;
    Ok((OwnedFd::from(master).into(), OwnedFd::from(slave).into()))
}
