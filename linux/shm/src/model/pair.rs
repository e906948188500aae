//! The fastbox and the bounce buffers.

use moc_runtime::fabric::Address;
use moc_runtime::fabric::capability::{BounceBuffers, Fastboxes, Slot};
use moc_runtime::fabric::{Fabric, Order, Quad, Transfer};
use moc_runtime::types::{Data, Rank};

use super::{
    AWAKE, LINE, RECEIVER, SENDER, Small, TUNABLES, Watched, explore, explore_connected, job,
    payload, poll, together,
};

/// Both ranks map the fastbox meanwhile. The third slot replaces the first, perhaps while that is
/// being read. The watched line stands for a staging buffer.
#[test]
fn a_slot_is_read_whole_or_not_at_all_and_after_what_came_before() {
    explore(AWAKE, || {
        let ([mut writer, mut reader], line) = (job::<2>(TUNABLES), Watched::new(1));
        let write = move || {
            line.write(0);
            for header in 1..=3 {
                let payload = 10 * header;
                writer.write_slot(RECEIVER, Slot { header, payload });
            }
        };
        together(write, || {
            if let Some(first) = reader.read_slot(SENDER, 1) {
                assert_eq!(first, 10);
                line.assert_holds(0);
            }
            assert_eq!(poll(|| reader.read_slot(SENDER, 3)), 30);
        });
    });
}

/// One buffer goes there and back, and each rank empties it while the other may still be filling
/// it. Its address travels in a quadword of the channel, as it would in an RTS.
#[test]
fn a_bounce_buffer_is_emptied_after_it_is_filled_and_before_it_is_filled_again() {
    fn send(fabric: &mut Small<1>, peer: Rank, number: u8) {
        let address @ Address(bits) = fabric.reserve(peer, LINE).unwrap();
        let at = Small::<1>::GEOMETRY.credit(fabric.rank());
        // SAFETY: the place is in this rank's channel, and the payload has the size reserved.
        unsafe {
            fabric.publish(
                peer,
                at,
                [Quad([(bits >> 32) as u32, bits as u32, 0, 0])],
                Order::Any,
            );
            fabric.fill(peer, address, payload(number).as_ptr());
        }
    }
    fn receive(fabric: &mut Small<1>, peer: Rank, number: u8) {
        let (at, mut copy) = (Small::<1>::GEOMETRY.credit(peer), [0; LINE]);
        // SAFETY: the place is in the peer's channel, and the copy has room for the payload.
        let transfer = unsafe {
            let Quad([high, low, ..]) =
                poll(|| Some(fabric.load(at)).filter(|quad| quad.0[0] != 0));
            let address = Address(u64::from(high) << 32 | u64::from(low));
            fabric.start_get(peer, address, Data::raw(copy.as_mut_ptr(), LINE))
        };
        assert_eq!((transfer, copy), (Transfer::Complete, payload(number)));
    }
    fn ask(mut fabric: Small<1>) {
        send(&mut fabric, RECEIVER, 0);
        receive(&mut fabric, RECEIVER, 1);
    }
    fn answer(mut fabric: Small<1>) {
        receive(&mut fabric, SENDER, 0);
        send(&mut fabric, SENDER, 1);
    }
    explore_connected(AWAKE, ask, answer);
}
