//! Turning what the simulator observes into events: the SPEs' calls, which it knows by their
//! addresses, the steps that their runtimes write to special-purpose registers, and DMA.

use std::collections::HashMap;

use moc_calls::abi;
use moc_runtime::fabric::Quad;
use moc_runtime::types::Element;
use moc_sim::{Bucket, Call, Deed, EndedCommand, Observation, Watchpoint};
use moc_spe_abi::trace::Reader;
use moc_trace::event::{Dma, Event, Nanoseconds, Place, Record, SiteId};
use moc_trace::rank::stream::{self, Stream};
use moc_trace::rank::{Activity, CallInfo, Operands};

use crate::CellSpec;
use crate::job::symbols;
use crate::machine::{Cycles, LsAddr, Machine, Program, SpeId};
use crate::rank::convert;

/// Reports on the SPEs of a job that is traced or profiled.
pub struct Tracer {
    stream: &'static Stream,
    spes: Vec<Spe>,
    clock_khz: u32,
}

struct Spe {
    rank: u32,
    program: Program,
    /// The name and the arguments of the call at each watchpoint.
    calls: Vec<(String, CallInfo)>,
    sites: HashMap<(usize, LsAddr), SiteId>,
    /// The watchpoints of the calls in progress, and whether each is shown.
    active: Vec<(usize, bool)>,
    reader: Reader,
    activity: Activity,
}

impl Tracer {
    pub fn is_wanted() -> bool {
        stream::get().is_some_and(|stream| stream.is_simulated)
    }

    /// Whether `--trace` was given, and not only `--profile`.
    pub fn has_file() -> bool {
        stream::get().is_some_and(|stream| stream.is_detailed)
    }

    /// Begins to observe programs that are loaded and have not yet run. Real SPEs cannot be
    /// observed, and their job gets no profile of its calls.
    pub fn start<'a>(
        spec: &CellSpec,
        machine: &mut dyn Machine,
        is_simulated: bool,
        programs: impl Iterator<Item = &'a Program>,
    ) -> Option<Self> {
        if !is_simulated {
            stream::close();
        }
        let mut tracer = Self {
            stream: stream::get().filter(|_| Self::is_wanted())?,
            spes: Vec::new(),
            clock_khz: machine.spec().clock_khz,
        };
        let table: Vec<_> = moc_calls::calls().collect();
        for (number, (program, spe)) in programs.zip(&spec.spes).enumerate() {
            let (watchpoints, calls) = watchpoints(&table, program).into_iter().unzip();
            machine.watch_calls(SpeId(number), watchpoints, &symbols::library(program));
            tracer.spes.push(Spe::new(spe.rank, program.clone(), calls));
            let name = spe.arguments.first().map(|name| name.to_string_lossy());
            let started = Event::Started {
                program: name.unwrap_or_default().into(),
                unit: Some(format!("SPE {number}")),
            };
            tracer.write(spe.rank, 0, started);
        }
        Some(tracer)
    }

    /// Begins to observe the next context of a program on libspe2. It has its number for a rank.
    pub fn add_context(&mut self, program: &str) {
        let rank = self.spes.len() as u32;
        self.spes
            .push(Spe::new(rank, Program::default(), Vec::new()));
        let started = Event::Started {
            program: program.into(),
            unit: Some(format!("SPE {rank}")),
        };
        self.write(rank, self.stream.now(), started);
    }

    /// Reports what has happened up to the PPU's time, and sets the stream's clock to that.
    pub fn catch_up(&mut self, machine: &mut dyn Machine) {
        self.report(machine.take_observations(false));
        self.stream.set_time(self.nanoseconds(machine.now()));
    }

    /// Reports the rest, and where the cycles went.
    pub fn finish(mut self, machine: &mut dyn Machine) {
        self.catch_up(machine);
        self.report(machine.take_observations(true));
        let statistics = machine.statistics().into_iter().flat_map(|it| it.spes);
        for (spe, counts) in self.spes.iter().zip(statistics) {
            let bucket = |&bucket: &Bucket| (bucket.name().into(), counts.buckets[bucket]);
            let cycles = Event::Cycles(Bucket::ALL.iter().map(bucket).collect());
            self.write(spe.rank, self.stream.now(), cycles);
        }
    }

    fn nanoseconds(&self, Cycles(cycles): Cycles) -> Nanoseconds {
        (u128::from(cycles) * 1_000_000 / u128::from(self.clock_khz)) as u64
    }

    fn write(&self, rank: u32, time: Nanoseconds, event: Event) {
        write(self.stream, rank, time, event);
    }

    fn report(&mut self, observations: Vec<(Cycles, Observation)>) {
        for (time, observation) in observations {
            let time = self.nanoseconds(time);
            match observation {
                Observation::Spe(spe, deed) => self.report_deed(spe, time, deed),
                Observation::Bus(bytes) if self.stream.is_detailed => {
                    let rate = (bytes * f64::from(self.clock_khz) / 1e3).round() / 1e3;
                    self.write(0, time, Event::Bus(rate));
                }
                Observation::Bus(_) => {}
            }
        }
    }

    fn report_deed(&mut self, SpeId(number): SpeId, time: Nanoseconds, deed: Deed) {
        let (stream, spe) = (self.stream, &mut self.spes[number]);
        let rank = spe.rank;
        let mut write = |event| write(stream, rank, time, event);
        match deed {
            Deed::Called(call) => spe.enter(&call, time, &mut write),
            Deed::Returned => {
                let is_shown = spe.active.pop().is_some_and(|(_, is_shown)| is_shown);
                is_shown.then(|| spe.activity.exit(time).map(write));
            }
            Deed::Wrote(register, words) => {
                let step = spe.reader.read(register, Quad(words));
                step.and_then(|step| spe.activity.step(step, || time))
                    .map(write);
            }
            _ if !stream.is_detailed => {}
            Deed::Enqueued(held) => write(Event::Commands(held)),
            Deed::Ended(ended) => {
                write(Event::Dma(self.dma(&ended)));
                write(Event::Commands(ended.left));
            }
        }
    }

    fn dma(&self, ended: &EndedCommand) -> Dma {
        Dma {
            command: ended.command.name().unwrap_or_default().to_lowercase(),
            start: self.nanoseconds(ended.enqueued),
            slot: ended.slot,
            bytes: ended.bytes,
            tag: ended.command.tag,
            peer: ended.far.and_then(|far| Some(self.spes.get(far.0)?.rank)),
            is_proxy: ended.is_proxy,
        }
    }
}

