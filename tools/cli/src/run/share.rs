//! `moc run` under a bridge: it is given the whole job, and runs one host's share of it.

use std::env;
use std::ops::Range;
use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use moc_launch::{Job, JobPlan, NodeDescriptor, Role, Share};
use moc_ppu_host::gateway;

use super::Group;
use super::bridges::HOSTS_VARIABLE;
use super::hosts::Hosts;
use super::observe;
use super::options::JobOptions;
use super::program::Kind;

/// Set for the `moc run` that is to own a host's SPEs.
pub const GATEWAY_VARIABLE: &str = "MOC_GATEWAY";

/// The hosts and their ranks, if the `moc run` that has started the bridges has settled them.
pub fn settled_hosts() -> Result<Option<Hosts>> {
    let list = env::var(HOSTS_VARIABLE).ok();
    // SAFETY: the process has no other thread.
    unsafe { env::remove_var(HOSTS_VARIABLE) };
    list.map(|list| Hosts::from_list(&list)).transpose()
}

/// Tells the bridge where all ranks are, and leaves the groups only those of this host.
pub fn take(
    node: NodeDescriptor,
    hosts: &Hosts,
    job: &JobOptions,
    groups: &mut Vec<Group>,
) -> Result<Share> {
    ensure!(
        hosts.names().len() == node.hosts as usize,
        "{} hosts are named, but the number of bridges is {}",
        hosts.names().len(),
        node.hosts
    );
    let mut placement = hosts.place(super::size(groups))?;
    let spes = groups.iter().filter(|it| it.program.kind != Kind::Native);
    placement.spes = spes.flat_map(|group| group.ranks.clone()).collect();

    let Range { start, end } = placement.ranks_of(node.host);
    groups.retain_mut(|group| {
        group.ranks = group.ranks.start.max(start)..group.ranks.end.min(end);
        !group.ranks.is_empty()
    });
    // SPEs keep other time, and are observed by their gateway.
    let has_natives = placement.spes.len() < placement.size() as usize;
    let observe = match has_natives {
        true => job.observe.clone(),
        false => observe::Options::default(),
    };
    observe.start_share(placement.size(), &node)?;
    let observe::Options { trace, profile } = observe;
    Ok(node.accept(JobPlan {
        placement,
        trace,
        profile,
    })?)
}

/// If the job is a host's share and has SPEs, adds the process that owns them.
pub fn add_gateway(job: &mut Job, spu: &[Group], trace: Option<PathBuf>) -> Result<()> {
    let (Some(share), Some(cell), Some(first)) = (&job.share, &mut job.cell, spu.first()) else {
        return Ok(());
    };
    cell.trace = trace.map(path::absolute).transpose()?;
    cell.join_hosts(share.node.host, &share.placement);
    let mut environment = first.environment.clone();
    environment.push((GATEWAY_VARIABLE.into(), "1".into()));
    job.groups.push(moc_launch::Group {
        ranks: first.ranks.start..first.ranks.start + 1,
        path: env::current_exe()?,
        argv: vec!["moc".into(), "run".into()],
        environment,
        directory: first.directory.clone(),
        cpus: Vec::new(),
        is_linked_to_moc: true,
    });
    job.groups.sort_by_key(|group| group.ranks.start);
    Ok(())
}

/// Is the process that [`add_gateway`] has added.
pub fn be_gateway() -> Result<ExitCode> {
    if let Role::Bridged(mut place) = moc_launch::attach()?
        && let Some(cell) = place.cell.take()
    {
        let (trace, profile) = (cell.trace.clone(), cell.profile);
        observe::Options { trace, profile }.start(cell.world_size, true)?;
        gateway::run(cell, *place);
        return Ok(ExitCode::SUCCESS);
    }
    bail!("{GATEWAY_VARIABLE} is MOC's own variable, and must not be set")
}
