//! Real SPEs, through Linux's spufs. This has never run on a Cell: it was written against the
//! source of Linux 6.1, and is tested against a fake of that kernel (`fake/`).
//!
//! Each SPE is a context, with a thread in `spu_run`. Everything else is done by the thread that
//! owns the [`Machine`](crate::Machine). The process's addresses are the effective addresses, so an
//! SPE reaches another through the PPU's mappings of it.
//!
//! The contexts are ordinary ones, not `NOSCHED`, which would need a privilege and hide the
//! registers. They stay on their SPEs so long as no other context wants one.
//!
//! They are in no gang. A gang gives only affinity, which MOC does not use, and the kernel
//! miscounts its members: `spufs_create_context` takes the new descriptor for an error, so the
//! gang's directory is removed when the first context closes.

mod error;
#[cfg(any(test, feature = "fake-spufs"))]
mod fake;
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
use crate::machine::{EffAddr, MachineSpec, SpeId};

/// This machine's spufs.
pub struct Spufs {
    kernel: Arc<dyn Kernel>,
    /// Where it is mounted.
    pub root: PathBuf,
}

impl Spufs {
    pub fn find() -> Result<Self, SpufsError> {
        #[cfg(any(test, feature = "fake-spufs"))]
        if let Some(fake) = fake::FakeKernel::from_environment() {
            return Self::of(Arc::new(fake));
        }
        Self::of(Arc::new(linux::Linux))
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

    /// Creates `count` contexts.
    pub fn claim(self, spec: MachineSpec, count: u32) -> Result<RealCell, SpufsError> {
        let Self { kernel, root } = self;
        // With more contexts than SPEs, the kernel time-slices them. An SPE's signal to a context
        // that is not loaded waits until it is, which never happens once it has exited.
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
        let doorbell = kernel
            .eventfd()
            .map_err(SpufsError::of("create", "an eventfd"))?;
        let doorbell = Arc::new(File::own(&kernel, doorbell));
        signals::catch();
        let context = |number: usize| {
            let directory = root.join(format!("moc-{}-{number}", process::id()));
            let context = match kernel.spu_create(&directory, create::EVENTS) {
                Err(Errno::EACCES) => Err(SpufsError::Forbidden(root.display().to_string())),
                created => created.map_err(SpufsError::of("create", &directory)),
            };
            let context = File::own(&kernel, context?);
            Spe::new(&kernel, SpeId(number), context, directory, &doorbell)
        };
        let spes = (0..count as usize).map(context).collect::<Result<_, _>>()?;
        // Another job may have been counting at the same time.
        check_room(count)?;
        Ok(RealCell {
            spes,
            allocations: BTreeMap::new(),
            doorbell,
            spec,
            opened: kernel.clock(),
            kernel,
            is_watching: false,
            inactivity: wait::Inactivity::default(),
            last_served: 0,
        })
    }
}

/// A job's SPEs. They are dropped before the main storage that their DMA reaches.
pub struct RealCell {
    spes: Vec<Spe>,
    allocations: BTreeMap<EffAddr, Mapping>,
    /// An eventfd that each SPE's thread rings when it leaves `spu_run`.
    doorbell: Arc<File>,
    spec: MachineSpec,
    kernel: Arc<dyn Kernel>,
    /// The kernel's clock at cycle zero.
    opened: Duration,
    /// Whether the PPU expects DMA into main storage, which it must poll for.
    is_watching: bool,
    inactivity: wait::Inactivity,
    /// The SPE whose event was the last to be taken.
    last_served: usize,
}

impl Drop for RealCell {
    /// Stops every SPE before any is unmapped, since the process may reuse the addresses at once.
    fn drop(&mut self) {
        self.spes.iter_mut().for_each(Spe::pause);
    }
}
