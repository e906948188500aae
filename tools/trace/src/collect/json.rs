//! Writing a trace in Chrome's JSON format, an event to a line.
//!
//! A rank is a process whose number is the rank. So is its first thread's. Other tracks are numbered
//! as they appear, since Perfetto takes a thread's number to be unique in the whole trace.

use std::fs::File;
use std::io;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;

use super::arrows::End;
use super::file::GrowingFile;
use super::timeline::{Site, Slice};
use crate::event::{Dma, Nanoseconds};
use crate::format::{self, Header};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Track {
    Thread(u32),
    /// Slices on a track must nest, so each place in an MFC's queues has its own.
    Dma(u8),
}

pub struct Json {
    file: GrowingFile,
    ranks: u32,
    tracks: FxHashMap<(u32, Track), u32>,
    is_empty: bool,
}

/// An event that is being written.
struct Line<'a> {
    text: &'a mut Vec<u8>,
    /// What precedes the next field.
    separator: &'static str,
}

impl Line<'_> {
    fn key(&mut self, name: &str) -> &mut Vec<u8> {
        for part in [self.separator, "\"", name, "\":"] {
            self.text.extend_from_slice(part.as_bytes());
        }
        self.separator = ",";
        self.text
    }

    fn field(&mut self, name: &str, value: impl Serialize) -> &mut Self {
        // Memory takes anything.
        _ = serde_json::to_writer(self.key(name), &value);
        self
    }

    fn optional(&mut self, name: &str, value: Option<impl Serialize>) -> &mut Self {
        match value {
            Some(value) => self.field(name, value),
            None => self,
        }
    }

    /// In microseconds, exactly.
    fn time(&mut self, name: &str, time: Nanoseconds) -> &mut Self {
        let digit = |unit| b'0' + (time / unit % 10) as u8;
        self.field(name, time / 1000);
        (self.text).extend([b'.', digit(100), digit(10), digit(1)]);
        self
    }

    /// Begins the arguments, of which there must be one.
    fn arguments(&mut self) -> &mut Self {
        self.key("args");
        self.separator = "{";
        self
    }

    fn end(&mut self) {
        self.text.extend_from_slice(b"}}");
    }
}

impl Json {
    pub fn new(file: File, ranks: u32, simulated: bool) -> Self {
        let header = json!(Header {
            format: format::NAME.into(),
            version: format::VERSION,
            simulated,
            ranks,
        });
        let mut file = GrowingFile::new(file);
        let opening = format!(r#"{{"otherData":{header},"displayTimeUnit":"ns","traceEvents":["#);
        file.batch.extend(opening.bytes());
        let mut json = Self {
            file,
            ranks,
            tracks: FxHashMap::default(),
            is_empty: true,
        };
        for rank in 0..ranks {
            json.name_process(rank, &format!("rank {rank}"));
        }
        if simulated {
            json.name_process(json.bus(), "bus");
        }
        json.flush();
        json
    }

    /// The process that stands for a Cell's bus.
    pub fn bus(&self) -> u32 {
        self.ranks
    }

    fn line(&mut self, phase: &str, name: &str, process: u32) -> Line<'_> {
        // A trace that is cut short must not end between the two lines of an arrow.
        if phase != "f" {
            self.file.flush_if_full();
        }
        let separator = match std::mem::take(&mut self.is_empty) {
            true => "\n{",
            false => ",\n{",
        };
        let text = &mut self.file.batch;
        let mut line = Line { text, separator };
        line.field("ph", phase).field("name", name);
        line.field("pid", process);
        line
    }

    pub fn metadata(&mut self, name: &str, process: u32, thread: u32, arguments: impl Serialize) {
        let mut line = self.line("M", name, process);
        line.field("tid", thread).field("args", arguments);
        line.text.push(b'}');
    }

    fn name_process(&mut self, process: u32, name: &str) {
        self.metadata("process_name", process, process, json!({ "name": name }));
        let order = json!({ "sort_index": process });
        self.metadata("process_sort_index", process, process, order);
    }

    pub fn name_track(&mut self, rank: u32, track: u32, name: &str) {
        self.metadata("thread_name", rank, track, json!({ "name": name }));
    }

    fn track(&mut self, rank: u32, track: Track) -> u32 {
        if track == Track::Thread(0) {
            return rank;
        }
        if let Some(&number) = self.tracks.get(&(rank, track)) {
            return number;
        }
        let number = self.bus() + 1 + self.tracks.len() as u32;
        self.tracks.insert((rank, track), number);
        let name = match track {
            Track::Thread(thread) => format!("thread {thread}"),
            Track::Dma(slot) => format!("DMA {slot}"),
        };
        self.name_track(rank, number, &name);
        number
    }

    pub fn call(&mut self, site: &Site, slice: &Slice, comm: Option<&str>) {
        let track = self.track(slice.rank, Track::Thread(slice.thread));
        self.line("X", &site.call, slice.rank)
            .field("tid", track)
            .field("cat", format::CALL)
            .time("ts", slice.start)
            .time("dur", slice.duration)
            .arguments()
            .optional("peer", slice.arguments.peer)
            .optional("tag", slice.arguments.tag)
            .optional("comm", comm)
            .optional("bytes", slice.arguments.bytes)
            .time("waiting", slice.waited)
            .field("site", &site.place)
            .optional("unfinished", slice.is_unfinished.then_some(true))
            .end();
    }

    /// Gives the arrows that end at this moment something to point at. Perfetto would turn round
    /// one that points at a call which began before the send.
    pub fn arrival(&mut self, slice: &Slice, time: Nanoseconds, messages: usize) {
        let track = self.track(slice.rank, Track::Thread(slice.thread));
        self.line("i", "received", slice.rank)
            .field("tid", track)
            .field("cat", format::ARRIVAL)
            .field("s", "t")
            .time("ts", time)
            .arguments()
            .field("messages", messages)
            .end();
    }

    pub fn arrow(&mut self, id: u64, ends: [End; 2], sites: &[Site]) {
        for (phase, end) in ["s", "f"].into_iter().zip(ends) {
            let (track, site) = (
                self.track(end.rank, Track::Thread(end.thread)),
                &sites[end.site],
            );
            self.line(phase, format::MESSAGE, end.rank)
                .field("tid", track)
                .field("cat", format::MESSAGE)
                .field("id", id)
                .optional("bp", (phase == "f").then_some("e"))
                .time("ts", end.time)
                .arguments()
                .field("call", &site.call)
                .field("site", &site.place)
                .field("tag", end.tag)
                .field("bytes", end.bytes)
                .end();
        }
    }

    pub fn dma(&mut self, rank: u32, end: Nanoseconds, dma: &Dma) {
        let track = self.track(rank, Track::Dma(dma.slot));
        self.line("X", &dma.command, rank)
            .field("tid", track)
            .field("cat", format::DMA)
            .time("ts", dma.start)
            .time("dur", end.saturating_sub(dma.start))
            .arguments()
            .optional("peer", dma.peer)
            .field("tag", dma.tag)
            .field("bytes", dma.bytes)
            .optional("proxy", dma.is_proxy.then_some(true))
            .end();
    }

    pub fn counter(
        &mut self,
        process: u32,
        time: Nanoseconds,
        (name, unit): (&str, &str),
        value: impl Serialize,
    ) {
        self.line("C", name, process)
            .field("tid", process)
            .time("ts", time)
            .arguments()
            .field(unit, value)
            .end();
    }

    pub fn flush(&mut self) {
        self.file.flush();
    }

    pub fn finish(self) -> io::Result<()> {
        self.file.finish()
    }
}
