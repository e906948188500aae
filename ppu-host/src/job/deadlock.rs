//! Explaining a Cell on which nothing can happen any more.
//!
//! The SPEs that sleep in the library are woken with a dump request, and say what they wait for. For the
//! others, the machine knows the channel that each is blocked on.

use moc_diagnosis::{Deadlock, WaitState, is_about_deadlock, print_leftovers};
use moc_runtime::p2p::WaitEntry;
use moc_runtime::types::Rank;
use moc_spe_abi::cell::DUMP_REQUEST;

use super::symbols;
use crate::job::Phase;
use crate::machine::{Event, Signal, SpeId};
use crate::{CellError, CellJob};

impl CellJob {
    /// Takes in what an SPE has reported.
    pub(crate) fn accept_report(&mut self, spe: SpeId, entries: Vec<WaitEntry>) {
        let rank = self.spec().spes[spe.0].rank;
        match self.deadlock.0.get_mut(rank as usize) {
            Some(state) if is_about_deadlock(&entries) => state.entries = entries,
            _ => print_leftovers(Rank(rank), &entries),
        }
    }

    /// Collects every SPE's wait state. The PPU rank, if it is waiting, adds its own afterwards.
    pub(crate) fn explain_deadlock(&mut self) -> CellError {
        let situation = match self.is_connected() {
            true => "has left: it called MPI_Finalize",
            false => "waits for the other ranks to call MPI_Init",
        };
        let ppu = WaitState {
            entries: Vec::new(),
            situation: situation.into(),
        };
        self.deadlock = Deadlock(vec![ppu; self.spec().world_size as usize]);
        for spe in (0..self.spec().spes.len()).map(SpeId) {
            let rank = self.spec().spes[spe.0].rank;
            let (situation, caller) = (self.situation(spe), self.caller_of_library(spe));
            self.deadlock.0[rank as usize].situation = situation;
            let Some(caller) = caller else { continue };
            self.machine().write_signal(spe, Signal::Two, DUMP_REQUEST);
            // The SPE stops to report, and then goes back to sleep.
            while let event @ Event::Stopped { .. } = self.machine().next_event(None) {
                if let Err(error) = self.handle(event) {
                    return error;
                }
            }
            let state = &mut self.deadlock.0[rank as usize];
            if !state.entries.is_empty() {
                state.situation = caller;
            }
        }
        CellError::Deadlock(std::mem::take(&mut self.deadlock))
    }

    /// The function that made the call in which an SPE sleeps, if it sleeps in one.
    fn caller_of_library(&mut self, spe: SpeId) -> Option<String> {
        let (machine, program, phase) = self.inspect(spe);
        // Signal 2 is the kernel's, from `MPI_Init` on.
        let is_asleep = machine
            .blocked_on(spe)
            .is_some_and(|channel| channel.contains("SigNotify2"));
        (is_asleep && phase == Phase::Joined)
            .then(|| symbols::caller_of_library(machine, spe, program))
    }
}
