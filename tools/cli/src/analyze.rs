//! `moc calls` and `moc analyze`.

use std::ffi::OsString;
use std::fmt::Display;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use moc_analysis::{Catalogue, OMP_H, Sources};
use serde::Serialize;

use crate::scratch::Scratch;
use crate::{cc, listing};

const CALLS_EXAMPLES: &str = "\
Examples:
  moc calls MPI_Sendrecv        what one call reads and writes
  moc calls --json              every call, for a tool";

const ANALYZE_EXAMPLES: &str = "\
Examples:
  moc analyze ring.c                        call sites, channels and warnings
  moc analyze -I include src/*.c --json     a program of several files, for a tool
  moc analyze --strict host.c worker.c      two programs of one job; fail on a warning";

/// Classify MPI's calls and their arguments
#[derive(clap::Args)]
#[command(after_help = CALLS_EXAMPLES)]
pub struct CallsArgs {
    /// List only these calls
    #[arg(value_name = "CALL")]
    names: Vec<String>,
    /// Write JSON
    #[arg(long)]
    json: bool,
}

/// Find a C program's MPI calls, and which sends and receives may match, without running it
#[derive(clap::Args)]
#[command(after_help = ANALYZE_EXAMPLES)]
pub struct Args {
    /// All source files of the job
    #[arg(value_name = "FILE.c", required = true)]
    files: Vec<PathBuf>,
    /// Look for headers in DIR
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<OsString>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<OsString>,
    /// The dialect of C, such as gnu89
    #[arg(long, value_name = "STANDARD")]
    std: Option<String>,
    /// Write JSON
    #[arg(long)]
    json: bool,
    /// Exit with status 1 if there is a warning
    #[arg(long)]
    strict: bool,
}

/// Lets a compiler's flags be given: `-std=` has one dash, which clap does not read, and those that
/// mean nothing to an analysis are left out.
pub fn respelt(word: OsString) -> Option<OsString> {
    const IGNORED: [&str; 5] = ["-O", "-W", "-g", "-l", "-L"];
    match word.to_str().unwrap_or_default() {
        "-w" | "-pedantic" | "-pthread" | "-fopenmp" | "-fPIC" => None,
        text if IGNORED.iter().any(|start| text.starts_with(start)) => None,
        text if text.starts_with("-std=") => Some(format!("-{text}").into()),
        _ => Some(word),
    }
}

pub fn calls(args: &CallsArgs) -> Result<ExitCode> {
    let catalogue = Catalogue::new(&args.names)
        .map_err(|name| anyhow!("there is no call `{name}`; `moc calls` lists them all"))?;
    print(&catalogue, args.json)
}

pub fn main(args: &Args) -> Result<ExitCode> {
    let mut flags = Vec::from_iter(args.std.iter().map(|it| format!("-std={it}").into()));
    for (flag, values) in [("-I", &args.include), ("-D", &args.define)] {
        flags.extend(values.iter().flat_map(|it| [flag.into(), it.clone()]));
    }
    let scratch = Scratch::new()?;
    let [spe, mpi] = ["spe", "mpi"].map(|name| scratch.path().join(name));
    cc::unpack_headers(&spe)
        .and_then(|()| fs::create_dir(&mpi))
        .and_then(|()| fs::write(mpi.join("omp.h"), OMP_H))
        .and_then(|()| {
            ["mpi.h", "moc.h"]
                .iter()
                .try_for_each(|it| fs::rename(spe.join(it), mpi.join(it)))
        })
        .context("cannot write to the temporary directory")?;
    let report = moc_analysis::analyze(&Sources {
        files: &args.files,
        flags: &flags,
        mpi_headers: &mpi,
        spe_headers: &spe,
    })?;
    let status = print(&report, args.json)?;
    Ok(if args.strict && !report.warnings.is_empty() {
        ExitCode::FAILURE
    } else {
        status
    })
}

fn print(report: &(impl Display + Serialize), as_json: bool) -> Result<ExitCode> {
    let text = match as_json {
        true => serde_json::to_string_pretty(report)? + "\n",
        false => report.to_string(),
    };
    listing::print([text].into_iter())
}
