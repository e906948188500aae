//! The manual's list of calls.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::{CALLS, Call, Class};

/// A Markdown table of the calls in each header.
pub fn call_list() -> String {
    let mut table =
        String::from("| Area | `mpi.h`: `MPI_`, `PMPI_` | `moc.h`: `MOC_` |\n|---|---|---|\n");
    for calls in CALLS.chunk_by(|a, b| area(a.class) == area(b.class)) {
        let (mpi, moc) = (names(calls, "MPI_"), names(calls, "MOC_"));
        table.push_str(&format!("| {} | {mpi} | {moc} |\n", area(calls[0].class)));
    }
    table
}

fn names(calls: &[Call], prefix: &str) -> String {
    let calls = calls
        .iter()
        .filter(|call| call.prefixes().contains(&prefix));
    calls
        .map(|call| format!("`{}`", call.name))
        .collect::<Vec<_>>()
        .join(", ")
}

fn area(class: Class) -> &'static str {
    match class {
        Class::Lifetime => "Start and end",
        Class::Environment => "Versions, names and time",
        Class::Error => "Errors",
        Class::Communicator => "Communicators",
        Class::Datatype => "Datatypes",
        Class::Send | Class::Receive | Class::SendReceive | Class::Probe => "Point-to-point",
        Class::Completion => "Requests",
        Class::Collective | Class::Reduction => "Collectives",
        Class::Conversion => "Handles as integers",
    }
}
