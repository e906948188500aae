//! Communicators, with their groups, attributes and topologies.

pub mod assembly;
pub mod attributes;
mod constructors;
mod dims;
mod graphs;
mod grids;
mod groups;
mod intercomms;
mod queries;
