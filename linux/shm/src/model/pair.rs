//! The fastbox, the bounce buffers and the pipeline buffers.

use moc_runtime::fabric::Address;
use moc_runtime::fabric::capability::{BounceBuffers, Fastboxes, Slot};
use moc_runtime::fabric::{Fabric, Order, Quad, Transfer};
use moc_runtime::types::{Data, Rank};
use moc_runtime::wire::{Channel, HeldBuffers, PipelineBuffer};

use super::{
    AWAKE, LINE, RECEIVER, SENDER, Small, TUNABLES, Watched, connected, explore, explore_connected,
    job, payload, poll, together,
};

/// Both ranks map the fastbox meanwhile. The third slot replaces the first, perhaps while that is
/// being read. The watched line stands for what was written before.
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
        let address @ Address(bits) = fabric
            .reserve(peer, Data::raw(std::ptr::null_mut(), LINE))
            .unwrap();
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

/// The sender uses all the pipeline buffers that it starts with, and then one that has been given back.
#[test]
fn a_pipeline_buffer_is_filled_again_only_after_it_has_been_read() {
    explore(AWAKE, || {
        let ([mut sender, mut receiver], line) = (connected::<1>(TUNABLES), Watched::new(1));
        // SAFETY: both are ranks of the job.
        let mut channel = unsafe { Channel::new(&mut sender, RECEIVER) };
        let mut held = HeldBuffers::default();
        let sent: Vec<_> = std::iter::from_fn(|| held.take(&mut channel)).collect();
        let (word, index) = (sent[0].to_word(), sent[0].index(&channel));
        line.write(0);
        let read = move || {
            // SAFETY: as above.
            let mut channel = unsafe { Channel::new(&mut receiver, SENDER) };
            let (mut held, buffer) = (HeldBuffers::default(), PipelineBuffer::from_word(word));
            assert!(buffer.index(&channel) == index && !held.keep(&mut channel, buffer, false));
            line.assert_holds(0);
            held.give_back(&mut channel, buffer);
        };
        together(read, || {
            assert_eq!(poll(|| held.take(&mut channel)).to_word(), word);
            line.write(1);
        });
    });
}
