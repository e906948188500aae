//! Connecting the SPEs that have called `MPI_Init`: the host clears each one's queues and status
//! array, and tells it where the others' are. [`moc_spe_abi::cell`] gives the steps.

use moc_runtime::Quad;
use moc_spe_abi::cell::{CHECKED, GEOMETRY, GREETING, NO_PPU, joined_bytes};

use crate::machine::{EffAddr, LOCAL_STORE_SIZE, LsAddr, Signal, SpeId};
use crate::{CellError, CellJob};

/// The regions that are known so far.
#[derive(Default)]
pub(crate) struct Joining {
    /// Those of the SPEs, in order of arrival.
    pub spes: Vec<(SpeId, LsAddr)>,
    /// That of the PPU, if it is a rank. It is known before any SPE runs.
    pub ppu: Option<EffAddr>,
    /// On one of several hosts: each other rank, and the contact that stands for it.
    pub shadows: Vec<(u32, [EffAddr; 2])>,
}

impl CellJob {
    /// Whether every SPE has a region.
    pub(crate) fn is_connected(&self) -> bool {
        self.joining.spes.len() == self.spec().spes.len()
    }

    /// Serves either of an SPE's `Join` calls.
    pub(crate) fn join(&mut self, spe: SpeId, [region, ..]: [u32; 4]) -> Result<(), CellError> {
        let (size, ppu_rank) = (self.spec().world_size, self.spec().ppu_rank);
        if region == 0 && self.spec().placement.is_some() {
            let cause = "its program is too old for several hosts; relink it with `moc cc`";
            return Err(self.rank_error(spe, cause.into(), CellError::FAILURE));
        }
        if region <= GREETING {
            let rank = self.spec().spes[spe.0].rank;
            let size = size | if self.spec().check { CHECKED } else { 0 };
            self.release(spe, [rank, size, ppu_rank.unwrap_or(NO_PPU)]);
            return Ok(());
        }
        let fits = region % Quad::BYTES == 0 && region <= LOCAL_STORE_SIZE - joined_bytes(size);
        if !fits || self.joining.spes.iter().any(|&(joined, _)| joined == spe) {
            let cause = format!("cannot join the job with its queues at {region:#x}");
            return Err(self.rank_error(spe, cause, CellError::FAILURE));
        }
        self.joining.spes.push((spe, LsAddr(region)));
        if self.is_connected() {
            let mut contents = vec![0; GEOMETRY.region_bytes(size) as usize];
            contents.extend(
                self.contacts()
                    .iter()
                    .flatten()
                    .flat_map(|address| address.0.to_be_bytes()),
            );
            for (spe, region) in self.joining.spes.clone() {
                self.machine().write_store(spe, region, &contents);
                self.release(spe, [0; 3]);
            }
        }
        Ok(())
    }

    /// The addresses of each rank's region and signal register.
    fn contacts(&mut self) -> Vec<[EffAddr; 2]> {
        let ppu = [self.joining.ppu.unwrap_or(EffAddr(0)), EffAddr(0)];
        let mut contacts = vec![ppu; self.spec().world_size as usize];
        for &(rank, contact) in &self.joining.shadows {
            contacts[rank as usize] = contact;
        }
        for (spe, region) in self.joining.spes.clone() {
            let (rank, machine) = (self.spec().spes[spe.0].rank, self.machine());
            let region = machine.store_address(spe) + u64::from(region.0);
            contacts[rank as usize] = [region, machine.signal_address(spe, Signal::Two)];
        }
        contacts
    }
}
