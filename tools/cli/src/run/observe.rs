//! `--trace` and `--profile`, which apply to every kind of job.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use moc_launch::{Host, NodeDescriptor};
use moc_trace::collect::{self, Plan};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "To see what the job does")]
#[group(skip)]
pub struct Options {
    /// Write every call and message to this file, for Perfetto or `moc report`
    #[arg(long, value_name = "FILE.json")]
    pub trace: Option<PathBuf>,
    /// End with the time in MPI, the top calls and the traffic, and on a Cell its cycles, on stderr
    #[arg(long)]
    pub profile: bool,
}

impl Options {
    /// Starts to collect the job's events, if any are wanted.
    pub fn start(&self, ranks: u32, is_simulated: bool) -> Result<()> {
        let plan = Plan {
            ranks,
            is_simulated,
            trace: self.trace.as_deref().map(create).transpose()?,
            profile: self.profile,
        };
        // SAFETY: the process has no other thread.
        unsafe { collect::start(plan) }.context("cannot start to collect the job's events")
    }

    /// The same for the native ranks of one host, whose events go to its bridge.
    pub fn start_share(&self, ranks: u32, node: &NodeDescriptor) -> Result<()> {
        if self.trace.is_none() && !self.profile {
            return Ok(());
        }
        // The first bridge writes it. A path that is of no use must refuse the job.
        if node.host == Host(0) {
            self.trace.as_deref().map(create).transpose()?;
        }
        // SAFETY: the process has no other thread.
        unsafe { collect::hosts::start(ranks, self.trace.is_some(), &node.events) }
            .context("cannot start to collect the job's events")
    }
}

fn create(path: &Path) -> Result<File> {
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}

/// Completes the trace and the profile of a job that has ended so. Their failure is the job's.
pub fn finish(status: Result<ExitCode>) -> Result<ExitCode> {
    match collect::finish() {
        false if matches!(status, Ok(ExitCode::SUCCESS)) => Ok(ExitCode::FAILURE),
        _ => status,
    }
}
