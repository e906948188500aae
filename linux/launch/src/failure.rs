//! Judging a rank's end: whether it fails the job, in what words and with what status.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::sys::signal::Signal;

use super::control::State;
use super::signals::status_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Killed {
        signal: i32,
    },
    Exited {
        status: u8,
        unfinalised: bool,
    },
    Aborted {
        code: i32,
    },
    /// The rank has explained its own error.
    Reported {
        status: u8,
    },
    /// The MPI process has gone, but the wrapper that knows why is still running.
    Vanished,
    /// It exited with status 0, but other ranks need it.
    NeverInitialised,
}

impl Failure {
    /// The failure that a rank has announced, whether or not it has exited.
    pub fn announced(state: State) -> Option<Self> {
        match state {
            State::Aborted(code) => Some(Self::Aborted { code }),
            State::Failed(status) => Some(Self::Reported {
                status: abort_status(status),
            }),
            State::Started | State::Initialised | State::Finalised | State::FinalisedInError(_) => {
                None
            }
        }
    }

    /// The failure, if any, of a rank whose process has ended in this state.
    pub fn of_exit(state: State, exit: ExitStatus) -> Option<Self> {
        if let State::FinalisedInError(status) = state {
            return Self::announced(State::Failed(status));
        }
        let unfinalised = state == State::Initialised;
        Self::announced(state).or(match (exit.signal(), exit.code().unwrap_or(0) as u8) {
            (Some(signal), _) => Some(Self::Killed { signal }),
            (None, 0) if !unfinalised => None,
            (None, status) => Some(Self::Exited {
                status,
                unfinalised,
            }),
        })
    }

    /// The job's exit status.
    pub fn status(self) -> u8 {
        match self {
            Self::Killed { signal } => status_of(signal),
            Self::Exited { status, .. } => status.max(1),
            Self::Aborted { code } => abort_status(code),
            Self::Reported { status } => status,
            Self::Vanished | Self::NeverInitialised => 1,
        }
    }
}

/// Completes a sentence that starts with the rank.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Killed { signal } => match Signal::try_from(signal) {
                Ok(name) => write!(f, "was killed by signal {signal} ({name})"),
                Err(_) => write!(f, "was killed by signal {signal}"),
            },
            Self::Exited {
                status,
                unfinalised: true,
            } => {
                write!(
                    f,
                    "exited with status {status} without calling MPI_Finalize"
                )
            }
            Self::Exited { status, .. } | Self::Reported { status } => {
                write!(f, "exited with status {status}")
            }
            Self::Aborted { code } => write!(f, "called MPI_Abort with code {code}"),
            Self::Vanished => write!(f, "ended without calling MPI_Finalize"),
            Self::NeverInitialised => write!(
                f,
                "exited without calling MPI_Init, which the other ranks need"
            ),
        }
    }
}

/// An exit status has eight bits, and a code such as 256 must not become success.
pub fn abort_status(code: i32) -> u8 {
    (code as u8).max(u8::from(code != 0))
}
