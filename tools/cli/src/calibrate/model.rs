//! A machine file that is being fitted to measurements.

use std::fmt;
use std::ops::Range;

use anyhow::Result;
use moc_ppu_host::SimulatedCell;
use moc_ppu_host::open::REAL_MODEL;
use moc_sim::{MachineSpec, Options, Program};

use super::rig::{LARGEST, Rig, Route, SPES, Transfer, Way};

/// Whether a larger value makes a transfer slower or faster.
#[derive(Clone, Copy)]
pub enum Unit {
    Cycles,
    Rate,
}

/// The values that a fit tries, in either unit.
const CANDIDATES: Range<u32> = 1..100_000;

/// Each parameter that is fitted, and the transfer that depends on it most. Each of the PPU's
/// transfers depends on two of them, so those are fitted in turn, twice.
pub const FITS: [(&str, Unit, Transfer); 10] = {
    use {Route::*, Way::*};
    let (latency, read, post, write) = (
        ("mapped_latency", Unit::Cycles, Transfer(Memcpy, Get, 16)),
        (
            "mapped_read_rate",
            Unit::Rate,
            Transfer(Memcpy, Get, LARGEST),
        ),
        ("mapped_store_time", Unit::Cycles, Transfer(Memcpy, Put, 16)),
        (
            "mapped_write_rate",
            Unit::Rate,
            Transfer(Memcpy, Put, LARGEST),
        ),
    );
    let data = ("data_latency", Unit::Cycles, Transfer(Store, Get, 16));
    let memory = ("memory_latency", Unit::Cycles, Transfer(Main, Get, 16));
    [
        data, memory, read, latency, read, latency, write, post, write, post,
    ]
};

/// The parameters that differ from the built-in model of a console.
#[derive(Clone)]
pub struct Model {
    /// What the values rest on, as the file says it.
    provenance: &'static str,
    values: Vec<(&'static str, u32)>,
}

impl Model {
    /// The built-in model, with the size and the clock of the machine that is measured.
    pub fn like(spec: &MachineSpec, is_simulated: bool) -> Self {
        let provenance = match is_simulated {
            true => r#"estimate = "moc calibrate, on a simulated machine""#,
            false => r#"source = "moc calibrate""#,
        };
        Self {
            provenance,
            values: vec![
                ("spes", spec.spes),
                ("clock_khz", spec.clock_khz),
                ("timebase_divider", spec.timebase_divider),
            ],
        }
    }

    pub fn with(mut self, key: &'static str, value: u32) -> Self {
        match self.values.iter_mut().find(|(known, _)| *known == key) {
            Some(entry) => entry.1 = value,
            None => self.values.push((key, value)),
        }
        self
    }

    pub fn simulate(&self, program: &Program) -> Result<Rig> {
        let text = self.clone().with("spes", SPES as u32).to_string();
        let spec = MachineSpec::parse("the model", &text)?;
        Rig::new(
            Box::new(SimulatedCell::new(spec, Options::default())),
            program,
        )
    }

    /// Chooses the value of `key` with which `transfer` takes `nanoseconds`, or the nearest to it.
    pub fn fit(
        self,
        (key, unit, transfer): (&'static str, Unit, Transfer),
        nanoseconds: f64,
        program: &Program,
    ) -> Result<Self> {
        let value = super::least(CANDIDATES, |value| {
            let mut candidate = self.clone().with(key, value).simulate(program)?;
            Ok(match unit {
                Unit::Cycles => candidate.nanoseconds(transfer)? >= nanoseconds,
                Unit::Rate => candidate.nanoseconds(transfer)? <= nanoseconds,
            })
        })?;
        Ok(self.with(key, value))
    }
}

/// The machine file.
impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "version = 1\nbase = \"{REAL_MODEL}\"\n")?;
        (self.values.iter()).try_for_each(|(key, value)| {
            writeln!(f, "{key} = {{ value = {value}, {} }}", self.provenance)
        })
    }
}
