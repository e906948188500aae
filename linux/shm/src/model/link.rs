//! The link between a rank and its bridge.

use std::time::Duration;

use moc_runtime::fabric::{Address, Offset, Transfer};

use super::{AWAKE, LINE, RECEIVER, SENDER, SLEEPING, Watched, explore, poll, together};
use crate::hosts::{Action, Link, Links, Outcome, Record, Writer};
use crate::shim::{self, SharedFile};

/// The links of a host with one rank, and both ends of its link.
fn host() -> (Links, &'static Link, Writer) {
    let links = Links::in_file(&SharedFile, 0..1).unwrap();
    (
        links.clone(),
        links.of(SENDER).unwrap(),
        Writer::new(links, SENDER, None),
    )
}

fn record(action: Action) -> Record {
    Record {
        from: SENDER,
        to: RECEIVER,
        action,
    }
}

/// Four records fill the ring, so the fifth overwrites the first.
#[test]
fn a_record_is_written_before_it_is_taken_and_taken_before_it_is_overwritten() {
    static PAYLOAD: [u8; 32 * 1024 - 16] = [1; _];
    let numbered = |number| record(Action::Write(Offset(number), &PAYLOAD));
    explore(AWAKE, move || {
        let (_, link, mut writer) = host();
        let write = move || {
            (0..5).for_each(|number| writer.append(numbered(number)));
            writer.show();
        };
        together(write, || {
            let mut taken = 0;
            poll(|| {
                if !link.is_empty() {
                    link.drain(|record, _| {
                        assert!(record == numbered(taken), "record {taken} is wrong");
                        taken += 1;
                    });
                }
                (taken == 5).then_some(())
            });
        });
    });
}

#[test]
fn a_record_wakes_the_bridge() {
    explore(SLEEPING, || {
        let (links, link, mut writer) = host();
        let write = move || {
            writer.append(record(Action::Note(b"")));
            writer.show();
        };
        together(write, || {
            poll(|| {
                links.sleep(Duration::MAX);
                (!link.is_empty()).then_some(())
            });
        });
    });
}

/// The bridge's success with the third get does not hide its failure with the second.
#[test]
fn a_get_ends_after_its_payload_has_come_and_with_its_own_outcome() {
    explore(AWAKE, || {
        let ((_, link, mut writer), room) = (host(), Watched::new(1));
        let get = record(Action::Get {
            source: Address(0),
            target: Address(0),
            bytes: 1,
        });
        let ids = [(); 3].map(|()| writer.start_get(get));
        let bridge = move || {
            room.write(0);
            [true, false, true]
                .into_iter()
                .for_each(|it| link.end_get(it));
        };
        together(bridge, || {
            let end =
                |id| poll(|| Some(writer.test(id)).filter(|&it| it != Transfer::UnderWay(id)));
            assert_eq!(end(ids[0]), Transfer::Complete);
            room.assert_holds(0);
            assert_eq!(end(ids[1]), Transfer::Refused);
        });
    });
}

#[test]
fn a_staging_buffer_is_the_ranks_only_while_the_bridges_request_is_pending() {
    explore(AWAKE, || {
        let ((links, link, writer), payload) = (host(), Watched::new(1));
        payload.write(0);
        let source = Address(payload.0.address.expose_provenance() as u64);
        together(
            move || _ = writer.serve_copy_request(),
            // SAFETY: this is the one bridge, and the payload fills the chunk.
            || unsafe {
                let chunk = &mut links.staging_buffers().next().unwrap()[..LINE];
                let watched = Watched(moc_runtime::types::Data::raw(chunk.as_mut_ptr(), LINE));
                watched.write(1);
                assert!(links.request_copy(
                    link,
                    source,
                    shim::shared_bytes_mut(watched.0.address, LINE)
                ));
                let outcome =
                    poll(|| Some(link.copy_outcome(true)).filter(|&it| it != Outcome::Pending));
                watched.assert_holds(if outcome == Outcome::Copied { 0 } else { 1 });
            },
        );
    });
}