fn write(stream: &Stream, rank: u32, time: Nanoseconds, event: Event) {
    stream.write(&Record {
        rank,
        thread: 0,
        time,
        event,
    });
}

/// The calls that a program has linked. `PMPI_X` goes by the name `MPI_X`.
fn watchpoints(
    table: &[moc_calls::Call],
    program: &Program,
) -> Vec<(Watchpoint, (String, CallInfo))> {
    let mut found = Vec::new();
    for call in table {
        // Of two names for one address the later counts, and that is to be MPI's.
        for prefix in call.prefixes().iter().rev() {
            if let Some(address) = program.symbol(&format!("{prefix}{}", call.name)) {
                let name = format!("{}{}", prefix.trim_start_matches('P'), call.name);
                let info = CallInfo::of(call);
                let pointer = info.pointer();
                found.push((Watchpoint { address, pointer }, (name, info)));
            }
        }
    }
    found
}

impl Spe {
    fn new(rank: u32, program: Program, calls: Vec<(String, CallInfo)>) -> Self {
        Self {
            rank,
            program,
            calls,
            sites: HashMap::new(),
            active: Vec::new(),
            reader: Reader::default(),
            activity: Activity::new(),
        }
    }

    fn enter(&mut self, call: &Call, time: Nanoseconds, write: &mut impl FnMut(Event)) {
        let (name, info) = &self.calls[call.watchpoint];
        // A wrapper and the `PMPI_` call inside it are one call.
        let is_shown = (self.active.last()).is_none_or(|outer| self.calls[outer.0].0 != *name);
        self.active.push((call.watchpoint, is_shown));
        if !is_shown {
            return;
        }
        let next = SiteId(self.sites.len() as u32);
        let entry = self.sites.entry((call.watchpoint, call.from));
        let site = *entry.or_insert_with(|| {
            let place = match self.program.function(call.from) {
                Some(it) => format!("{}+{:#x}", it.title(), call.from - it.range.start),
                None => call.from.to_string(),
            };
            write(Event::Site {
                call: name.clone(),
                place: Place::Known(place),
            });
            next
        });
        self.activity.enter(time);
        write(Event::Entered(site, info.arguments(&Registers(call))));
        info.naming(&Registers(call)).map(write);
    }
}

struct Registers<'a>(&'a Call);

impl Operands for Registers<'_> {
    fn word(&self, position: usize) -> Option<i64> {
        Some(self.count(position)? >> 32)
    }

    fn count(&self, position: usize) -> Option<i64> {
        Some(*self.0.arguments.get(position)? as i64)
    }

    fn text(&self, _position: usize) -> Option<String> {
        let text = self.0.pointed.split(|&byte| byte == 0).next()?;
        let kept = text.len().min(abi::MPI_MAX_OBJECT_NAME as usize - 1);
        Some(String::from_utf8_lossy(&text[..kept]).into())
    }

    fn handle(&self, _position: usize) -> Option<u64> {
        Some(u32::from_be_bytes(*self.0.pointed.first_chunk()?).into())
    }

    fn size_of(&self, element: Element) -> usize {
        convert::spe_size(element)
    }
}
