//! The segments of a host's ranks, which lie in one file that has no name.
//!
//! ```text
//! file:     job's header | rank 0's header and status array | rank 1's | ... | part | part | ...
//! segment:  header and status array | channel of rank 0 | ... | more status entries
//! ```
//!
//! Only the headers have fixed places. Every other *part* (a channel, a pair's fastbox or buffers, a
//! block of more status entries) is appended to the file when it is first needed, and its place is
//! entered in a header. So the file and each address space grow with the number of ranks, and with
//! the pairs that really talk.
//!
//! A rank sees its [own segment](OwnSegment) in one piece, in which a channel reads as zeros until
//! its sender has rung. Of a [peer's](PeerSegment) it maps only what it writes.

mod file;
mod header;
mod layout;
pub mod mapped;
mod own;
mod peer;

pub use file::JobFile;
pub use header::{Header, Parts};
pub use layout::geometry;
pub use own::OwnSegment;
pub use peer::PeerSegment;
