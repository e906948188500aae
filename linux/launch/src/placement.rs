//! Which rank runs on which host.

use std::ops::Range;

use moc_runtime::types::{Rank, Tree};
use serde::{Deserialize, Serialize};

/// A host's number: its bridge's rank in the system's MPI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Host(pub u32);

/// Where a job's ranks are. Those of one host are consecutive.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Placement {
    /// For each host, the rank after its last.
    ends: Vec<u32>,
    /// The ranks on SPEs, in order.
    pub spes: Vec<u32>,
}

impl Placement {
    /// Gives each host in turn so many ranks, all of them native.
    pub fn new(counts: impl IntoIterator<Item = u32>) -> Self {
        let sums = counts.into_iter().scan(0, |sum, count| {
            *sum += count;
            Some(*sum)
        });
        Self {
            ends: sums.collect(),
            spes: Vec::new(),
        }
    }

    /// The number of ranks in the job.
    pub fn size(&self) -> u32 {
        self.ends.last().copied().unwrap_or(0)
    }

    #[inline]
    pub fn host_of(&self, rank: Rank) -> Host {
        Host(self.ends.partition_point(|&end| end <= rank.0) as u32)
    }

    /// The number of each rank's host.
    pub fn hosts(&self) -> Vec<u32> {
        (0..self.size())
            .map(|it| self.host_of(Rank(it)).0)
            .collect()
    }

    /// The place of member `me` in a collective of these ranks. See [`Tree::across`].
    pub fn tree(&self, ranks: impl Iterator<Item = Rank>, me: u32, root: u32) -> Option<Tree> {
        let describe = |rank| {
            (
                self.host_of(rank).0,
                self.spes.binary_search(&rank.0).is_ok(),
            )
        };
        let (hosts, is_spe): (Vec<_>, Vec<_>) = ranks.map(describe).unzip();
        Tree::across(&hosts, |member| is_spe[member as usize], me, root)
    }

    pub fn ranks_of(&self, Host(host): Host) -> Range<u32> {
        let start = host.checked_sub(1).map_or(0, |it| self.ends[it as usize]);
        start..self.ends[host as usize]
    }

    /// The processes that a host's ranks and its bridge make. All its SPEs take one.
    pub fn processes_of(&self, host: Host) -> u32 {
        let ranks = self.ranks_of(host);
        let spes = self.spes.iter().filter(|spe| ranks.contains(spe)).count();
        (ranks.len() - spes.saturating_sub(1) + 1) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_without_ranks_is_nobodys() {
        let placement = Placement::new([2, 0, 1]);
        let hosts = [0, 1, 2].map(|rank| placement.host_of(Rank(rank)).0);
        assert_eq!(hosts, [0, 0, 2]);
        assert_eq!(placement.ranks_of(Host(1)), 2..2);
    }
}
