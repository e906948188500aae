//! `--trace` and `--profile`, which apply to every kind of job.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use moc_launch::Host;
use moc_launch::{MAX_RANKS, NodeDescriptor};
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
        // The launcher explains a job that is too large.
        if ranks > MAX_RANKS {
            return Ok(());
        }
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

/// Whoever takes `--trace` for a switch has put a program or its source in the place of the file.
fn create(path: &Path) -> Result<File> {
    let first_byte = || {
        let mut byte = [0];
        let outcome = File::open(path).and_then(|mut file| file.read_exact(&mut byte));
        outcome.ok().map(|()| byte[0])
    };
    let is_precious = path.is_file()
        && !path.starts_with("/dev")
        && path.extension().is_none_or(|it| it != "json")
        && first_byte().is_some_and(|it| it != b'{');
    ensure!(
        !is_precious,
        "--trace would overwrite {}, which is not a trace; name the file to write, as in \
         --trace trace.json",
        path.display()
    );
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}

/// Completes the trace and the profile of a job that has ended so. Their failure is the job's.
pub fn finish(status: Result<ExitCode>) -> Result<ExitCode> {
    match collect::finish() {
        false if matches!(status, Ok(ExitCode::SUCCESS)) => Ok(ExitCode::FAILURE),
        _ => status,
    }
}
