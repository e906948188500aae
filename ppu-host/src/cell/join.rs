//! Connecting the SPEs that have called `MPI_Init`.

use super::machine::SpeId;
use super::{CellError, CellJob};

/// The SPEs that are held in `MPI_Init`.
#[derive(Default)]
pub(super) struct Joining {
    arrived: Vec<SpeId>,
}

impl CellJob {
    /// Holds each SPE until all have arrived, then tells it its rank and the job's size.
    pub(super) fn join(&mut self, spe: SpeId, _arguments: [u32; 4]) -> Result<(), CellError> {
        self.joining.arrived.push(spe);
        if self.joining.arrived.len() == self.spec().spes.len() {
            for spe in std::mem::take(&mut self.joining.arrived) {
                self.release(spe, [self.spec().spes[spe.0].rank, self.spec().world_size, 0]);
            }
        }
        Ok(())
    }
}
