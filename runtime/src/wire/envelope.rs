//! The envelope: two quadwords that announce a message, and carry it if it is short enough.
//!
//! ```text
//!         word 0                                      word 1           word 2   word 3
//! first   sequence, element, flags, kind              context, source  tag      message ID
//! second  sequence, fingerprint, size (high 12 bits)  size             inline data, or an address
//! ```
//!
//! The queue adds the sequence numbers. Each quadword has one, so that a single DMA can carry both.

use core::hint::cold_path;

use super::{MessageId, PipelineBuffer};
use crate::fabric::{Address, Quad};
use crate::types::{Element, Error, MatchBits, Status};

/// The largest payload that travels in the envelope itself.
pub const INLINE_BYTES: usize = 8;

/// What an envelope is, and where its payload is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(u32);

impl Kind {
    /// A message with its payload in the envelope.
    pub const INLINE: Self = Self(0);
    /// A message with its payload in the queue's ring.
    pub const EAGER: Self = Self(1);
    /// Ready to send: a message whose payload stays with the sender until the receiver wants it.
    pub const RTS: Self = Self(2);
    /// The payload that a CTS asked for is now in the receiver's buffer, but for its head and tail.
    /// Or its next part is in a pipeline buffer.
    pub const PUT_DONE: Self = Self(4);
    /// The next part of the payload that a CTS asked for, in the queue's ring.
    pub const CHUNK: Self = Self(5);
    /// The sender wants the message with this ID back.
    pub const CANCEL: Self = Self(6);

    const MASK: u32 = 7;

    /// Whether a payload comes with it in the queue's ring.
    #[inline(always)]
    pub const fn uses_ring(self) -> bool {
        self.0 & 1 != 0
    }

    /// Whether it is to be matched, rather than a later step of some protocol.
    #[inline(always)]
    pub const fn is_message(self) -> bool {
        self.0 & 4 == 0
    }
}

/// Something more about a message.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    /// The payload of an RTS has been put where an RTR asked for it.
    Put = 0x80,
    /// The sender waits for an acknowledgement in its status array.
    Tracked = 0x100,
    /// The receiver of an RTS should get the payload at once, even if no receive is posted.
    Prompt = 0x200,
    /// A value in the payload was out of the receiver's range.
    Overflow = 0x400,
    /// Set by a receiver that checks types: it has named another type than the sender.
    WrongType = 0x800,
    /// Set by a gateway that receives it: the acknowledgement waits for the true receiver's.
    Relayed = 0x1000,
    /// Set by a receiver that has kept the payload, and has told the sender so.
    Acknowledged = 0x2000,
    /// The address in an RTS is a bounce buffer's.
    Bounced = 0x4000,
    /// An RTS has no address, since its payload is packed only when a CTS asks for it.
    Pipelined = 0x8000,
}

/// What the conversion or packing of a payload has to tell its receiver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Remarks {
    /// A value was out of the receiver's range.
    pub has_overflowed: bool,
    /// Twelve bits that tell structs apart, or zero if the sender does not insist on types.
    pub(crate) fingerprint: u16,
}

/// The bits of the second quadword's first word that have the fingerprint.
const FINGERPRINT: u32 = 0xff_f000;

/// An envelope. It is kept packed, since an SPU copies quadwords far faster than fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Envelope(pub [Quad; 2]);

impl Envelope {
    #[inline(always)]
    pub fn new(kind: Kind, bits: MatchBits, element: Element, bytes: usize) -> Self {
        let first = [
            (element as u32) << 16 | kind.0,
            bits.route,
            bits.tag as u32,
            0,
        ];
        let mut envelope = Self([Quad(first), Quad::default()]);
        envelope.set_bytes(bytes);
        envelope
    }

    /// That of a message which only tells a size. No receive has room for it.
    #[inline(always)]
    pub(crate) fn announcement(bits: MatchBits, bytes: usize) -> Self {
        Self::new(Kind::INLINE, bits, Element::U8, bytes)
    }

    /// That of the part of a payload that starts at `position`, in answer to the CTS with this number.
    pub(crate) fn chunk(kind: Kind, cts: u32, position: usize, bytes: usize) -> Self {
        let mut envelope = Self::new(kind, MatchBits { route: cts, tag: 0 }, Element::U8, bytes);
        envelope.set_address(Address(position as u64));
        envelope
    }

    pub(crate) fn cts_number(&self) -> u32 {
        self.bits().route
    }

    pub(crate) fn position(&self) -> usize {
        self.address().0 as usize
    }

    pub(crate) fn pipeline_buffer(&self) -> PipelineBuffer {
        PipelineBuffer::from_word(self.0[0].0[3])
    }

    pub(crate) fn set_pipeline_buffer(&mut self, buffer: PipelineBuffer) {
        self.0[0].0[3] = buffer.to_word();
    }

