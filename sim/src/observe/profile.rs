//! Cycles by function.
//!
//! The pipeline counts cycles and instructions anyway, so the profile acts only when the SPU goes
//! from one function to another. An instruction is charged with the wait before it issues and with
//! any delay that it causes afterwards, so a missed branch pays for its own miss.
//!
//! While a watched call is in progress, that call is charged with whatever runs of its library.
//!
//! In the large model an overlay counts as its stub. Each look-up in the software cache is a move of
//! its own, and so is counted; a miss is a get into the cache, and a load one into the overlays' area.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{AddAssign, Range};

use moc_isa::LOCAL_STORE_SIZE;

use crate::memory::Memory;
use crate::spu::pipeline::Pipeline;
use crate::spu::registers::RegIndex;
use crate::spu::{Charge, Spu};
use crate::stats::FunctionStats;
use crate::{Command, Cycles, LsAddr, Program, opcode};

/// The name under which code outside every function is counted.
const UNNAMED: &str = "(unnamed)";

#[derive(Clone, Copy, Default)]
struct Counts {
    cycles: Cycles,
    instructions: u64,
    lookups: u64,
    misses: u64,
    loads: u64,
}

impl Counts {
    /// What `pipeline` has counted beyond `earlier`.
    fn since(earlier: Counts, pipeline: &Pipeline) -> Counts {
        Counts {
            cycles: pipeline.frontier() - earlier.cycles,
            instructions: pipeline.instructions() - earlier.instructions,
            ..Counts::default()
        }
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Counts) {
        self.cycles += more.cycles;
        self.instructions += more.instructions;
        self.lookups += more.lookups;
        self.misses += more.misses;
        self.loads += more.loads;
    }
}

/// Who is charged with some instructions.
#[derive(Clone, Copy, Default)]
struct Payer {
    stretch: usize,
    is_lookup: bool,
}

