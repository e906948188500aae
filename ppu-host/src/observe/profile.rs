//! The table that `--profile` prints: a column for each rank on an SPE.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use moc_sim::{Bucket, CommandStats, FunctionStats, SpeStats, Stats};

/// How many functions are listed. The statistics file has them all.
const FUNCTIONS_SHOWN: usize = 12;
const LABEL_WIDTH: usize = 28;
/// More ranks than this go on in another table.
const COLUMNS: usize = 8;

type Count = fn(&FunctionStats) -> u64;

/// All but the first are zero in the small model.
const BY_FUNCTION: [(&str, Count); 4] = [
    ("cycles", |it| it.cycles.0),
    ("cache hits", |it| it.cache_hits),
    ("cache misses", |it| it.cache_misses),
    ("overlay loads", |it| it.overlay_loads),
];

struct Table<'a, 'f> {
    f: &'a mut Formatter<'f>,
    spes: &'a [SpeStats],
    /// The functions that are listed under each heading.
    functions: &'a [Vec<&'a str>],
    width: usize,
}

impl Table<'_, '_> {
    fn line(&mut self, label: &str, cells: impl Iterator<Item = impl Display>) -> fmt::Result {
        if label.chars().count() > LABEL_WIDTH {
            writeln!(self.f, "{label}")?;
            return self.line("", cells);
        }
        let width = self.width;
        let cells: String = cells.map(|cell| format!(" {cell:>width$}")).collect();
        writeln!(self.f, "{label:<LABEL_WIDTH$}{cells}")
    }

    /// A row of numbers, unless all are zero.
    fn counts(&mut self, label: &str, count: impl Fn(&SpeStats) -> u64) -> fmt::Result {
        if self.spes.iter().all(|spe| count(spe) == 0) {
            return Ok(());
        }
        self.line(label, self.spes.iter().map(count))
    }

    /// A row of shares of each SPE's cycles, unless all are zero.
    fn shares(&mut self, label: &str, cycles: impl Fn(&SpeStats) -> u64) -> fmt::Result {
        if self.spes.iter().all(|spe| cycles(spe) == 0) {
            return Ok(());
        }
        let share = |spe: &SpeStats| percent(cycles(spe) as f64 / spe.cycles.0.max(1) as f64);
        self.line(&format!("  {label}"), self.spes.iter().map(share))
    }

    fn commands(&mut self, kind: &str, of: fn(&SpeStats) -> &CommandStats) -> fmt::Result {
        self.counts(kind, |spe| of(spe).count)?;
        self.counts("  mean bytes", |spe| of(spe).bytes / of(spe).count.max(1))?;
        self.counts("  mean latency, cycles", |spe| {
            of(spe).total_latency.0 / of(spe).count.max(1)
        })
    }

    fn functions(&mut self) -> fmt::Result {
        for ((heading, count), names) in BY_FUNCTION.iter().zip(self.functions) {
            if !names.is_empty() {
                writeln!(self.f, "{heading} by function")?;
            }
            for &name in names {
                self.counts(&format!("  {name}"), |spe| {
                    let function = spe.functions.iter().find(|function| function.name == name);
                    function.map_or(0, count)
                })?;
            }
        }
        Ok(())
    }

    fn write(&mut self, heading: &str, ranks: &[u32]) -> fmt::Result {
        self.line(heading, ranks.iter())?;
        self.counts("instructions", |spe| spe.instructions)?;
        self.counts("cycles", |spe| spe.cycles.0)?;
        for &bucket in Bucket::ALL {
            self.shares(&bucket.name().replace('_', " "), |spe| spe.buckets[bucket])?;
        }
        self.functions()?;
        self.commands("DMA gets", |spe| &spe.dma.get)?;
        self.commands("DMA puts", |spe| &spe.dma.put)?;
        self.counts("signals sent", |spe| spe.dma.signal.count)?;
        self.counts("atomic commands", |spe| spe.dma.atomic.count)?;
        self.counts("  failed putllc", |spe| spe.dma.failed_conditionals)?;
        self.counts("local store, most bytes", |spe| {
            spe.local_store.high_water.into()
        })?;
        self.counts("  heap", |spe| spe.local_store.heap.into())?;
        self.counts("  stack", |spe| spe.local_store.stack.into())
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// The functions with the highest counts on all SPEs together.
fn costliest(spes: &[SpeStats], count: Count) -> Vec<&str> {
    let mut totals = BTreeMap::<&str, u64>::new();
    for function in spes.iter().flat_map(|spe| &spe.functions) {
        *totals.entry(&function.name).or_default() += count(function);
    }
    let mut totals: Vec<_> = totals.into_iter().filter(|it| it.1 > 0).collect();
    totals.sort_by_key(|&(_, cycles)| Reverse(cycles));
    let names = totals.into_iter().map(|(name, _)| name);
    names.take(FUNCTIONS_SHOWN).collect()
}

/// Writes the tables of the SPEs that have `ranks`, which `heading` names.
pub fn write(f: &mut Formatter, heading: &str, stats: &Stats, ranks: &[u32]) -> fmt::Result {
    let spes = &stats.spes[..ranks.len()];
    let digits = spes
        .iter()
        .map(|spe| spe.cycles.0.max(spe.instructions).to_string().len());
    let (width, functions) = (
        digits.fold(7, usize::max),
        &BY_FUNCTION.map(|(_, count)| costliest(spes, count)),
    );
    for (number, (spes, ranks)) in spes.chunks(COLUMNS).zip(ranks.chunks(COLUMNS)).enumerate() {
        if number > 0 {
            writeln!(f)?;
        }
        let mut table = Table {
            f,
            spes,
            functions,
            width,
        };
        table.write(heading, ranks)?;
    }
    let bus = &stats.bus;
    let [commands, rings, memory] = [bus.command_load, bus.ring_load, bus.memory_load].map(percent);
    writeln!(
        f,
        "bus: {} packets; load {commands} commands, {rings} rings, {memory} memory",
        bus.packets
    )
}
