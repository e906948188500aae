//! `moc report`

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::files;

const EXAMPLES: &str = "\
Examples:
  moc run --trace ring.json -n 8 ring.c
  moc report ring.json -o ring.html";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What `moc run --trace` has written
    trace: PathBuf,
    /// The page to write; by default, the trace's name with .html
    #[arg(short, long, value_name = "FILE.html")]
    output: Option<PathBuf>,
}

pub fn main(Args { trace, output }: &Args) -> Result<ExitCode> {
    let output = (output.clone()).unwrap_or_else(|| trace.with_extension("html"));
    let title = trace.file_name().unwrap_or_default().to_string_lossy();
    let page = files::open_text(trace)
        .and_then(|file| moc_trace::report::page(&title, file))
        .with_context(|| trace.display().to_string())?;
    ensure!(
        !files::is_same(trace, &output),
        "{} is the trace itself; give another name with -o",
        output.display()
    );
    fs::write(&output, page).with_context(|| format!("cannot write {}", output.display()))?;
    Ok(ExitCode::SUCCESS)
}
