//! The collectives of `programs/grid.c` on simulated SPEs, beside versions by hand and the ports' bound.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};

use crate::cases::in_words;
use crate::mpi::{output, source};
use crate::plot::Ranking;
use crate::table::{heading, row};

const COLLECTIVES: [&str; 10] = [
    "barrier",
    "bcast",
    "gather",
    "scatter",
    "allgather",
    "alltoall",
    "reduce",
    "allreduce",
    "reduce_scatter",
    "scan",
];
const FORMS: [&str; 3] = ["Blocking", "Immediate", "Persistent"];

/// Prints the cycles of every chosen collective on so many SPEs, and draws `grid.svg`.
pub fn compare(
    bin: &Path,
    sizes: &[u32],
    plots: &Path,
    is_chosen: impl Fn(&str) -> bool,
) -> Result<()> {
    let (folder, moc) = (tempfile::tempdir()?, || Command::new(bin.join("moc")));
    let mut ratios = FORMS.map(|form| (form, Vec::new()));
    heading(
        "Simulated cycles",
        [&FORMS[..], &["By hand", "Bound"]].concat(),
    );
    for name in COLLECTIVES.into_iter().filter(|it| is_chosen(it)) {
        let program = folder.path().join(name);
        let choice = [
            format!("-DCOLLECTIVE={name}"),
            format!("-DBY_HAND={name}_by_hand"),
        ];
        output(
            moc()
                .args(["cc", "-O2"])
                .args(choice)
                .arg(source("grid"))
                .arg("-o")
                .arg(&program),
        )?;
        for spes in sizes {
            let job = [
                "run",
                "--spes",
                &spes.max(&8).to_string(),
                "-n",
                &spes.to_string(),
            ];
            for line in output(moc().args(job).arg(&program))?.lines() {
                let figures: Vec<u32> =
                    line.split(' ').map(str::parse).collect::<Result<_, _>>()?;
                let &[bytes, ref forms @ .., by_hand, _] = &figures[..] else {
                    bail!("{name} printed {line:?}");
                };
                let size = if bytes > 0 {
                    format!(", {}", in_words(bytes))
                } else {
                    String::new()
                };
                row(
                    &format!("{name}{size}, {spes} SPEs"),
                    figures[1..].iter().map(u32::to_string),
                );
                for ((_, ratios), &cycles) in ratios.iter_mut().zip(forms) {
                    ratios.push(f64::from(cycles) / f64::from(by_hand));
                }
            }
        }
    }
    let title = "Simulated time over that of a version by hand";
    fs::create_dir_all(plots)?;
    Ok(fs::write(
        plots.join("grid.svg"),
        Ranking {
            title,
            lines: ratios.into(),
        }
        .to_string(),
    )?)
}
