//! Putting events together: each call with the messages that it has sent and received.

use std::collections::BTreeMap;
use std::io;

use moc_calls::abi;
use rustc_hash::FxHashMap;

use super::arrows::{Arrows, End, Route, Side};
use super::json::Json;
use super::profile::Profile;
use crate::call_site::{Symbols, base_name};
use crate::event::{Arguments, Event, Label, Message, Nanoseconds, Place, Record};
use crate::format;

/// The counters, and their units.
const MESSAGES: (&str, &str) = ("unmatched", "messages");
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

#[derive(Clone, Copy)]
struct Received {
    origin: Origin,
    label: Label,
    bytes: u64,
    arrow: u64,
}

enum Receive {
    Posted(Origin),
    Matched(Received),
}

#[derive(Default)]
struct Rank {
    sites: Vec<usize>,
    /// Each thread's calls in progress, the innermost last.
    calls: FxHashMap<u32, Vec<Call>>,
    receives: FxHashMap<u64, Receive>,
    /// For each peer, how many messages have been counted before they were sent.
    backlog: FxHashMap<u32, u64>,
    names: FxHashMap<u64, String>,
    /// How many messages have been sent to it and not matched.
    unmatched: i64,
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
            (arguments.peer, arguments.tag) = (Some(only.label.source), Some(only.label.tag));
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
            Event::Sent {
                message,
                is_backlogged,
            } => {
                let backlog = rank.backlog.entry(message.peer).or_default();
                match is_backlogged {
                    true => *backlog += 1,
                    false if *backlog > 0 => {
                        *backlog -= 1;
                        return None;
                    }
                    false => {}
                }
                self.send(number, thread, time, message)?;
            }
            Event::Handed { peer, bytes } => {
                let label = None;
                self.send(number, thread, time, Message { peer, bytes, label })?;
            }
            Event::Posted { request } => {
                let origin = rank.call(thread)?.origin;
                rank.receives.insert(request, Receive::Posted(origin));
            }
            Event::Matched { message, request } => {
                self.count_unmatched(number, time, -1);
                self.receive(number, thread, message, request)?;
            }
            Event::Finished { request } => {
                if let Receive::Matched(received) = rank.receives.remove(&request)? {
                    rank.call(thread)?.received.push(received);
                }
            }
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

    fn send(&mut self, from: u32, thread: u32, time: Nanoseconds, message: Message) -> Option<()> {
        self.profile.add_message(from, &message);
        let Message { peer, bytes, label } = message;
        if label.is_some() {
            self.count_unmatched(peer, time, 1);
        }
        let call = self.ranks[from as usize].call(thread)?;
        let Some(label) = label else {
            *call.library_bytes.get_or_insert(0) += bytes;
            return None;
        };
        *call.sent.get_or_insert(0) += bytes;
        let json = self.json.as_mut()?;
        // An arrow's ends lie just inside their slices, where no neighbour can claim them.
        let end = End {
            rank: from,
            thread,
            time: call.start + 1,
            site: call.origin.site,
            tag: label.tag,
            bytes,
        };
        let to = peer;
        let arrow = self.arrows.number(Route { from, to, label }, Side::Send);
        json.arrow(
            arrow,
            self.arrows.attach(arrow, Side::Send, end)?,
            &self.sites,
        );
        Some(())
    }

    fn receive(
        &mut self,
        to: u32,
        thread: u32,
        message: Message,
        request: Option<u64>,
    ) -> Option<()> {
        let (from, label, bytes) = (message.peer, message.label?, message.bytes);
        let arrow = match self.json {
            Some(_) => self.arrows.number(Route { from, to, label }, Side::Receive),
            None => 0,
        };
        let received = |origin| Received {
            origin,
            label,
            bytes,
            arrow,
        };
        let rank = &mut self.ranks[to as usize];
        if let Some(receive) = request.and_then(|request| rank.receives.get_mut(&request))
            && let Receive::Posted(origin) = *receive
        {
            *receive = Receive::Matched(received(origin));
        } else {
            let call = rank.call(thread)?;
            call.received.push(received(call.origin));
        }
        Some(())
    }

    fn count_unmatched(&mut self, number: u32, time: Nanoseconds, change: i64) {
        if let (true, Some(json), Some(rank)) = (
            self.is_simulated,
            &mut self.json,
            self.ranks.get_mut(number as usize),
        ) {
            rank.unmatched += change;
            json.counter(number, time, MESSAGES, rank.unmatched);
        }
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
        let time = time.saturating_sub(1).max(call.start);
        if !call.received.is_empty() {
            json.arrival(&slice, time, call.received.len());
        }
        for received in call.received {
            let end = End {
                rank: number,
                thread,
                time,
                site: received.origin.site,
                tag: received.label.tag,
                bytes: received.bytes,
            };
            if let Some(ends) = self.arrows.attach(received.arrow, Side::Receive, end) {
                json.arrow(received.arrow, ends, &self.sites);
            }
        }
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
