//! `moc doctor`: what this machine can run, and how to get what it lacks. Each check tries the
//! thing itself where it can, since a file that is present may still not work.

mod linux;
mod tools;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use moc_ppu_host::open::{self, Opened};
use moc_ppu_host::{CellError, SpufsError};
use moc_sim::Options;

use crate::sdk::ppu::Abi;

pub const EXAMPLES: &str = "\
Examples:
  moc doctor                    every check
  moc doctor | grep ^missing    only what needs mending";

/// What a check has found.
enum Finding {
    Works(String),
    /// What is wrong, and the fix.
    Missing(String),
    /// It is not for a machine of this kind.
    Foreign(String),
}

impl From<Result<String>> for Finding {
    fn from(result: Result<String>) -> Self {
        result.map_or_else(|error| Self::Missing(format!("{error:#}")), Self::Works)
    }
}

type Check = fn() -> Finding;

const CHECKS: [(&str, Check); 12] = [
    ("simulated SPEs", || tools::simulator().into()),
    ("real SPEs", real_spes),
    ("C for SPEs", || tools::clang().into()),
    ("Rust for SPEs", || tools::rust().into()),
    ("native C", || {
        tools::wrapper("mpicc", "gcc libc6-dev").into()
    }),
    ("native C++", || tools::wrapper("mpicxx", "g++").into()),
    ("SDK, 32 bits", || tools::sdk(Abi::Ppc32).into()),
    ("SDK, 64 bits", || tools::sdk(Abi::Ppc64).into()),
    ("single copy", || linux::single_copy().into()),
    ("membarrier", || linux::membarrier().into()),
    ("system MPI", || tools::system_mpi().into()),
    ("several hosts", || tools::bridge().into()),
];

pub fn main() -> Result<ExitCode> {
    for (subject, check) in CHECKS {
        let (state, detail) = match check() {
            Finding::Works(detail) => ("ok", detail),
            Finding::Missing(detail) => ("missing", detail),
            Finding::Foreign(detail) => ("-", detail),
        };
        writeln!(io::stdout(), "{state:9}{subject:16}{detail}")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn real_spes() -> Finding {
    match open::open(Some(open::REAL), None, 1, Options::default()) {
        Ok(Opened { machine, .. }) => {
            let (spes, gigahertz) = (
                machine.spec().spes,
                f64::from(machine.spec().clock_khz) / 1e6,
            );
            Finding::Works(format!(
                "{spes} at {gigahertz} GHz, which `moc run` uses by default"
            ))
        }
        Err(error @ CellError::Spufs(SpufsError::NoCell)) => Finding::Foreign(error.to_string()),
        Err(error) => Finding::Missing(error.to_string()),
    }
}
