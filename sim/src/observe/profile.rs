//! Cycles by function.
//!
//! The pipeline counts cycles and instructions anyway, so the profile acts only when the SPU goes
//! from one function to another. An instruction is charged with the wait before it issues and with
//! any delay that it causes afterwards, so a missed branch pays for its own miss.
//!
//! While a watched call is in progress, that call is charged with whatever runs of its library.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::{AddAssign, Range};

use moc_isa::LOCAL_STORE_SIZE;

use crate::spu::Charge;
use crate::spu::pipeline::Pipeline;
use crate::stats::FunctionStats;
use crate::{Cycles, LsAddr, Program};

/// The name under which code outside every function is counted.
const UNNAMED: &str = "(unnamed)";

#[derive(Clone, Copy, Default)]
struct Counts {
    cycles: Cycles,
    instructions: u64,
}

impl Counts {
    /// What `pipeline` has counted beyond `earlier`.
    fn since(earlier: Counts, pipeline: &Pipeline) -> Counts {
        Counts {
            cycles: pipeline.frontier() - earlier.cycles,
            instructions: pipeline.instructions() - earlier.instructions,
        }
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Counts) {
        self.cycles += more.cycles;
        self.instructions += more.instructions;
    }
}

/// Who pays for what is still to be charged. Its indices are those of [`Profile::stretches`].
#[derive(Clone, Copy, Default)]
struct Position {
    /// How much of what the pipeline has counted is in the totals, or is nobody's.
    charged: Counts,
    /// Who is charged with the rest.
    payer: usize,
    /// The innermost watched call in progress.
    call: Option<usize>,
}

/// The profile of one SPE.
#[derive(Default)]
pub struct Profile {
    /// The functions and the gaps between them, which together cover the local store.
    stretches: Vec<Range<u32>>,
    /// The stretch of each word.
    stretch_at: Vec<u16>,
    library: Vec<Range<u32>>,
    /// By stretch.
    totals: Vec<Counts>,
    position: Position,
    /// The position at the checkpoint, while there is one.
    checkpoint: Option<Position>,
    /// The stretches that have been charged since then, each with the total that it had.
    undo: Vec<(usize, Counts)>,
}

impl Profile {
    /// Begins a profile of `program`, from the present state of `pipeline`.
    pub fn new(program: &Program, pipeline: &Pipeline) -> Profile {
        let ranges = program.functions().iter().map(|it| &it.range);
        let bounds = ranges.flat_map(|it| [it.start, it.end].map(|it| it.0.next_multiple_of(4)));
        let mut profile = Profile::default();
        let mut start = 0;
        for end in bounds.chain([LOCAL_STORE_SIZE]) {
            if end > start {
                let number = profile.stretches.len() as u16;
                profile.stretch_at.resize(end as usize / 4, number);
                profile.stretches.push(start..end);
                start = end;
            }
        }
        profile.totals = vec![Counts::default(); profile.stretches.len()];
        profile.position.charged = Counts::since(Counts::default(), pipeline);
        profile
    }

    /// Says which code counts as part of a watched call.
    pub fn set_library(&mut self, library: &[Range<LsAddr>]) {
        self.library = library.iter().map(|it| it.start.0..it.end.0).collect();
    }

    /// Takes note of the address of the innermost watched call, from the next move on.
    pub fn set_call(&mut self, call: Option<u32>) {
        self.position.call = call.map(|address| self.stretch(address));
    }

    /// The number of the function, or of the gap, that holds `pc`.
    pub fn stretch(&self, pc: u32) -> usize {
        self.stretch_at[pc as usize / 4].into()
    }

    /// Who pays for the instruction at `pc`, and the addresses around it that have the same payer.
    fn payer(&self, pc: u32) -> (usize, &Range<u32>) {
        let in_library = |call| Some((call, self.library.iter().find(|it| it.contains(&pc))?));
        self.position.call.and_then(in_library).unwrap_or_else(|| {
            let stretch = self.stretch(pc);
            (stretch, &self.stretches[stretch])
        })
    }

    /// The next instruction is at `pc`. Gives the addresses that the SPU can go on to unreported.
    pub fn moved(&mut self, pc: u32, pipeline: &Pipeline) -> Range<u32> {
        let Position { payer, charged, .. } = self.position;
        self.charge(payer, Counts::since(charged, pipeline));
        let (payer, addresses) = self.payer(pc);
        let addresses = addresses.clone();
        self.position.payer = payer;
        addresses
    }

    /// Charges nobody with these cycles.
    pub fn skip(&mut self, cycles: Cycles) {
        self.position.charged.cycles += cycles;
    }

    /// See [`Observer::repeated`](crate::spu::Observer::repeated).
    pub fn repeated(&mut self, charges: &[Charge], times: u64) {
        for charge in charges {
            let counts = Counts {
                cycles: Cycles(u64::from(charge.cycles) * times),
                instructions: u64::from(charge.instructions) * times,
            };
            self.charge(self.payer(charge.pc).0, counts);
        }
    }

    fn charge(&mut self, payer: usize, counts: Counts) {
        if self.checkpoint.is_some() {
            self.undo.push((payer, self.totals[payer]));
        }
        self.totals[payer] += counts;
        self.position.charged += counts;
    }

    /// Makes the charges so far final, and those that follow subject to [`Profile::roll_back`].
    pub fn checkpoint(&mut self) {
        self.commit();
        self.checkpoint = Some(self.position);
    }

    /// Makes the charges so far final, and those that follow too.
    pub fn commit(&mut self) {
        self.undo.clear();
        self.checkpoint = None;
    }

    /// Undoes the charges since the checkpoint.
    pub fn roll_back(&mut self) {
        for (payer, total) in self.undo.drain(..).rev() {
            self.totals[payer] = total;
        }
        self.position = self.checkpoint.take().unwrap_or(self.position);
    }

    /// The functions that have run, the costliest first.
    pub fn functions(&self, program: &Program, pipeline: &Pipeline) -> Vec<FunctionStats> {
        let mut totals = self.totals.clone();
        totals[self.position.payer] += Counts::since(self.position.charged, pipeline);
        let mut by_name = BTreeMap::<String, Counts>::new();
        for (stretch, counts) in self.stretches.iter().zip(totals) {
            if counts.instructions > 0 {
                let function = program.function(LsAddr(stretch.start));
                let name = function.map_or_else(|| UNNAMED.into(), |it| it.title());
                *by_name.entry(name).or_default() += counts;
            }
        }
        let named = by_name.into_iter().map(|(name, counts)| FunctionStats {
            name,
            cycles: counts.cycles,
            instructions: counts.instructions,
        });
        let mut functions: Vec<_> = named.collect();
        functions.sort_by_key(|function| Reverse(function.cycles));
        functions
    }
}
