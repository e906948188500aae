//! What the writer and the reader of a trace agree on. `docs/tracing.md` has the whole format.

use serde::{Deserialize, Serialize};

pub const NAME: &str = "moc-trace";
/// Adding a field or a kind of event does not change it.
pub const VERSION: u32 = 1;

/// The categories of slices and arrows.
pub const CALL: &str = "mpi";
pub const DMA: &str = "dma";
pub const ARRIVAL: &str = "arrival";
pub const MESSAGE: &str = "message";

/// The names of the metadata events that are MOC's own.
pub const TRAFFIC: &str = "moc_traffic";
pub const CYCLES: &str = "moc_cycles";

/// The trace's `otherData`.
#[derive(Serialize, Deserialize)]
pub struct Header {
    pub format: String,
    pub version: u32,
    /// Whether times are a simulated Cell's.
    pub simulated: bool,
    pub ranks: u32,
}

/// What a rank has sent to another.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Traffic {
    pub to: u32,
    pub messages: u64,
    pub bytes: u64,
    /// The same for the library's own messages.
    pub library_messages: u64,
    pub library_bytes: u64,
}
