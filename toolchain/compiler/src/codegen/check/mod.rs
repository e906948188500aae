//! Checks schedules and register allocation, by other means than those that made them.
//!
//! A function is run before a pass and after it, along the same paths, on symbolic values. At each
//! branch and at the end, both runs must test or return the same values and must have made the same
//! calls, stores and channel accesses. The checker knows nothing of dependence graphs, stages or
//! live ranges. It shares only the table of what each callee overwrites, and the program's word on
//! which objects and alias classes are apart.

mod machine;
#[cfg(test)]
mod tests;

use super::allocate::Clobbers;
use super::mir::{Block, BlockId, Function, Inst, Opcode};
use crate::ir::Table;
use machine::{Machine, Symbolic, mix};

/// How many paths are followed through a function.
const PATHS: u64 = 64;
/// A path ends after this many blocks, beyond twice as many as the function has.
const LONGEST_PATH: usize = 200;

/// The exit of a block that does not simply jump: what had happened by then, and the edge taken.
struct Observation {
    state: Symbolic,
    edge: usize,
}

/// A function as it was before some passes.
pub struct Checker<'a> {
    original: Function,
    clobbers: &'a Clobbers,
    compares_saved_registers: bool,
}

impl<'a> Checker<'a> {
    /// Makes the function's undefined values zero, since any two would compare as different.
    pub fn before(function: &mut Function, clobbers: &'a Clobbers) -> Self {
        for inst in function
            .blocks
            .values_mut()
            .flat_map(|block| &mut block.body)
        {
            if inst.opcode == Opcode::Undefined {
                *inst = Inst::splat(0).defining(inst.results[0]);
            }
        }
        Self {
            original: function.clone(),
            clobbers,
            compares_saved_registers: false,
        }
    }

    /// For a function that has its prologue and epilogues.
    pub fn with_saved_registers(self) -> Self {
        Self {
            compares_saved_registers: true,
            ..self
        }
    }

    /// Fails if `function`, which `pass` has made, does not do what the original did.
    pub fn verify(&self, function: &Function, pass: &str) -> Result<(), String> {
        let mut visits: Table<BlockId, Vec<u32>> = self
            .original
            .blocks
            .values()
            .map(|block| vec![0; block.edges.len()])
            .collect();
        for path in 0..PATHS {
            let expected = self.record(path, &mut visits);
            if let Err(step) = self.replay(function, &expected) {
                return Err(format!(
                    "internal error: {pass} changed what it does, by branch {step} of the checker's path {path}"
                ));
            }
        }
        Ok(())
    }

    /// Runs the original. Even paths take the edges that have been taken least, to reach all the
    /// code; odd ones go by the odds, and so stay in loops for a while.
    fn record(&self, path: u64, visits: &mut Table<BlockId, Vec<u32>>) -> Vec<Observation> {
        let mut observations = Vec::new();
        let blocks = &self.original.blocks;
        self.run(
            &self.original,
            2 * blocks.len() + LONGEST_PATH,
            |id, state| {
                let chance = mix((path, observations.len()));
                let counts = &mut visits[id];
                let edge = match path % 2 {
                    0 => (0..counts.len()).min_by_key(|&edge| (counts[edge], mix((chance, edge)))),
                    _ => edge_by_odds(&blocks[id], chance),
                };
                edge.inspect(|&edge| counts[edge] += 1);
                observations.push(Observation {
                    state,
                    edge: edge.unwrap_or(0),
                });
                edge
            },
        );
        observations
    }

    /// Runs the new function. An error is the number of the first observation that differs.
    fn replay(&self, function: &Function, expected: &[Observation]) -> Result<(), usize> {
        let mut matched = 0;
        self.run(
            function,
            (expected.len() + 1) * function.blocks.len(),
            |_, state| {
                let observation = expected.get(matched).filter(|it| it.state == state)?;
                matched += 1;
                Some(observation.edge)
            },
        );
        if matched == expected.len() {
            Ok(())
        } else {
            Err(matched)
        }
    }

    /// Runs at most `length` blocks. `choose` sees each exit but a jump, and gives the edge to take.
    fn run(
        &self,
        function: &Function,
        length: usize,
        mut choose: impl FnMut(BlockId, Symbolic) -> Option<usize>,
    ) {
        let mut machine = Machine::entering(function, self.clobbers);
        let mut id = function.entry;
        for _ in 0..length {
            let block = &function.blocks[id];
            block.body.iter().for_each(|inst| machine.execute(inst));
            let edge = match block.exit.opcode {
                Opcode::Jump => Some(0),
                _ => choose(
                    id,
                    machine.observe(&block.exit, self.compares_saved_registers),
                ),
            };
            let Some(edge) = edge.and_then(|edge| block.edges.get(edge)) else {
                return;
            };
            machine.assign(&function.blocks[edge.target].params, &edge.args);
            id = edge.target;
        }
    }
}

fn edge_by_odds(block: &Block, chance: Symbolic) -> Option<usize> {
    let mut left = f32::from(chance as u16) / f32::from(u16::MAX);
    let chosen = block.edges.iter().position(|edge| {
        left -= edge.probability;
        left <= 0.0
    });
    chosen.or(block.edges.len().checked_sub(1))
}
