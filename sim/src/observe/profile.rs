//! Cycles by instruction, and from those by function.
//!
//! An instruction is charged with the wait before it issues and with any delay that it causes
//! afterwards, so a missed branch pays for its own miss.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use moc_isa::LOCAL_STORE_SIZE;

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
}

impl Profile {
    pub fn new() -> Profile {
        Profile {
            words: vec![Counts::default(); LOCAL_STORE_SIZE as usize / 4],
            charged_until: Cycles(0),
        }
    }

    /// Charges nobody with the time before `now`.
    pub fn skip_to(&mut self, now: Cycles) {
        self.charged_until = now;
    }

    #[inline(always)]
    pub fn issued(&mut self, pc: u32, frontier: Cycles) {
        let counts = &mut self.words[pc as usize / 4];
        counts.cycles += frontier - std::mem::replace(&mut self.charged_until, frontier);
        counts.instructions += 1;
    }

    pub fn functions(&self, program: &Program) -> Vec<FunctionStats> {
        let mut by_name = BTreeMap::<String, Counts>::new();
        for (address, word) in (0..)
            .step_by(4)
            .zip(&self.words)
            .filter(|(_, word)| word.instructions > 0)
        {
            let name = program
                .function(LsAddr(address))
                .map_or_else(|| UNNAMED.into(), Function::title);
            let total = by_name.entry(name).or_default();
            total.cycles += word.cycles;
            total.instructions += word.instructions;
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
