//! For ranks that take turns on the cores, and so should need few turns: one rank gets all p operands
//! of n bytes and combines them. They must be arrays.
//!
//! In *one step*, every rank does that, so that none needs more turns than the others. With more
//! ranks or bytes they meet at the first, in two steps.

use super::*;

impl<S: Steps> Round<'_, S> {
    #[inline(never)]
    pub(crate) fn one_step_allreduce(&mut self, whole: Reduction) -> Outcome {
        self.send_to_all(whole.operand);
        self.gather_and_fold(whole)
    }

    #[inline(never)]
    pub(crate) fn flat_allreduce(&mut self, whole: Reduction) -> Outcome {
        if self.team.me == 0 {
            self.gather_and_fold(whole)?;
            self.send_to_all(whole.result);
        } else {
            self.ask_first(whole.operand, whole.result);
        }
        Ok(())
    }

    #[inline(never)]
    pub(crate) fn flat_barrier(&mut self) {
        if self.team.me != 0 {
            return self.ask_first(View::EMPTY, View::EMPTY);
        }
        (1..self.team.size).for_each(|from| self.receive_now(View::EMPTY, from));
        self.send_to_all(View::EMPTY);
    }

    fn ask_first(&mut self, operand: View, result: View) {
        self.send_in_turn(operand, 0);
        self.steps.wait();
        self.receive_now(result, 0);
    }

    #[inline(always)]
    fn gather_and_fold(&mut self, whole: Reduction) -> Outcome {
        let (team, bytes) = (self.team, whole.operand.bytes());
        let all = (self.steps).scratch(whole.operand.shape_times(team.size as usize))?;
        let of = |member: u32| all.part(member as usize * bytes, bytes);
        self.steps.copy(whole.operand, of(team.me));
        team.others().for_each(|from| self.receive(of(from), from));
        self.steps.wait();
        self.fold_as_doubling(whole.op, of);
        self.steps.copy(of(0), whole.result);
        Ok(())
    }
}
