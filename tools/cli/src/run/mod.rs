//! `moc run`, `mpiexec` and `mpirun`. The kinds of program choose where a job runs:
//! native programs as processes, SPU programs on SPEs, and one native rank among
//! SPEs as their PPU. On several hosts, a bridge on each runs this command again.

pub mod bridges;
mod cell;
mod hosts;
mod library;
mod observe;
mod options;
mod program;
mod share;

use std::env;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use moc_launch::{Application, Job, NodeDescriptor};

pub use options::interface;
use options::{CommandLine, GroupOptions};
use program::{Kind, Program};

/// Consecutive ranks that run the same program.
struct Group {
    ranks: Range<u32>,
    application: Application,
    program: Program,
    argv: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    directory: Option<PathBuf>,
}

impl Group {
    fn new(
        earlier: &[Self],
        options: GroupOptions,
        shared: &[(OsString, OsString)],
    ) -> Result<Self> {
        let first_rank = size(earlier);
        let application = Application {
            number: earlier.len() as u32,
            ranks: options.ranks,
        };
        let directory = options.wdir.as_deref().map(path::absolute).transpose()?;
        if let Some(directory) = &directory {
            ensure!(
                directory.is_dir(),
                "-wdir {}: no such directory",
                directory.display()
            );
        }
        let environment: Vec<_> = shared
            .iter()
            .cloned()
            .chain(options::pairs(&options.env))
            .collect();
        let search_path = environment
            .iter()
            .rfind(|(name, _)| name == "PATH")
            .map(|(_, value)| value.clone());
        let search_path = search_path
            .or_else(|| env::var_os("PATH"))
            .unwrap_or_default();
        Ok(Self {
            ranks: first_rank
                ..first_rank
                    .checked_add(options.ranks)
                    .context("too many ranks")?,
            application,
            program: Program::find(
                options.command[0].as_ref(),
                directory.as_deref(),
                &search_path,
            )?,
            argv: options.command,
            environment,
            directory,
        })
    }

    fn into_native(self) -> moc_launch::Group {
        let Self {
            ranks,
            application,
            program,
            argv,
            mut environment,
            directory,
        } = self;
        environment.extend(library::search_path(&program.path, &environment));
        environment.push(application.to_variable());
        moc_launch::Group {
            ranks,
            path: program.path,
            argv,
            environment,
            directory,
        }
    }
}

/// The number of ranks in these groups, which begin with rank 0.
fn size(groups: &[Group]) -> u32 {
    groups.last().map_or(0, |group| group.ranks.end)
}

/// `name` is the command as the user typed it.
pub fn main(name: &'static str, words: &[OsString]) -> Result<ExitCode> {
    if env::var_os(share::GATEWAY_VARIABLE).is_some() {
        return share::be_gateway();
    }
    let CommandLine {
        job,
        groups: options,
    } = CommandLine::parse(name, words);
    let (shared, output) = (job.environment(), job.output()?);
    let mut groups: Vec<Group> = Vec::new();
    for options in options {
        groups.push(Group::new(&groups, options, &shared)?);
    }
    ensure!(
        job.cell == cell::Options::default()
            || groups.iter().any(|it| it.program.kind != Kind::Native),
        "the options of the simulated Cell need a program for SPEs, but {} is a native one",
        groups[0].argv[0].display()
    );

    let node = NodeDescriptor::take()?;
    if node.is_none()
        && let Some(hosts) = job.hosts.hosts()?
    {
        let hosts = hosts.used_by(size(&groups))?;
        if !hosts.is_only_localhost() {
            return bridges::run(&hosts, job.hosts.bridge.as_deref(), words, job.exported());
        }
    }
    let share = node.map(|node| share::take(node, &job, &mut groups));
    let share = share.transpose()?;

    let (native, mut spu): (Vec<_>, Vec<_>) = groups
        .into_iter()
        .partition(|group| group.program.kind == Kind::Native);
    // On several hosts no native rank is the PPU.
    let ppu = if share.is_none() { &native[..] } else { &[] };
    let flags = (job.check, job.observe.profile);
    let cell = (!spu.is_empty())
        .then(|| cell::describe(job.cell, flags, &output, ppu, &mut spu))
        .transpose()?;

    let ends = native.iter().chain(&spu).map(|group| group.ranks.end);
    if share.is_none() {
        job.observe.start(ends.max().unwrap_or(0), cell.is_some())?;
    }
    let trace = job.observe.trace;
    let status = match cell {
        Some(cell) if native.is_empty() && share.is_none() => cell::run_here(cell, &spu[0]),
        cell => {
            let groups = native.into_iter().map(Group::into_native).collect();
            let mut job = Job {
                groups,
                cell,
                output,
                share,
            };
            share::add_gateway(&mut job, &spu, trace)?;
            Ok(moc_launch::run(&job)?.into())
        }
    };
    observe::finish(status)
}
