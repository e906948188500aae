//! What a job's observers are given: its events, its statistics and its profile.

mod profile;
pub mod report;
pub mod trace;
