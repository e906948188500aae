//! The message-passing protocol and its semantics, for any machine.
//!
//! A [`Runtime`] is one rank. It talks to the others through a [`Fabric`], which is all that it
//! knows of the machine. `docs/architecture.md` describes the protocol.
//!
//! | Layer | Modules |
//! |---|---|
//! | What ranks share | `layout`, `envelope`, `queue`, `status`, `slate` |
//! | Matching | `communicator`, `index`, `posted`, `unexpected`, `spill` |
//! | Operations | `request`, `send`, `receive`, `recode`, `stream`, `recall`, `progress`, `testimony`, `trace` |
//! | On top | `collective`, `schedule`, `datatype`, `element`, `operator` |
//! | Several hosts | `tree`, `gateway` |
//!
//! This crate is internal to MOC: its interface may change in any release.

#![no_std]

extern crate alloc;
#[cfg(target_arch = "x86_64")]
extern crate std;

mod collective;
mod communicator;
pub mod datatype;
pub mod element;
mod envelope;
mod fabric;
#[cfg(not(spu))]
mod gateway;
mod index;
mod layout;
pub mod long_double;
mod memory;
pub mod operator;
mod posted;
mod progress;
mod queue;
mod recall;
mod receive;
mod recode;
mod request;
pub mod schedule;
mod send;
mod slate;
mod spill;
mod status;
mod stream;
mod testimony;
pub mod trace;
mod tree;
mod unexpected;

pub use collective::{BOARD_RANKS, Blocks, Reduction};
pub use communicator::{Communicator, Context, Destination, Label, Member, Pattern, Rank};
pub use element::Element;
pub use envelope::{Envelope, Kind, TINY_BYTES};
pub use fabric::{Address, Alarm, Exported, Fabric, Limits, Order};
#[cfg(not(spu))]
pub use gateway::Transit;
pub use layout::{Geometry, MESSAGE_IDS, Offset, Quad};
pub use operator::Operator;
pub use progress::Runtime;
pub use queue::{Inlet, Outlet};
pub use recall::Claimed;
pub use request::{Data, Error, Handle, Status};
pub use send::{EAGER_BYTES, Mode};
pub use slate::Memo;
pub use status::{MessageId, StatusArray};
pub use stream::edges;
pub use testimony::{Fact, HANDLE_KINDS, Handles, Topic};
pub use tree::Tree;
