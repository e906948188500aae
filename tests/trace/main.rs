//! Seeing what a job does: traces, profiles, the report, NVTX, PMPI wrappers and the log.

mod endings;
mod profile;
mod report;
mod tools;
mod trace;
mod traces;

/// A program in `tests/trace/programs`.
fn program(name: &str) -> String {
    format!("tests/trace/programs/{name}")
}