    #[inline(always)]
    pub const fn kind(&self) -> Kind {
        Kind(self.0[0].0[0] & Kind::MASK)
    }

    /// Whether it carries its payload, and has no flag.
    #[inline(always)]
    pub(crate) const fn is_plain_inline(&self) -> bool {
        self.0[0].0[0] as u16 == Kind::INLINE.0 as u16
    }

    #[inline(always)]
    pub const fn bits(&self) -> MatchBits {
        MatchBits {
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
        (((high & 0xfff) as u64) << 32 | low as u64) as usize
    }

    /// What a probe says of its message.
    pub(crate) fn probed(&self) -> Status {
        Status {
            error: None,
            element: if cfg!(spu) { 0 } else { self.element() as u8 },
            ..self.status(usize::MAX)
        }
    }

    /// Its size, but zero for an [announcement](Self::announcement).
    pub fn carried_bytes(&self) -> usize {
        if self.kind() == Kind::INLINE && self.bytes() > INLINE_BYTES {
            0
        } else {
            self.bytes()
        }
    }

    #[inline(always)]
    pub(crate) fn set_bytes(&mut self, bytes: usize) {
        self.0[1].0[0] = self.0[1].0[0] & FINGERPRINT | (bytes as u64 >> 32) as u32;
        self.0[1].0[1] = bytes as u32;
    }

    pub(crate) fn remarks(&self) -> Remarks {
        Remarks {
            has_overflowed: self.has(Flag::Overflow),
            fingerprint: ((self.0[1].0[0] & FINGERPRINT) >> 12) as u16,
        }
    }

    /// Adds remarks to a new envelope. Those of an SPE never say that a value has overflowed.
    #[inline(always)]
    pub(crate) fn add(&mut self, remarks: Remarks) {
        if cfg!(not(spu)) {
            self.set(Flag::Overflow, remarks.has_overflowed);
        }
        self.0[1].0[0] |= u32::from(remarks.fingerprint) << 12;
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

    /// Where the payload of an RTS is.
    #[inline(always)]
    pub const fn address(&self) -> Address {
        Address(self.0[1].doubleword())
    }

    #[inline(always)]
    pub(crate) fn set_address(&mut self, address: Address) {
        let [high, low, ..] = self.0[1].0;
        self.0[1] = Quad::with_doubleword(high, low, address.0);
    }

    /// The inline data, whatever its size.
    #[inline(always)]
    pub(crate) fn inline_data(&self) -> u64 {
        u64::from(self.0[1].0[2]) | u64::from(self.0[1].0[3]) << 32
    }

    #[inline(always)]
    pub(crate) fn set_inline_data(&mut self, payload: u64) {
        (self.0[1].0[2], self.0[1].0[3]) = (payload as u32, (payload >> 32) as u32);
    }

    /// Copies inline data in.
    ///
    /// # Safety
    /// `from` is readable for `bytes`, which is at most [`INLINE_BYTES`].
    #[inline(always)]
    pub unsafe fn copy_in(&mut self, from: *const u8, bytes: usize) {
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

    /// Copies the start of the inline data out.
    ///
    /// # Safety
    /// `to` is writable for `bytes`.
    #[inline(always)]
    pub unsafe fn copy_out(&self, to: *mut u8, bytes: usize) {
        let words = [self.0[1].0[2], self.0[1].0[3]];
        // SAFETY: no arm writes more than `bytes` bytes, or reads more than eight.
        unsafe {
            match bytes {
                8 => to.cast::<[u32; 2]>().write_unaligned(words),
                4 => to.cast::<u32>().write_unaligned(words[0]),
                0 => {}
                _ => {
                    cold_path();
                    to.copy_from_nonoverlapping({ words }.as_ptr().cast(), bytes.min(INLINE_BYTES));
                }
            }
        }
    }

    /// Whether its sender still waits to hear of it.
    #[inline(always)]
    pub(crate) const fn awaits_acknowledgement(&self) -> bool {
        self.0[0].0[0] & (Flag::Tracked as u32 | Flag::Acknowledged as u32) == Flag::Tracked as u32
    }

    /// The ID under which its sender waits to hear of it, if it does.
    pub fn tracking_number(&self) -> Option<u32> {
        self.has(Flag::Tracked).then(|| self.id().to_word())
    }

    /// The outcome of receiving this message into `capacity` bytes.
    #[inline(always)]
    pub(crate) fn status(&self, capacity: usize) -> Status {
        let (bits, bytes) = (self.bits(), self.bytes());
        let error = if bytes > capacity {
            cold_path();
            Some(Error::Truncated { bytes, capacity })
        } else {
            self.has(Flag::Overflow).then_some(Error::Overflow)
        };
        Status {
            source: bits.source(),
            tag: bits.tag,
            bytes: bytes.min(capacity),
            error,
            ..Status::default()
        }
    }
}
