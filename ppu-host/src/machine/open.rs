//! Choosing a machine by the name that the user gave: a simulated one, or real SPEs.

use moc_sim::{Engine, Options};

use super::simulator::SimulatedCell;
use super::spufs::{Spufs, SpufsError};
use crate::CellError;
use crate::machine::{Machine, MachineSpec};
use crate::observe::trace::Tracer;

/// Real SPEs. After a colon may come the machine whose thresholds they take.
pub const REAL: &str = "spufs";
/// The model that real SPEs are taken to follow, unless another is named.
pub const REAL_MODEL: &str = "ps3";
/// The default where spufs is not mounted.
pub const SIMULATED: &str = "cell";

/// The part of a machine's name that may be a file: all of it, or what follows `spufs:`.
pub fn file_in(name: &str) -> &str {
    let file = name.strip_prefix(REAL).and_then(|it| it.strip_prefix(':'));
    file.unwrap_or(name)
}

/// A machine that is ready for programs.
pub struct Opened {
    pub machine: Box<dyn Machine>,
    pub is_simulated: bool,
}

/// Opens the named machine, or the default one, for a job of `spes` SPEs. A simulated one has
/// `size` SPEs, if that is given.
pub fn open(
    name: Option<&str>,
    size: Option<u32>,
    spes: usize,
    options: Options,
) -> Result<Opened, CellError> {
    let (spufs, model) = match name.map(|name| name.split_once(':').unwrap_or((name, REAL_MODEL))) {
        Some((REAL, model)) => (Some(Spufs::find()?), model),
        Some(_) => (None, name.unwrap_or_default()),
        None => Spufs::find().map_or((None, SIMULATED), |spufs| (Some(spufs), REAL_MODEL)),
    };
    let mut spec = MachineSpec::open(model)?;
    if let Some(spufs) = &spufs {
        if size.is_some() {
            Err(SpufsError::NeedsSimulator("--spes"))?;
        }
        spec.name = REAL.into();
        spufs.describe(&mut spec)?;
    }
    spec.spes = size.unwrap_or(spec.spes);
    if spes > spec.spes as usize {
        return Err(CellError::TooManyRanks {
            ranks: spes,
            machine: spec.name,
            spes: spec.spes,
            is_simulated: spufs.is_none(),
        });
    }
    Ok(Opened {
        is_simulated: spufs.is_none(),
        machine: match spufs {
            None => Box::new(SimulatedCell::with_engine(
                spec,
                options,
                Engine::from_environment()?,
            )),
            Some(_) if options.seed.is_some() => Err(SpufsError::NeedsSimulator("--seed"))?,
            Some(_) if Tracer::has_file() => Err(SpufsError::NeedsSimulator("--trace"))?,
            Some(spufs) => Box::new(spufs.claim(spec, spes as u32)?),
        },
    })
}
