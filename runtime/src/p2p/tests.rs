//! The protocols and the rules of matching, over the in-memory fabric.

use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;

use super::*;
use crate::datatype::{Block, Buffer, Datatype};
use crate::fabric::memory::{self, MemoryFabric};
use crate::types::{Destination, Element, Error, Pattern};

type TestEngine = Engine<Endpoint<MemoryFabric>>;

/// One size for each protocol: inline, eager, an RTS that is got at once, and one that is not.
const SIZES: [usize; 5] = [0, 8, 200, 5000, 40_000];

fn payload(seed: usize, bytes: usize) -> Vec<Cell<u8>> {
    (0..bytes)
        .map(|index| Cell::new((seed + index % 251) as u8))
        .collect()
}

fn bytes(cells: &[Cell<u8>]) -> Buffer {
    // SAFETY: each test keeps its cells until its requests have ended.
    unsafe {
        Buffer::new(
            cells.as_ptr().cast_mut().cast(),
            cells.len(),
            Datatype::Basic(Element::U8),
        )
    }
}

/// A rank that sends to itself, so that a test decides the order of everything.
fn alone(refuses_gets: bool) -> TestEngine {
    let mut fabric = memory::job(1).remove(0);
    fabric.refuses_gets = refuses_gets;
    Engine::new(Endpoint::new(fabric))
}

fn to(engine: &TestEngine, tag: i32) -> Destination {
    engine.world().to(0, tag)
}

fn from(engine: &TestEngine, tag: Option<i32>) -> Pattern {
    engine.world().from(Some(0), tag)
}

#[test]
fn every_protocol_keeps_payload_and_order_whichever_end_comes_first() {
    for (refuses_gets, is_posted) in [(false, false), (false, true), (true, false), (true, true)] {
        let engine = alone(refuses_gets);
        let sizes = SIZES.iter().cycle().take(20).enumerate();
        let payloads: Vec<_> = sizes.map(|(seed, &size)| payload(seed, size)).collect();
        let rooms: Vec<_> = payloads
            .iter()
            .map(|it| vec![Cell::new(0); it.len()])
            .collect();
        let send = |it: &Vec<_>| {
            engine
                .start_send(&bytes(it), to(&engine, 1), Mode::Standard)
                .unwrap()
        };
        let receive = |it: &Vec<_>| {
            engine
                .start_receive(&bytes(it), from(&engine, None))
                .unwrap()
        };

        let mut requests: Vec<_> = rooms.iter().filter(|_| is_posted).map(receive).collect();
        requests.extend(payloads.iter().map(send));
        (0..50).for_each(|_| engine.progress());
        requests.extend(rooms.iter().filter(|_| !is_posted).map(receive));
        assert!(
            requests
                .into_iter()
                .all(|it| engine.finish(it).error.is_none())
        );
        assert_eq!(rooms, payloads);
    }
}

#[test]
fn a_get_goes_on_while_the_rank_does_other_things() {
    let (engine, data, room) = (alone(false), payload(1, 40_000), payload(0, 40_000));
    let receive = engine
        .start_receive(&bytes(&room), from(&engine, None))
        .unwrap();
    let send = engine
        .start_send(&bytes(&data), to(&engine, 1), Mode::Standard)
        .unwrap();
    engine.progress();
    assert!(!engine.is_done(&receive) && !engine.is_done(&send));
    assert_eq!(
        (engine.finish(receive).bytes, engine.finish(send).bytes),
        (40_000, 0)
    );
    assert_eq!(room, data);
}

#[test]
fn a_blocking_receive_never_overtakes_a_posted_one() {
    let engine = alone(false);
    let ([first, second], [early, late]) = (
        [1, 2].map(|it| payload(it, 8)),
        [0, 0].map(|it| payload(it, 8)),
    );
    for pattern in [
        from(&engine, Some(1)),
        from(&engine, None),
        engine.world().from(None, Some(1)),
    ] {
        let posted = engine.start_receive(&bytes(&early), pattern).unwrap();
        for data in [&first, &second] {
            engine
                .send(&bytes(data), to(&engine, 1), Mode::Standard)
                .unwrap();
        }
        engine.receive(&bytes(&late), from(&engine, Some(1)));
        engine.finish(posted);
        assert_eq!((&early, &late), (&first, &second));
    }
}

