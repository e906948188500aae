//! Scans: ⌈log₂ p⌉ steps of n bytes, each of which doubles the run of ranks that a rank's partial
//! result covers. Operands stay in the order of the ranks.

use crate::coll::operands::Reduction;
use crate::coll::steps::Outcome;
use crate::coll::{Steps, Team};
use crate::datatype::View;

/// Returns the inclusive result, which an exclusive scan has in scratch memory.
pub fn scan<'a>(
    steps: &mut impl Steps,
    team: &Team,
    whole: Reduction<'a>,
    is_exclusive: bool,
) -> Outcome<View<'a>> {
    let (
        me,
        Reduction {
            operand,
            result,
            op,
        },
    ) = (team.me, whole);
    let run = if is_exclusive {
        steps.scratch(operand)?
    } else {
        result
    };
    let incoming = if me > 0 {
        steps.scratch(operand)?
    } else {
        View::EMPTY
    };
    steps.copy(operand, run);
    let mut distance = 1;
    while distance < team.size {
        if me + distance < team.size {
            steps.send(run, team.at(me + distance));
        }
        if me >= distance {
            steps.receive(incoming, team.at(me - distance));
            steps.wait();
            steps.combine(op, incoming, run, run);
            match is_exclusive {
                true if distance == 1 => steps.copy(incoming, result),
                true => steps.combine(op, incoming, result, result),
                false => {}
            }
        }
        distance *= 2;
    }
    Ok(run)
}
