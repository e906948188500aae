//! What `/proc` and `/sys` say about the simulated console.

use std::path::Path;

use super::State;
use crate::machine::spufs::kernel::{Errno, Result};
use crate::machine::spufs::probe::{DEVICES, LOAD, MOUNTS, PROCESSORS};

pub const MOUNT_POINT: &str = "/spu";

/// How the console's owner has set spufs up.
#[derive(PartialEq, Eq)]
pub enum Mount {
    Usable,
    /// With the default mode, in which only root may create contexts.
    Forbidden,
    Absent,
}

impl State {
    pub fn system_file(&self, path: &Path) -> Option<String> {
        let contexts = self
            .contexts
            .iter()
            .filter(|context| context.path.is_some());
        let megahertz = f64::from(self.spec.clock_khz) / 1e3;
        let timebase =
            u64::from(self.spec.clock_khz) * 1000 / u64::from(self.spec.timebase_divider);
        Some(match path.to_str()? {
            MOUNTS if self.mount == Mount::Absent => "proc /proc proc rw 0 0\n".into(),
            MOUNTS => format!("proc /proc proc rw 0 0\nspufs {MOUNT_POINT} spufs rw 0 0\n"),
            LOAD => format!("0.00 0.00 0.00 0/{} 1\n", contexts.count()),
            PROCESSORS => format!(
                "processor\t: 0\ncpu\t\t: Cell Broadband Engine, altivec supported\n\
                 clock\t\t: {megahertz:.6}MHz\n\ntimebase\t: {timebase}\nplatform\t: PS3\n"
            ),
            _ => return None,
        })
    }

    pub fn list(&self, directory: &Path) -> Result<Vec<String>> {
        let spes = (0..self.spec.spes).map(|number| format!("spu{number}"));
        let names = spes.chain(["power".into(), "uevent".into()]).collect();
        (directory == Path::new(DEVICES))
            .then_some(names)
            .ok_or(Errno::ENOENT)
    }
}
