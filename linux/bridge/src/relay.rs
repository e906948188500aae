//! The ranks' traffic: taking records from this host's links, and replaying other hosts' here.

use std::fs::File;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result};
use moc_diagnosis::WaitState;
use moc_shm::hosts::{Action, Host, Link, Links, Placement, Proxy, Record, Stage};

use crate::aggregation::Aggregator;
use crate::bulk::Bulk;
use crate::deadlock::Quiescence;
use crate::network::Network;

/// What has happened in one turn of the bridge's loop.
#[derive(Default)]
pub struct Turn {
    pub has_worked: bool,
    /// Whether a rank has been given something.
    pub has_delivered: bool,
    /// Whether a payload is on its way, which moves only while the bridge polls.
    pub is_expecting: bool,
}

pub struct Relay<N: Network> {
    placement: Placement,
    ranks: Range<u32>,
    links: Links,
    /// `None` if all ranks are this host's native ones.
    proxy: Option<Proxy>,
    bulk: Bulk<N>,
    /// Counts of records.
    sent: u64,
    received: u64,
    turn: Turn,
}

impl<N: Network> Relay<N> {
    pub fn open((queues, links): (File, File), placement: Placement, host: Host) -> Result<Self> {
        let (ranks, size) = (placement.ranks_of(host), placement.size());
        // A gateway leaves deadlocks to the bridge, even if no rank is remote.
        let needs_proxy = ranks != (0..size) || !placement.spes.is_empty();
        let proxy = needs_proxy.then(|| Proxy::open(&queues, size));
        let links = Links::map(&links, ranks.clone()).context("cannot map the ranks' links")?;
        Ok(Self {
            // SAFETY: the links have just been mapped, and a host has one bridge.
            bulk: unsafe { Bulk::new(&links) },
            links,
            proxy: proxy.transpose().context("cannot map the ranks' queues")?,
            placement,
            ranks,
            sent: 0,
            received: 0,
            turn: Turn::default(),
        })
    }

    /// Sends all that the ranks have written.
    pub fn collect(&mut self, aggregator: &mut Aggregator<N>) {
        for link in self.links.all().iter().filter(|link| !link.is_empty()) {
            self.turn.has_worked = true;
            link.drain(|record, bytes| {
                let host = self.placement.host_of(record.to);
                self.bulk.expect(aggregator.network, record, link, host);
                aggregator.room(host, bytes.len()).copy_from_slice(bytes);
                self.sent += 1;
            });
        }
        aggregator.flush();
    }

    /// Does here what a rank on another host has asked for.
    pub fn replay(&mut self, record: Record) {
        let Record { from, to, action } = record;
        let (Some(proxy), Some(link)) = (&mut self.proxy, self.links.of(to)) else {
            panic!("a record for rank {} has reached the wrong host", to.0);
        };
        self.received += 1;
        self.turn.has_worked = true;
        match action {
            // SAFETY: a rank's fabric was asked for it.
            Action::Write(at, payload) => unsafe { proxy.write(from, to, at, payload) },
            Action::Publish(at, quads) => {
                // SAFETY: a rank's fabric was asked for it.
                unsafe { proxy.publish(from, to, at, quads) };
                self.turn.has_delivered = true;
            }
            Action::Get { .. } => {
                let host = self.placement.host_of(from);
                self.bulk.serve(record, link, host);
            }
            Action::Note(_) => {}
        }
    }

    /// Moves on the gets that are under way.
    pub fn move_payloads(&mut self, aggregator: &mut Aggregator<N>) {
        let wake = |rank| self.proxy.iter().for_each(|proxy| proxy.wake(rank));
        self.bulk.advance(aggregator.network, &mut self.turn, wake);
    }

    pub fn end_turn(&mut self) -> Turn {
        std::mem::take(&mut self.turn)
    }

    /// Sleeps until a rank has written, but no longer than `time`.
    pub fn sleep(&self, time: Duration) {
        self.links.sleep(time);
    }

    /// How far each of this host's ranks has come.
    pub fn stages(&self) -> impl Iterator<Item = Stage> + use<N> {
        self.links.all().iter().map(Link::stage)
    }

    pub fn ranks_of(&self, host: Host) -> Range<u32> {
        self.placement.ranks_of(host)
    }

    /// This host's state, if nothing can happen on it until a record comes. A rank that waits for
    /// a get may bear the mark of being stuck, which the end of the get clears.
    pub fn quiescence(&self) -> Option<Quiescence> {
        let marks = self.proxy.as_ref()?.marks(self.ranks.clone())?;
        (self.bulk.is_idle() && self.links.all().iter().all(Link::is_empty)).then_some(Quiescence {
            marks,
            sent: self.sent,
            received: self.received,
        })
    }

    /// Asks this host's deadlocked ranks for their wait states.
    pub fn dump(&self) -> Vec<WaitState> {
        let dump = |proxy: &Proxy| proxy.dump(self.ranks.clone());
        self.proxy.as_ref().map(dump).unwrap_or_default()
    }
}
