//! The phrases that reports are made of.

use std::fmt;

use moc_runtime::p2p::{Fact, Topic};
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

/// The peer, tag and communicator of a fact, as in `source=1, tag=7, comm=MPI_COMM_WORLD`. Ranks are
/// numbered as in `MPI_COMM_WORLD`, whatever the communicator.
pub struct Channel<'a>(&'a Fact);

impl<'a> From<&'a Fact> for Channel<'a> {
    fn from(fact: &'a Fact) -> Self {
        Self(fact)
    }
}

impl fmt::Display for Channel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (label, peer) = (self.0.bits(), self.0.peer.0);
        match label.named_source() {
            _ if self.0.topic == Topic::Sends => write!(f, "dest={peer}")?,
            Some(_) => write!(f, "source={peer}")?,
            None => write!(f, "source=MPI_ANY_SOURCE")?,
        }
        match label.named_tag() {
            Some(tag) => write!(f, ", tag={tag}")?,
            None => write!(f, ", tag=MPI_ANY_TAG")?,
        }
        write!(f, ", comm={}", communicator(label.context()))
    }
}
