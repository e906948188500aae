//! `moc run`, `mpiexec` and `mpirun`. The kinds of program choose where a job runs:
//! native programs as processes, SPU programs on SPEs, and one native rank among
//! SPEs as their PPU. On several hosts, a bridge on each runs this command again.

mod binding;
pub mod bridges;
mod cell;
mod group;
mod hosts;
mod library;
mod observe;
mod options;
mod outputs;
pub mod ppu;
mod program;
mod share;
mod spawned;
mod spelling;
mod streams;
mod timeout;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use moc_launch::{Job, NodeDescriptor};
use moc_processes::spawn::Parent;

use group::{Group, size};
use hosts::Hosts;
use options::CommandLine;
pub use options::interface;
use program::Kind;

/// The job's programs, and the hosts that their ranks are divided among.
fn lay_out(line: &CommandLine, node: Option<&NodeDescriptor>) -> Result<(Vec<Group>, Hosts)> {
    let ranks_per_host = line.job.binding.ranks_per_host()?;
    let resolve = |hosts: &Hosts| {
        let slots = ranks_per_host.map(|_| hosts.slots());
        group::resolve(&line.groups, &line.environment, slots)
    };
    if node.is_some()
        && let Some(hosts) = share::settled_hosts()?
    {
        return Ok((resolve(&hosts)?, hosts));
    }
    if !line.group_hosts.is_empty() {
        ensure!(
            ranks_per_host.is_none(),
            "a number of ranks for each host needs one list of hosts for the whole job"
        );
        let groups = resolve(&Hosts::default())?;
        let ranks = groups.iter().map(|group| group.application.ranks);
        let hosts = Hosts::of_groups(line.group_hosts.iter().zip(ranks))?;
        return Ok((groups, hosts));
    }
    let unnamed = || node.map_or_else(Hosts::localhost, |node| Hosts::unnamed(node.hosts));
    let mut hosts = line.job.hosts.hosts()?.unwrap_or_else(unnamed);
    if let Some(slots) = ranks_per_host {
        hosts.set_slots(slots);
    }
    let groups = resolve(&hosts)?;
    if line.job.binding.comes_round_again() && hosts.names().len() == 1 {
        hosts.set_slots(size(&groups));
    }
    Ok((groups, hosts))
}

/// `name` is the command as the user typed it.
pub fn main(name: &'static str, words: &[OsString]) -> Result<ExitCode> {
    if env::var_os(share::GATEWAY_VARIABLE).is_some() {
        return share::be_gateway();
    }
    library::forget_inherited_libraries();
    // SAFETY: the launcher has no other thread yet.
    let parent = unsafe { Parent::take() }?;
    let line = match &parent {
        Some(parent) => spawned::command_line(&parent.request)?,
        None => CommandLine::parse(name, words)?,
    };
    let node = NodeDescriptor::take()?;
    let (mut groups, hosts) = lay_out(&line, node.as_ref())?;
    let (job, output) = (&line.job, line.job.streams.output(size(&groups))?);
    ensure!(
        job.cell == cell::Options::default()
            || groups.iter().any(|it| it.program.kind != Kind::Native),
        "the options of the simulated Cell need a program for SPEs, but {} is a native one",
        groups[0].argv[0].display()
    );
    outputs::check(job, &output, &groups)?;
    if groups
        .iter()
        .any(|it| matches!(it.program.kind, Kind::PowerPc(_)))
    {
        return ppu::run(line.job, &output, &groups);
    }
    job.binding
        .check_order(hosts.names().len(), size(&groups))?;

    let reader = job.streams.reader(&groups, &hosts)?;
    if node.is_none() {
        job.binding.display(&groups, &hosts)?;
        timeout::start(job.timeout)?;
    }
    job.streams.redirect()?;

    let share = match node {
        Some(node) => Some(share::take(node, &hosts, job, &mut groups)?),
        None => {
            let hosts = hosts.used_by(size(&groups))?;
            if !hosts.is_only_localhost() {
                let forwarded = line.groups.iter().flat_map(|group| group.forwarded());
                let forwarded = forwarded.chain(job.genvlist.iter().cloned());
                return bridges::run(&hosts, &job.hosts, &line.words, forwarded);
            }
            None
        }
    };

    let job = line.job;
    let (native, mut spu): (Vec<_>, Vec<_>) = groups
        .into_iter()
        .partition(|group| group.program.kind == Kind::Native);
    // On several hosts no native rank is the PPU.
    let ppu = if share.is_none() { &native[..] } else { &[] };
    let flags = (job.check, job.observe.profile);
    let cell = (!spu.is_empty())
        .then(|| cell::describe(job.cell, flags, &output, ppu, &mut spu))
        .transpose()?;

    let parent = match (parent, &cell) {
        (Some(parent), Some(cell)) => {
            ensure!(
                native.is_empty(),
                "one call cannot spawn both native ranks and SPEs"
            );
            parent.hand_over(spawned::under_ppu(cell.clone()))?;
            return Ok(ExitCode::SUCCESS);
        }
        (parent, _) => parent.map(Parent::announce_job).transpose()?,
    };

    let ends = native.iter().chain(&spu).map(|group| group.ranks.end);
    if share.is_none() {
        job.observe.start(ends.max().unwrap_or(0), cell.is_some())?;
    }
    let trace = job.observe.trace;
    let status = match cell {
        Some(cell) if native.is_empty() && share.is_none() => cell::run_here(cell, &spu[0]),
        cell => {
            let mut groups: Vec<_> = native.into_iter().map(Group::into_native).collect();
            job.binding.bind(&mut groups)?;
            let mut job = Job {
                groups,
                cell,
                output,
                reader,
                share,
                parent,
            };
            share::add_gateway(&mut job, &spu, trace)?;
            Ok(moc_launch::run(&job)?.into())
        }
    };
    observe::finish(status)
}
