//! What a job counted: the file that `--stats` writes and the summary that `--profile` prints.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::profile;
use crate::machine::{Cycles, MachineSpec, Stats};

/// The version of the statistics file. Adding a field does not change it.
const FORMAT_VERSION: u32 = 1;

/// How the PPU moved payloads in one direction.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct TransferCounts {
    /// Copies through the mapped local store.
    pub memcpy: u64,
    /// Transfers by proxy DMA.
    pub dma: u64,
}

/// The PPU's payload transfers.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct PpuCounts {
    /// From an SPE to the PPU.
    pub get: TransferCounts,
    /// From the PPU to an SPE.
    pub put: TransferCounts,
}

/// The counts of a job that has ended.
pub struct Report<'a> {
    pub spec: &'a MachineSpec,
    pub cycles: Cycles,
    pub machine: Option<Stats>,
    /// The rank on each SPE that was used.
    pub ranks: Vec<u32>,
    pub ppu: PpuCounts,
}

impl Report<'_> {
    /// The contents of the statistics file.
    pub fn to_json(&self) -> Value {
        let mut report = self
            .machine
            .as_ref()
            .map_or(json!({ "spes": [] }), |stats| json!(stats));
        if let Some(spes) = report["spes"].as_array_mut() {
            spes.truncate(self.ranks.len());
            for (spe, &rank) in spes.iter_mut().zip(&self.ranks) {
                spe["rank"] = rank.into();
            }
        }
        report["version"] = FORMAT_VERSION.into();
        report["machine"] = self.spec.name.as_str().into();
        report["cycles"] = self.cycles.0.into();
        report["ppu"] = json!(self.ppu);
        report
    }

    /// The part of the summary that is about the SPEs. `heading` says what their numbers are.
    pub fn of_spes(&self, heading: &str) -> String {
        let tables = fmt::from_fn(|f| match &self.machine {
            Some(stats) => profile::write(f, heading, stats, &self.ranks),
            None => Ok(()),
        });
        let (cycles, name) = (self.cycles.0, &self.spec.name);
        let microseconds = 1e6 * self.spec.seconds(self.cycles);
        format!("{tables}{cycles} cycles ({microseconds:.1} us) on {name}\n")
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.of_spes("rank"))?;
        let PpuCounts { get, put } = self.ppu;
        writeln!(f, "PPU gets: {} by memcpy, {} by DMA", get.memcpy, get.dma)?;
        writeln!(f, "PPU puts: {} by memcpy, {} by DMA", put.memcpy, put.dma)
    }
}
