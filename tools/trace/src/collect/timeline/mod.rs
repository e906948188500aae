//! Putting events together: each call with the messages that it has sent and received.

mod messages;

use std::collections::BTreeMap;
use std::io;

use moc_calls::abi;
use rustc_hash::FxHashMap;

use self::messages::{Mail, Received};
use super::arrows::Arrows;
use super::json::Json;
use super::profile::Profile;
use crate::call_site::{Symbols, base_name};
use crate::event::{Arguments, Event, Nanoseconds, Place, Record};
use crate::format;

/// The counters, and their units.
const COMMANDS: (&str, &str) = ("MFC queue", "commands");
const BUS: (&str, &str) = ("bus", "GB/s");

/// A call, and a place that makes it. Ranks that run the same code share it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Site {
    pub call: String,
    pub place: String,
}

/// A call that is over.
pub struct Slice {
    pub rank: u32,
    pub thread: u32,
    pub site: usize,
    pub start: Nanoseconds,
    pub duration: Nanoseconds,
    pub waited: Nanoseconds,
    pub arguments: Arguments,
    /// Whether a callback has made it, inside another call.
    pub is_nested: bool,
    /// Whether the job has ended in it.
    pub is_unfinished: bool,
}

/// A call that is not.
struct Call {
    origin: Origin,
    start: Nanoseconds,
    /// The bytes of the program's messages that it has sent, and of the library's.
    sent: Option<u64>,
    library_bytes: Option<u64>,
    received: Vec<Received>,
}

#[derive(Clone, Copy)]
struct Origin {
    site: usize,
    arguments: Arguments,
}

/// Whose an event is, and when.
#[derive(Clone, Copy)]
struct Moment {
    rank: u32,
    thread: u32,
    time: Nanoseconds,
}

#[derive(Default)]
struct Rank {
    sites: Vec<usize>,
    /// Each thread's calls in progress, the innermost last.
    calls: FxHashMap<u32, Vec<Call>>,
    names: FxHashMap<u64, String>,
    mail: Mail,
}

pub struct Timeline {
    ranks: Vec<Rank>,
    sites: Vec<Site>,
    site_numbers: FxHashMap<Site, usize>,
    symbols: Symbols,
    arrows: Arrows,
    profile: Profile,
    json: Option<Json>,
    /// Only a simulated job's events come in the order of time.
    is_simulated: bool,
    latest: Nanoseconds,
}

impl Rank {
    fn call(&mut self, thread: u32) -> Option<&mut Call> {
        self.calls.get_mut(&thread)?.last_mut()
    }

    fn name(&mut self, comm: u64) -> &str {
        self.names
            .entry(comm)
            .or_insert_with(|| match comm as usize {
                abi::MPI_COMM_WORLD => "MPI_COMM_WORLD".into(),
                abi::MPI_COMM_SELF => "MPI_COMM_SELF".into(),
                _ => format!("{comm:#x}"),
            })
    }
}

impl Call {
    /// Its arguments, with what its messages tell better.
    fn arguments(&self) -> Arguments {
        let mut arguments = self.origin.arguments;
        if let ([only], None) = (&self.received[..], self.sent) {
            (arguments.peer, arguments.tag) = (Some(only.bits.source), Some(only.bits.tag));
            arguments.comm = arguments.comm.or(only.origin.arguments.comm);
        }
        let messages = self.received.iter().map(|it| it.bytes).chain(self.sent);
        let has_nobody = arguments.peer == Some(abi::MPI_PROC_NULL);
        arguments.bytes = (messages.reduce(u64::saturating_add))
            .or(arguments
                .bytes
                .map(|bytes| if has_nobody { 0 } else { bytes }))
            .or(self.library_bytes);
        arguments
    }
}

impl Timeline {
    pub fn new(ranks: u32, is_simulated: bool, json: Option<Json>) -> Self {
        Self {
            ranks: (0..ranks).map(|_| Rank::default()).collect(),
            sites: Vec::new(),
            site_numbers: FxHashMap::default(),
            symbols: Symbols::default(),
            arrows: Arrows::default(),
            profile: Profile::new(ranks, is_simulated),
            json,
            is_simulated,
            latest: 0,
        }
    }

    pub fn add(&mut self, record: Record) {
        self.latest = self.latest.max(record.time);
        // An event that belongs to no call, or to no rank, is dropped.
        self.try_add(record);
    }

