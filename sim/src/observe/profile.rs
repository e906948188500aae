//! Cycles by instruction, and from those by function.
//!
//! An instruction is charged with the wait before it issues and with any delay that it causes
//! afterwards, so a missed branch pays for its own miss.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use moc_isa::LOCAL_STORE_SIZE;

use crate::spu::Charge;
use crate::stats::FunctionStats;
use crate::{Cycles, Function, LsAddr, Program};

/// The name under which code outside every function is counted.
const UNNAMED: &str = "(unnamed)";

#[derive(Clone, Copy, Default)]
struct Counts {
    cycles: Cycles,
    instructions: u64,
}

/// The counts of each word of a local store.
pub struct Profile {
    words: Vec<Counts>,
    charged_until: Cycles,
    /// `charged_until` at the checkpoint, while there is one.
    checkpoint: Option<Cycles>,
    /// The addresses that have been charged since then, each with the counts that it had.
    undo: Vec<(u32, Counts)>,
}

impl Profile {
    pub fn new() -> Profile {
        Profile {
            words: vec![Counts::default(); LOCAL_STORE_SIZE as usize / 4],
            charged_until: Cycles(0),
            checkpoint: None,
            undo: Vec::new(),
        }
    }

    /// Charges nobody with the time before `now`.
    pub fn skip_to(&mut self, now: Cycles) {
        self.charged_until = now;
    }

    #[inline(always)]
    pub fn issued(&mut self, pc: u32, frontier: Cycles) {
        let cycles = frontier - std::mem::replace(&mut self.charged_until, frontier);
        self.charge(pc, cycles, 1);
    }

    /// See [`Observer::repeated`](crate::spu::Observer::repeated).
    pub fn repeated(&mut self, charges: &[Charge], times: u64, frontier: Cycles) {
        for charge in charges {
            self.charge(charge.pc, Cycles(u64::from(charge.cycles) * times), times);
        }
        self.charged_until = frontier;
    }

    #[inline(always)]
    fn charge(&mut self, pc: u32, cycles: Cycles, instructions: u64) {
        let counts = &mut self.words[pc as usize / 4];
        if self.checkpoint.is_some() {
            self.undo.push((pc, *counts));
        }
        counts.cycles.0 += cycles.0;
        counts.instructions += instructions;
    }

    /// Makes the charges so far final, and those that follow subject to [`Profile::roll_back`].
    pub fn checkpoint(&mut self) {
        self.commit();
        self.checkpoint = Some(self.charged_until);
    }

    /// Makes the charges so far final, and those that follow too.
    pub fn commit(&mut self) {
        self.undo.clear();
        self.checkpoint = None;
    }

    /// Undoes the charges since the checkpoint.
    pub fn roll_back(&mut self) {
        for (pc, counts) in self.undo.drain(..).rev() {
            self.words[pc as usize / 4] = counts;
        }
        self.charged_until = self.checkpoint.take().unwrap_or(self.charged_until);
    }

    pub fn functions(&self, program: &Program) -> Vec<FunctionStats> {
        let mut by_name = BTreeMap::<String, Counts>::new();
        let words = (0..).step_by(4).zip(&self.words);
        let used = words.filter(|(_, word)| word.instructions > 0);
        let used: Vec<_> = used
            .map(|(address, word)| (program.function(LsAddr(address)), word))
            .collect();
        let start = |function: Option<&Function>| function.map(|it| it.range.start);
        for stretch in used.chunk_by(|one, next| start(one.0) == start(next.0)) {
            let name = stretch[0].0.map_or_else(|| UNNAMED.into(), Function::title);
            let total = by_name.entry(name).or_default();
            for (_, word) in stretch {
                total.cycles += word.cycles;
                total.instructions += word.instructions;
            }
        }
        let named = by_name.into_iter().map(
            |(
                name,
                Counts {
                    cycles,
                    instructions,
                },
            )| FunctionStats {
                name,
                cycles,
                instructions,
            },
        );
        let mut functions: Vec<_> = named.collect();
        functions.sort_by_key(|function| Reverse(function.cycles));
        functions
    }
}
