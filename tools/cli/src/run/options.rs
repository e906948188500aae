//! The command line of `moc run`: groups of options and a command, between colons.
//!
//! MPI's launchers write long options with one dash, which clap does not read. So
//! each group's options are respelt first, by clap's own description of them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, PathBuf};

use anyhow::{Context, Result};
use clap::{ArgAction, Args, Command, CommandFactory, FromArgMatches, Parser};
use moc_launch::{CHECK_VARIABLE, Output};

use super::{cell, hosts, observe};

const EXAMPLES: &str = "\
Examples:
  moc run -n 4 ./ring                           4 processes; also as mpiexec and mpirun
  moc run -n 8 ring.c                           compile, and run on 8 simulated SPEs
  moc run ./ring : -n 8 ring.spu                rank 0 on the PPU
  moc run --profile --trace t.json -n 4 ./ring  where the time goes";

/// Run programs as the ranks of one job.
///
/// Native programs run as processes. SPU executables and source files run on
/// simulated SPEs, and one native rank beside them is the PPU.
#[derive(Parser)]
#[command(version, args_override_self = true, after_help = EXAMPLES)]
struct Options {
    #[command(flatten)]
    group: GroupOptions,
    #[command(flatten)]
    job: JobOptions,
}

/// What applies to one program.
#[derive(Args)]
#[command(next_help_heading = "For one program")]
pub struct GroupOptions {
    /// How many ranks run it
    #[arg(short = 'n', long = "np", alias = "n", value_name = "N", default_value_t = 1,
          value_parser = clap::value_parser!(u32).range(1..))]
    pub ranks: u32,
    /// Set a variable in its environment
    #[arg(long, num_args = 2, value_names = ["NAME", "VALUE"], allow_hyphen_values = true)]
    pub env: Vec<OsString>,
    /// Run it in this directory
    #[arg(long, alias = "wd", value_name = "DIR")]
    pub wdir: Option<PathBuf>,
    /// A native program, an SPU executable or a source file, and its arguments
    #[arg(value_name = "PROG", required = true, trailing_var_arg = true,
          value_hint = clap::ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

/// What applies to every rank, in whichever group it is written.
#[derive(Args)]
#[command(next_help_heading = "For the whole job")]
pub struct JobOptions {
    /// Set a variable for every rank
    #[arg(long, num_args = 2, value_names = ["NAME", "VALUE"], allow_hyphen_values = true)]
    genv: Vec<OsString>,
    /// The same; a NAME alone keeps its value
    #[arg(short = 'x', value_name = "NAME[=VALUE]")]
    exports: Vec<OsString>,
    /// Put `[RANK] ` before each line of output
    #[arg(short, long, aliases = ["tag-output", "prepend-rank"], conflicts_with = "output_dir")]
    label: bool,
    /// Write each rank's output to DIR/RANK.stdout and DIR/RANK.stderr
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// Look for mistakes in the program, at some cost in speed
    #[arg(long)]
    pub check: bool,
    #[command(flatten)]
    pub observe: observe::Options,
    #[command(flatten)]
    pub cell: cell::Options,
    #[command(flatten)]
    pub hosts: hosts::Options,

    /// Other launchers need these, and MOC does not.
    #[arg(long, hide = true, action = ArgAction::Count,
          aliases = ["allow-run-as-root", "use-hwthread-cpus", "genvall", "envall", "quiet"])]
    oversubscribe: u8,
    #[arg(long, hide = true, aliases = ["map-by", "rank-by"])]
    bind_to: Vec<OsString>,
    #[arg(long, hide = true, num_args = 2, allow_hyphen_values = true)]
    mca: Vec<OsString>,
}

