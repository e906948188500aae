//! The cooperative copy, and its copy request.

use std::rc::Rc;

use moc_runtime::fabric::capability::CooperativeCopy;
use moc_runtime::fabric::{Fabric, Transfer};

use super::{AWAKE, SENDER, TUNABLES, Watched, explore, job, poll, spawn, together};
use crate::transfer::{Outcome, Span};

/// The sender looks for a request before it is posted, while it is, or after it has been withdrawn.
#[test]
fn a_cooperative_copy_fills_the_buffer_whoever_copies_its_second_half() {
    explore(AWAKE, || {
        let [mut sender, mut receiver] = job::<1>(TUNABLES);
        let [payload, room] = [Watched::new(2), Watched::new(2)];
        payload.write(0);
        let from = sender.address_of(payload.0.address);
        together(
            move || _ = sender.serve_copy_request(),
            || {
                room.write(1);
                receiver.expect_cooperation(true);
                // SAFETY: the payload and the room have one size.
                let transfer = unsafe { receiver.start_get(SENDER, from, room.0) };
                assert_eq!(transfer, Transfer::Complete);
                room.assert_holds(0);
                room.write(2);
            },
        );
    });
}

#[test]
fn the_requests_of_two_receivers_are_never_mixed() {
    let span = |number: u32| Span {
        process: number,
        from: number.into(),
        to: number.into(),
        bytes: number.into(),
    };
    explore(AWAKE, move || {
        let [sender, _] = job::<1>(TUNABLES);
        let request = &sender.header().copy_request;
        let served = Rc::new(std::cell::Cell::new(0));
        let receivers = [1, 2].map(|number| {
            let served = served.clone();
            // SAFETY: the sender below copies nothing.
            spawn(move || unsafe {
                if request.post(span(number)) {
                    let outcome =
                        poll(|| Some(request.outcome(true)).filter(|&it| it != Outcome::Pending));
                    assert_eq!(outcome == Outcome::Copied, served.get() == number);
                }
            })
        });
        request.serve(|found| {
            assert_eq!(found, span(found.process));
            served.replace(found.process) == 0
        });
        receivers
            .into_iter()
            .for_each(|thread| thread.join().unwrap());
    });
}
