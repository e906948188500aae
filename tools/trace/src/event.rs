//! The one stream of events, from which traces and profiles are made. It is never stored: a change
//! here needs only a new version of the channel.

use serde::{Deserialize, Serialize};

use crate::CallSite;

/// A moment since the job began, or a duration. On a Cell it is simulated.
pub type Nanoseconds = u64;

/// Numbers the call sites of a rank, from 0, in the order of their [`Event::Site`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SiteId(pub u32);

/// An event, and whose it is.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub rank: u32,
    /// Numbers the rank's threads, from 0.
    pub thread: u32,
    pub time: Nanoseconds,
    pub event: Event,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// The rank runs this program, on this unit of a Cell if on any.
    Started {
        program: String,
        unit: Option<String>,
    },
    /// The rank is about to make its first call from a place.
    Site {
        call: String,
        place: Place,
    },
    Entered(SiteId, Arguments),
    /// The thread's innermost call returns.
    Returned {
        waited: Nanoseconds,
    },
    /// A communicator gets a name, or is freed.
    Named {
        comm: u64,
        name: Option<String>,
    },
    /// A message enters its queue.
    Sent(Message),
    /// A message joins the backlog, from which it is sent later unless it is withdrawn.
    Backlogged {
        message: Message,
        request: u64,
    },
    Withdrawn {
        request: u64,
    },
    /// A receive takes over the message that a probe has matched.
    HandedOver {
        probe: u64,
        request: u64,
    },
    /// A message whose send was cancelled is thrown away.
    Dropped(Message),
    Posted {
        request: u64,
    },
    /// One of the program's messages meets its receive.
    Matched {
        message: Message,
        request: Option<u64>,
    },
    Finished {
        request: u64,
    },
    /// A command of the rank's MFC has ended.
    Dma(Dma),
    /// How many commands the rank's MFC now holds.
    Commands(u32),
    /// The bytes in a nanosecond that the bus carries from now on.
    Bus(f64),
    /// Where all the cycles of the rank's SPE have gone.
    Cycles(Vec<(String, u64)>),
}

/// Where a call is made.
#[derive(Debug, Serialize, Deserialize)]
pub enum Place {
    /// The collector looks it up.
    Native(CallSite),
    Known(String),
}

/// What a call's arguments say, as far as it has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arguments {
    /// The destination, the source or the root.
    pub peer: Option<i32>,
    pub tag: Option<i32>,
    pub comm: Option<u64>,
    /// The size of the buffer, if its type is predefined.
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Message {
    /// The other end's rank in the job.
    pub peer: u32,
    pub bytes: u64,
    /// The library's own messages, such as those of collectives, have none.
    pub bits: Option<MatchBits>,
}

/// Messages between two ranks that have the same match bits are matched in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MatchBits {
    pub context: u16,
    /// The sender's rank in the communicator.
    pub source: i32,
    pub tag: i32,
    /// It sets apart those that can be cancelled.
    pub tracking_number: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Dma {
    pub command: String,
    /// When it was enqueued.
    pub start: Nanoseconds,
    /// Its place in the MFC, which no other command had meanwhile.
    pub slot: u8,
    pub bytes: u32,
    pub tag: u8,
    /// The rank whose SPE is at the other end, if that is not main storage.
    pub peer: Option<u32>,
    pub is_proxy: bool,
}
