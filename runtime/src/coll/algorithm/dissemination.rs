//! The dissemination barrier: ⌈log₂ p⌉ steps of one empty message each way.
//!
//! In each step a rank hears from one that is twice as far away as the last. If p is a power of two,
//! it tells that same rank, so that both directions can share a cache line.

use crate::coll::{Steps, Team};
use crate::datatype::View;

#[cfg_attr(not(spu), inline(always))]
pub fn barrier(steps: &mut impl Steps, team: &Team) {
    let (me, size) = (team.me, team.size);
    if size.is_power_of_two() {
        steps.expect_mutual_traffic();
    }
    let mut distance = 1;
    while distance < size {
        let (to, from) = match size.is_power_of_two() {
            true => (me ^ distance, me ^ distance),
            false => (team.after(me, distance), team.after(me, size - distance)),
        };
        steps.send_in_turn(View::EMPTY, team.at(to));
        steps.receive(View::EMPTY, team.at(from));
        steps.wait();
        distance *= 2;
    }
}
