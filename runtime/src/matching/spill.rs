//! The unexpected messages for which an SPE has no room: a list in main storage for each sender.

use core::mem::MaybeUninit;

use super::{Arrival, Block, MatchedMessage, NotKept, Payload, copy_payload};
use crate::fabric::{Address, Fabric, Offset, Quad};
use crate::types::{Data, Rank};
use crate::wire::{Channel, Envelope};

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

    /// # Safety
    /// A record has been written at that address.
    #[inline(never)]
    unsafe fn read(fabric: &mut impl Fabric, at: Address) -> Self {
        let mut record = Self::default();
        let room = Data::raw((&raw mut record).cast(), Self::BYTES);
        // SAFETY: as the caller promises, and the record is writable.
        unsafe { fabric.start_get(fabric.rank(), at, room) }.wait(fabric);
        record
    }

    /// # Safety
    /// There is room for a record at that address.
    unsafe fn write(&self, fabric: &mut impl Fabric, at: Address) {
        if let Some(main_storage) = fabric.spill() {
            // SAFETY: as the caller promises, and a record is whole quadwords.
            unsafe { main_storage.write_out(at, core::ptr::from_ref(self).cast(), Self::BYTES) };
        }
    }

    fn kept(&self) -> usize {
        self.link.0[0] as usize
    }

    fn next(&self) -> Address {
        Address(self.link.doubleword())
    }
}

/// A message that has been found in a list.
pub struct Found {
    pub sender: Rank,
    record: Record,
    at: Address,
    previous: Address,
}

impl Found {
    pub fn envelope(&self) -> Envelope {
        self.record.envelope
    }
}

/// The oldest message that `is_wanted` in the list of one sender, or of the first that has one.
#[cold]
#[inline(never)]
pub fn find(
    lists: &[SpillList],
    fabric: &mut impl Fabric,
    only: Option<Rank>,
    is_wanted: &dyn Fn(&Envelope) -> bool,
) -> Option<Found> {
    for (sender, list) in (0..).map(Rank).zip(lists) {
        let (mut previous, mut at) = (NONE, list.first);
        while at != NONE && only.is_none_or(|only| only == sender) {
            // SAFETY: a list holds only records.
            let record = unsafe { Record::read(fabric, at) };
            if is_wanted(&record.envelope) {
                return Some(Found {
                    sender,
                    record,
                    at,
                    previous,
                });
            }
            (previous, at) = (at, record.next());
        }
    }
    None
}

/// One sender's spilled messages, oldest first.
#[derive(Default)]
#[repr(align(16))]
pub struct SpillList {
    first: Address,
    /// `NONE` if the list is empty.
    last: Address,
}

impl SpillList {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first == NONE
    }

    /// Adds a message, with `kept` bytes of its payload.
    ///
    /// # Safety
    /// As for [`copy_payload`].
    #[cold]
    pub(super) unsafe fn push<F: Fabric>(
        &mut self,
        channel: &mut Channel<F>,
        envelope: &Envelope,
        eager: Offset,
        kept: usize,
    ) -> Result<(), NotKept> {
        let bytes = Record::BYTES + kept;
        let at = (channel.fabric.spill().and_then(|it| it.allocate(bytes)))
            .ok_or(NotKept::OutOfMemory)?;
        let mut bounce = MaybeUninit::<[Quad; 32]>::uninit();
        let bounce = Data::raw(bounce.as_mut_ptr().cast(), size_of_val(&bounce));
        // SAFETY: each part lies within the bounce buffer, the payload and the allocation.
        unsafe {
            for done in (0..kept).step_by(bounce.bytes) {
                let part = bounce.part(0, kept - done);
                let has_come = copy_payload(channel, envelope, eager, done, part);
                let main_storage = channel.fabric.spill().ok_or(NotKept::OutOfMemory)?;
                if !has_come {
                    main_storage.free(at, bytes);
                    return Err(NotKept::Refused);
                }
                main_storage.write_out(at.plus(Record::BYTES + done), part.address, part.bytes);
            }
            let link = Quad([kept as u32, 0, 0, 0]);
            Record {
                link,
                envelope: *envelope,
            }
            .write(channel.fabric, at);
        }
        self.link(channel.fabric, self.last, at);
        self.last = at;
        Ok(())
    }

    /// Takes out a message that has just been found.
    #[inline(always)]
    pub fn remove(&mut self, fabric: &mut impl Fabric, found: &Found) -> MatchedMessage {
        let &Found {
            sender,
            ref record,
            at,
            previous,
        } = found;
        self.link(fabric, previous, record.next());
        if self.last == at {
            self.last = previous;
        }
        let payload = match record.kept() {
            0 => Payload::AsSent,
            _ => Payload::Spilled(at.plus(Record::BYTES)),
        };
        MatchedMessage {
            arrival: Arrival {
                envelope: record.envelope,
                peer: sender,
                payload,
            },
            block: Block::Spilled {
                at,
                bytes: Record::BYTES + record.kept(),
            },
        }
    }

    /// Makes `next` follow `previous`, or be the first.
    #[inline(never)]
    fn link(&mut self, fabric: &mut impl Fabric, previous: Address, next: Address) {
        if previous == NONE {
            self.first = next;
            return;
        }
        // SAFETY: `previous` is a record of this list.
        unsafe {
            let mut record = Record::read(fabric, previous);
            record.link = Quad::with_doubleword(record.kept() as u32, 0, next.0);
            record.write(fabric, previous);
        }
    }
}
