//! `moc run` under a bridge: it is given the whole job, and runs one host's share of it.

use std::env;
use std::ops::Range;

use anyhow::{Result, ensure};
use moc_ppu_host::launch::{Berth, Share};

use super::Group;
use super::bridges::HOSTS_VARIABLE;
use super::hosts::{self, Hosts};
use super::program::Kind;

/// Tells the bridge where all ranks are, and leaves the groups only those of this host.
pub fn take(berth: Berth, options: &hosts::Options, groups: &mut Vec<Group>) -> Result<Share> {
    let hosts = match env::var(HOSTS_VARIABLE) {
        Ok(list) => Hosts::from_list(&list)?,
        Err(_) => (options.hosts()?).unwrap_or_else(|| Hosts::unnamed(berth.hosts)),
    };
    // SAFETY: the process has no other thread.
    unsafe { env::remove_var(HOSTS_VARIABLE) };
    ensure!(
        hosts.names().len() == berth.hosts as usize,
        "{} hosts are named, but the number of bridges is {}",
        hosts.names().len(),
        berth.hosts
    );
    let mut placement = hosts.place(super::size(groups))?;
    let spes = groups.iter().filter(|it| it.program.kind != Kind::Native);
    placement.spes = spes.flat_map(|group| group.ranks.clone()).collect();

    let Range { start, end } = placement.ranks_of(berth.host);
    groups.retain_mut(|group| {
        group.ranks = group.ranks.start.max(start)..group.ranks.end.min(end);
        !group.ranks.is_empty()
    });
    Ok(berth.answer(placement)?)
}
