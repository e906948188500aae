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

/// All that changes as the SPU runs. Its indices are those of [`Profile::stretches`].
#[derive(Clone, Default)]
struct Accounts {
    totals: Vec<Counts>,
    /// How much of what the pipeline has counted is in the totals, or is nobody's.
    charged: Counts,
    /// Who is charged with the rest.
    payer: usize,
    /// The innermost watched call in progress.
    call: Option<usize>,
}

impl Accounts {
    fn charge(&mut self, payer: usize, counts: Counts) {
        self.totals[payer] += counts;
        self.charged += counts;
    }
}

/// The profile of one SPE.
#[derive(Default)]
pub struct Profile {
    /// The functions and the gaps between them, which together cover the local store.
    stretches: Vec<Range<u32>>,
    /// The stretch of each word.
    stretch_at: Vec<u16>,
    library: Vec<Range<u32>>,
    accounts: Accounts,
    checkpoint: Accounts,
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
        profile.accounts.totals = vec![Counts::default(); profile.stretches.len()];
        profile.accounts.charged = Counts::since(Counts::default(), pipeline);
        profile
    }

    /// Says which code counts as part of a watched call.
    pub fn set_library(&mut self, library: &[Range<LsAddr>]) {
        self.library = library.iter().map(|it| it.start.0..it.end.0).collect();
    }

    /// Takes note of the address of the innermost watched call, from the next move on.
    pub fn set_call(&mut self, call: Option<u32>) {
        self.accounts.call = call.map(|address| self.stretch(address));
    }

    fn stretch(&self, pc: u32) -> usize {
        self.stretch_at[pc as usize / 4].into()
    }

    /// Who pays for the instruction at `pc`, and the addresses around it that have the same payer.
    fn payer(&self, pc: u32) -> (usize, &Range<u32>) {
        let in_library = |call| Some((call, self.library.iter().find(|it| it.contains(&pc))?));
        self.accounts.call.and_then(in_library).unwrap_or_else(|| {
            let stretch = self.stretch(pc);
            (stretch, &self.stretches[stretch])
        })
    }

    /// The next instruction is at `pc`. Gives the addresses that the SPU can go on to unreported.
    pub fn moved(&mut self, pc: u32, pipeline: &Pipeline) -> Range<u32> {
        let Accounts { payer, charged, .. } = self.accounts;
        (self.accounts).charge(payer, Counts::since(charged, pipeline));
        let (payer, addresses) = self.payer(pc);
        let addresses = addresses.clone();
        self.accounts.payer = payer;
        addresses
    }

    /// Charges nobody with these cycles.
    pub fn skip(&mut self, cycles: Cycles) {
        self.accounts.charged.cycles += cycles;
    }

    /// See [`Observer::repeated`](crate::spu::Observer::repeated).
    pub fn repeated(&mut self, mut charges: &[Charge], times: u64) {
        while let Some(first) = charges.first() {
            let (payer, addresses) = self.payer(first.pc);
            let paid = charges.iter().take_while(|it| addresses.contains(&it.pc));
            let (count, cycles) = paid.fold((0, 0), |(count, cycles), charge| {
                (count + 1, cycles + u64::from(charge.cycles))
            });
            let counts = Counts {
                cycles: Cycles(cycles * times),
                instructions: count as u64 * times,
            };
            self.accounts.charge(payer, counts);
            charges = &charges[count..];
        }
    }

    pub fn checkpoint(&mut self) {
        self.checkpoint.clone_from(&self.accounts);
    }

    /// Undoes the charges since the checkpoint.
    pub fn roll_back(&mut self) {
        self.accounts.clone_from(&self.checkpoint);
    }

    /// The functions that have run, the costliest first.
    pub fn functions(&self, program: &Program, pipeline: &Pipeline) -> Vec<FunctionStats> {
        let mut accounts = self.accounts.clone();
        accounts.charge(accounts.payer, Counts::since(accounts.charged, pipeline));
        let mut by_name = BTreeMap::<String, Counts>::new();
        for (stretch, counts) in self.stretches.iter().zip(accounts.totals) {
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
