//! Connecting the SPEs that have called `MPI_Init`: the host clears each one's queues and status
//! array, and tells it where the others' are. [`moc_spe_abi::cell`] gives the steps.

use moc_runtime::fabric::Quad;
use moc_spe_abi::cell::{CHECKED, GEOMETRY, NO_PPU, joined_bytes};

use crate::machine::{EffAddr, LOCAL_STORE_SIZE, LsAddr, Signal, SpeId};
use crate::{CellError, CellJob};

/// The segments that are known so far.
#[derive(Default)]
pub(crate) struct Joining {
    /// Those of the SPEs, in order of arrival.
    pub spes: Vec<(SpeId, LsAddr)>,
    /// That of the PPU, if it is a rank. It is known before any SPE runs.
    pub ppu: Option<EffAddr>,
    /// On one of several hosts: each other rank, and the contact that stands for it.
    pub proxies: Vec<(u32, [EffAddr; 2])>,
}

impl CellJob {
    /// Whether every SPE has a segment.
    pub(crate) fn is_connected(&self) -> bool {
        self.joining.spes.len() == self.spec().spes.len()
    }

    /// Serves either of an SPE's `Join` calls.
    pub(crate) fn join(&mut self, spe: SpeId, [segment, ..]: [u32; 4]) -> Result<(), CellError> {
        let (size, ppu_rank) = (self.spec().world_size, self.spec().ppu_rank);
        if segment == 0 {
            let rank = self.spec().spes[spe.0].rank;
            let size = size | if self.spec().check { CHECKED } else { 0 };
            self.release(
                spe,
                [
                    rank,
                    size,
                    ppu_rank.unwrap_or(NO_PPU),
                    self.spec().is_spawned.into(),
                ],
            );
            return Ok(());
        }
        let fits = segment % Quad::BYTES == 0 && segment <= LOCAL_STORE_SIZE - joined_bytes(size);
        if !fits || self.joining.spes.iter().any(|&(joined, _)| joined == spe) {
            let cause = format!("cannot join the job with its queues at {segment:#x}");
            return Err(self.rank_error(spe, cause, CellError::FAILURE));
        }
        self.joining.spes.push((spe, LsAddr(segment)));
        if self.is_connected() {
            let mut contents = vec![0; GEOMETRY.segment_bytes(size) as usize];
            contents.extend(
                self.contacts()
                    .iter()
                    .flatten()
                    .flat_map(|address| address.0.to_be_bytes()),
            );
            for (spe, segment) in self.joining.spes.clone() {
                self.machine().write_store(spe, segment, &contents);
                self.release(spe, [0; 4]);
            }
        }
        Ok(())
    }

    /// The addresses of each rank's segment and signal register.
    fn contacts(&mut self) -> Vec<[EffAddr; 2]> {
        let ppu = [self.joining.ppu.unwrap_or(EffAddr(0)), EffAddr(0)];
        let mut contacts = vec![ppu; self.spec().world_size as usize];
        for &(rank, contact) in &self.joining.proxies {
            contacts[rank as usize] = contact;
        }
        for (spe, segment) in self.joining.spes.clone() {
            let (rank, machine) = (self.spec().spes[spe.0].rank, self.machine());
            let segment = machine.store_address(spe) + u64::from(segment.0);
            contacts[rank as usize] = [segment, machine.signal_address(spe, Signal::Two)];
        }
        contacts
    }
}
