//! The phrases that reports are made of.

use std::fmt;

use moc_runtime::p2p::{EntryKind, WaitEntry};
use moc_runtime::types::Context;

/// As in `1 byte` and `2 bytes`.
pub fn counted(count: u32, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn communicator(context: Context) -> String {
    // The library's own messages on a communicator have a second context.
    match Context(context.0 % Context::COUNT) {
        Context::WORLD => "MPI_COMM_WORLD".into(),
        Context::SELF => "MPI_COMM_SELF".into(),
        Context(number) => format!("#{number}"),
    }
}

/// The peer, tag and communicator of an entry, as in `source=1, tag=7, comm=MPI_COMM_WORLD`. Ranks are
/// numbered as in `MPI_COMM_WORLD`, whatever the communicator.
pub struct Channel<'a>(&'a WaitEntry);

impl<'a> From<&'a WaitEntry> for Channel<'a> {
    fn from(entry: &'a WaitEntry) -> Self {
        Self(entry)
    }
}

impl fmt::Display for Channel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bits, peer) = (self.0.bits(), self.0.peer.0);
        match bits.named_source() {
            _ if self.0.kind == EntryKind::Sends => write!(f, "dest={peer}")?,
            Some(_) => write!(f, "source={peer}")?,
            None => write!(f, "source=MPI_ANY_SOURCE")?,
        }
        match bits.named_tag() {
            Some(tag) => write!(f, ", tag={tag}")?,
            None => write!(f, ", tag=MPI_ANY_TAG")?,
        }
        write!(f, ", comm={}", communicator(bits.context()))
    }
}
