//! `--map-by`, `--rank-by` and `--bind-to`: where each native rank runs.

use anyhow::{Result, ensure};
use clap::Args;
use moc_launch::{BindTo, Binding, Group, Host, Level, MapBy, RankBy, Topology};

use super::hosts::Hosts;

#[derive(Args)]
#[command(next_help_heading = "To place and bind native ranks")]
#[group(skip)]
pub struct Options {
    /// Put N ranks on each host
    #[arg(short = 'N', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    npernode: Option<u32>,
    /// The same; if there is one host, it takes the other ranks too
    #[arg(long, alias = "perhost", value_name = "N", conflicts_with = "npernode",
          value_parser = clap::value_parser!(u32).range(1..))]
    ppn: Option<u32>,
    /// Bind each rank to a hwthread, core, l1cache, l2cache, l3cache, numa or socket, or to none
    #[arg(long, value_name = "OBJECT")]
    bind_to: Option<BindTo>,
    /// Deal the ranks out by slot, OBJECT or ppr:N:OBJECT; with :PE=N, each gets N cores
    #[arg(long, value_name = "HOW")]
    map_by: Option<MapBy>,
    /// Number the ranks by slot, or round robin over these objects
    #[arg(long, value_name = "OBJECT")]
    rank_by: Option<RankBy>,
    /// Count hardware threads as cores
    #[arg(long)]
    use_hwthread_cpus: bool,
    /// Print the CPUs of each rank
    #[arg(long)]
    report_bindings: bool,
    /// Print the ranks of each host, and their programs
    #[arg(long, aliases = ["display-allocation", "print-rank-map"])]
    display_map: bool,
}

impl Options {
    /// How many ranks a host takes, if an option says so. Hosts are taken to be like this one.
    pub fn ranks_per_host(&self) -> Result<Option<u32>> {
        let Some(MapBy {
            level: Some(level),
            per_object: Some(each),
            ..
        }) = self.map_by
        else {
            return Ok(self.npernode.or(self.ppn));
        };
        ensure!(
            self.npernode.or(self.ppn).is_none(),
            "--map-by ppr already says how many ranks a host takes"
        );
        Ok(Some(
            Topology::allowed()?.count(level).saturating_mul(each.get()),
        ))
    }

    /// Whether the hosts are gone through again when they are full, as MPICH's launcher does.
    pub fn comes_round_again(&self) -> bool {
        self.ppn.is_some()
    }

    /// Prints where the ranks go, if that is asked for.
    pub fn display(&self, groups: &[super::Group], hosts: &Hosts) -> Result<()> {
        if !self.display_map {
            return Ok(());
        }
        let placement = hosts.place(super::size(groups))?;
        for (number, name) in (0..).zip(hosts.names()) {
            let here = placement.ranks_of(Host(number));
            for group in groups {
                let ranks = group.ranks.clone().filter(|rank| here.contains(rank));
                let program = group.argv[0].display();
                ranks.for_each(|rank| eprintln!("moc: rank {rank} runs {program} on {name}"));
            }
        }
        Ok(())
    }

    /// Fails if the ranks are to go round robin over the hosts, and that would differ from blocks.
    pub fn check_order(&self, hosts: usize, ranks: u32) -> Result<()> {
        let mapped = self
            .map_by
            .filter(|it| it.per_object.is_none())
            .map(|it| it.level);
        let is_round_robin = self.rank_by.map(|it| it.0).or(mapped) == Some(Some(Level::Node));
        ensure!(
            !is_round_robin || hosts == 1 || hosts >= ranks as usize,
            "the ranks of a host are consecutive, so they cannot be numbered by node; to spread \
             them evenly, name the hosts without counts and drop that option"
        );
        Ok(())
    }

    /// Gives this host's native ranks their CPUs.
    pub fn bind(&self, groups: &mut [Group]) -> Result<()> {
        if self.bind_to.is_none() && self.map_by.is_none() {
            let ranks = groups.iter().flat_map(|group| group.ranks.clone());
            for rank in ranks.filter(|_| self.report_bindings) {
                eprintln!("moc: rank {rank} is not bound");
            }
            return Ok(());
        }
        let binding = Binding {
            map_by: self.map_by,
            rank_by: self.rank_by,
            bind_to: self.bind_to,
            counts_hwthreads: self.use_hwthread_cpus,
        };
        let ranks: usize = groups.iter().map(|group| group.ranks.len()).sum();
        let mut cpus = binding
            .cpus(&Topology::allowed()?, ranks as u32)?
            .into_iter();
        for group in groups {
            group.cpus = cpus.by_ref().take(group.ranks.len()).collect();
            for (rank, cpus) in group
                .ranks
                .clone()
                .zip(&group.cpus)
                .filter(|_| self.report_bindings)
            {
                eprintln!("moc: rank {rank} is bound to CPUs {cpus:?}");
            }
        }
        Ok(())
    }
}
