//! A static timing listing, made by the simulator's own pipeline.
//!
//! Like IBM's `spu_timing`, it takes the code in a straight line, with all operands ready at the
//! start and no channel blocking. It adds what each branch costs when it is taken, and what an
//! iteration of each innermost loop settles at.

use std::fmt;
use std::ops::Range;

use moc_isa::{Class, Instruction, Op, Pipe, Reg};

use super::stores::{store_before_next_iteration, store_holding_back};
use super::{addresses, is_no_op};
use crate::spu::pipeline::Pipeline;
use crate::spu::registers::RegIndex;
use crate::spu::slot::Slot;
use crate::stats::{Bucket, Buckets};
use crate::{LsAddr, MachineSpec, Program};

/// The chart of cycles wraps round at this width.
const CHART_WIDTH: u64 = 50;
/// How many iterations a loop is given to settle, and how many are then timed.
const ITERATIONS: u64 = 12;
/// Stands for the target of an indirect branch, which a hint is taken to have right.
const INDIRECT: u32 = 0;

/// When each instruction of a stretch of a program issues, and why not sooner.
pub struct Timing<'a> {
    /// The program.
    pub program: &'a Program,
    /// The stretch.
    pub range: Range<LsAddr>,
    /// The machine.
    pub spec: &'a MachineSpec,
}

/// An instruction to be timed.
struct Placed {
    address: LsAddr,
    instruction: Instruction,
    slot: Slot,
}

impl fmt::Display for Placed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} at {:x}",
            self.instruction.op.mnemonic(),
            self.address.0
        )
    }
}

impl Placed {
    /// Where it goes, if it is a branch.
    fn branch_target(&self) -> Option<u32> {
        use Op::*;
        let op = self.instruction.op;
        let branches =
            op.class() == Class::Branch && !matches!(op, Orx | Stop | Stopd | Sync | Dsync);
        branches.then(|| self.instruction.target(self.address.0).unwrap_or(INDIRECT))
    }

    fn is_unconditional(&self) -> bool {
        use Op::*;
        matches!(
            self.instruction.op,
            Br | Bra | Brsl | Brasl | Bi | Bisl | Iret
        )
    }

    /// Issues it, and gives the cycle.
    fn issue(&self, pipeline: &mut Pipeline) -> u64 {
        let Placed {
            address,
            instruction,
            slot,
        } = self;
        let (class, due) = (instruction.op.class(), pipeline.earliest(slot));
        let at = pipeline.claim_unit(class, slot, address.0, due);
        if slot.op.class() == Class::Hint {
            pipeline.hint(
                at,
                slot.hinted_branch(address.0),
                instruction.target(address.0).unwrap_or(INDIRECT),
            );
        }
        pipeline.issue(slot, at);
        at
    }
}

/// What has been added to `buckets` since `before`, of the buckets that `matter`.
fn growth(before: &Buckets, after: &Buckets, matter: impl Fn(Bucket) -> bool, per: u64) -> String {
    let grown = Bucket::ALL
        .iter()
        .filter(|&&bucket| matter(bucket) && after[bucket] > before[bucket]);
    let parts = grown.map(|&bucket| {
        format!(
            "{} {}",
            ratio(after[bucket] - before[bucket], per),
            bucket.name().replace('_', " ")
        )
    });
    parts.collect::<Vec<_>>().join(", ")
}

fn ratio(total: u64, count: u64) -> f64 {
    (total as f64 * 10.0 / count as f64).round() / 10.0
}

/// A dash for each cycle of waiting, then the last digit of each cycle in flight.
fn chart(waiting: Range<u64>, latency: u64) -> String {
    let mut chart = vec![' '; CHART_WIDTH as usize];
    let flight = (waiting.end..waiting.end + latency.max(1))
        .map(|cycle| (cycle, char::from(b'0' + (cycle % 10) as u8)));
    for (cycle, mark) in waiting.map(|cycle| (cycle, '-')).chain(flight) {
        chart[(cycle % CHART_WIDTH) as usize] = mark;
    }
    chart.into_iter().collect()
}

/// One line of the listing.
struct Row {
    waiting: Range<u64>,
    notes: Vec<String>,
}

