//! The manual's list of calls.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::{Call, calls};

/// The text of `docs/calls.md`.
pub fn call_list() -> String {
    let all: Vec<_> = calls().collect();
    format!(
        "# Calls\n\n\
         <!-- Generated from the table of calls: do not edit. -->\n\n\
         MOC has all {} functions of the MPI 5.0 standard ABI. Each has a `PMPI_` twin. A star marks a\n\
         call that also has a large-count form, named `_c`. [mpi.md](mpi.md) says how they behave.\n\n\
         ## `mpi.h`\n\n{}\n## `moc.h`\n\n{}",
        all.iter()
            .filter(|it| it.prefixes().contains(&"MPI_"))
            .count(),
        table(&all, "MPI_"),
        table(&all, "MOC_"),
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
