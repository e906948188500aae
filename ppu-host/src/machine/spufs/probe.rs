//! What Linux says about its Cell.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::SpufsError;
use super::handles::File;
use super::kernel::Kernel;
use crate::machine::MachineSpec;

pub const MOUNTS: &str = "/proc/mounts";
pub const PROCESSORS: &str = "/proc/cpuinfo";
/// Its fourth field is `RUNNING/EXISTING` contexts.
pub const LOAD: &str = "/proc/spu_loadavg";
/// It holds `spu0`, `spu1` and so on.
pub const DEVICES: &str = "/sys/devices/system/spu";

fn text(kernel: &Arc<dyn Kernel>, path: &str) -> String {
    File::text(kernel, Path::new(path)).unwrap_or_default()
}

pub fn mount_point(kernel: &Arc<dyn Kernel>) -> Option<PathBuf> {
    text(kernel, MOUNTS).lines().find_map(|line| {
        let mut fields = line.split(' ').skip(1);
        let (path, kind) = (fields.next()?, fields.next()?);
        (kind == "spufs").then(|| path.replace("\\040", " ").into())
    })
}

pub fn spes(kernel: &Arc<dyn Kernel>) -> u32 {
    let names = kernel.list(Path::new(DEVICES)).unwrap_or_default();
    names.iter().filter(|name| name.starts_with("spu")).count() as u32
}

/// How many contexts all processes have.
pub fn contexts(kernel: &Arc<dyn Kernel>) -> u32 {
    let load = text(kernel, LOAD);
    let count = load.split(['/', ' ']).nth(4);
    count.and_then(|count| count.parse().ok()).unwrap_or(0)
}

/// Puts this machine's size and clock into `spec`.
pub fn describe(kernel: &Arc<dyn Kernel>, spec: &mut MachineSpec) -> Result<(), SpufsError> {
    let processors = text(kernel, PROCESSORS);
    let figure = |key: &'static str| {
        let mut fields = processors.lines().filter_map(|line| line.split_once(':'));
        let found = fields.find(|(name, _)| name.trim() == key);
        found
            .and_then(|(_, value)| value.trim().trim_end_matches("MHz").parse::<f64>().ok())
            .filter(|&figure| figure > 0.0)
            .ok_or(SpufsError::NoClock(key))
    };
    let (clock, timebase) = (1e6 * figure("clock")?, figure("timebase")?);
    // The SPEs keep time by the timebase, so it is the clock that takes the rounding.
    let divider = (clock / timebase).round().max(1.0);
    spec.timebase_divider = divider as u32;
    spec.clock_khz = (timebase * divider / 1e3).round() as u32;
    spec.spes = spes(kernel);
    Ok(())
}
