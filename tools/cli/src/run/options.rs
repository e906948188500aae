//! The command line of `moc run`: groups of options and a command, between colons.
//!
//! MPI's launchers write long options with one dash, which clap does not read. So
//! each group's options are respelt first, by clap's own description of them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgAction, ArgMatches, Args, Command, CommandFactory, FromArgMatches, Parser};
use moc_launch::{CHECK_VARIABLE, Output};

use super::{binding, cell, hosts, observe};

/// A name in the environment, and its value.
pub type Variable = (OsString, OsString);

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
    /// How many ranks run it: 1, or as many as `--map-by ppr` has room for
    #[arg(short = 'n', long = "np", alias = "n", value_name = "N",
          value_parser = clap::value_parser!(u32).range(1..))]
    pub ranks: Option<u32>,
    /// Set a variable in its environment
    #[arg(long, num_args = 2, value_names = ["NAME", "VALUE"], allow_hyphen_values = true)]
    env: Vec<OsString>,
    /// The same; a NAME alone keeps its value. Before the first -n, it is set for every program
    #[arg(short = 'x', value_name = "NAME[=VALUE]")]
    exports: Vec<OsString>,
    /// Run it in this directory
    #[arg(long, alias = "wd", value_name = "DIR")]
    pub wdir: Option<PathBuf>,
    /// A native program, an SPU executable or a source file, and its arguments
    #[arg(value_name = "PROG", required = true, trailing_var_arg = true,
          value_hint = clap::ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

/// What applies to every rank, in whichever group it is written. Groups must not disagree on it.
#[derive(Args)]
#[command(next_help_heading = "For the whole job")]
pub struct JobOptions {
    /// Set a variable for every rank
    #[arg(long, num_args = 2, value_names = ["NAME", "VALUE"], allow_hyphen_values = true)]
    genv: Vec<OsString>,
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
    #[command(flatten)]
    pub binding: binding::Options,

    /// Other launchers need these, and MOC does not.
    #[arg(long, hide = true, action = ArgAction::Count,
          aliases = ["allow-run-as-root", "genvall", "envall", "quiet"])]
    oversubscribe: u8,
    #[arg(long, hide = true, num_args = 2, allow_hyphen_values = true)]
    mca: Vec<OsString>,
}

impl GroupOptions {
    /// The variables that its `-x` options set.
    pub fn exported(&self) -> impl Iterator<Item = Variable> {
        self.exports.iter().filter_map(|export| variable(export))
    }

    /// All the variables that it sets.
    pub fn environment(&self) -> impl Iterator<Item = Variable> {
        self.exported().chain(pairs(&self.env))
    }

    /// The variables whose values `-x` takes from the launcher's environment.
    pub fn forwarded(&self) -> impl Iterator<Item = OsString> {
        let is_name = |export: &&OsString| !export.as_bytes().contains(&b'=');
        self.exports.iter().filter(is_name).cloned()
    }
}

/// What `-x NAME=VALUE` or `-x NAME` sets.
fn variable(export: &OsStr) -> Option<Variable> {
    let mut halves = export
        .as_bytes()
        .splitn(2, |&byte| byte == b'=')
        .map(OsStr::from_bytes);
    let name = halves.next()?;
    let value = halves.next().map(OsString::from);
    Some((name.into(), value.or_else(|| env::var_os(name))?))
}

impl JobOptions {
    /// Open MPI's parameters tune its own insides, and so mean nothing here, except for a few
    /// that stand for options.
    fn check_parameters(&self) -> Result<()> {
        for (name, value) in pairs(&self.mca) {
            let option = match name.to_str().unwrap_or_default() {
                "hwloc_base_binding_policy" | "hwloc_default_binding_policy" if value != "none" => {
                    "--bind-to"
                }
                "rmaps_base_mapping_policy" | "rmaps_default_mapping_policy" => "--map-by",
                "rmaps_base_ranking_policy" | "rmaps_default_ranking_policy" => "--rank-by",
                "orte_default_hostfile" | "prte_default_hostfile" => "--hostfile",
                "mca_base_env_list" => "-x",
                _ => continue,
            };
            bail!("--mca {} is not supported; use {option}", name.display());
        }
        Ok(())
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
fn pairs(words: &[OsString]) -> impl Iterator<Item = Variable> {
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
    /// The variables that are set for every program.
    pub environment: Vec<Variable>,
    pub groups: Vec<GroupOptions>,
    /// Each group's own hosts, if the groups name different ones. Otherwise it is empty.
    pub group_hosts: Vec<hosts::Options>,
}

impl CommandLine {
    /// Exits, as clap does, after help or a mistake.
    pub fn parse(name: &'static str, words: &[OsString]) -> Result<Self> {
        let mut command = interface(name).no_binary_name(true);
        command.build();

        let mut matches = Vec::new();
        let mut all_options = Vec::new();
        for words in words.split(|word| word == ":") {
            let (options, rest) = respell_options(&command, words);
            matches.push(parse_group(&mut command, options.iter().chain(rest)));
            all_options.extend(options);
        }
        // The job's options are those of all groups together, before any program.
        let all = parse_group(&mut command, all_options.iter().chain([&name.into()]));
        let job = JobOptions::from_arg_matches(&all)?;
        job.check_parameters()?;

        let per_group = [
            "ranks", "env", "exports", "wdir", "command", "genv", "mca", "hosts", "hostfile",
        ];
        for option in command
            .get_arguments()
            .filter(|it| it.get_action().takes_values())
        {
            let id = option.get_id().as_str();
            ensure!(
                per_group.contains(&id) || !disagree(&matches, id),
                "--{} holds for the whole job, but its programs are given different values",
                option.get_long().unwrap_or(id)
            );
        }
        let have_own_hosts = disagree(&matches, "hosts") || disagree(&matches, "hostfile");
        let group_hosts = matches.iter().filter(|_| have_own_hosts);
        let check = job.check.then(|| (CHECK_VARIABLE.into(), "1".into()));
        Ok(Self {
            environment: pairs(&job.genv)
                .chain(leading_exports(&matches[0]))
                .chain(check)
                .collect(),
            groups: matches
                .iter()
                .map(GroupOptions::from_arg_matches)
                .collect::<Result<_, _>>()?,
            group_hosts: group_hosts
                .map(hosts::Options::from_arg_matches)
                .collect::<Result<_, _>>()?,
            job,
        })
    }
}

fn parse_group<'a>(command: &mut Command, words: impl Iterator<Item = &'a OsString>) -> ArgMatches {
    (command.try_get_matches_from_mut(words)).unwrap_or_else(|error| error.exit())
}

/// Whether two groups give an option different values.
fn disagree(groups: &[ArgMatches], id: &str) -> bool {
    let given = groups.iter().filter_map(|group| group.get_raw(id));
    let values: Vec<Vec<_>> = given.map(Iterator::collect).collect();
    values.iter().any(|value| *value != values[0])
}

/// The variables of the `-x` options that come before the first group's `-n`.
fn leading_exports(first: &ArgMatches) -> impl Iterator<Item = Variable> {
    let end = first.index_of("ranks").unwrap_or(usize::MAX);
    let places = first.indices_of("exports").into_iter().flatten();
    let exports = first.get_raw("exports").into_iter().flatten().zip(places);
    exports
        .filter(move |&(_, place)| place < end)
        .filter_map(|(export, _)| variable(export))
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
