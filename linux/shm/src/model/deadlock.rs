//! Deadlock detection, and the wait states that follow it.

use std::cell::Cell;
use std::rc::Rc;

use moc_runtime::fabric::{Fabric, Offset, Order, Quad};
use moc_runtime::types::Rank;

use super::{AWAKE, RECEIVER, SENDER, SLEEPING, Small, TUNABLES, explore, job, poll, together};
use crate::shim::Options;
use crate::wait::deadlock::{Detector, mark_of};
use crate::wait::wait_state::DumpedState;
use crate::wait::{ASLEEP, SleepWord};

/// The first sleep of each wait times out, so that the rank marks itself as stuck.
const GETTING_STUCK: Options = Options {
    times_out_at: Some(ASLEEP),
    ..SLEEPING
};
/// Where the ranks leave each other numbers.
const PLACE: Offset = Small::<1>::GEOMETRY.status_array();

fn send(fabric: &mut Small<1>, peer: Rank, number: u32) {
    // SAFETY: nothing else uses the place.
    unsafe { fabric.publish(peer, PLACE, [Quad([number, 0, 0, 0])], Order::Any) }
}

/// Waits as the engine does. Returns false if the rank is asked for its wait state instead.
fn receive(fabric: &mut Small<1>, number: u32) -> bool {
    // SAFETY: it is a valid place.
    while unsafe { fabric.load(PLACE) }.0[0] != number {
        if fabric.idle() {
            return false;
        }
    }
    fabric.stop_idling();
    true
}

#[test]
fn a_deadlock_is_found_by_one_rank_even_if_both_get_stuck_at_once() {
    explore(GETTING_STUCK, || {
        let reporters = Rc::new(Cell::new(0));
        let [first, second] = job(TUNABLES).map(|mut fabric| {
            let reporters = reporters.clone();
            move || {
                assert!(!receive(&mut fabric, 1));
                reporters.update(|count| count + u32::from(fabric.is_reporter));
            }
        });
        together(first, second);
        assert_eq!(reporters.get(), 1);
    });
}

/// Each rank may get stuck while it waits for the other, and one may do so twice.
#[test]
fn ranks_that_answer_each_other_are_never_taken_for_deadlocked() {
    explore(GETTING_STUCK, || {
        let [mut first, mut second] = job(TUNABLES);
        let begin = move || {
            send(&mut first, RECEIVER, 1);
            assert!(receive(&mut first, 2));
            send(&mut first, RECEIVER, 3);
        };
        together(begin, || {
            assert!(receive(&mut second, 1));
            send(&mut second, SENDER, 2);
            assert!(receive(&mut second, 3));
        });
    });
}

/// One rank wakes the other, and then gets stuck itself, while a bridge reads their marks.
#[test]
fn two_equal_readings_never_show_a_mark_that_a_stuck_rank_has_cleared() {
    fn get_stuck(rank: &'static SleepWord) {
        let mut detector = Detector::new(rank);
        assert!(!detector.rest() && !detector.rest() && mark_of(rank).is_some());
    }
    explore(AWAKE, || {
        let ranks @ [woken, waker] = job::<1>(TUNABLES).map(|rank| &*rank.header().sleep);
        get_stuck(woken);
        let bridge = move || {
            let [first, second] = [(); 2].map(|()| ranks.map(mark_of));
            assert!(first != second || first.contains(&None));
        };
        together(bridge, || {
            woken.wake();
            get_stuck(waker);
        });
    });
}

#[test]
fn a_wait_state_is_read_whole() {
    explore(AWAKE, || {
        let [rank, _] = job::<1>(TUNABLES);
        let (dump, state) = (&rank.header().dump, || DumpedState::new(&[], None, "waits"));
        together(
            move || dump.write(&state()),
            || assert_eq!(poll(|| dump.read()), serde_json::to_vec(&state()).unwrap()),
        );
    });
}
