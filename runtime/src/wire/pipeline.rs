//! Who holds which of a pair's [pipeline buffers](crate::fabric::capability::PipelineBuffers).
//!
//! A buffer goes to the other rank with the envelope of the chunk in it. That rank keeps it for a
//! chunk of its own, so that its cache lines cross once for each use, or gives it back by flipping
//! its bit in a quadword of the channel. Each rank calls the buffers that it starts with the first.

use super::Channel;
use crate::fabric::capability::PIPELINE_BUFFERS;
use crate::fabric::{Fabric, Order, Quad};

const HALF: u8 = PIPELINE_BUFFERS / 2;
/// A rank that has chunks of its own to send leaves the other at least a quarter.
const MOST_KEPT: u8 = HALF + HALF / 2;
const NUMBER_BITS: u32 = 4;

/// One of the buffers, as this rank numbers them.
#[derive(Clone, Copy)]
pub struct PipelineBuffer(u8);

impl PipelineBuffer {
    /// Its number at the other rank.
    pub fn to_word(self) -> u32 {
        (self.0 ^ HALF).into()
    }

    pub fn from_word(word: u32) -> Self {
        Self(word as u8 % PIPELINE_BUFFERS)
    }

    /// Its number in the fabric, on which both ranks agree.
    pub fn index<F: Fabric>(self, channel: &Channel<F>) -> u8 {
        self.0
            ^ if channel.fabric.rank() < channel.peer() {
                0
            } else {
                HALF
            }
    }
}

/// The buffers that a rank holds.
pub struct HeldBuffers {
    /// Their numbers, with the one that has come last in the lowest bits.
    stack: u32,
    count: u8,
    /// The bits that this rank has flipped, and those of the other's that it has seen.
    given: u8,
    seen: u8,
}

impl Default for HeldBuffers {
    fn default() -> Self {
        const { assert!(PIPELINE_BUFFERS == 8) };
        Self {
            stack: 0x3210,
            count: HALF,
            given: 0,
            seen: 0,
        }
    }
}

impl HeldBuffers {
    fn push(&mut self, PipelineBuffer(number): PipelineBuffer) {
        (self.stack, self.count) = (
            self.stack << NUMBER_BITS | u32::from(number),
            self.count + 1,
        );
    }

    /// Takes in those that have been given back.
    fn collect<F: Fabric>(&mut self, channel: &mut Channel<F>) {
        // SAFETY: the place is in the peer's channel here.
        let given =
            unsafe { channel.fabric.load(F::GEOMETRY.given_back(channel.peer())) }.0[0] as u8;
        let fresh = given ^ core::mem::replace(&mut self.seen, given);
        (0..PIPELINE_BUFFERS)
            .filter(|it| fresh >> it & 1 != 0)
            .for_each(|it| self.push(PipelineBuffer(it)));
    }

    /// Takes the buffer that is likeliest to be in this core's cache.
    pub fn take<F: Fabric>(&mut self, channel: &mut Channel<F>) -> Option<PipelineBuffer> {
        if self.count == 0 {
            self.collect(channel);
        }
        self.count = self.count.checked_sub(1)?;
        let top = PipelineBuffer::from_word(self.stack);
        self.stack >>= NUMBER_BITS;
        Some(top)
    }

    /// Keeps a buffer that has been emptied, unless the other rank needs it more.
    pub fn keep<F: Fabric>(
        &mut self,
        channel: &mut Channel<F>,
        buffer: PipelineBuffer,
        is_sending: bool,
    ) -> bool {
        self.collect(channel);
        let is_kept = self.count < if is_sending { MOST_KEPT } else { HALF };
        is_kept.then(|| self.push(buffer)).is_some()
    }

    pub fn give_back<F: Fabric>(&mut self, channel: &mut Channel<F>, buffer: PipelineBuffer) {
        self.given ^= 1 << buffer.to_word();
        let (peer, at) = (
            channel.peer(),
            F::GEOMETRY.given_back(channel.fabric.rank()),
        );
        // SAFETY: the place is in this rank's channel at the peer.
        unsafe {
            channel.fabric.publish(
                peer,
                at,
                [Quad([self.given.into(), 0, 0, 0])],
                Order::AfterEarlier,
            )
        }
    }
}
