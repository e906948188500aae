//! The unexpected messages for which an SPE has no room: a list in main storage for each sender.
//!
//! Once one of a sender's messages has spilled, its later ones follow until the list is empty. So
//! those in the local store are always the older, and a receive looks there first.

use core::mem::MaybeUninit;

use crate::communicator::{Label, Rank};
use crate::envelope::{Arrival, Envelope, Kind, Payload};
use crate::fabric::{Address, Fabric};
use crate::layout::{Offset, Quad};
use crate::request::Data;

const NONE: Address = Address(0);

/// The start of a message in main storage. Any payload that is kept with it follows.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Record {
    /// The size of the payload that follows, a spare word, and the next record's address.
    link: Quad,
    envelope: Envelope,
}

impl Record {
    const BYTES: usize = size_of::<Self>();

    fn read<F: Fabric>(fabric: &mut F, at: Address) -> Self {
        let mut record = Self::default();
        // SAFETY: the record is writable, and one was written at that address.
        unsafe {
            fabric.pull(
                fabric.rank(),
                at,
                Data::raw((&raw mut record).cast(), Self::BYTES),
            )
        };
        record
    }

    fn write<F: Fabric>(&self, fabric: &mut F, at: Address) {
        // SAFETY: a record is whole quadwords, and there is room for one at that address.
        unsafe { fabric.spill(at, core::ptr::from_ref(self).cast(), Self::BYTES) };
    }

    fn kept(&self) -> usize {
        self.link.0[0] as usize
    }

    fn next(&self) -> Address {
        Address(self.link.doubleword())
    }
}

/// A message that has been found in a list.
pub(crate) struct Found {
    record: Record,
    at: Address,
    previous: Address,
}

impl Found {
    pub fn label(&self) -> Label {
        self.record.envelope.label()
    }

    pub fn arrival(&self, peer: Rank) -> Arrival {
        let payload = match self.record.kept() {
            0 => Payload::AsSent,
            _ => Payload::Spilled(self.at.plus(Record::BYTES)),
        };
        Arrival {
            envelope: self.record.envelope,
            peer,
            payload,
        }
    }
}

/// One sender's spilled messages, oldest first.
#[derive(Default)]
pub(crate) struct Spilled {
    first: Address,
    last: Address,
}

impl Spilled {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first == NONE
    }

    /// Adds a message, with `kept` bytes of payload from `body` or from its sender. Returns how
    /// many were kept, which is none if they cannot be pulled, or `None` if main storage is out.
    #[cold]
    pub fn push<F: Fabric>(
        &mut self,
        fabric: &mut F,
        peer: Rank,
        envelope: &Envelope,
        body: Offset,
        kept: usize,
    ) -> Option<usize> {
        let at = fabric.allocate_spill(Record::BYTES + kept)?;
        let mut bounce = MaybeUninit::<[Quad; 32]>::uninit();
        let bounce = Data::raw(bounce.as_mut_ptr().cast(), size_of_val(&bounce));
        for done in (0..kept).step_by(bounce.bytes) {
            let part = bounce.part(0, kept - done);
            // SAFETY: the part lies within the bounce buffer, the payload and the allocation.
            unsafe {
                if envelope.kind() == Kind::INLINE {
                    fabric.read(body.plus(done as u32), part.address, part.bytes);
                } else if !fabric.pull(peer, envelope.address().plus(done), part) {
                    fabric.free_spill(at, Record::BYTES + kept);
                    return self.push(fabric, peer, envelope, body, 0);
                }
                fabric.spill(at.plus(Record::BYTES + done), part.address, part.bytes);
            }
        }
        Record {
            link: Quad([kept as u32, 0, 0, 0]),
            envelope: *envelope,
        }
        .write(fabric, at);
        let previous = if self.is_empty() { NONE } else { self.last };
        self.link(fabric, previous, at);
        self.last = at;
        Some(kept)
    }

    /// The oldest message that `is_wanted`.
    #[cold]
    pub fn find<F: Fabric>(
        &self,
        fabric: &mut F,
        is_wanted: &dyn Fn(&Found) -> bool,
    ) -> Option<Found> {
        let (mut previous, mut at) = (NONE, self.first);
        while at != NONE {
            let record = Record::read(fabric, at);
            let found = Found {
                record,
                at,
                previous,
            };
            if is_wanted(&found) {
                return Some(found);
            }
            (previous, at) = (at, found.record.next());
        }
        None
    }

    /// Frees a message that has just been found.
    #[cold]
    pub fn remove<F: Fabric>(&mut self, fabric: &mut F, found: &Found) {
        self.link(fabric, found.previous, found.record.next());
        if self.last == found.at {
            self.last = found.previous;
        }
        fabric.free_spill(found.at, Record::BYTES + found.record.kept());
    }

    /// Makes `next` follow `previous`, or be the first.
    fn link<F: Fabric>(&mut self, fabric: &mut F, previous: Address, next: Address) {
        if previous == NONE {
            self.first = next;
        } else {
            let mut record = Record::read(fabric, previous);
            record.link = Quad::with_doubleword(record.kept() as u32, 0, next.0);
            record.write(fabric, previous);
        }
    }
}