#[test]
fn a_long_message_fills_a_short_buffer_and_nothing_beyond() {
    for (size, refuses_gets) in SIZES[1..]
        .iter()
        .flat_map(|&size| [(size, false), (size, true)])
    {
        let (engine, data, room) = (alone(refuses_gets), payload(1, size), payload(0, size));
        let send = engine
            .start_send(&bytes(&data), to(&engine, 1), Mode::Standard)
            .unwrap();
        let status = engine.receive(&bytes(&room[..5]), from(&engine, None));
        engine.finish(send);
        assert_eq!(
            status.error,
            Some(Error::Truncated {
                bytes: size,
                capacity: 5
            })
        );
        assert_eq!(
            (&room[..5], &room[5..]),
            (&data[..5], &payload(0, size)[5..])
        );
    }
}

#[test]
fn sends_are_cancelled_in_any_order_wherever_they_wait() {
    let (engine, data) = (alone(false), payload(1, 600));
    let start = |it| {
        engine
            .start_send(&bytes(it), to(&engine, 1), Mode::Synchronous)
            .unwrap()
    };
    let sends: Vec<_> = data.chunks(1).map(start).collect();
    // Some have arrived, some are in the queue, and the rest are in the backlog.
    (0..20).for_each(|_| engine.progress());
    let is_kept = |index: usize| index.is_multiple_of(7);
    for index in (0..sends.len())
        .map(|it| it * 77 % sends.len())
        .filter(|&it| !is_kept(it))
    {
        engine.cancel(&sends[index]);
    }
    (0..600).for_each(|_| engine.progress());
    for (index, send) in sends.into_iter().enumerate() {
        if is_kept(index) {
            let room = payload(0, 1);
            engine.receive(&bytes(&room), from(&engine, None));
            assert_eq!(room[0], data[index]);
        }
        assert_eq!(engine.finish(send).is_cancelled, !is_kept(index));
    }
    assert_eq!(engine.try_probe(from(&engine, None)), None);
}

#[test]
fn a_cancelled_receive_leaves_its_message_to_the_next() {
    let (engine, data, rooms) = (alone(false), payload(1, 1), payload(9, 3));
    let receives: Vec<_> = (rooms.chunks(1))
        .map(|it| {
            engine
                .start_receive(&bytes(it), from(&engine, Some(1)))
                .unwrap()
        })
        .collect();
    [1, 0]
        .iter()
        .for_each(|&index| engine.cancel(&receives[index]));
    engine
        .send(&bytes(&data), to(&engine, 1), Mode::Standard)
        .unwrap();
    let cancelled: Vec<_> = receives
        .into_iter()
        .map(|it| engine.finish(it).is_cancelled)
        .collect();
    assert_eq!((cancelled, rooms[2].get()), (vec![true, true, false], 1));
}

#[test]
fn a_detached_receive_keeps_its_datatype_and_unpacks() {
    let (engine, data, room) = (alone(false), payload(1, 3), payload(100, 6));
    let every_other = Block {
        offset: 0,
        rows: 3,
        stride: 2,
        length: 1,
        item: Datatype::Basic(Element::U8),
    };
    // SAFETY: the room has those bytes, and outlives the receive.
    let strided = unsafe {
        Buffer::new(
            room.as_ptr().cast_mut().cast(),
            1,
            Datatype::of(vec![every_other]).unwrap(),
        )
    };
    engine.detach(engine.start_receive(&strided, from(&engine, None)).unwrap());
    drop(strided);
    engine
        .send(&bytes(&data), to(&engine, 1), Mode::Synchronous)
        .unwrap();
    assert_eq!(room, [1, 101, 2, 103, 3, 105].map(Cell::new));
}

#[test]
fn a_matched_message_is_no_other_receives() {
    let (engine, data, rooms) = (alone(false), payload(1, 2), payload(9, 2));
    (data.chunks(1)).for_each(|it| {
        engine
            .send(&bytes(it), to(&engine, 1), Mode::Buffered)
            .unwrap()
    });
    assert_eq!(engine.probe(from(&engine, None)).bytes, 1);
    let first = engine.match_message(from(&engine, None)).unwrap();
    engine.receive(&bytes(&rooms[1..]), from(&engine, None));
    engine.finish(engine.start_matched(&bytes(&rooms[..1]), first).unwrap());
    assert_eq!(rooms, data);
}

