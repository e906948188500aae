//! What the page shows of a trace. Its size is bounded: in a long trace, neighbours that together
//! are shorter than a *grain* of time become one, and only every so many arrows are kept.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::read::Event;
use crate::event::Nanoseconds;
use crate::format::{self, Header, Traffic};

/// The most slices and counters' points, and the most arrows.
const MOST_ITEMS: usize = 100_000;
const MOST_ARROWS: usize = 20_000;

#[derive(Default, Serialize)]
pub struct Model {
    title: String,
    pub header: Option<Header>,
    strings: Vec<String>,
    #[serde(serialize_with = "values")]
    tracks: BTreeMap<(u32, u32), Track>,
    #[serde(serialize_with = "values")]
    counters: BTreeMap<(u32, String), Counter>,
    #[serde(serialize_with = "values")]
    arrows: BTreeMap<u64, [Option<ArrowEnd>; 2]>,
    traffic: Vec<(u32, Traffic)>,
    cycles: BTreeMap<u32, BTreeMap<String, u64>>,
    grain: Nanoseconds,
    /// The arrows that are kept have a multiple of this as their number.
    stride: u64,
    calls: u64,
    messages: u64,
    #[serde(skip)]
    items: usize,
    #[serde(skip)]
    string_numbers: FxHashMap<String, usize>,
}

#[derive(Default, Serialize)]
struct Track {
    rank: u32,
    id: u32,
    name: String,
    is_dma: bool,
    slices: Vec<Slice>,
}

/// One slice or more. The details are those of the longest.
#[derive(Clone, Copy)]
struct Slice {
    start: Nanoseconds,
    end: Nanoseconds,
    count: u64,
    /// The time in them, and the part of it spent waiting.
    busy: Nanoseconds,
    waited: Nanoseconds,
    longest: Nanoseconds,
    /// The name, the site and the communicator, as strings' numbers.
    strings: [Option<usize>; 3],
    /// The peer, the tag and the bytes.
    numbers: [Option<i64>; 3],
    is_unfinished: bool,
}

#[derive(Serialize)]
struct Counter {
    rank: u32,
    name: String,
    unit: String,
    /// A time, the greatest value in the grain from then on, and the last.
    points: Vec<(Nanoseconds, f64, f64)>,
}

/// A track's ID and a time.
type ArrowEnd = (u32, Nanoseconds);

fn values<S: Serializer>(
    map: &BTreeMap<impl Ord, impl Serialize>,
    to: S,
) -> Result<S::Ok, S::Error> {
    to.collect_seq(map.values())
}

impl Serialize for Slice {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let times = [self.start, self.end - self.start, self.busy, self.waited];
        let is_unfinished = u8::from(self.is_unfinished);
        (times, self.count, self.strings, self.numbers, is_unfinished).serialize(to)
    }
}

fn nanoseconds(microseconds: f64) -> Nanoseconds {
    (microseconds * 1e3).round() as Nanoseconds
}

/// Adds a slice to a track, and returns whether the track has grown.
fn push_slice(slices: &mut Vec<Slice>, new: Slice, grain: Nanoseconds) -> bool {
    if let Some(last) = slices.last_mut()
        && let (start, end) = (last.start.min(new.start), last.end.max(new.end))
        && end - start < grain
    {
        *last = Slice {
            start,
            end,
            count: last.count + new.count,
            busy: last.busy.saturating_add(new.busy),
            waited: last.waited.saturating_add(new.waited),
            ..if new.longest > last.longest {
                new
            } else {
                *last
            }
        };
        return false;
    }
    slices.push(new);
    true
}

/// The same for a counter.
fn push_point(points: &mut Vec<(u64, f64, f64)>, new: (u64, f64, f64), grain: Nanoseconds) -> bool {
    match points.last_mut() {
        Some(last) if new.0.abs_diff(last.0) < grain => *last = (last.0, last.1.max(new.1), new.2),
        _ => {
            points.push(new);
            return true;
        }
    }
    false
}

impl Model {
    pub fn new(title: &str) -> Self {
        Self {
            title: title.into(),
            stride: 1,
            ..Self::default()
        }
    }