impl JobOptions {
    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        let exported = self.exports.iter().filter_map(|export| {
            let mut halves = export
                .as_bytes()
                .splitn(2, |&byte| byte == b'=')
                .map(OsStr::from_bytes);
            let name = halves.next()?;
            Some((
                name.into(),
                halves
                    .next()
                    .map(OsString::from)
                    .or_else(|| env::var_os(name))?,
            ))
        });
        let check = self.check.then(|| (CHECK_VARIABLE.into(), "1".into()));
        pairs(&self.genv).chain(exported).chain(check).collect()
    }

    /// The variables whose values `-x` takes from the launcher's environment.
    pub fn exported(&self) -> impl Iterator<Item = OsString> {
        let is_name = |export: &&OsString| !export.as_bytes().contains(&b'=');
        self.exports.iter().filter(is_name).cloned()
    }

    /// Creates the directory, if there is to be one.
    pub fn output(&self) -> Result<Output> {
        Ok(match &self.output_dir {
            Some(directory) => {
                fs::create_dir_all(directory)
                    .with_context(|| format!("cannot create {}", directory.display()))?;
                Output::Files(path::absolute(directory)?)
            }
            None if self.label => Output::Labelled,
            None => Output::Merged,
        })
    }
}

/// The names and values of an option that takes both.
pub fn pairs(words: &[OsString]) -> impl Iterator<Item = (OsString, OsString)> {
    words
        .as_chunks()
        .0
        .iter()
        .map(|[name, value]| (name.clone(), value.clone()))
}

/// The options of one group, under the name that the user has typed.
pub fn interface(name: &'static str) -> Command {
    let usage = format!("{name} [-n N] [OPTIONS] PROG [ARGS] [: -n M PROG2 [ARGS]]...");
    Options::command().name(name).override_usage(usage)
}

pub struct CommandLine {
    pub job: JobOptions,
    pub groups: Vec<GroupOptions>,
}

impl CommandLine {
    /// Exits, as clap does, after help or a mistake.
    pub fn parse(name: &'static str, words: &[OsString]) -> Self {
        let mut command = interface(name).no_binary_name(true);
        command.build();

        let mut groups = Vec::new();
        let mut all_options = Vec::new();
        for words in words.split(|word| word == ":") {
            let (options, rest) = respell_options(&command, words);
            groups.push(parse_group(&mut command, options.iter().chain(rest)).group);
            all_options.extend(options);
        }
        // The job's options are those of all groups together, before any program.
        let job = parse_group(&mut command, all_options.iter().chain([&name.into()])).job;
        Self { job, groups }
    }
}

fn parse_group<'a>(command: &mut Command, words: impl Iterator<Item = &'a OsString>) -> Options {
    (command.try_get_matches_from_mut(words))
        .and_then(|matches| Options::from_arg_matches(&matches))
        .unwrap_or_else(|error| error.exit())
}

/// Splits a group into its options, with `-long` as `--long`, and its command.
fn respell_options<'a>(
    command: &Command,
    mut words: &'a [OsString],
) -> (Vec<OsString>, &'a [OsString]) {
    let mut options = Vec::new();
    while let Some(word) = words
        .first()
        .and_then(|word| word.to_str())
        .filter(|word| word.starts_with('-') && *word != "--")
    {
        let (name, attached) = word
            .split_once('=')
            .map_or((word, false), |(name, _)| (name, true));
        let name = name.trim_start_matches('-');
        let long = command.get_arguments().find(|option| {
            option.get_long() == Some(name)
                || option
                    .get_all_aliases()
                    .is_some_and(|aliases| aliases.contains(&name))
        });
        let short = command.get_arguments().find(|option| {
            option
                .get_short()
                .is_some_and(|short| name.chars().eq([short]))
        });
        let values = long
            .or(short)
            .and_then(|option| option.get_num_args())
            .map_or(0, |count| count.min_values());
        let (option, rest) = words.split_at(words.len().min(if attached { 1 } else { 1 + values }));

        // Only `-n4` and `-xNAME` are short options with more to them.
        let joined = name.starts_with('x')
            || name
                .strip_prefix('n')
                .is_some_and(|count| count.parse::<u32>().is_ok());
        let is_short = long.is_none() && (short.is_some() || joined);
        options.push(if is_short {
            word.into()
        } else {
            format!("--{}", word.trim_start_matches('-')).into()
        });
        options.extend_from_slice(&option[1..]);
        words = rest;
    }
    (options, words)
}
