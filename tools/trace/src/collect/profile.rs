//! The totals that `--profile` prints. They cover what lies between `MPI_Init` and `MPI_Finalize`.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use super::tables::{self, Table};
use super::timeline::{Site, Slice};
use crate::call_site::base_name;
use crate::event::{Message, Nanoseconds};
use crate::format::Traffic;

/// How many calls, sites and pairs of ranks are listed.
const SHOWN: usize = 8;
/// A larger job gets a list of its busiest pairs instead of a matrix.
const LARGEST_MATRIX: usize = 12;

#[derive(Clone, Copy, Default)]
struct Totals {
    calls: u64,
    time: Nanoseconds,
    waited: Nanoseconds,
    bytes: u64,
}

#[derive(Default)]
struct Rank {
    initialised: Option<Nanoseconds>,
    finalising: Option<Nanoseconds>,
    totals: Totals,
    sent: BTreeMap<u32, Traffic>,
}

pub struct Profile {
    is_simulated: bool,
    ranks: Vec<Rank>,
    /// By the number of the site.
    totals: Vec<Totals>,
    sites: Vec<Site>,
    end: Nanoseconds,
}

type Measure = fn(&Totals) -> u64;

impl Totals {
    fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.time += other.time;
        self.waited += other.waited;
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

impl Profile {
    pub fn new(ranks: u32, is_simulated: bool) -> Self {
        Self {
            is_simulated,
            ranks: (0..ranks).map(|_| Rank::default()).collect(),
            totals: Vec::new(),
            sites: Vec::new(),
            end: 0,
        }
    }

    pub fn add_call(&mut self, site: &Site, slice: &Slice) {
        let rank = &mut self.ranks[slice.rank as usize];
        match site.call.get("MPI_".len()..) {
            Some("Init" | "Init_thread") if !slice.is_unfinished => {
                rank.initialised.get_or_insert(slice.start + slice.duration);
            }
            Some("Finalize") => _ = rank.finalising.get_or_insert(slice.start),
            _ if rank.initialised.is_none() || rank.finalising.is_some() || slice.is_nested => {}
            _ => {
                let call = Totals {
                    calls: 1,
                    time: slice.duration,
                    waited: slice.waited,
                    bytes: slice.arguments.bytes.unwrap_or(0),
                };
                rank.totals.add(call);
                if self.totals.len() <= slice.site {
                    self.totals.resize(slice.site + 1, Totals::default());
                }
                self.totals[slice.site].add(call);
            }
        }
    }

    pub fn add_message(&mut self, from: u32, message: &Message) {
        let sent = &mut self.ranks[from as usize].sent;
        let traffic = sent.entry(message.peer).or_default();
        traffic.to = message.peer;
        let (messages, bytes) = match message.bits {
            Some(_) => (&mut traffic.messages, &mut traffic.bytes),
            None => (&mut traffic.library_messages, &mut traffic.library_bytes),
        };
        *messages += 1;
        *bytes += message.bytes;
    }

    pub fn finish(&mut self, sites: Vec<Site>, end: Nanoseconds) {
        (self.sites, self.end) = (sites, end);
    }

    /// What each rank has sent to each other.
    pub fn traffic(&self) -> impl Iterator<Item = (u32, &Traffic)> {
        let ranks = (0..).zip(&self.ranks);
        ranks.flat_map(|(from, rank)| rank.sent.values().map(move |traffic| (from, traffic)))
    }

    /// On several hosts, each Cell has a profile of its own ranks, and the native ranks have one.
    fn observed(&self) -> impl Iterator<Item = (usize, &Rank)> {
        let ranks = self.ranks.iter().enumerate();
        ranks.filter(|(_, rank)| rank.initialised.is_some())
    }

