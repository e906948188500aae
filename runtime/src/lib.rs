//! The message-passing protocol and MPI's semantics, for any machine.
//!
//! Each layer is a folder that owns its state, and uses only the layers above it in this table.
//! `docs/architecture.md` follows one message through them.
//!
//! | Layer | Job | State |
//! |---|---|---|
//! | [`types`], [`tunables`] | the vocabulary: ranks, communicators, elements, errors; the settings | |
//! | [`fabric`] | what a machine must do, and what only some machines can | the machine's own |
//! | [`wire`] | the layout of shared memory: envelopes, queues, credits, the status array | `Producer`, `Consumer`, `StatusArray` |
//! | [`datatype`] | type maps, packing, conversion and reduction operators | |
//! | `matching` | posted receives and unexpected messages | `Matcher` |
//! | [`p2p`] | requests, protocols and progress | `Endpoint`, `Engine` |
//! | [`coll`] | collective algorithms, and their three forms | `Sequence` |
//! | [`mpi`] | communicators, groups, attributes, error handlers and topologies | `Mpi` |
//!
//! This crate is internal to MOC: its interface may change in any release.

#![no_std]

extern crate alloc;
#[cfg(any(test, target_arch = "x86_64"))]
extern crate std;

pub mod coll;
pub mod datatype;
pub mod fabric;
mod matching;
pub mod mpi;
pub mod p2p;
pub mod tunables;
pub mod types;
pub mod wire;
