//! Models of the code that ships, for loom to try in every order that the memory model allows.
//!
//! Only `shim` and `mapping` are replaced. The queues are as small as they can be, so that a few
//! messages fill and wrap them. Loom explores executions with up to [`PREEMPTIONS`] preemptions, or
//! `LOOM_MAX_PREEMPTIONS`.

pub mod weaken;

use loom::thread;
use moc_runtime::{
    Communicator, Data, Element, Envelope, Fabric, Inlet, Kind, Label, Memo, Mode, Outlet, Rank,
    Runtime, StatusArray,
};

use super::NativeFabric;
use super::mapping::Regions;
use super::shim::{HAS_FENCES, LINE};
use super::sleep::Policy;

const PREEMPTIONS: usize = 2;
const SENDER: Rank = Rank(0);
const RECEIVER: Rank = Rank(1);

/// A queue of `N` envelopes, and room for four bodies.
type Small<const N: u32> = NativeFabric<N, { 4 * LINE as u32 }>;

/// Explores a job with one function for each rank. A rank that waits goes straight to sleep.
fn explore<const N: u32>(has_fences: bool, ranks: &'static [fn(Small<N>)]) {
    HAS_FENCES.set(has_fences);
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(PREEMPTIONS);
    model.max_branches = 10_000;
    model.check(move || {
        let size = ranks.len() as u32;
        let regions = Regions::model(
            Small::<N>::GEOMETRY,
            size,
            Small::<N>::pair_place(size, Rank(1)),
        );
        let start = |(rank, run): (u32, &'static fn(Small<N>))| {
            let fabric = move || {
                Small::new(
                    regions,
                    Rank(rank),
                    size,
                    Policy {
                        spins: 0,
                        yields: 0,
                    },
                )
            };
            thread::Builder::new()
                .stack_size(1 << 15)
                .spawn(move || run(fabric()))
                .unwrap()
        };
        for thread in (0..).zip(ranks).map(start).collect::<Vec<_>>() {
            thread.join().unwrap();
        }
    });
}

fn poll<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    loop {
        match attempt() {
            Some(result) => return result,
            None => thread::yield_now(),
        }
    }
}

/// Every byte of a message is its number, and none is zero as in fresh memory.
fn payload(number: u8) -> [u8; LINE] {
    [number + 1; LINE]
}

fn push<const N: u32>(fabric: &mut Small<N>, outlet: &mut Outlet, kind: Kind, number: u8) {
    let (body, bytes) = (payload(number), if kind.has_body() { LINE } else { 8 });
    let mut envelope = Envelope::new(kind, Label::default(), Element::U8, bytes);
    // SAFETY: the payload is as long as the envelope says.
    unsafe {
        if !kind.has_body() {
            envelope.set_tiny(body.as_ptr(), bytes);
        }
        poll(|| {
            outlet
                .push(fabric, RECEIVER, &envelope, body.as_ptr())
                .then_some(())
        });
    }
}

/// Takes the next message, and checks that it is this one, and whole.
fn pop<const N: u32>(fabric: &mut Small<N>, inlet: &mut Inlet, number: u8) {
    let envelope = poll(|| inlet.peek(fabric, SENDER));
    let (mut body, bytes) = ([0; LINE], envelope.bytes());
    // SAFETY: no message is longer than the room for it.
    unsafe {
        match envelope.kind().has_body() {
            true => fabric.read(
                inlet.body::<Small<N>>(SENDER, &envelope),
                body.as_mut_ptr(),
                bytes,
            ),
            false => envelope.copy_tiny(body.as_mut_ptr(), bytes),
        }
    }
    assert!(
        bytes > 0 && body[..bytes] == payload(number)[..bytes],
        "message {number} is {body:?}"
    );
    inlet.pop(fabric, SENDER, &envelope);
}

fn send_all<const N: u32, const COUNT: u8, const HAS_BODIES: bool>(mut fabric: Small<N>) {
    let (mut outlet, kind) = (
        Outlet::default(),
        if HAS_BODIES { Kind::INLINE } else { Kind::TINY },
    );
    (0..COUNT).for_each(|number| push(&mut fabric, &mut outlet, kind, number));
}

fn receive_all<const N: u32, const COUNT: u8>(mut fabric: Small<N>) {
    let mut inlet = Inlet::default();
    (0..COUNT).for_each(|number| pop(&mut fabric, &mut inlet, number));
    assert!(
        inlet.peek(&mut fabric, SENDER).is_none(),
        "a message has come twice"
    );
}

/// Three laps, so that a stamp comes round again.
#[test]
fn envelopes_arrive_once_whole_and_in_order_through_a_full_queue() {
    explore::<1>(false, &[send_all::<1, 3, false>, receive_all::<1, 3>]);
    explore::<2>(false, &[send_all::<2, 3, false>, receive_all::<2, 3>]);
}

/// The fifth body overwrites the first.
#[test]
fn a_body_is_written_before_it_is_read_and_read_before_it_is_overwritten() {
    explore::<1>(false, &[send_all::<1, 5, true>, receive_all::<1, 5>]);
}

/// A line of plain memory that no queue uses.
fn buffer(fabric: &Small<2>) -> moc_runtime::Offset {
    moc_runtime::Offset(Small::<2>::GEOMETRY.region_bytes(fabric.size()) as i32 - LINE as i32)
}

