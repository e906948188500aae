//! Finding that the ranks of several hosts are deadlocked. It is a proof, not a timeout.
//!
//! A host is quiescent if all its ranks are marked as stuck and its links are empty. The first
//! bridge notes the [`Quiescence`] of every host, and begins a new round. If each host, having heard
//! of that round, still reports the same one, all were quiescent at its beginning; and if they had then
//! received as many records as they had sent, none was on its way.

use moc_diagnosis::{Deadlock, WaitState};
use moc_runtime::p2p::WaitEntry;
use moc_shm::hosts::Host;
use serde::{Deserialize, Serialize};

/// The state of a host on which nothing happens. It changes as soon as something does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quiescence {
    pub marks: u64,
    pub sent: u64,
    pub received: u64,
}

/// What a bridge says about itself with each heartbeat.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// The latest round that it had heard of.
    pub round: u64,
    pub quiescence: Option<Quiescence>,
}

/// A [`WaitState`], as it crosses the network.
#[derive(Serialize, Deserialize)]
pub struct RankDump {
    rank: u32,
    entries: Vec<[u32; 5]>,
    situation: String,
}

impl RankDump {
    pub fn of(rank: u32, WaitState { entries, situation }: WaitState) -> Self {
        Self {
            rank,
            entries: entries.iter().map(WaitEntry::to_words).collect(),
            situation,
        }
    }
}

/// The first bridge's record of the rounds.
pub struct Detector {
    pub round: u64,
    reports: Vec<Report>,
    /// What the hosts reported before this round began.
    before: Vec<Option<Quiescence>>,
    dumps: Vec<RankDump>,
}

impl Detector {
    pub fn new(hosts: usize) -> Self {
        Self {
            round: 0,
            reports: vec![Report::default(); hosts],
            before: vec![None; hosts],
            dumps: Vec::new(),
        }
    }

    pub fn note(&mut self, Host(host): Host, report: Report) {
        self.reports[host as usize] = report;
    }

    /// Begins a new round if all hosts have answered this one, and says if that proves a deadlock.
    pub fn conclude_round(&mut self) -> bool {
        if self.reports.iter().any(|report| report.round < self.round) {
            return false;
        }
        self.round += 1;
        let now = self.reports.iter().map(|report| report.quiescence);
        let before = std::mem::replace(&mut self.before, now.collect());
        let balance = |host: &Option<Quiescence>| {
            host.map(|host| i128::from(host.sent) - i128::from(host.received))
        };
        before == self.before && before.iter().map(balance).sum::<Option<i128>>() == Some(0)
    }

    pub fn add_dump(&mut self, dump: RankDump) {
        self.dumps.push(dump);
    }

    /// The report, once all `ranks` ranks' dumps have come.
    pub fn report(&mut self, ranks: u32) -> Option<Deadlock> {
        (self.dumps.len() == ranks as usize).then(|| {
            self.dumps.sort_by_key(|dump| dump.rank);
            let state = |RankDump {
                             entries, situation, ..
                         }| WaitState {
                entries: entries
                    .into_iter()
                    .filter_map(WaitEntry::from_words)
                    .collect(),
                situation,
            };
            Deadlock(self.dumps.drain(..).map(state).collect())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the last of these rounds, in which two hosts report marks and counts, is a proof.
    fn proves(rounds: &[[(u64, u64, u64); 2]]) -> bool {
        let (mut detector, mut is_proved) = (Detector::new(2), false);
        for hosts in rounds {
            for (host, &(marks, sent, received)) in (0..).zip(hosts) {
                let quiescence = (marks > 0).then_some(Quiescence {
                    marks,
                    sent,
                    received,
                });
                let round = detector.round;
                detector.note(Host(host), Report { round, quiescence });
            }
            is_proved = detector.conclude_round();
            assert!(!detector.conclude_round(), "one report has counted twice");
        }
        is_proved
    }

    #[test]
    fn only_two_equal_rounds_with_nothing_on_its_way_are_a_proof() {
        let still = [(4, 3, 2), (4, 2, 3)];
        assert!(proves(&[still, still]));
        assert!(!proves(&[still]));
        assert!(!proves(&[still, [(4, 3, 2), (5, 2, 3)]]));
        assert!(!proves(&[[(4, 3, 2), (4, 2, 2)]; 2]));
        assert!(!proves(&[[(4, 3, 2), (0, 2, 3)]; 2]));
    }
}
