//! What a C program does with MPI, found without running it.
//!
//! 1. `frontend` turns each file into LLVM IR, and `program` links them.
//! 2. `interpret` finds all that the arguments of each MPI call may be, rank by rank.
//! 3. `channels` finds the sends and receives that may match, and `findings` their faults.
//!
//! Every step errs towards "may", so a match that happens in a run is always inside a channel.
//! `docs/analyze.md` has the assumptions.
//!
//! This crate is internal to MOC: its interface may change in any release.

#![forbid(unsafe_code)]

mod channels;
mod classes;
mod communicators;
mod context;
mod datatypes;
mod findings;
mod frontend;
mod handles;
mod interpret;
mod location;
mod memory;
mod numbers;
mod program;
mod report;
mod shape;
mod sites;
mod value;

pub use classes::Catalogue;
pub use frontend::{Error, OMP_H, Sources};
pub use report::Report;

use communicators::Communicators;
use context::Contexts;
use handles::Makers;
use program::Program;
use sites::Describer;

/// The version of the JSON. New fields do not change it.
const FORMAT: u32 = 1;

/// Analyses the files of one job together.
pub fn analyze(sources: &Sources) -> Result<Report, Error> {
    let (units, calls) = (sources.compile()?, Vec::from_iter(moc_calls::calls()));
    let program = Program::link(&units, &calls);
    let mut contexts = Contexts::default();
    let visits = interpret::visits(&program, &mut contexts);

    let makers = Makers::new(&program, &visits);
    let communicators = Communicators::new(&program, &contexts, &makers);
    let ends = channels::ends(&program, &visits, &communicators);
    let describer = Describer::new(&program, &makers);
    let mut sites = describer.sites(&visits);
    let (channels, findings) = findings::find(&describer, &contexts, &visits, &ends, &mut sites);

    let missing: Vec<_> = program.missing().into_iter().map(String::from).collect();
    let (warnings, notes) = match missing.is_empty() {
        true => (findings, Vec::new()),
        false => (Vec::new(), findings),
    };
    Ok(Report {
        format: FORMAT,
        sites: sites.into_values().collect(),
        channels,
        warnings,
        notes,
        missing,
    })
}