/// Who pays for what is still to be charged. Its indices are those of [`Profile::stretches`].
#[derive(Clone, Copy, Default)]
struct Position {
    /// How much of what the pipeline has counted is in the totals, or is nobody's.
    charged: Counts,
    /// Who is charged with the rest.
    payer: Payer,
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
    cache: Range<u32>,
    overlay_area: Range<u32>,
    /// For the stretch of a stub, where its overlay was loaded last.
    overlays: BTreeMap<usize, Range<u32>>,
    lookups: BTreeSet<u32>,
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
        let mut profile = Profile {
            cache: program.between("__moc_cache_start", "__moc_cache_end"),
            overlay_area: program.between("__moc_overlays_start", "__moc_overlays_end"),
            lookups: program
                .lookups(0..LOCAL_STORE_SIZE)
                .iter()
                .copied()
                .collect(),
            ..Profile::default()
        };
        let mut start = 0;
        for end in bounds.chain([profile.overlay_area.start & !3, LOCAL_STORE_SIZE]) {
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

    /// A number that two instructions share only if they always have the same payer.
    pub fn account(&self, pc: u32) -> usize {
        2 * self.stretch(pc) + usize::from(self.lookups.contains(&pc))
    }

    /// The number of the function, or of the gap, that holds `pc`.
    fn stretch(&self, pc: u32) -> usize {
        self.stretch_at[pc as usize / 4].into()
    }

    /// Who pays for the instruction at `pc`, and the addresses around it that have the same payer.
    fn payer(&self, pc: u32) -> (Payer, Range<u32>) {
        let own = self.stretch(pc);
        let overlay = self.overlays.get(&own).filter(|it| it.contains(&pc));
        let known_as = overlay.map_or(pc, |_| self.stretches[own].start);
        let in_library =
            |call| Some((call, self.library.iter().find(|it| it.contains(&known_as))?));
        let (stretch, around) =
            (self.position.call.and_then(in_library)).unwrap_or((own, &self.stretches[own]));
        let mut around = overlay.unwrap_or(around).clone();
        if let Some(&before) = self.lookups.range(..=pc).next_back() {
            around.start = around.start.max(before + 4);
        }
        if let Some(&after) = self.lookups.range(pc..).next() {
            around.end = around.end.min(after);
        }
        let is_lookup = self.lookups.contains(&pc);
        (
            Payer { stretch, is_lookup },
            if is_lookup { pc..pc + 4 } else { around },
        )
    }

    /// Takes note of a command that the SPU has given, if it is a miss or loads an overlay.
    pub fn enqueued(&mut self, command: &Command, spu: &Spu, program: &Program, memory: &Memory) {
        let local = command.local.0;
        if command.opcode & opcode::GET == 0 {
        } else if self.cache.contains(&local) {
            let word = |address: u32| spu.store.word((address % LOCAL_STORE_SIZE) & !15);
            let stack = spu.registers[RegIndex::STACK].preferred();
            let frames = std::iter::successors(Some(word(stack)), |&frame| Some(word(frame)));
            // The cache's own routines have at most two frames.
            let mut calls = frames
                .take(2)
                .map(|frame| word(frame.wrapping_add(16)).wrapping_sub(4));
            if let Some(call) = calls.find(|call| self.lookups.contains(call)) {
                let payer = self.payer(call).0;
                self.totals[payer.stretch].misses += 1;
            }
        } else if self.overlay_area.contains(&local)
            && let Some(distance) = memory.distance_into_block(command.effective)
            && let Some((stub, far)) = program.overlay_at(distance)
        {
            let near = local..local.saturating_add(far.len() as u32).min(LOCAL_STORE_SIZE);
            let stretch = self.stretch(stub.0);
            self.totals[stretch].loads += 1;
            self.stretch_at[near.start as usize / 4..near.end as usize / 4].fill(stretch as u16);
            self.lookups
                .extract_if(near.clone(), |_| true)
                .for_each(drop);
            let lookups = program.lookups(far.clone()).iter();
            self.lookups
                .extend(lookups.map(|it| it - far.start + local));
            self.overlays.insert(stretch, near);
        }
    }

    /// The next instruction is at `pc`. Gives the addresses that the SPU can go on to unreported.
    pub fn moved(&mut self, pc: u32, pipeline: &Pipeline) -> Range<u32> {
        let Position { payer, charged, .. } = self.position;
        self.charge(payer, Counts::since(charged, pipeline));
        let (payer, addresses) = self.payer(pc);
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
                ..Counts::default()
            };
            self.charge(self.payer(charge.pc).0, counts);
        }
    }

    fn charge(&mut self, payer: Payer, mut counts: Counts) {
        counts.lookups = u64::from(payer.is_lookup) * counts.instructions;
        let payer = payer.stretch;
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

    /// The functions that have run, with those of `earlier` programs, the costliest first.
    pub fn functions(
        &self,
        program: &Program,
        pipeline: &Pipeline,
        earlier: &[FunctionStats],
    ) -> Vec<FunctionStats> {
        let mut totals = self.totals.clone();
        totals[self.position.payer.stretch] += Counts::since(self.position.charged, pipeline);
        let counts = |function: &FunctionStats| Counts {
            cycles: function.cycles,
            instructions: function.instructions,
            lookups: function.cache_hits + function.cache_misses,
            misses: function.cache_misses,
            loads: function.overlay_loads,
        };
        let mut by_name =
            BTreeMap::from_iter(earlier.iter().map(|it| (it.name.clone(), counts(it))));
        for (stretch, counts) in self.stretches.iter().zip(totals) {
            if counts.instructions > 0 || counts.loads > 0 {
                let function = program.function(LsAddr(stretch.start));
                let name = function.map_or_else(|| UNNAMED.into(), |it| it.title());
                *by_name.entry(name).or_default() += counts;
            }
        }
        let named = by_name.into_iter().map(|(name, counts)| FunctionStats {
            name,
            cycles: counts.cycles,
            instructions: counts.instructions,
            cache_hits: counts.lookups.saturating_sub(counts.misses),
            cache_misses: counts.misses,
            overlay_loads: counts.loads,
        });
        let mut functions: Vec<_> = named.collect();
        functions.sort_by_key(|function| Reverse(function.cycles));
        functions
    }
}
