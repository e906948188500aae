//! The fastbox: a cache line that two ranks both write, to answer each other's inline messages.
//!
//! Through the queues, a message moves a line twice: away from the rank that polls it, and back.
//! A rank that has just read the fastbox holds its line, and writes its next message there for free.
//!
//! A slot of the fastbox is only an early copy of an envelope, which goes into the queue as well and
//! keeps its number. So a slot may be overwritten or overlooked, and matching, sleep and diagnosis
//! need know nothing of it.

use super::{Channel, Consumer, Envelope, Kind, Producer};
use crate::fabric::Fabric;
use crate::fabric::capability::Slot;
use crate::types::{Element, MatchBits};

/// The bits of an envelope's number that a header has room for.
const NUMBER_BITS: u32 = 12;

/// From the top: the number, one more than the size, and the match bits without the source.
#[inline(always)]
fn header(number: u32, bits: MatchBits, bytes: usize) -> u64 {
    let high = number << (32 - NUMBER_BITS) | (bytes as u32 + 1) << 16 | bits.route >> 16;
    u64::from(high) << 32 | u64::from(bits.tag as u32)
}

/// Whether the channel has one.
#[inline(always)]
pub fn exists<F: Fabric>(channel: &mut Channel<F>) -> bool {
    let peer = channel.peer();
    channel
        .fabric
        .fastboxes()
        .is_some_and(|it| it.has_fastbox(peer))
}

/// Copies the inline envelope that the producer is about to push.
#[inline(always)]
pub fn write<F: Fabric>(channel: &mut Channel<F>, producer: &Producer, envelope: &Envelope) {
    let peer = channel.peer();
    if let Some(fastboxes) = channel.fabric.fastboxes() {
        let header = header(producer.number(), envelope.bits(), envelope.bytes());
        let payload = envelope.inline_data();
        fastboxes.write_slot(peer, Slot { header, payload });
    }
}

/// Takes the consumer's next envelope from the fastbox, if it is there with exactly these bits and
/// this size.
#[inline(always)]
pub fn take<F: Fabric>(
    channel: &mut Channel<F>,
    consumer: &mut Consumer,
    bits: MatchBits,
    bytes: usize,
) -> Option<Envelope> {
    let (peer, header) = (channel.peer(), header(consumer.number(), bits, bytes));
    let payload = channel.fabric.fastboxes()?.read_slot(peer, header)?;
    let mut envelope = Envelope::new(Kind::INLINE, bits, Element::U8, bytes);
    envelope.set_inline_data(payload);
    consumer.skip(channel, &envelope);
    Some(envelope)
}

/// Wipes this rank's slots now and then, as credit comes, so that none is left when its number
/// comes round again.
#[inline(always)]
pub(super) fn expire<F: Fabric>(channel: &mut Channel<F>, old_credit: u32, new_credit: u32) {
    const { assert!(F::GEOMETRY.queue_size <= 1 << (NUMBER_BITS - 2)) };
    let peer = channel.peer();
    if let Some(fastboxes) = channel.fabric.fastboxes()
        && (old_credit ^ new_credit) >> (NUMBER_BITS - 2) != 0
        && fastboxes.has_fastbox(peer)
    {
        (0..2).for_each(|_| fastboxes.write_slot(peer, Slot::default()));
    }
}