/// The third memo replaces the first, perhaps while that is being read. The line stands for a tray.
#[test]
fn a_memo_is_read_whole_or_not_at_all_and_after_what_came_before() {
    fn writer(mut fabric: Small<2>) {
        // SAFETY: the payload fills the line, which loom watches.
        unsafe { fabric.put(RECEIVER, buffer(&fabric), payload(0).as_ptr(), LINE) };
        for heading in 1..=3 {
            let payload = 10 * heading;
            fabric.write_slate(RECEIVER, Memo { heading, payload });
        }
    }
    fn reader(mut fabric: Small<2>) {
        if let Some(first) = fabric.read_slate(SENDER, 1) {
            let mut copy = [0; LINE];
            // SAFETY: the copy has room for the line.
            unsafe { fabric.read(buffer(&fabric), copy.as_mut_ptr(), LINE) };
            assert_eq!((first, copy), (10, payload(0)));
        }
        assert_eq!(poll(|| fabric.read_slate(SENDER, 3)), 30);
    }
    explore(false, &[writer, reader]);
}

/// One parcel goes there and back, and each rank empties it while the other may still be filling it.
#[test]
fn a_parcel_is_emptied_after_it_is_filled_and_before_it_is_filled_again() {
    fn offer(fabric: &mut Small<1>, peer: Rank, number: u8) {
        let envelope = Envelope::new(Kind::OFFER, Label::default(), Element::U8, LINE);
        // SAFETY: the payload is as long as the envelope says.
        assert!(unsafe {
            Outlet::default().push(fabric, peer, &envelope, payload(number).as_ptr())
        });
    }
    fn pull(fabric: &mut Small<1>, peer: Rank, number: u8) {
        let (envelope, mut copy) = (poll(|| Inlet::default().peek(fabric, peer)), [0; LINE]);
        // SAFETY: the copy has room for the payload.
        assert!(unsafe {
            fabric.pull(peer, envelope.address(), Data::raw(copy.as_mut_ptr(), LINE))
        });
        assert_eq!(copy, payload(number));
    }
    fn asker(mut fabric: Small<1>) {
        offer(&mut fabric, RECEIVER, 0);
        pull(&mut fabric, RECEIVER, 1);
    }
    fn answerer(mut fabric: Small<1>) {
        pull(&mut fabric, SENDER, 0);
        offer(&mut fabric, SENDER, 1);
    }
    explore(false, &[asker, answerer]);
}

/// The receiver reads the sender's buffer before it acknowledges, as in a single copy. An old
/// acknowledgement that passed for the new message's would let the sender overwrite it too soon.
#[test]
fn a_reused_message_id_is_not_taken_until_its_new_message_is() {
    fn sender(mut fabric: Small<2>) {
        let (mut outlet, mut ids, mut first) = (Outlet::default(), StatusArray::default(), None);
        let at = buffer(&fabric);
        for number in 0..2 {
            // SAFETY: the payload fills the line, which loom watches.
            unsafe { fabric.put(RECEIVER, at, payload(number).as_ptr(), LINE) };
            let id = ids.take(&mut fabric, 0).unwrap();
            assert_eq!(id, *first.get_or_insert(id));
            push(&mut fabric, &mut outlet, Kind::TINY, number);
            poll(|| id.is_taken(&mut fabric).then_some(()));
            ids.release(&mut fabric, id);
        }
    }
    fn receiver(mut fabric: Small<2>) {
        // Every rank's first ID is the same.
        let id = StatusArray::default().take(&mut fabric, 0).unwrap();
        let (mut inlet, mut copy, at) = (Inlet::default(), [0; LINE], buffer(&fabric));
        for number in 0..2 {
            pop(&mut fabric, &mut inlet, number);
            // SAFETY: the copy has room for the line, which loom watches.
            unsafe { fabric.read(at, copy.as_mut_ptr(), LINE) };
            assert_eq!(copy, payload(number));
            id.acknowledge(&mut fabric, SENDER);
        }
    }
    explore(false, &[sender, receiver]);
}

fn send<const COUNT: u8, const IS_SYNCHRONOUS: bool>(fabric: Small<1>) {
    let mut runtime = Runtime::new(fabric);
    let mode = if IS_SYNCHRONOUS {
        Mode::Synchronous
    } else {
        Mode::Standard
    };
    for mut body in (0..COUNT).map(payload) {
        let to = runtime.world().to(RECEIVER.0, 0);
        // SAFETY: the payload is that long.
        unsafe { runtime.send(Data::raw(body.as_mut_ptr(), 8), to, mode) }.unwrap();
    }
}

fn receive<const COUNT: u8>(fabric: Small<1>) {
    let mut runtime = Runtime::new(fabric);
    for number in 0..COUNT {
        let (mut body, from) = ([0; 8], Communicator::from(&runtime.world(), None, None));
        // SAFETY: the room is that long.
        let status = unsafe { runtime.receive(Data::raw(body.as_mut_ptr(), 8), from) };
        assert_eq!((&body[..], status.error), (&payload(number)[..8], None));
    }
}

#[test]
fn a_message_and_its_doorbell_wake_a_receiver() {
    explore(true, &[send::<1, false>, receive::<1>]);
}

#[test]
fn credit_wakes_a_sender_whose_queue_is_full() {
    explore(true, &[send::<2, false>, receive::<2>]);
}

#[test]
fn an_acknowledgement_wakes_a_synchronous_sender() {
    explore(true, &[send::<1, true>, receive::<1>]);
}

#[test]
fn a_memo_on_the_board_wakes_a_rank() {
    fn writer(mut fabric: Small<1>) {
        fabric.write_board(
            false,
            Memo {
                heading: 1,
                payload: 10,
            },
        );
    }
    fn reader(fabric: Small<1>) {
        let mut runtime = Runtime::new(fabric);
        runtime.wait_until(|runtime| runtime.fabric().read_board(SENDER, false).heading == 1);
        assert_eq!(runtime.fabric().read_board(SENDER, false).payload, 10);
    }
    explore(true, &[writer, reader]);
}