    fn write_ranks(&self, f: &mut Formatter) -> fmt::Result {
        let clock = if self.is_simulated { ", simulated" } else { "" };
        let mut table = Table::new(
            format!("time in MPI{clock}"),
            &[
                "rank", "elapsed", "in MPI", "share", "waiting", "copying", "calls",
            ],
        );
        for (number, rank) in self.observed() {
            let end = rank.finalising.unwrap_or(self.end);
            let elapsed = end.saturating_sub(rank.initialised.unwrap_or(end));
            let Totals { time, waited, .. } = rank.totals;
            table.row([
                number.to_string(),
                tables::time(elapsed),
                tables::time(time),
                tables::share(time, elapsed),
                tables::time(waited),
                tables::time(time - waited),
                rank.totals.calls.to_string(),
            ]);
        }
        write!(f, "{table}")
    }

    /// The top lists, by time and by bytes, of the sites that have the same `name` together.
    fn write_top(&self, f: &mut Formatter, what: &str, name: fn(&Site) -> String) -> fmt::Result {
        let mut by_name = BTreeMap::<_, Totals>::new();
        for (site, &totals) in self.sites.iter().zip(&self.totals) {
            by_name.entry(name(site)).or_default().add(totals);
        }
        let all = self.ranks.iter().map(|rank| rank.totals.time).sum();
        let measures: [(_, Measure); 2] = [("time", |it| it.time), ("bytes", |it| it.bytes)];
        for (measure, amount) in measures {
            let mut rows: Vec<_> = by_name.iter().filter(|it| amount(it.1) > 0).collect();
            rows.sort_by_key(|it| std::cmp::Reverse(amount(it.1)));
            let mut table = Table::new(
                format!("top {what}s by {measure}"),
                &[what, "calls", "time", "share", "waiting", "bytes"],
            );
            for (name, totals) in rows.into_iter().take(SHOWN) {
                table.row([
                    name.clone(),
                    totals.calls.to_string(),
                    tables::time(totals.time),
                    tables::share(totals.time, all),
                    tables::time(totals.waited),
                    totals.bytes.to_string(),
                ]);
            }
            write!(f, "{table}")?;
        }
        Ok(())
    }

    fn write_traffic(
        &self,
        f: &mut Formatter,
        what: &str,
        amounts: fn(&Traffic) -> (u64, u64),
    ) -> fmt::Result {
        let mut pairs: Vec<_> = (self.traffic())
            .map(|(from, traffic)| (amounts(traffic), from, traffic.to))
            .filter(|&((_, messages), ..)| messages > 0)
            .collect();
        if self.ranks.len() > LARGEST_MATRIX || pairs.is_empty() {
            pairs.sort_by_key(|&(amounts, ..)| std::cmp::Reverse(amounts));
            let title = format!("bytes sent {what}, the busiest of {} pairs", pairs.len());
            let mut table = Table::new(title, &["from", "to", "bytes", "messages"]);
            for ((bytes, messages), from, to) in pairs.into_iter().take(3 * SHOWN) {
                table.row([from.into(), to.into(), bytes, messages].map(|it| it.to_string()));
            }
            return write!(f, "{table}");
        }
        let numbers = || 0..self.ranks.len() as u32;
        let heads = ["from".into()].into_iter();
        let heads: Vec<_> = heads
            .chain(numbers().map(|to| format!("to {to}")))
            .collect();
        let mut table = Table::new(format!("bytes sent {what}"), &heads);
        for (from, rank) in self.observed() {
            let cells = numbers().map(|to| match rank.sent.get(&to).map(amounts) {
                Some((bytes, 1..)) => bytes.to_string(),
                _ => "-".into(),
            });
            table.row([from.to_string()].into_iter().chain(cells));
        }
        write!(f, "{table}")
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.observed().next().is_none() {
            return match self.is_simulated {
                true => Ok(()),
                false => writeln!(f, "moc: there is no profile: no rank has called MPI_Init"),
            };
        }
        self.write_ranks(f)?;
        self.write_top(f, "call", |site| site.call.clone())?;
        self.write_top(f, "call site", |site| {
            format!("{} at {}", site.call, base_name(&site.place))
        })?;
        self.write_traffic(f, "point to point", |it| (it.bytes, it.messages))?;
        if self.traffic().any(|(_, it)| it.library_bytes > 0) {
            self.write_traffic(f, "in collectives' messages", |it| {
                (it.library_bytes, it.library_messages)
            })?;
        }
        Ok(())
    }
}
