//! Whole sends and receives, through the runtime's engine.

use moc_runtime::p2p::{Endpoint, Engine, Mode};
use moc_runtime::tunables::Tunables;
use moc_runtime::types::Data;
use moc_runtime::wire::INLINE_BYTES;

use super::{
    AWAKE, RECEIVER, SENDER, SLEEPING, Small, TUNABLES, connected, explore, job, payload, together,
};

type SmallEngine<const N: u32> = Engine<Endpoint<Small<N>>>;

fn engine<const N: u32>(fabric: Small<N>) -> SmallEngine<N> {
    Engine::new(Endpoint::new(fabric))
}

fn peer_of<const N: u32>(engine: &SmallEngine<N>) -> u32 {
    SENDER.0 + RECEIVER.0 - engine.rank().0
}

fn send<const N: u32>(engine: &SmallEngine<N>, number: u8, mode: Mode) {
    let (mut payload, to) = (payload(number), engine.world().to(peer_of(engine), 0));
    // SAFETY: the payload is that long.
    unsafe { engine.send_array(Data::raw(payload.as_mut_ptr(), INLINE_BYTES), to, mode) }.unwrap();
}

fn receive<const N: u32>(engine: &SmallEngine<N>, number: u8) {
    let (mut room, from) = (
        [0; INLINE_BYTES],
        engine.world().from(Some(peer_of(engine)), Some(0)),
    );
    // SAFETY: the room is that long.
    let status = unsafe { engine.receive_array(Data::raw(room.as_mut_ptr(), INLINE_BYTES), from) };
    assert_eq!(
        (&room[..], status.error),
        (&payload(number)[..INLINE_BYTES], None)
    );
}

/// Sends so many messages through a queue of one, from the job's start, to ranks that sleep at once.
fn explore_sleeping(count: u8, mode: Mode) {
    explore(SLEEPING, move || {
        let [sender, receiver] = job::<1>(Tunables {
            fastbox: 0,
            ..TUNABLES
        })
        .map(engine);
        together(
            move || (0..count).for_each(|number| send(&sender, number, mode)),
            || (0..count).for_each(|number| receive(&receiver, number)),
        );
    });
}

#[test]
fn a_message_and_its_doorbell_wake_a_receiver() {
    explore_sleeping(1, Mode::Standard);
}

#[test]
fn credit_wakes_a_sender_whose_queue_is_full() {
    explore_sleeping(2, Mode::Standard);
}

#[test]
fn an_acknowledgement_wakes_a_synchronous_sender() {
    explore_sleeping(1, Mode::Synchronous);
}

/// After a first exchange, a question goes into the fastbox and the queue, and so does its answer;
/// a second answer goes only into the queue. A receive may find each in the fastbox or in the
/// queue, and must get each once and in order.
#[test]
fn the_fastest_receive_takes_each_message_once_from_the_fastbox_or_the_queue() {
    explore(AWAKE, || {
        let [asker, answerer] = connected::<4>(Tunables {
            spin_count: usize::MAX,
            ..TUNABLES
        })
        .map(engine);
        for (from, to) in [(&asker, &answerer), (&answerer, &asker)] {
            send(from, 0, Mode::Standard);
            receive(to, 0);
        }
        let ask = move || {
            send(&asker, 1, Mode::Standard);
            receive(&asker, 2);
            receive(&asker, 3);
        };
        together(ask, || {
            receive(&answerer, 1);
            send(&answerer, 2, Mode::Standard);
            send(&answerer, 3, Mode::Standard);
        });
    });
}
