//! The signals that the launcher acts on. It blocks them and reads them as events.

use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{self, SigHandler, SigSet, SigmaskHow, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};

/// These ask the job to end.
pub const ENDING: [Signal; 4] = [
    Signal::SIGINT,
    Signal::SIGTERM,
    Signal::SIGHUP,
    Signal::SIGQUIT,
];

/// These are the programs' own business.
pub const PASSED_ON: [Signal; 2] = [Signal::SIGUSR1, Signal::SIGUSR2];

pub struct Received {
    pub signal: Signal,
    /// A terminal signals a whole process group, so the ranks have had it too.
    pub from_terminal: bool,
}

/// The signals that have arrived for the process that reads them.
pub struct SignalQueue {
    queue: SignalFd,
    /// The mask that the launcher was started with, which ranks start with too.
    pub original_mask: SigSet,
}

impl SignalQueue {
    pub fn open() -> io::Result<Self> {
        set_default(Signal::SIGCHLD);
        // What `nohup` or a shell has had us ignore stays ignored.
        let heeded = ENDING
            .into_iter()
            .chain(PASSED_ON)
            .filter(|&signal| !is_ignored(signal));
        let set: SigSet = heeded.chain([Signal::SIGCHLD]).collect();
        Ok(Self {
            original_mask: set.thread_swap_mask(SigmaskHow::SIG_BLOCK)?,
            queue: SignalFd::with_flags(&set, SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?,
        })
    }

    /// Waits for the next signal, for at most `timeout` if that is given.
    pub fn next(&self, timeout: Option<Duration>) -> io::Result<Option<Received>> {
        wait_for(
            &mut [PollFd::new(self.queue.as_fd(), PollFlags::POLLIN)],
            timeout,
        )?;
        let Some(info) = self.queue.read_signal()? else {
            return Ok(None);
        };
        let signal = Signal::try_from(info.ssi_signo as i32)?;
        Ok(Some(Received {
            signal,
            from_terminal: info.ssi_code == libc::SI_KERNEL && signal != Signal::SIGHUP,
        }))
    }
}

/// `poll`, where an interruption is just an early return.
pub fn wait_for(files: &mut [PollFd], timeout: Option<Duration>) -> io::Result<()> {
    let timeout =
        timeout.map(|time| u16::try_from(time.as_micros().div_ceil(1000)).unwrap_or(u16::MAX));
    match poll(files, PollTimeout::from(timeout)) {
        Ok(_) | Err(Errno::EINTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// The status by which shells report death by a signal.
pub fn status_of(signal: i32) -> u8 {
    128 + signal as u8
}

/// Gives a signal its default action.
pub fn set_default(signal: Signal) {
    // SAFETY: the default action runs no handler.
    let _ = unsafe { signal::signal(signal, SigHandler::SigDfl) };
}

fn is_ignored(signal: Signal) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and a null new action changes nothing.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal as i32, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