/// Two ranks that take turns on one thread.
fn pair() -> [TestEngine; 2] {
    let mut fabrics = memory::job(2).into_iter();
    core::array::from_fn(|_| Engine::new(Endpoint::new(fabrics.next().unwrap())))
}

fn bytes_got(engine: &TestEngine) -> usize {
    // SAFETY: the closure does not use the engine.
    unsafe { engine.with_transport(|it| it.fabric().bytes_got) }
}

/// The first `length` of every `stride` cells.
fn rows_of(length: usize, stride: usize, cells: &[Cell<u8>]) -> Buffer {
    let (rows, item) = (cells.len() / stride, Datatype::Basic(Element::U8));
    let block = Block {
        offset: 0,
        rows,
        stride: stride as isize,
        length,
        item,
    };
    // SAFETY: the cells have those bytes, and outlive the requests.
    unsafe {
        Buffer::new(
            cells.as_ptr().cast_mut().cast(),
            1,
            Datatype::of(vec![block]).unwrap(),
        )
    }
}

#[test]
fn a_receiver_that_has_asked_for_chunks_gets_what_its_sender_leaves_undone() {
    let engines = pair();
    let (data, turns) = ([1, 2].map(|it| payload(it, 40_000)), [0, 1, 2, 3, 9, 200]);
    for turns in turns.into_iter().chain(turns) {
        let (rooms, before) = ([0, 0].map(|it| payload(it, 50_000)), bytes_got(&engines[0]));
        let [(first_receive, first_send), (second_receive, second_send)] = [0, 1].map(|me| {
            let (engine, other) = (&engines[me], 1 - me as u32);
            let receive = engine.start_receive(
                &rows_of(4, 5, &rooms[me]),
                engine.world().from(Some(other), None),
            );
            let send = engine.start_send(
                &bytes(&data[me]),
                engine.world().to(other, 1),
                Mode::Standard,
            );
            (receive.unwrap(), send.unwrap())
        });
        (0..turns).for_each(|_| engines.iter().for_each(|it| _ = it.advance()));
        // From here on, the other rank makes no call while one waits.
        engines[0].finish(first_receive);
        engines[1].finish(second_receive);
        engines[0].finish(first_send);
        engines[1].finish(second_send);
        for (room, sent) in rooms.iter().zip(data.iter().rev()) {
            assert!(room.chunks(5).flat_map(|it| &it[..4]).eq(sent));
        }
        let got = bytes_got(&engines[0]) - before;
        assert!(match turns {
            0 => got == 40_000,
            9 => 0 < got && got < 40_000,
            200 => got == 0,
            _ => true,
        });
    }
}

#[test]
fn long_strided_items_are_packed_and_unpacked_as_they_travel() {
    let every = |stride, cells: &[_]| rows_of(3, stride, cells);
    for (from, to, rows) in [
        (5, 7, 9000),
        (3, 7, 9000),
        (5, 3, 9000),
        (5, 7, 2),
        (5, 7, 60),
        (5, 7, 9001),
    ] {
        let (data, room) = (payload(1, from * rows), payload(0, to * 9000));
        let mut expected = room.clone();
        (expected.chunks_mut(to).zip(data.chunks(from)))
            .for_each(|(a, b)| a[..3].clone_from_slice(&b[..3]));
        let [sender, receiver] = pair();
        let send = sender
            .start_send(&every(from, &data), sender.world().to(1, 1), Mode::Standard)
            .unwrap();
        let receive = receiver
            .start_receive(&every(to, &room), receiver.world().from(None, None))
            .unwrap();
        while !(sender.is_done(&send) && receiver.is_done(&receive)) {
            _ = (sender.advance(), receiver.advance());
        }
        let status = receiver.finish(receive);
        sender.finish(send);
        assert_eq!(
            (status.bytes, status.error.is_some()),
            (3 * rows.min(9000), rows > 9000)
        );
        assert_eq!((room, bytes_got(&receiver)), (expected, 0));
    }
}
