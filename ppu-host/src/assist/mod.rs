//! Serving a stopped SPE: exits, and the assisted calls of [`moc_spe_abi::assist`].

mod c_file;
mod calendar;
mod console_stream;
mod far;
mod file_system;
mod files;
mod format;
mod gameos;
mod locale;
mod moc;
mod mpi_files;
mod posix;
mod printf;
mod scanf;
mod stdio;
mod store;

use std::time::Duration;

use moc_spe_abi::assist::{C99, File, Library, Moc, Posix, STOP_EXIT};

pub use self::far::FarMemory;
pub use self::files::{Files, LostOutput};
pub use self::gameos::serve_mailbox;
use self::store::{CallError, CallResult};
pub use self::store::{Quadword, Store};
use crate::CellSpec;
use crate::error::CellError;
use crate::job::console::Console;
use crate::machine::{LsAddr, Machine, Program, SpeId};

/// All that one SPE's calls can reach.
pub struct Host<'a> {
    pub store: Store<'a>,
    pub program: &'a Program,
    pub files: &'a mut Files,
    pub console: &'a mut Console,
    pub spec: &'a CellSpec,
}

/// What became of a stop.
pub enum Outcome {
    /// The call was served, and the SPE runs on.
    Resumed,
    /// The SPE has left `MPI_Finalize`, and runs on.
    Finalized,
    /// The SPE found no room for an allocation of this size, and runs on.
    Refused(u32),
    /// The SPE has entered `MPI_Init`, and waits for an answer.
    Join(Request),
    /// The SPE has said this about itself, and runs on.
    Reported(Vec<moc_runtime::p2p::WaitEntry>),
    /// The program has ended with this status.
    Exit(u8),
    /// The job must end, for a cause that says all.
    Failed { cause: String, status: u8 },
    /// The job must end, for a cause that needs the SPE's place added.
    Crashed { cause: String, status: u8 },
}

/// An assisted call that has not been answered yet.
#[derive(Clone, Copy)]
pub struct Request {
    operation: u8,
    /// As many quadwords as the longest call has; the others ignore the rest.
    arguments: [Quadword; 5],
    /// Where the arguments stand, and the result goes.
    block: LsAddr,
    resume_at: LsAddr,
}

impl Request {
    /// Reads the call of an SPE that has stopped just before `next`.
    fn read(store: &mut Store, next: LsAddr) -> CallResult<Self> {
        let word = store.word(next.0)?;
        let block = word & 0x00ff_ffff;
        let mut arguments = [store.quadword(block)?; 5];
        for (argument, address) in arguments.iter_mut().zip((block..).step_by(16)).skip(1) {
            *argument = store.quadword(address).unwrap_or_default();
        }
        let operation = (word >> 24) as u8;
        Ok(Self {
            operation,
            arguments,
            block: LsAddr(block),
            resume_at: LsAddr(next.0 + 4),
        })
    }

    /// The words of the first quadword.
    pub fn words(&self) -> [u32; 4] {
        self.arguments[0].words()
    }

    /// Stores the result, and lets the SPE go on after `pause`.
    pub fn answer(self, machine: &mut dyn Machine, spe: SpeId, result: Quadword, pause: Duration) {
        machine.write_store(spe, self.block, &result.0.to_be_bytes());
        machine.resume(spe, self.resume_at, pause);
    }
}

/// A call's result, with `errno` in word 3.
fn with_errno(result: Quadword, errno: i32) -> Quadword {
    Quadword(result.0 | u128::from(errno.cast_unsigned()))
}

impl Host<'_> {
    fn rank(&self) -> u32 {
        self.spec.spes[self.store.spe.0].rank
    }

    /// Answers with `result`, or with `failure` and an `errno` if the call failed as C's can.
    fn reply(
        &mut self,
        request: Request,
        result: CallResult<Quadword>,
        failure: i32,
        pause: Duration,
    ) -> CallResult<Outcome> {
        let result = match result {
            Ok(result) => result,
            // A native program would die of SIGPIPE, rather than print for ever to no one.
            Err(CallError::Os(error)) if error.raw_os_error() == Some(libc::EPIPE) => {
                let LostOutput { cause, status } = LostOutput::broken_pipe();
                return Ok(Outcome::Failed { cause, status });
            }
            Err(CallError::Os(error)) => {
                with_errno(failure.into(), error.raw_os_error().unwrap_or(libc::EIO))
            }
            Err(CallError::Partial(done, errno)) => with_errno(done.into(), errno),
            Err(misuse) => return Err(misuse),
        };
        request.answer(self.store.machine, self.store.spe, result, pause);
        Ok(Outcome::Resumed)
    }

    /// Serves one call of a library whose operations `decode` numbers.
    fn call<L: Library + std::fmt::Debug>(
        &mut self,
        next: LsAddr,
        decode: fn(u8) -> Option<L>,
        serve: fn(&mut Self, L, Request) -> CallResult<Outcome>,
    ) -> Result<Outcome, String> {
        let request = Request::read(&mut self.store, next)
            .map_err(|error| format!("the assisted call of stop {:#x} {error}", L::STOP))?;
        let operation = decode(request.operation).ok_or_else(|| {
            format!(
                "assisted call {} of stop {:#x} is not supported",
                request.operation,
                L::STOP
            )
        })?;
        serve(self, operation, request)
            .map_err(|error| format!("{} {error}", format!("{operation:?}").to_lowercase()))
    }
}

/// The low byte of `code`, except that a code such as 256 must not pass for success.
fn exit_status(code: u32) -> u8 {
    (code as u8).max(u8::from(code != 0))
}

/// The status that a shell reports for a process that `signal` killed.
fn signal_status(signal: i32) -> u8 {
    128 + signal as u8
}

/// Serves an SPE that executed `stop code` just before `next`.
pub fn serve_stop(host: &mut Host, code: u16, next: LsAddr) -> Outcome {
    let _locale = locale::CLocale::enter();
    let served = match code {
        C99::STOP => host.call(next, C99::from_number, stdio::serve),
        Posix::STOP => host.call(next, Posix::from_number, posix::serve),
        Moc::STOP => host.call(next, Moc::from_number, moc::serve),
        File::STOP => host.call(next, File::from_number, mpi_files::serve),
        _ if code & !0xff == STOP_EXIT => Ok(Outcome::Exit(code as u8)),
        _ => gameos::serve_stop(host, code, next).ok_or_else(|| match code {
            0 => "stop 0x0: the program has jumped into zeroed memory".into(),
            0x3fff => moc::trap_cause(host),
            _ => format!("stopped with the unknown code {code:#x}"),
        }),
    };
    served.unwrap_or_else(|cause| Outcome::Crashed {
        cause,
        status: CellError::FAILURE,
    })
}
