//! The envelope: two quadwords that announce a message, and carry it if it is tiny.
//!
//! ```text
//!         word 0                          word 1           word 2   word 3
//! first   stamp, element, flags, kind     context, source  tag      message ID
//! second  stamp, size (high 24 bits)      size             payload, or its address
//! ```
//!
//! The queue adds the stamps. Each quadword has one, so that a single DMA can carry both.

use core::hint::cold_path;

use crate::communicator::{Label, Rank};
use crate::element::Element;
use crate::fabric::Address;
use crate::layout::Quad;
use crate::status::MessageId;

/// The largest payload that travels in the envelope itself.
pub const TINY_BYTES: usize = 8;

/// What an envelope is, and where its payload is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(u32);

impl Kind {
    /// A message with its payload in the envelope.
    pub const TINY: Self = Self(0);
    /// A message with its payload in the queue's ring of bodies.
    pub const INLINE: Self = Self(1);
    /// A message whose payload stays with the sender, until it is pulled or asked for.
    pub const OFFER: Self = Self(2);
    /// The next part of the payload that was asked for, in the ring of bodies.
    pub const CHUNK: Self = Self(5);
    /// The payload that was asked for is now in the receiver's buffer, but for its edges.
    pub const PLACED: Self = Self(4);
    /// The sender wants the message with this ID back, or the receiver has given it up.
    pub const RECALL: Self = Self(6);

    const MASK: u32 = 7;

    #[inline(always)]
    pub const fn has_body(self) -> bool {
        self.0 & 1 != 0
    }

    /// Whether it is to be matched, rather than part of a stream.
    #[inline(always)]
    pub const fn is_message(self) -> bool {
        self.0 & 4 == 0
    }
}

/// Something more that the receiver must know.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    /// The sender waits for an acknowledgement in its status array.
    Tracked = 0x100,
    /// The receiver should take the offered payload at once, even if no receive is posted.
    Eager = 0x200,
    /// An integer in the payload was too wide for the receiver.
    Overflow = 0x400,
    /// Set by the receiver under `--check`: it has named another type than the sender.
    WrongType = 0x800,
    /// A recall comes from the message's receiver, which has dropped it.
    Granted = 0x1000,
}

/// An envelope. It is kept packed, since an SPU copies quadwords far faster than fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Envelope(pub(crate) [Quad; 2]);

impl Envelope {
    #[inline(always)]
    pub fn new(kind: Kind, label: Label, element: Element, bytes: usize) -> Self {
        let first = [
            (element as u32) << 16 | kind.0,
            label.route,
            label.tag as u32,
            0,
        ];
        let mut envelope = Self([Quad(first), Quad::default()]);
        envelope.set_bytes(bytes);
        envelope
    }

    #[inline(always)]
    pub const fn kind(&self) -> Kind {
        Kind(self.0[0].0[0] & Kind::MASK)
    }

    /// Whether it carries its payload, and has no flag.
    #[inline(always)]
    pub(crate) const fn is_plain_and_tiny(&self) -> bool {
        self.0[0].0[0] as u16 == Kind::TINY.0 as u16
    }

    #[inline(always)]
    pub const fn label(&self) -> Label {
        Label {
            route: self.0[0].0[1],
            tag: self.0[0].0[2] as i32,
        }
    }

    #[inline(always)]
    pub fn element(&self) -> Element {
        Element::from_number((self.0[0].0[0] >> 16) as u8).unwrap_or(Element::U8)
    }

    /// The size of the payload.
    #[inline(always)]
    pub const fn bytes(&self) -> usize {
        let [high, low, ..] = self.0[1].0;
        (((high & 0xff_ffff) as u64) << 32 | low as u64) as usize
    }

    #[inline(always)]
    pub(crate) fn set_bytes(&mut self, bytes: usize) {
        self.0[1].0[0] = (bytes as u64 >> 32) as u32;
        self.0[1].0[1] = bytes as u32;
    }

    #[inline(always)]
    pub(crate) const fn has(&self, flag: Flag) -> bool {
        self.0[0].0[0] & flag as u32 != 0
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, flag: Flag, value: bool) {
        self.0[0].0[0] &= !(flag as u32);
        self.0[0].0[0] |= if value { flag as u32 } else { 0 };
    }

    /// The ID of a tracked message.
    #[inline(always)]
    pub(crate) const fn id(&self) -> MessageId {
        MessageId::from_word(self.0[0].0[3])
    }

    /// Asks for an acknowledgement under `id`.
    #[inline(always)]
    pub(crate) fn track(&mut self, id: MessageId) {
        self.set(Flag::Tracked, true);
        self.set_id(id);
    }

    #[inline(always)]
    pub(crate) fn set_id(&mut self, id: MessageId) {
        self.0[0].0[3] = id.to_word();
    }

    /// Where an offer's payload is.
    #[inline(always)]
    pub const fn address(&self) -> Address {
        Address(self.0[1].doubleword())
    }

    #[inline(always)]
    pub(crate) fn set_address(&mut self, address: Address) {
        let [high, low, ..] = self.0[1].0;
        self.0[1] = Quad::with_doubleword(high, low, address.0);
    }

    /// A tiny payload, whatever its size.
    #[inline(always)]
    pub(crate) fn tiny(&self) -> u64 {
        u64::from(self.0[1].0[2]) | u64::from(self.0[1].0[3]) << 32
    }

    #[inline(always)]
    pub(crate) fn replace_tiny(&mut self, payload: u64) {
        (self.0[1].0[2], self.0[1].0[3]) = (payload as u32, (payload >> 32) as u32);
    }

    /// Copies a tiny payload in.
    ///
    /// # Safety
    /// `from` is readable for `bytes`, which is at most [`TINY_BYTES`].
    #[inline(always)]
    pub unsafe fn set_tiny(&mut self, from: *const u8, bytes: usize) {
        // SAFETY: each arm reads exactly `bytes` bytes, into room for eight.
        let [first, second] = unsafe {
            match bytes {
                8 => from.cast::<[u32; 2]>().read_unaligned(),
                4 => [from.cast::<u32>().read_unaligned(), 0],
                0 => return,
                _ => {
                    cold_path();
                    let mut words = [0_u32; 2];
                    from.copy_to_nonoverlapping(words.as_mut_ptr().cast(), bytes);
                    words
                }
            }
        };
        (self.0[1].0[2], self.0[1].0[3]) = (first, second);
    }

    /// Copies the start of a tiny payload out.
    ///
    /// # Safety
    /// `to` is writable for `bytes`, which is at most [`TINY_BYTES`].
    #[inline(always)]
    pub unsafe fn copy_tiny(&self, to: *mut u8, bytes: usize) {
        let words = [self.0[1].0[2], self.0[1].0[3]];
        // SAFETY: each arm writes exactly `bytes` bytes, out of eight.
        unsafe {
            match bytes {
                8 => to.cast::<[u32; 2]>().write_unaligned(words),
                4 => to.cast::<u32>().write_unaligned(words[0]),
                0 => {}
                _ => {
                    cold_path();
                    to.copy_from_nonoverlapping({ words }.as_ptr().cast(), bytes);
                }
            }
        }
    }
}

/// A message that has arrived, whether or not a receive wants it yet.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub envelope: Envelope,
    /// The sender's rank in the job.
    pub peer: Rank,
    pub payload: Payload,
}

/// Where an arrival's payload is now.
#[derive(Clone, Copy)]
pub(crate) enum Payload {
    /// Where its envelope's kind says.
    AsSent,
    /// In this rank's memory.
    Kept(*const u8),
    /// In main storage.
    Spilled(Address),
}
