//! The dissemination barrier: ⌈log₂ p⌉ steps of one empty message each way.
//!
//! In each step a rank receives from one that is twice as far away as the last. If p is a power of two,
//! it sends to that same rank, so that both directions can share a cache line.

use super::*;

impl<S: Steps> Round<'_, S> {
    #[cfg_attr(not(spu), inline(always))]
    pub(crate) fn dissemination_barrier(&mut self) {
        let (team, is_paired) = (self.team, self.team.size.is_power_of_two());
        if is_paired {
            self.steps.expect_mutual_traffic();
        }
        for distance in team.distances() {
            let (to, from) = match is_paired {
                true => (team.me ^ distance, team.me ^ distance),
                false => (team.ahead(distance), team.behind(distance)),
            };
            // The messages are the same either way, and an SPE has no room for an exchange's code.
            if cfg!(not(spu)) && is_paired {
                self.exchange(View::EMPTY, View::EMPTY, to);
            } else {
                self.send_in_turn(View::EMPTY, to);
                self.receive_now(View::EMPTY, from);
            }
        }
    }
}
