//! Scans: ⌈log₂ p⌉ steps of n bytes, each of which doubles the run of ranks that a rank's partial
//! result covers. Operands stay in the order of the ranks.

use super::*;

impl<S: Steps> Round<'_, S> {
    /// Returns the inclusive result, which an exclusive scan has in scratch memory.
    pub(crate) fn doubling_scan<'a>(
        &mut self,
        whole: Reduction<'a>,
        is_exclusive: bool,
    ) -> Outcome<View<'a>> {
        let (team, result, op) = (self.team, whole.result, whole.op);
        let mut room = |is_needed: bool| is_needed.then(|| self.steps.scratch(whole.operand));
        let run = room(is_exclusive).unwrap_or(Ok(result))?;
        let incoming = room(team.me > 0).unwrap_or(Ok(View::EMPTY))?;
        self.steps.copy(whole.operand, run);
        for distance in team.distances() {
            if team.me + distance < team.size {
                self.send(run, team.me + distance);
            }
            if team.me >= distance {
                self.receive_now(incoming, team.me - distance);
                self.steps.combine(op, incoming, run, run);
                match is_exclusive {
                    true if distance == 1 => self.steps.copy(incoming, result),
                    true => self.steps.combine(op, incoming, result, result),
                    false => {}
                }
            }
        }
        Ok(run)
    }
}
