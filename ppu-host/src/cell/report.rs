//! What a job counted: the file that `--stats` writes and the summary that `--profile` prints.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::machine::{Cycles, MachineSpec, Stats};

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
        let mut report = self.machine.as_ref().map_or(json!({ "spes": [] }), |stats| json!(stats));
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

    /// A table with a column for each rank and a row for each way of spending cycles.
    fn write_table(&self, f: &mut fmt::Formatter, spes: &[Value]) -> fmt::Result {
        let mut row = |label: &str, cell: &dyn Fn(&Value) -> String| {
            let cells: String = spes.iter().map(|spe| format!(" {:>10}", cell(spe))).collect();
            writeln!(f, "{label:<22}{cells}")
        };
        for field in ["rank", "cycles", "instructions"] {
            row(field, &|spe| spe[field].to_string())?;
        }
        let number = |value: &Value| value.as_f64().unwrap_or(0.0);
        let buckets = spes.first().and_then(|spe| spe["buckets"].as_object());
        for bucket in buckets.into_iter().flat_map(|buckets| buckets.keys()) {
            let share = |spe: &Value| number(&spe["buckets"][bucket]) / number(&spe["cycles"]);
            if spes.iter().any(|spe| share(spe) > 0.0) {
                let label = format!("  {}", bucket.replace('_', " "));
                row(&label, &|spe| format!("{:.1}%", 100.0 * share(spe)))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(spes) = self.to_json()["spes"].as_array() {
            self.write_table(f, spes)?;
        }
        let microseconds = 1e6 * self.spec.seconds(self.cycles);
        writeln!(f, "{} cycles ({microseconds:.1} us) on {}", self.cycles.0, self.spec.name)?;
        let PpuCounts { get, put } = self.ppu;
        writeln!(f, "PPU gets: {} by memcpy, {} by DMA", get.memcpy, get.dma)?;
        writeln!(f, "PPU puts: {} by memcpy, {} by DMA", put.memcpy, put.dma)
    }
}
