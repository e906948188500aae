//! Whole jobs, from the command line to the exit status.

mod binding;
mod cc;
mod cell;
mod cleanup;
mod diagnosis;
mod dynamic;
mod endings;
mod examples;
mod files;
mod fortran;
mod hosts;
mod interface;
mod kept_output;
mod mistakes;
mod options;
mod refusals;
mod resources;
mod rust;
mod simulator;
mod spufs;
mod streams;
mod switching;
mod wrappers;

/// A program in `tests/programs`.
fn program(name: &str) -> String {
    format!("tests/programs/{name}")
}
