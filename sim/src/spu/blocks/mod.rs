//! Running hot code a block at a time, with the same result as the interpreter.
//!
//! The timing of a run of instructions depends only on the pipeline's state at its start and on the
//! way that each goes. So it is worked out once and remembered, as in FastSim (Schnarr and Larus,
//! 1998), and from then on the instructions are carried out with no timing work. On x86-64 the
//! blocks that run most are also translated to the host's machine code.
//!
//! Whenever [`Blocks::run`] returns, the SPU is just as the interpreter would have left it.

mod block;
mod graph;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
#[path = "x86/mod.rs"]
mod native;
#[cfg(not(target_arch = "x86_64"))]
#[path = "untranslated.rs"]
mod native;

use self::graph::Graph;
use super::{Observer, Spu, interpret};
use crate::Cycles;

/// Going from the interpreter to blocks and back costs as much as interpreting about this many
/// cycles, so the interpreter runs that long between two tries.
const SWITCH_CYCLES: u32 = 128;
/// Blocks pay in loops, and hardly in the code between two uses of a channel. So they are tried only
/// when the SPU has run by itself for this long, and may do so for as long again.
const QUIET_CYCLES: u32 = 512;
/// Once the blocks take about this much memory, they are dropped and learnt anew.
const MOST_BYTES: usize = 16 << 20;

/// How hot code must be before more is spent on it, and what may be spent.
#[derive(Clone, Copy)]
pub struct Thresholds {
    /// How often the interpreter pauses at an address before blocks are looked for there.
    pauses: u8,
    /// How often a state is reached in vain before a block is recorded from it.
    visits: u32,
    /// How often a block runs before it is translated.
    runs: u32,
    allows_avx512: bool,
}

impl Thresholds {
    /// Code that runs a few hundred times in all, as much of MPI does, is quicker interpreted.
    pub const USUAL: Thresholds = Thresholds {
        pauses: 128,
        visits: 16,
        runs: 64,
        allows_avx512: true,
    };

    pub fn low(allows_avx512: bool) -> Thresholds {
        Thresholds {
            pauses: 1,
            visits: 2,
            runs: 4,
            allows_avx512,
        }
    }
}

/// What one SPU has learnt about its code.
pub struct Blocks {
    thresholds: Thresholds,
    /// By address. Words far apart share a count, which only makes them hot sooner.
    pauses: Box<[u8; 1 << 13]>,
    graph: Graph,
}

impl Blocks {
    pub fn new(thresholds: Thresholds) -> Blocks {
        Blocks {
            thresholds,
            pauses: bytemuck::zeroed_box(),
            graph: Graph::new(thresholds),
        }
    }

    /// Drops all blocks.
    pub fn clear(&mut self) {
        self.graph = Graph::new(self.thresholds);
    }

    /// Does what [`Spu::run`] does, for an observer that does not look at accesses, and always
    /// [watches](Observer::watches) the same addresses. `last_control` is when the SPU last came to
    /// an instruction that it cannot run by itself.
    #[inline]
    pub fn run(
        &mut self,
        spu: &mut Spu,
        last_control: Cycles,
        horizon: Cycles,
        observer: &mut impl Observer,
    ) -> Option<Cycles> {
        loop {
            let pause =
                (Cycles(spu.pipeline.next()) + SWITCH_CYCLES).max(last_control + QUIET_CYCLES);
            if pause + QUIET_CYCLES >= horizon {
                return spu.run(horizon, observer);
            }
            if let Some(unfinished) = interpret::run(spu, horizon, pause, observer) {
                return Some(unfinished);
            }
            if spu.due() >= horizon {
                return None;
            }
            let pauses = &mut self.pauses[spu.pc as usize / 4 % self.pauses.len()];
            if *pauses < self.thresholds.pauses {
                *pauses += 1;
            } else {
                if self.graph.bytes() > MOST_BYTES {
                    self.clear();
                }
                self.graph.run(spu, horizon, observer);
            }
        }
    }
}
