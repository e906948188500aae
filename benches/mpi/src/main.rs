//! Runs the MPI benchmarks on MOC and on each installed peer, and prints Markdown tables.
//!
//! A machine's speed drifts, so the MPIs take turns within each round, and a ratio is
//! the median of the rounds' own ratios. Two more compare only the runs whose cores shared a cache,
//! and only those whose cores did not.

mod cases;
mod grid;
mod hosts;
mod mpi;
mod patterns;
mod plot;
mod table;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use cases::{Case, Kind};
use mpi::{Distance, Mpi, Sample};
use plot::Plot;
use table::{heading, median, ratio, rounded, row};

#[derive(Parser)]
struct Options {
    /// The directory of MOC's commands
    bin: PathBuf,
    /// Run only the cases whose names hold one of these
    only: Vec<String>,
    /// How often each MPI runs a case
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Where to write the plots
    #[arg(long, value_name = "DIR")]
    plots: PathBuf,
    /// Run the cases of two hosts instead
    #[arg(long)]
    hosts: bool,
    /// Run the patterns of applications instead, on so many ranks
    #[arg(long, value_name = "RANKS", value_delimiter = ',')]
    patterns: Vec<u32>,
    /// Run the grid of collectives instead, on so many simulated SPEs
    #[arg(long, value_name = "SPES", value_delimiter = ',')]
    grid: Vec<u32>,
    /// One more peer: a directory with its mpicc and mpiexec
    #[arg(long, value_name = "NAME=DIR", value_parser = named_directory)]
    peer: Vec<(String, PathBuf)>,
}

fn named_directory(text: &str) -> Result<(String, PathBuf)> {
    let (name, directory) = text.split_once('=').context("it has no `=`")?;
    Ok((name.to_owned(), directory.into()))
}

fn main() -> Result<()> {
    let Options {
        bin,
        only,
        rounds,
        plots,
        hosts,
        patterns,
        grid,
        peer,
    } = Options::parse();
    let is_chosen = |name: &str| {
        only.is_empty()
            || only
                .iter()
                .any(|word| name.to_lowercase().contains(&word.to_lowercase()))
    };
    if hosts {
        return hosts::compare(&bin, rounds, is_chosen);
    }
    if !grid.is_empty() {
        return grid::compare(&bin, &grid, &plots, is_chosen);
    }
    let mut mpis = Mpi::installed(&bin, &peer);
    if !patterns.is_empty() {
        return patterns::compare(&mut mpis, &patterns, rounds, &plots, is_chosen);
    }
    let (simulated, native): (Vec<_>, Vec<_>) = cases::all()
        .filter(|case| is_chosen(&case.name))
        .partition(|case| case.kind.is_simulated());
    ensure!(
        simulated.len() + native.len() > 0,
        "no case's name holds any of {only:?}"
    );

    if !native.is_empty() {
        let names = mpis.iter().map(|mpi| &*mpi.name);
        heading(
            "Native, medians",
            names
                .chain(["MOC / best", "Near", "Far", "Rounds"])
                .collect(),
        );
    }
    let mut sweep = Vec::new();
    for case in &native {
        let medians = compare(case, &mut mpis, case.kind.rounds(rounds))?;
        sweep.extend((case.kind == Kind::Plotted).then_some((case.bytes, medians)));
    }
    if !sweep.is_empty() {
        draw(&plots, &mpis, &sweep)?;
    }
    if !simulated.is_empty() {
        heading("Simulated Cell", vec!["MOC"]);
    }
    for case in &simulated {
        row(&case.name, [rounded(mpis[0].measure(case)?.figure)]);
    }
    Ok(())
}

/// Prints a case's row, and gives the median of each MPI that ran it. The first is MOC.
fn compare(case: &Case, mpis: &mut [Mpi], rounds: u32) -> Result<Vec<f64>> {
    let entrants = if case.kind == Kind::Alone {
        1
    } else {
        mpis.len()
    };
    let mut samples = vec![Vec::new(); entrants];
    for _ in 0..rounds {
        for (mpi, samples) in mpis.iter_mut().zip(&mut samples) {
            samples.push(mpi.measure(case)?);
        }
    }
    let in_round = |round: usize| {
        ratio(
            samples
                .iter()
                .map(|it: &Vec<Sample>| it.get(round).map(|it| it.figure)),
        )
    };
    let medians = |distance: Option<Distance>| {
        samples.iter().map(move |samples| {
            let chosen = samples
                .iter()
                .filter(|it| distance.is_none() || it.distance == distance);
            median(chosen.map(|it| it.figure).collect())
        })
    };
    let ratios = [
        median((0..rounds as usize).filter_map(in_round).collect()),
        ratio(medians(Some(Distance::Near))),
        ratio(medians(Some(Distance::Far))),
    ];
    let absent = (entrants..mpis.len()).map(|_| None);
    let cells = (medians(None).chain(absent).chain(ratios))
        .map(|cell| cell.map(rounded).unwrap_or_default());
    row(&case.name, cells.chain([rounds.to_string()]));
    Ok(medians(None).flatten().collect())
}

/// Plots each MPI's microseconds at each size.
fn draw(directory: &Path, mpis: &[Mpi], sweep: &[(u32, Vec<f64>)]) -> Result<()> {
    let draw = |file, title, figure: fn(u32, f64) -> f64| {
        let line = |index: usize| {
            sweep
                .iter()
                .map(move |&(bytes, ref times)| (bytes, figure(bytes, times[index])))
        };
        let lines = mpis
            .iter()
            .enumerate()
            .map(|(index, mpi)| (&*mpi.name, line(index).collect()))
            .collect();
        let path = directory.join(file);
        fs::create_dir_all(directory)
            .and_then(|()| fs::write(&path, Plot { title, lines }.to_string()))
            .with_context(|| format!("cannot write {}", path.display()))
    };
    draw(
        "latency.svg",
        "Ping-pong latency, µs",
        |_, microseconds| microseconds,
    )?;
    draw(
        "bandwidth.svg",
        "Ping-pong bandwidth, GB/s",
        cases::gigabytes_a_second,
    )
}
