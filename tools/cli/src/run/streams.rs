//! The options for the ranks' standard streams.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use moc_launch::{Output, OutputFiles};

use super::Group;
use super::hosts::Hosts;
use super::program::Kind;

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// Put `[RANK] ` before each line of output
    #[arg(short, long, aliases = ["tag-output", "prepend-rank"],
          conflicts_with_all = ["output_dir", "output_filename"])]
    label: bool,
    /// Write each rank's output to DIR/RANK.stdout and DIR/RANK.stderr
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// The same as Open MPI does, to DIR/1/rank.RANK/stdout and stderr
    #[arg(long, value_name = "DIR", conflicts_with = "output_dir")]
    output_filename: Option<PathBuf>,
    /// Send stderr to where stdout goes
    #[arg(long)]
    merge_stderr_to_stdout: bool,
    /// Give the standard input to this rank, or to none
    #[arg(long, value_name = "RANK", value_parser = reader)]
    stdin: Option<Reader>,
}

#[derive(Clone, Copy)]
struct Reader(Option<u32>);

fn reader(text: &str) -> Result<Reader, &'static str> {
    match text {
        "none" => Ok(Reader(None)),
        _ => (text.parse().map(Some).map(Reader)).map_err(|_| "expected one rank, or none"),
    }
}

/// Open MPI's directory may end with a qualifier that asks for what MOC does anyway.
fn unqualified(directory: &Path) -> &Path {
    let stem =
        |it: &str| (it.rsplit_once(':')).is_some_and(|it| it.1.eq_ignore_ascii_case("nocopy"));
    match directory.to_str().filter(|it| stem(it)) {
        Some(text) => text[..text.len() - ":nocopy".len()].as_ref(),
        None => directory,
    }
}

impl Options {
    /// Where the output of a job of `size` ranks goes. Creates the directory, if there is to be one.
    pub fn output(&self, size: u32) -> Result<Output> {
        let open_mpis = self.output_filename.as_deref().map(unqualified);
        let Some(directory) = self.output_dir.as_deref().or(open_mpis) else {
            return Ok(if self.label {
                Output::Labelled
            } else {
                Output::Merged
            });
        };
        fs::create_dir_all(directory)
            .with_context(|| format!("cannot create {}", directory.display()))?;
        Ok(Output::Files(OutputFiles {
            directory: path::absolute(directory)?,
            rank_digits: open_mpis.map(|_| size.to_string().len()),
            is_merged: self.merge_stderr_to_stdout,
        }))
    }

    /// The native rank that is to read the standard input, if one is named.
    pub fn reader(&self, groups: &[Group], hosts: &Hosts) -> Result<Option<u32>> {
        let Some(Reader(Some(rank @ 1..))) = self.stdin else {
            return Ok(None);
        };
        let group = groups.iter().find(|group| group.ranks.contains(&rank));
        let first_host = hosts
            .place(super::size(groups))?
            .ranks_of(moc_launch::Host(0));
        ensure!(
            group.is_some_and(|it| it.program.kind == Kind::Native) && first_host.contains(&rank),
            "--stdin {rank}: that is no native rank of the first host"
        );
        Ok(Some(rank))
    }

    /// Redirects the launcher's own streams, which every kind of job takes its ranks' from.
    pub fn redirect(&self) -> Result<()> {
        let nothing = matches!(self.stdin, Some(Reader(None))).then(|| File::open("/dev/null"));
        let nothing = nothing.transpose()?;
        let input = nothing
            .as_ref()
            .map(|it| (it.as_raw_fd(), libc::STDIN_FILENO));
        let has_files = self.output_dir.is_some() || self.output_filename.is_some();
        let errors = (self.merge_stderr_to_stdout && !has_files)
            .then_some((libc::STDOUT_FILENO, libc::STDERR_FILENO));
        for (file, stream) in input.into_iter().chain(errors) {
            // SAFETY: it takes no pointer, and the stream stays open.
            let result = unsafe { libc::dup2(file, stream) };
            ensure!(result >= 0, std::io::Error::last_os_error());
        }
        Ok(())
    }
}
