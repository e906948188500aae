//! Allreduce in one step: each rank sends n bytes to every other, and combines all p operands itself.
//!
//! Ranks that take turns on the cores then need one turn each, and none needs more than the others.
//! The operand must be an array.

use super::flat::Operands;
use crate::coll::operands::Reduction;
use crate::coll::steps::Outcome;
use crate::coll::{Steps, Team};

#[inline(never)]
pub fn all_reduce(steps: &mut impl Steps, team: &Team, whole: Reduction) -> Outcome {
    let operands = Operands::new(steps, team, whole)?;
    team.others()
        .for_each(|to| steps.send(whole.operand, team.at(to)));
    operands.collect_and_fold(steps, team, whole);
    Ok(())
}
