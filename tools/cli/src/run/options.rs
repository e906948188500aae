//! The command line of `moc run`: groups of options and a command, between colons.
//!
//! Each group's options are respelt first, since clap does not read those of MPI's launchers.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{ArgAction, ArgMatches, Args, Command, CommandFactory, FromArgMatches, Parser};
use moc_launch::CHECK_VARIABLE;

use super::spelling::{expand_files, respell_options};
use super::{binding, cell, hosts, observe, streams};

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
/// simulated SPEs, and one native rank beside them is the PPU. A PowerPC program
/// runs in an emulator, and gets simulated SPEs from libspe2.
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
    /// How many ranks run it: 1, or as many as `-N` or `--map-by ppr` has room for
    #[arg(short = 'n', short_alias = 'c', long = "np", alias = "n", value_name = "N",
          value_parser = clap::value_parser!(u32).range(1..))]
    pub ranks: Option<u32>,
    /// Set a variable in its environment; also as NAME=VALUE
    #[arg(long, num_args = 2, value_names = ["NAME", "VALUE"], allow_hyphen_values = true)]
    env: Vec<OsString>,
    /// The same; a NAME alone keeps its value. Before the first -n, it is set for every program
    #[arg(short = 'x', value_name = "NAME[=VALUE]")]
    exports: Vec<OsString>,
    /// Run it in this directory
    #[arg(long, alias = "wd", value_name = "DIR")]
    pub wdir: Option<PathBuf>,
    /// A native program, a PowerPC or SPU executable or a source file, and its arguments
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
    /// Look for mistakes in the program, at some cost in speed
    #[arg(long)]
    pub check: bool,
    /// End the job after so many seconds, unless that is 0; also MPIEXEC_TIMEOUT
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<u32>,
    /// Read the programs and their options from a file, one on each line; also -configfile
    #[arg(long, alias = "configfile", value_name = "FILE")]
    app: Option<PathBuf>,
    #[command(flatten)]
    pub streams: streams::Options,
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
          short = 'q', aliases = ["allow-run-as-root", "genvall", "envall", "quiet"])]
    oversubscribe: u8,
    #[arg(long, hide = true)]
    prefix: Option<PathBuf>,
    /// Ranks inherit these anyway, except on the other hosts of Open MPI's bridges.
    #[arg(long, hide = true, alias = "envlist", value_delimiter = ',')]
    pub genvlist: Vec<OsString>,
    #[arg(long, hide = true, num_args = 2, allow_hyphen_values = true,
          aliases = ["gmca", "pmixmca", "prtemca"])]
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
    /// The words, with those of a file of programs in its place.
    pub words: Vec<OsString>,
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

        let words = expand_files(&mut command, words)?;
        let mut matches = Vec::new();
        let mut all_options = Vec::new();
        for words in words.split(|word| word == ":") {
            let (options, rest) = respell_options(&mut command, words);
            matches.push(parse_group(&mut command, options.iter().chain(rest)));
            all_options.extend(options);
        }
        // The job's options are those of all groups together, before any program.
        let all = parse_group(&mut command, all_options.iter().chain([&name.into()]));
        let job = JobOptions::from_arg_matches(&all)?;
        job.check_parameters()?;

        let per_group = [
            "ranks", "env", "exports", "wdir", "command", "genv", "genvlist", "mca", "hosts",
            "hostfile",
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
            words,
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
