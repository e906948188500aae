//! Real SPEs, through Linux's spufs. This has never run on a Cell: it was written against the
//! source of Linux 6.1, and is tested against [`stand_in`].
//!
//! A job is a gang of contexts, each with a thread in `spu_run`. Everything else is done by the
//! thread that owns the [`Machine`](crate::Machine). The process's addresses are the effective
//! addresses, so an SPE reaches another through the PPU's mappings of it.
//!
//! The contexts are ordinary ones, not `NOSCHED`, which would need a privilege and hide the
//! registers. They stay on their SPEs so long as no other context wants one.

mod error;
mod fault;
mod handles;
mod kernel;
mod linux;
mod machine;
mod mapped;
mod probe;
mod runner;
pub(crate) mod signals;
mod spe;
mod stand_in;
#[cfg(test)]
mod tests;
mod wait;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process;
use std::sync::Arc;
use std::time::Duration;

pub use self::error::SpufsError;
use self::handles::{File, Mapping};
use self::kernel::{Errno, Kernel, create};
use self::spe::Spe;
use self::stand_in::StandIn;
use crate::machine::{EffAddr, MachineSpec, SpeId};

/// This machine's spufs.
pub struct Spufs {
    kernel: Arc<dyn Kernel>,
    /// Where it is mounted.
    pub root: PathBuf,
}

impl Spufs {
    pub fn find() -> Result<Self, SpufsError> {
        Self::of(match StandIn::from_environment() {
            Some(stand_in) => Arc::new(stand_in),
            None => Arc::new(linux::Linux),
        })
    }

    fn of(kernel: Arc<dyn Kernel>) -> Result<Self, SpufsError> {
        if probe::spes(&kernel) == 0 {
            return Err(SpufsError::NoCell);
        }
        let root = probe::mount_point(&kernel).ok_or(SpufsError::NotMounted)?;
        Ok(Self { kernel, root })
    }

    /// Puts the hardware's size and clock into `spec`.
    pub fn describe(&self, spec: &mut MachineSpec) -> Result<(), SpufsError> {
        probe::describe(&self.kernel, spec)
    }

    /// Makes a gang of `count` contexts.
    pub fn claim(self, spec: MachineSpec, count: u32) -> Result<RealCell, SpufsError> {
        let Self { kernel, root } = self;
        // With more contexts than SPEs, the kernel takes turns. A signal to one that is off its
        // SPE waits until it is back, and one that has exited never is.
        let (wanted, spes) = (count, spec.spes);
        let check_room = |own: u32| match probe::contexts(&kernel).saturating_sub(own) {
            taken if taken + wanted > spes => Err(SpufsError::Busy {
                wanted,
                taken,
                spes,
            }),
            _ => Ok(()),
        };
        check_room(0)?;
        let directory = root.join(format!("moc-{}", process::id()));
        let gang = match kernel.spu_create(&directory, create::GANG) {
            Err(Errno::EACCES) => return Err(SpufsError::Forbidden(root.display().to_string())),
            gang => File::own(&kernel, gang.map_err(SpufsError::of("create", &directory))?),
        };
        let bell = kernel
            .eventfd()
            .map_err(SpufsError::of("create", "an eventfd"))?;
        let bell = Arc::new(File::own(&kernel, bell));
        signals::catch();
        let context = |number: usize| {
            Spe::create(
                &kernel,
                SpeId(number),
                directory.join(number.to_string()),
                &bell,
            )
        };
        let spes = (0..count as usize).map(context).collect::<Result<_, _>>()?;
        // Another job may have been counting at the same time.
        check_room(count)?;
        Ok(RealCell {
            spes,
            allocations: BTreeMap::new(),
            _gang: gang,
            bell,
            spec,
            opened: kernel.clock(),
            kernel,
            is_watching: false,
            quiet: wait::Quiet::default(),
            turn: 0,
        })
    }
}

/// A job's SPEs. They go before its main storage and their gang.
pub struct RealCell {
    spes: Vec<Spe>,
    allocations: BTreeMap<EffAddr, Mapping>,
    _gang: File,
    /// An eventfd that each SPE's thread rings when it leaves `spu_run`.
    bell: Arc<File>,
    spec: MachineSpec,
    kernel: Arc<dyn Kernel>,
    /// The kernel's clock at cycle zero.
    opened: Duration,
    is_watching: bool,
    quiet: wait::Quiet,
    /// The SPE whose event was the last to be taken.
    turn: usize,
}

impl Drop for RealCell {
    /// All stop before any is unmapped, since the process may at once reuse its addresses.
    fn drop(&mut self) {
        self.spes.iter_mut().for_each(Spe::pause);
    }
}