impl Timing<'_> {
    fn place(&self, address: LsAddr) -> Option<Placed> {
        let group = LsAddr(address.0 & !7);
        let slots = Slot::decode_pair(
            [group, group + 4].map(|word| self.program.word(word)),
            group.0,
            self.spec,
        );
        let instruction = crate::spu::slot::decode(self.program.word(address), self.spec)?;
        Some(Placed {
            address,
            instruction,
            slot: slots[usize::from(address != group)],
        })
    }

    /// Issues the last of `code`, and explains its wait.
    fn time(code: &[Placed], pipeline: &mut Pipeline) -> Option<Row> {
        let (placed, earlier) = code.split_last()?;
        let (next, frontier, before) = (pipeline.next(), pipeline.frontier().0, pipeline.buckets());
        let mut notes = Vec::new();
        let ready = |register: &Reg| pipeline.ready(RegIndex::of(*register));
        if let Some(register) = placed
            .instruction
            .reads()
            .max_by_key(ready)
            .filter(|register| ready(register) > next)
        {
            let position = earlier
                .iter()
                .rposition(|writer| writer.instruction.writes() == Some(register))?;
            let writer = &earlier[position];
            let wait = match ready(&register).saturating_sub(frontier) {
                0 => "no pair".into(),
                cycles => format!("{cycles} dependency"),
            };
            let before = earlier[..position].iter().map(|placed| &placed.instruction);
            let store = store_holding_back(&writer.instruction, before);
            let cause = store.map_or(String::new(), |store| {
                format!(", held back by {}", earlier[store])
            });
            notes.push(format!("{wait}: {register} from {writer}{cause}"));
        }
        let at = placed.issue(pipeline);

        let is_structural = |bucket| matches!(bucket, Bucket::FloatConflict | Bucket::FetchMiss);
        notes.push(growth(&before, &pipeline.buckets(), is_structural, 1));
        let mut since = frontier.min(at);
        if let Some(blocker) = earlier.last().filter(|previous| previous.slot.gap > 1) {
            let stall = u64::from(blocker.slot.gap - 1);
            since -= stall;
            notes.insert(
                0,
                format!(
                    "{stall} double precision: after {}",
                    blocker.instruction.op.mnemonic()
                ),
            );
        }
        if let Some(target) = placed.branch_target() {
            let cost = |target| {
                let mut probe = pipeline.clone();
                probe.branch(placed.address.0, target);
                growth(&pipeline.buckets(), &probe.buckets(), |_| true, 1)
            };
            let taken = Some(cost(Some(target))).filter(|cost| !cost.is_empty());
            notes.push(format!("taken: {}", taken.as_deref().unwrap_or("free")));
            let falling =
                Some(cost(None)).filter(|cost| !cost.is_empty() && !placed.is_unconditional());
            notes.extend(falling.map(|cost| format!("not taken: {cost}")));
        }
        notes.retain(|note| !note.is_empty());
        Some(Row {
            waiting: since..at,
            notes,
        })
    }

    /// If the last of `code` closes a loop that can run in a straight line, what that costs.
    fn time_loop(code: &[Placed], pipeline: &Pipeline) -> Option<String> {
        let (closer, earlier) = code
            .split_last()
            .filter(|(closer, _)| closer.instruction.writes().is_none())?;
        let start = closer
            .instruction
            .target(closer.address.0)
            .and(closer.branch_target())?;
        let body = &earlier[code
            .binary_search_by_key(&start, |placed| placed.address.0)
            .ok()?..];
        let goes_back = |placed: &Placed| {
            placed
                .branch_target()
                .is_some_and(|target| (start..=placed.address.0).contains(&target))
        };
        if body
            .iter()
            .any(|placed| placed.is_unconditional() || goes_back(placed))
        {
            return None;
        }
        let mut pipeline = pipeline.clone();
        let mut iterate = || {
            for _ in 0..ITERATIONS {
                pipeline.branch(closer.address.0, Some(start));
                for placed in body {
                    placed.issue(&mut pipeline);
                    if placed.branch_target().is_some() {
                        pipeline.branch(placed.address.0, None);
                    }
                }
                closer.issue(&mut pipeline);
            }
            pipeline.buckets()
        };
        let (before, after) = (iterate(), iterate());
        let cycles = ratio(after.total() - before.total(), ITERATIONS);
        let waits = after[Bucket::Dependency] - before[Bucket::Dependency];
        let order = store_before_next_iteration(body.iter().map(|placed| &placed.instruction));
        let cause = match order {
            Some((store, load))
                if waits >= ITERATIONS * u64::from(Class::LoadStore.latency() / 2) =>
            {
                format!("; the next {} is held back by {}", body[load], body[store])
            }
            _ => String::new(),
        };
        Some(format!(
            "loop from {start:x}: {cycles} cycles an iteration ({}){cause}",
            growth(&before, &after, |_| true, ITERATIONS)
        ))
    }
}

impl fmt::Display for Timing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let code: Vec<_> = addresses(&self.range)
            .filter_map(|address| self.place(address))
            .collect();
        let mut pipeline = Pipeline::new(self.spec);
        let mut rows = Vec::new();
        for end in 1..=code.len() {
            let row = Self::time(&code[..end], &mut pipeline).ok_or(fmt::Error)?;
            rows.push((row, Self::time_loop(&code[..end], &pipeline)));
        }

        self.program.write_heading(f, self.range.start)?;
        writeln!(
            f,
            "address  cycle  pipe  {:50}  {:26}  stalls, in cycles",
            "", "instruction"
        )?;
        let cycle = |index: usize| rows.get(index).map(|(row, _)| row.waiting.end);
        for (index, (placed, (row, closed_loop))) in code.iter().zip(&rows).enumerate() {
            let first = if placed.address.0.is_multiple_of(8) {
                Some(index)
            } else {
                index.checked_sub(1)
            };
            let pairing = match first.filter(|&first| code[first].slot.gap == 0) {
                Some(first) if cycle(first) == cycle(first + 1) => 'D',
                Some(_) => 'd',
                None => ' ',
            };
            let line = format!(
                "{:>7x}  {:>5}    {}{pairing}  {}  {:26}  {}",
                placed.address.0,
                row.waiting.end,
                u8::from(placed.instruction.op.pipe() == Pipe::Odd),
                chart(row.waiting.clone(), placed.slot.latency.into()),
                self.program.text(placed.address),
                row.notes.join("; "),
            );
            writeln!(f, "{}", line.trim_end())?;
            if let Some(summary) = closed_loop {
                writeln!(f, "         {summary}")?;
            }
        }

        let no_ops = code
            .iter()
            .filter(|placed| is_no_op(placed.instruction))
            .count();
        let buckets = growth(&Buckets::default(), &pipeline.buckets(), |_| true, 1);
        writeln!(
            f,
            "{} instructions, {no_ops} of them no-ops, in {} cycles ({buckets})",
            code.len(),
            pipeline.frontier().0
        )?;
        match addresses(&self.range).count() - code.len() {
            0 => Ok(()),
            skipped => writeln!(
                f,
                "left out, as no instruction of this machine: {skipped} of the words"
            ),
        }
    }
}