    fn try_add(&mut self, record: Record) -> Option<()> {
        let (number, thread, time) = (record.rank, record.thread, record.time);
        let at = Moment {
            rank: number,
            thread,
            time,
        };
        let rank = self.ranks.get_mut(number as usize)?;
        match record.event {
            Event::Started { program, unit } => {
                let unit = unit.map_or(String::new(), |unit| format!(" on {unit}"));
                let name = format!("{}{unit}", base_name(&program));
                self.json.as_mut()?.name_track(number, number, &name);
            }
            Event::Site { call, place } => {
                let place = match place {
                    Place::Native(site) => self.symbols.name(&site),
                    Place::Known(place) => place,
                };
                let entry = self.site_numbers.entry(Site { call, place });
                rank.sites.push(*entry.or_insert_with_key(|site| {
                    self.sites.push(site.clone());
                    self.sites.len() - 1
                }));
            }
            Event::Entered(site, arguments) => {
                let site = *rank.sites.get(site.0 as usize)?;
                rank.calls.entry(thread).or_default().push(Call {
                    origin: Origin { site, arguments },
                    start: time,
                    sent: None,
                    library_bytes: None,
                    received: Vec::new(),
                });
            }
            Event::Returned { waited } => self.end_call(number, thread, time, Some(waited))?,
            Event::Named { comm, name } => match name {
                Some(name) => _ = rank.names.insert(comm, name),
                None => _ = rank.names.remove(&comm),
            },
            Event::Sent(message) => self.send(at, message)?,
            Event::Backlogged { message, request } => self.hold_back(at, message, request),
            Event::Withdrawn { request } => rank.mail.withdraw(request),
            Event::Posted { request } => self.post(at, request)?,
            Event::Matched { message, request } => self.receive(at, message, request)?,
            Event::HandedOver { probe, request } => self.hand_over(at, probe, request)?,
            Event::Dropped(message) => self.throw_away(at, message)?,
            Event::Finished { request } => self.finish_receive(at, request)?,
            Event::Dma(dma) => self.json.as_mut()?.dma(number, time, &dma),
            Event::Commands(count) => self.json.as_mut()?.counter(number, time, COMMANDS, count),
            Event::Bus(rate) => {
                let json = self.json.as_mut()?;
                json.counter(json.bus(), time, BUS, rate);
            }
            Event::Cycles(buckets) => {
                let buckets = BTreeMap::from_iter(buckets);
                (self.json.as_mut()?).metadata(format::CYCLES, number, number, buckets);
            }
        }
        Some(())
    }

    /// A call that never returns is taken to have waited throughout.
    fn end_call(
        &mut self,
        number: u32,
        thread: u32,
        time: Nanoseconds,
        waited: Option<Nanoseconds>,
    ) -> Option<()> {
        let rank = &mut self.ranks[number as usize];
        let calls = rank.calls.get_mut(&thread)?;
        let call = calls.pop()?;
        let duration = time.saturating_sub(call.start);
        let slice = Slice {
            rank: number,
            thread,
            site: call.origin.site,
            start: call.start,
            duration,
            waited: waited.unwrap_or(duration).min(duration),
            arguments: call.arguments(),
            is_nested: !calls.is_empty(),
            is_unfinished: waited.is_none(),
        };
        let site = &self.sites[slice.site];
        self.profile.add_call(site, &slice);
        let json = self.json.as_mut()?;
        json.call(
            site,
            &slice,
            slice.arguments.comm.map(|comm| rank.name(comm)),
        );
        self.end_arrows(&slice, &call.received);
        Some(())
    }

    pub fn flush(&mut self) {
        self.json.iter_mut().for_each(Json::flush);
    }

    /// Ends the calls in progress at `end`, or else at the latest event.
    pub fn finish(mut self, end: Option<Nanoseconds>) -> (Profile, io::Result<()>) {
        let end = end.unwrap_or(self.latest);
        for number in 0..self.ranks.len() as u32 {
            let calls = self.ranks[number as usize].calls.iter();
            let mut threads: Vec<_> = calls
                .flat_map(|(&thread, calls)| calls.iter().map(move |_| thread))
                .collect();
            threads.sort_unstable();
            for thread in threads {
                self.end_call(number, thread, end, None);
            }
        }
        self.profile.finish(self.sites, end);
        let Some(mut json) = self.json else {
            return (self.profile, Ok(()));
        };
        for (from, traffic) in self.profile.traffic() {
            json.metadata(format::TRAFFIC, from, from, traffic);
        }
        (self.profile, json.finish())
    }
}
