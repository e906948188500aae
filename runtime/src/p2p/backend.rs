//! What a rank shows to the host that runs it.

use super::WaitEntry;
use super::trace::Step;
use crate::datatype::Format;
use crate::fabric::Fabric;
use crate::types::Rank;

/// A fabric, and the host that watches the rank on it.
pub trait Backend: Fabric + 'static {
    /// The form in which this rank packs elements of several types, so that every rank can read them.
    fn format(&self) -> Format {
        Format::Native
    }

    /// Whether a rank is an SPE. It is asked only where the format is not the native one.
    fn is_spe(&self, _rank: Rank) -> bool {
        false
    }

    /// Whether the job runs under `--check`.
    fn is_checked(&self) -> bool;

    /// Hands the host the rank's wait state, or what it has left behind when it finalises.
    fn report(&mut self, entries: &[WaitEntry]);

    /// Shows a step of the protocol to whatever observes this rank.
    #[inline(always)]
    fn trace(&mut self, _step: Step) {}

    /// Accounts for a call of the library, where time is simulated.
    #[inline(always)]
    fn charge_call(&mut self) {}
}
