//! The end of a run: what its thread is told, and what the user is.

use moc_sim::{DmaError, Fault};
use moc_spe_abi::assist::{Library, Moc, STOP_EXIT};

use super::PpuJob;
use super::protocol::Ending;
use crate::assist::{self, Host, Outcome, Store};
use crate::job::{loader, symbols};
use crate::machine::{LOCAL_STORE_SIZE, LsAddr, Machine, SpeId};

/// The code of `stopd`, which compiled code uses for a trap.
const TRAP: u16 = 0x3fff;

impl PpuJob {
    fn end_run(&mut self, spe: SpeId, ending: Ending, code: u16) {
        let pc = self.machine.simulator().pc(spe);
        if let Some(run) = self.contexts[spe.0].run.take() {
            self.shared
                .answer(&run, 0, [ending as u32, code.into(), pc.0]);
        }
    }

    /// The call of MOC's own C library that an SPE has made, if it has made one.
    fn own_call(&mut self, spe: SpeId, code: u16, next: LsAddr) -> Option<Moc> {
        let mut number = [0];
        (self.machine).read_store(spe, LsAddr(next.0 % LOCAL_STORE_SIZE), &mut number);
        let is_own = code == Moc::STOP && loader::has_kernel(&self.contexts[spe.0].program);
        Moc::from_number(number[0]).filter(|_| is_own)
    }

    /// The library serves a stop, unless that needs the simulated time or the program's symbols.
    pub(super) fn stopped(&mut self, spe: SpeId, code: u16, next: LsAddr) {
        let call = self.own_call(spe, code, next);
        let program = &self.contexts[spe.0].program;
        let outcome = match call {
            Some(Moc::Join) => Outcome::Crashed {
                cause: "an SPE that libspe2 runs is no rank of MPI".into(),
                status: 1,
            },
            _ if matches!(call, Some(Moc::Timebase | Moc::Die)) || matches!(code, 0 | TRAP) => {
                let mut host = Host {
                    store: Store {
                        machine: &mut self.machine,
                        spe,
                        far: None,
                    },
                    program,
                    files: &mut self.files,
                    console: &mut self.console,
                    spec: &self.spec,
                };
                assist::serve_stop(&mut host, code, next)
            }
            _ => return self.end_run(spe, Ending::Stop, code),
        };
        if let Outcome::Crashed { cause, status } = outcome {
            let place = symbols::function(&mut self.machine, spe, program);
            self.say(spe, format_args!("{cause}, {place}"));
            let code = call.map_or(code, |_| STOP_EXIT | u16::from(status));
            self.end_run(spe, Ending::Stop, code);
        }
    }

    pub(super) fn faulted(&mut self, spe: SpeId, fault: &Fault) {
        // A program that ends while its SPEs run takes their main storage with it.
        let is_gone =
            |(guest, file): &(super::memory::Guest, _)| guest.read(*file, &mut [0]).is_err();
        if self.guest.as_ref().is_some_and(is_gone) {
            return;
        }
        let place = symbols::instruction(&mut self.machine, spe, &self.contexts[spe.0].program);
        self.say(spe, format_args!("{fault}, {place}"));
        let ending = match fault {
            Fault::IllegalInstruction(_) | Fault::NeedsPowerXCell(_) => Ending::InvalidInstruction,
            Fault::Halted(_) | Fault::StackOverflow(_) => Ending::Halt,
            Fault::NoSuchChannel(_) | Fault::WrongDirection(..) | Fault::TagUpdate(_) => {
                Ending::InvalidChannel
            }
            Fault::Freed(_) | Fault::Protected(_) => Ending::DmaStorage,
            Fault::Dma { error, .. } => match error {
                DmaError::Unmapped(_) | DmaError::Register(_) => Ending::DmaStorage,
                DmaError::Opcode
                | DmaError::WrongQueue
                | DmaError::Tag
                | DmaError::AtomicPending => Ending::InvalidDma,
                _ => Ending::DmaAlignment,
            },
        };
        self.end_run(spe, ending, 0);
    }
}
