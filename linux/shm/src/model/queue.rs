//! The queues and the status array.

use moc_runtime::fabric::Fabric;
use moc_runtime::types::{Element, MatchBits};
use moc_runtime::wire::{
    Acknowledgement, Channel, Consumer, Envelope, INLINE_BYTES, Kind, Producer, StatusArray,
};

use super::{
    AWAKE, LINE, RECEIVER, SENDER, Small, TUNABLES, Watched, connected, explore, explore_connected,
    payload, poll, together,
};

fn push<const N: u32>(fabric: &mut Small<N>, producer: &mut Producer, kind: Kind, number: u8) {
    let (payload, bytes) = (
        payload(number),
        if kind.uses_ring() { LINE } else { INLINE_BYTES },
    );
    let mut envelope = Envelope::new(kind, MatchBits::default(), Element::U8, bytes);
    // SAFETY: the peer is a rank of the job, and the payload is as long as the envelope says.
    unsafe {
        let channel = &mut Channel::new(fabric, RECEIVER);
        if !kind.uses_ring() {
            envelope.copy_in(payload.as_ptr(), bytes);
        }
        poll(|| producer.has_room(channel, &envelope).then_some(()));
        producer.push(channel, &envelope, payload.as_ptr());
    }
}

/// Takes the next message, and checks that it is this one, and whole.
fn pop<const N: u32>(fabric: &mut Small<N>, consumer: &mut Consumer, number: u8) {
    // SAFETY: the peer is a rank of the job.
    let channel = &mut unsafe { Channel::new(fabric, SENDER) };
    let envelope = poll(|| consumer.peek(channel));
    let (mut copy, bytes, at) = (
        [0; LINE],
        envelope.bytes(),
        consumer.payload(channel, &envelope),
    );
    // SAFETY: no message is longer than the room for it.
    unsafe {
        match envelope.kind().uses_ring() {
            true => channel.fabric.read(at, copy.as_mut_ptr(), bytes),
            false => envelope.copy_out(copy.as_mut_ptr(), bytes),
        }
    }
    assert!(
        bytes > 0 && copy[..bytes] == payload(number)[..bytes],
        "message {number} is {copy:?}"
    );
    consumer.pop(channel, &envelope);
}

fn send_all<const N: u32, const COUNT: u8, const IS_EAGER: bool>(mut fabric: Small<N>) {
    let (mut producer, kind) = (
        Producer::default(),
        if IS_EAGER { Kind::EAGER } else { Kind::INLINE },
    );
    (0..COUNT).for_each(|number| push(&mut fabric, &mut producer, kind, number));
}

fn receive_all<const N: u32, const COUNT: u8>(mut fabric: Small<N>) {
    let mut consumer = Consumer::default();
    (0..COUNT).for_each(|number| pop(&mut fabric, &mut consumer, number));
    // SAFETY: the peer is a rank of the job.
    let channel = &mut unsafe { Channel::new(&mut fabric, SENDER) };
    assert!(consumer.peek(channel).is_none(), "a message has come twice");
}

/// Three passes round the smaller queue, so that a sequence number comes again.
#[test]
fn envelopes_arrive_once_whole_and_in_order_through_a_full_queue() {
    explore_connected(AWAKE, send_all::<1, 3, false>, receive_all::<1, 3>);
    explore_connected(AWAKE, send_all::<2, 3, false>, receive_all::<2, 3>);
}

/// The fifth payload overwrites the first.
#[test]
fn a_payload_is_written_before_it_is_read_and_read_before_it_is_overwritten() {
    explore_connected(AWAKE, send_all::<1, 5, true>, receive_all::<1, 5>);
}

/// The receiver reads the sender's buffer before it acknowledges, as in a single copy. An old
/// acknowledgement that passed for the new message's would let the sender overwrite it too soon.
#[test]
fn a_reused_message_id_is_not_taken_until_its_new_message_is() {
    explore(AWAKE, || {
        let ([mut sender, mut receiver], buffer) = (connected::<2>(TUNABLES), Watched::new(1));
        // Every rank's first ID is the same.
        // SAFETY: the array is this fabric's only one.
        let first = unsafe { StatusArray::default().take(&mut receiver, 0) }.unwrap();
        let send = move || {
            let (mut producer, mut ids) = (Producer::default(), StatusArray::default());
            for number in 0..2 {
                buffer.write(number);
                // SAFETY: as above, and the ID is released once it has been acknowledged.
                unsafe {
                    assert_eq!(ids.take(&mut sender, 0), Some(first));
                    push(&mut sender, &mut producer, Kind::INLINE, number);
                    poll(|| first.acknowledgement(&mut sender));
                    ids.release(&mut sender, first);
                }
            }
        };
        together(send, || {
            let mut consumer = Consumer::default();
            for number in 0..2 {
                pop(&mut receiver, &mut consumer, number);
                buffer.assert_holds(number);
                // SAFETY: the sender waits for just that.
                unsafe {
                    first.acknowledge(
                        &mut Channel::new(&mut receiver, SENDER),
                        Acknowledgement::Taken,
                    )
                };
            }
        });
    });
}
