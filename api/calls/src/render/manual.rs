//! The manual's list of calls.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::{Call, Form, calls};

/// The text of `docs/calls.md`.
pub fn call_list() -> String {
    let (unsupported, supported): (Vec<_>, Vec<_>) =
        calls().partition(|call| call.form == Form::Unsupported);
    let count = |calls: &[Call]| {
        calls
            .iter()
            .filter(|it| it.prefixes().contains(&"MPI_"))
            .count()
    };
    format!(
        "# Calls\n\n\
         <!-- Generated from the table of calls: do not edit. -->\n\n\
         Of the functions of the MPI 5.0 standard ABI, {} work and {} are unsupported. Each has a\n\
         `PMPI_` twin. A star marks a call that also has a large-count form, named `_c`.\n\
         [mpi.md](mpi.md) says how they behave.\n\n\
         ## `mpi.h`\n\n{}\n## `moc.h`\n\n{}\n## Unsupported\n\n\
         These are declared and exported, and raise `MPI_ERR_UNSUPPORTED_OPERATION`.\n\n{}",
        count(&supported),
        count(&unsupported),
        table(&supported, "MPI_"),
        table(&supported, "MOC_"),
        table(&unsupported, "MPI_"),
    )
}

fn table(calls: &[Call], prefix: &str) -> String {
    let calls: Vec<_> = calls
        .iter()
        .filter(|call| call.prefixes().contains(&prefix))
        .collect();
    let mut table = format!("| Area | Calls, without `{prefix}` |\n|---|---|\n");
    for area in calls.chunk_by(|a, b| a.area == b.area) {
        let entry = |call: &&Call| {
            let is_twin = |other: &&Call| other.name.strip_suffix("_c") == Some(&call.name);
            format!(
                "`{}`{}",
                call.name,
                if area.iter().any(is_twin) { "\\*" } else { "" }
            )
        };
        let entries: Vec<_> = area
            .iter()
            .filter(|it| !it.name.ends_with("_c"))
            .map(entry)
            .collect();
        table += &format!("| {} | {} |\n", area[0].area, entries.join(", "));
    }
    table
}
