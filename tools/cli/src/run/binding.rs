//! `--map-by`, `--rank-by` and `--bind-to`: where on its host each native rank runs.

use anyhow::{Result, ensure};
use clap::Args;
use moc_launch::{BindTo, Binding, Group, Level, MapBy, RankBy, Topology};

#[derive(Args)]
#[command(next_help_heading = "To bind native ranks")]
#[group(skip)]
pub struct Options {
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
    /// Print the CPUs of each rank that is bound
    #[arg(long)]
    report_bindings: bool,
}

impl Options {
    /// How many ranks a host takes, if `--map-by ppr` says so. Hosts are taken to be like this one.
    pub fn ranks_per_host(&self) -> Result<Option<u32>> {
        let Some(MapBy {
            level: Some(level),
            per_object: Some(each),
            ..
        }) = self.map_by
        else {
            return Ok(None);
        };
        Ok(Some(
            Topology::allowed()?.count(level).saturating_mul(each.get()),
        ))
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
