//! Making and reading a trace, and what must hold of every one.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use moc_tests::{Layout, Outcome, Run};
use serde_json::Value;

pub struct Trace(pub Value);

/// A time in nanoseconds.
pub fn time(value: &Value) -> u64 {
    (value.as_f64().unwrap() * 1e3).round() as u64
}

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn track(event: &Value) -> (u64, u64) {
    (number(&event["pid"]), number(&event["tid"]))
}

fn end(slice: &Value) -> u64 {
    time(&slice["ts"]) + time(&slice["dur"])
}

impl Trace {
    pub fn of(
        layout: Layout,
        options: &str,
        ranks: u32,
        source: &str,
        words: &str,
    ) -> (Outcome, Self) {
        let file = tempfile::NamedTempFile::new().unwrap();
        let options = format!("{options} --trace {}", file.path().display());
        let outcome = layout.job(&options, ranks, source, words).run();
        (outcome, Self::read(file.path()))
    }

    /// Checks that slices nest, and that arrows go forwards from one call to another.
    pub fn read(path: &Path) -> Self {
        let trace = Self(serde_json::from_slice(&fs::read(path).unwrap()).unwrap());
        assert_eq!(trace.0["otherData"]["version"], 1);
        let mut tracks = BTreeMap::<_, Vec<_>>::new();
        for slice in trace.events("X") {
            (tracks.entry(track(slice)).or_default()).push((time(&slice["ts"]), end(slice)));
        }
        for slices in tracks.values_mut() {
            slices.sort_by_key(|&(start, end)| (start, std::cmp::Reverse(end)));
            let mut open = Vec::new();
            for &(start, end) in &*slices {
                open.retain(|&outer| outer > start);
                assert!(
                    open.iter().all(|&outer| end <= outer),
                    "slices overlap at {start}"
                );
                open.push(end);
            }
        }
        for (send, receive) in trace.arrows() {
            assert!(
                time(&send["ts"]) <= time(&receive["ts"]),
                "{send} {receive}"
            );
            for event in [send, receive] {
                let (slices, at) = (&tracks[&track(event)], time(&event["ts"]));
                let earlier = &slices[..slices.partition_point(|slice| slice.0 <= at)];
                assert!(earlier.iter().rev().any(|slice| at <= slice.1), "{event}");
            }
        }
        trace
    }

    pub fn events(&self, phase: &str) -> impl Iterator<Item = &Value> {
        let events = self.0["traceEvents"].as_array().unwrap().iter();
        events.filter(move |event| event["ph"] == phase)
    }

    pub fn named(&self, phase: &str, name: &str) -> impl Iterator<Item = &Value> {
        self.events(phase).filter(move |it| it["name"] == name)
    }

    /// A rank's first call with this name.
    pub fn call(&self, rank: u32, name: &str) -> &Value {
        let call = self.named("X", name).find(|it| it["pid"] == rank);
        call.unwrap_or_else(|| panic!("rank {rank} has no {name}"))
    }

    /// The call in which an arrow begins or ends.
    pub fn around(&self, event: &Value) -> &Value {
        let at = time(&event["ts"]);
        (self.events("X").filter(|it| track(it) == track(event)))
            .find(|it| (time(&it["ts"])..end(it)).contains(&at))
            .unwrap()
    }

    pub fn arrows(&self) -> Vec<(&Value, &Value)> {
        let mut ends: BTreeMap<_, _> = self.events("f").map(|it| (number(&it["id"]), it)).collect();
        let pair = |start: &'_ Value| ends.remove(&number(&start["id"])).unwrap();
        let arrows = self.events("s").zip(self.events("s").map(pair)).collect();
        assert!(ends.is_empty());
        arrows
    }

    /// How many messages the program has sent.
    pub fn messages(&self) -> u64 {
        let pairs = self.named("M", "moc_traffic");
        pairs.map(|it| number(&it["args"]["messages"])).sum()
    }
}
