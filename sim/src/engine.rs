//! The choice of how to simulate, which changes nothing but the simulator's own speed.

use std::ffi::OsString;
use std::num::NonZero;
use std::sync::OnceLock;

use crate::spu::blocks::Thresholds;

/// A way to run the SPUs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// One instruction at a time, with no speculation, on one thread. It is the reference.
    Interpreter,
    /// Hot code runs in blocks, and SPUs speculate, on as many threads as the host has cores.
    #[default]
    Fast,
    /// The same for tests: code is hot almost at once, and there are three threads on any host.
    Eager {
        /// Whether translations use AVX-512 if the host has it, as those of `Fast` do.
        allows_avx512: bool,
    },
}

/// A value of `MOC_SIM` that names no engine.
#[derive(Debug, thiserror::Error)]
#[error("MOC_SIM is {0:?}; it must be `interpret` or `eager`, or not be set")]
pub struct UnknownEngine(OsString);

impl Engine {
    /// The engine that the variable `MOC_SIM` names.
    pub fn from_environment() -> Result<Engine, UnknownEngine> {
        match std::env::var_os("MOC_SIM").filter(|name| !name.is_empty()) {
            None => Ok(Engine::Fast),
            Some(name) if name == "interpret" => Ok(Engine::Interpreter),
            Some(name) if name == "eager" => Ok(Engine::Eager {
                allows_avx512: true,
            }),
            Some(name) => Err(UnknownEngine(name)),
        }
    }

    pub(crate) fn thresholds(self) -> Option<Thresholds> {
        match self {
            Engine::Interpreter => None,
            Engine::Fast => Some(Thresholds::USUAL),
            Engine::Eager { allows_avx512 } => Some(Thresholds::low(allows_avx512)),
        }
    }

    pub(crate) fn threads(self) -> usize {
        static CORES: OnceLock<usize> = OnceLock::new();
        match self {
            Engine::Interpreter => 1,
            Engine::Fast => {
                *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZero::get))
            }
            Engine::Eager { .. } => 3,
        }
    }
}
