//! The dissemination barrier: ⌈log₂ p⌉ steps of one empty message each way.
//!
//! In each step a rank hears from one that is twice as far away as the last. If p is a power of two,
//! it tells that same rank, so that both directions can share a cache line.

use super::*;

impl<S: Steps> Round<'_, S> {
    #[cfg_attr(not(spu), inline(always))]
    pub(crate) fn dissemination_barrier(&mut self) {
        let team = self.team;
        // An SPE has no use for pairs, and no room for two loops.
        if cfg!(not(spu)) && team.size.is_power_of_two() {
            self.steps.expect_mutual_traffic();
            for distance in team.distances() {
                let exchange = self.with(team.me ^ distance, [View::EMPTY; 2]);
                self.steps.exchange(exchange);
            }
            return;
        }
        for distance in team.distances() {
            self.send_in_turn(View::EMPTY, team.ahead(distance));
            self.receive_now(View::EMPTY, team.behind(distance));
        }
    }
}
