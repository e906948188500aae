//! Communicators, with their groups, attributes and topologies.

mod assembly;
mod attributes;
mod constructors;
mod dims;
mod graphs;
mod grids;
mod groups;
mod intercomms;
mod queries;
