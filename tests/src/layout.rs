//! Where a test's ranks run.

use std::path::Path;
use std::process::Command;

use crate::{moc, native, spu};

/// Set to `MACHINE` or `MACHINE,SEED`, this variable gives a test build a fake spufs with that
/// simulated Cell under it. In place of the seed, `unmounted` or `forbidden` gives one that is not
/// set up.
pub const FAKE_SPUFS: &str = "__MOC_FAKE_SPUFS";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Processes.
    Native,
    /// Simulated SPEs.
    Spes,
    /// Rank 0 on the PPU, and the others on SPEs.
    Mixed,
}

impl Layout {
    pub const ALL: [Self; 3] = [Self::Native, Self::Spes, Self::Mixed];

    /// `moc run OPTIONS` for `ranks` ranks of `source`, each given `arguments`.
    pub fn job(
        self,
        options: &str,
        ranks: u32,
        source: impl AsRef<Path>,
        arguments: &str,
    ) -> Command {
        let groups = match self {
            Self::Native => vec![(ranks, native(source))],
            Self::Spes => vec![(ranks, spu(source))],
            Self::Mixed => vec![(1, native(&source)), (ranks - 1, spu(source))],
        };
        let mut command = moc(&format!("run {options}"));
        for (index, (ranks, program)) in groups.into_iter().enumerate() {
            command.args((index > 0).then_some(":"));
            command
                .args(["-n", &ranks.to_string()])
                .arg(program)
                .args(arguments.split_whitespace());
        }
        command
    }
}