    /// Events of unknown kinds are left out.
    pub fn add(&mut self, event: Event) -> serde_json::Result<()> {
        match (event.ph, event.name.as_str(), event.cat.as_str()) {
            ('X', _, format::CALL | format::DMA) => self.add_slice(&event),
            ('s' | 'f', _, format::MESSAGE) => self.add_arrow(&event),
            ('C', ..) => self.add_point(event),
            ('M', "thread_name", _) => {
                let name = event.args.get("name").and_then(Value::as_str);
                self.track(&event).name = name.unwrap_or_default().into();
            }
            ('M', format::TRAFFIC, _) => {
                (self.traffic).push((event.pid, serde_json::from_value(event.args.into())?));
            }
            ('M', format::CYCLES, _) => {
                (self.cycles).insert(event.pid, serde_json::from_value(event.args.into())?);
            }
            _ => {}
        }
        while self.items > MOST_ITEMS && self.grain < Nanoseconds::MAX {
            self.coarsen();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Self {
        self.arrows
            .retain(|_, ends| ends.iter().all(Option::is_some));
        for track in self.tracks.values_mut() {
            // An outer call is drawn before those inside it.
            track
                .slices
                .sort_by_key(|it| (it.start, std::cmp::Reverse(it.end)));
        }
        self
    }

    fn track(&mut self, event: &Event) -> &mut Track {
        let (rank, id) = (event.pid, event.tid);
        self.tracks.entry((rank, id)).or_insert_with(|| Track {
            rank,
            id,
            ..Track::default()
        })
    }

    fn string(&mut self, text: &str) -> usize {
        self.string_numbers.get(text).copied().unwrap_or_else(|| {
            self.string_numbers.insert(text.into(), self.strings.len());
            self.strings.push(text.into());
            self.strings.len() - 1
        })
    }

    fn add_slice(&mut self, event: &Event) {
        let text = |name| event.args.get(name).and_then(Value::as_str);
        let strings = [Some(&*event.name), text("site"), text("comm")];
        let waited = event.args.get("waiting").and_then(Value::as_f64);
        let (start, duration) = (nanoseconds(event.ts), nanoseconds(event.dur));
        let slice = Slice {
            start,
            end: start.saturating_add(duration),
            count: 1,
            busy: duration,
            waited: waited.map_or(0, nanoseconds),
            longest: duration,
            strings: strings.map(|text| text.map(|text| self.string(text))),
            numbers: ["peer", "tag", "bytes"].map(|name| event.args.get(name)?.as_i64()),
            is_unfinished: event.args.contains_key("unfinished"),
        };
        self.calls += u64::from(event.cat == format::CALL);
        let (grain, track) = (self.grain, self.track(event));
        track.is_dma = event.cat == format::DMA;
        self.items += usize::from(push_slice(&mut track.slices, slice, grain));
    }

    fn add_arrow(&mut self, event: &Event) {
        self.messages += u64::from(event.ph == 's');
        if event.id.is_multiple_of(self.stride) {
            let ends = self.arrows.entry(event.id).or_default();
            ends[usize::from(event.ph == 'f')] = Some((event.tid, nanoseconds(event.ts)));
        }
        while self.arrows.len() > MOST_ARROWS {
            // An odd factor keeps both directions of an exchange.
            self.stride = self.stride.saturating_mul(3);
            self.arrows.retain(|id, _| id.is_multiple_of(self.stride));
        }
    }

    fn add_point(&mut self, event: Event) {
        let Some((unit, value)) = event.args.into_iter().next() else {
            return;
        };
        let entry = self.counters.entry((event.pid, event.name));
        let counter = entry.or_insert_with_key(|(rank, name)| Counter {
            rank: *rank,
            name: name.clone(),
            unit,
            points: Vec::new(),
        });
        let value = value.as_f64().unwrap_or_default();
        let point = (nanoseconds(event.ts), value, value);
        self.items += usize::from(push_point(&mut counter.points, point, self.grain));
    }

    /// Doubles the grain.
    fn coarsen(&mut self) {
        let grain = self.grain.saturating_mul(2).max(16);
        (self.grain, self.items) = (grain, 0);
        for Track { slices, .. } in self.tracks.values_mut() {
            for slice in std::mem::take(slices) {
                self.items += usize::from(push_slice(slices, slice, grain));
            }
        }
        for Counter { points, .. } in self.counters.values_mut() {
            for point in std::mem::take(points) {
                self.items += usize::from(push_point(points, point, grain));
            }
        }
    }
}
