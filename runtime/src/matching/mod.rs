//! Matching messages with receives, in constant time whatever their order.
//!
//! Whichever of the two comes first waits here for the other: a receive among the [`Posted`], a
//! message among the unexpected. An SPE keeps those in its local store as far as its budget goes,
//! and the rest in main storage.

mod budget;
mod index;
mod posted;
mod spill;
mod unexpected;

use alloc::boxed::Box;
use core::ptr::NonNull;

pub use budget::Budget;
pub use index::{Entry, List};
pub use posted::{Node, Posted};
use spill::SpillList;
use unexpected::{Message, Unexpected};

use crate::fabric::{Address, Fabric, Offset};
use crate::types::{Data, MatchBits, Pattern, Rank};
use crate::wire::{Channel, Envelope, Flag, Kind};

/// A message that has arrived.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub envelope: Envelope,
    /// The sender's rank in the job.
    pub peer: Rank,
    pub payload: Payload,
}

/// Where an arrival's payload is now.
#[derive(Clone, Copy)]
pub enum Payload {
    /// Where its envelope's kind says.
    AsSent,
    /// In this rank's memory.
    Kept(*const u8),
    /// In main storage.
    Spilled(Address),
}

/// An unexpected message that has been taken out of matching. It must be
/// [released](Matcher::release), and its payload stays where it is until then.
pub struct MatchedMessage {
    pub(crate) arrival: Arrival,
    block: Block,
}

#[derive(Clone, Copy)]
enum Block {
    Local(NonNull<Message>),
    Spilled { at: Address, bytes: usize },
}

impl MatchedMessage {
    /// Tells it from the rank's other matched messages, and from its requests.
    pub(crate) fn id(&self) -> usize {
        match self.block {
            Block::Local(message) => message.addr().get(),
            Block::Spilled { at, .. } => at.0 as usize | 1,
        }
    }
}

/// A rank's posted receives and unexpected messages.
pub struct Matcher {
    pub posted: Posted,
    pub budget: Budget,
    unexpected: Unexpected,
    /// One for each sender, if the fabric spills. Once one of a sender's messages has spilled, its
    /// later ones follow until its list is empty, so those in `unexpected` are always the older.
    spill_lists: Box<[SpillList]>,
    /// How many messages those lists hold.
    spilled: u32,
}

impl Matcher {
    pub fn new(fabric: &mut impl Fabric) -> Self {
        let senders = if fabric.spill().is_some() {
            fabric.size()
        } else {
            0
        };
        Self {
            posted: Posted::new(),
            budget: Budget::default(),
            unexpected: Unexpected::new(),
            spill_lists: (0..senders).map(|_| SpillList::default()).collect(),
            spilled: 0,
        }
    }

    #[inline(always)]
    pub fn has_unexpected(&self) -> bool {
        !self.unexpected.is_empty() | (self.spilled != 0)
    }

    /// Whether a new receive with this pattern, which names its sender, would be the one to get the
    /// next such message from the queue: no older message waits for it, and no older receive competes.
    #[cold]
    #[inline(never)]
    pub fn is_first_in_line(&mut self, pattern: MatchBits) -> bool {
        self.spilled == 0
            && self.unexpected.find(pattern).is_none()
            && !self.posted.competes(pattern)
    }

    /// Keeps a message that no receive wants yet, with its payload unless that is to stay with the
    /// sender. Returns false if there is no memory for it.
    ///
    /// # Safety
    /// The envelope is the oldest in the channel's queue, and an eager payload is at `eager`.
    #[inline(never)]
    pub unsafe fn keep<F: Fabric>(
        &mut self,
        channel: &mut Channel<F>,
        envelope: &Envelope,
        eager: Offset,
    ) -> bool {
        let has_payload = envelope.kind() == Kind::EAGER || envelope.has(Flag::Prompt);
        let mut kept = if has_payload { envelope.bytes() } else { 0 };
        loop {
            let mut stored = *envelope;
            // Its sender hears of it now, and not when it is matched.
            let is_acknowledged = kept > 0 && envelope.has(Flag::Prompt);
            stored.set(Flag::Acknowledged, is_acknowledged);
            // SAFETY: as the caller promises, and the message has not been acknowledged.
            unsafe {
                match self.store(channel, &stored, eager, kept) {
                    Ok(()) if is_acknowledged => break channel.acknowledge(envelope),
                    Ok(()) => break,
                    Err(NotKept::Refused) => kept = 0,
                    Err(NotKept::OutOfMemory) => return false,
                }
            }
        }
        true
    }

    /// # Safety
    /// As for [`keep`](Self::keep), and the payload has `kept` bytes.
    #[inline(always)]
    unsafe fn store<F: Fabric>(
        &mut self,
        channel: &mut Channel<F>,
        envelope: &Envelope,
        eager: Offset,
        kept: usize,
    ) -> Result<(), NotKept> {
        let (peer, bytes) = (channel.peer(), Message::block_bytes(kept));
        let list = (self.spill_lists.get_mut(peer.0 as usize))
            .filter(|_| channel.fabric.spill().is_some());
        let may_stay = list.as_ref().is_none_or(|list| list.is_empty());
        // SAFETY: as the caller promises, and the block has room for a message and its payload.
        unsafe {
            if may_stay && let Some(block) = self.budget.allocate(channel.fabric, bytes) {
                let room = Data::raw(Message::payload(block), kept);
                if kept > 0 && !copy_payload(channel, envelope, eager, 0, room) {
                    self.budget.free(block, bytes);
                    return Err(NotKept::Refused);
                }
                self.unexpected.push(block, envelope, peer, kept);
            } else {
                list.ok_or(NotKept::OutOfMemory)?
                    .push(channel, envelope, eager, kept)?;
                self.spilled += 1;
            }
        }
        Ok(())
    }

    /// The envelope of the oldest unexpected message that a pattern takes.
    pub fn peek(&mut self, fabric: &mut impl Fabric, from: Pattern) -> Option<Envelope> {
        match self.unexpected.find(from.bits) {
            // SAFETY: a listed message is live.
            Some(message) => Some(unsafe { Message::open(message) }.envelope),
            None => Some(
                self.find_spilled(fabric, from.sender(), &|it| from.bits.takes(it.bits()))?
                    .envelope(),
            ),
        }
    }

    /// Takes the oldest unexpected message that a pattern takes.
    pub fn take(&mut self, fabric: &mut impl Fabric, from: Pattern) -> Option<MatchedMessage> {
        let local = self.unexpected.find(from.bits);
        self.take_either(fabric, local, from.sender(), &|it| {
            from.bits.takes(it.bits())
        })
    }

    /// Takes the unexpected message that a cancel request from `peer` names, if it is still there.
    pub fn take_cancelled(
        &mut self,
        fabric: &mut impl Fabric,
        peer: Rank,
        cancel: &Envelope,
    ) -> Option<MatchedMessage> {
        let local = self.unexpected.find_tracked(peer, cancel.id());
        self.take_either(fabric, local, Some(peer), &|it| {
            it.awaits_acknowledgement() && it.id() == cancel.id()
        })
    }

    /// Takes the oldest unexpected message in this rank's own memory, whatever it is.
    #[cfg(not(spu))]
    pub fn take_oldest(&mut self, fabric: &mut impl Fabric) -> Option<MatchedMessage> {
        self.take_either(fabric, self.unexpected.oldest(), None, &|_| false)
    }

    /// Takes a local message that has just been found, or else looks among the spilled ones.
    #[cfg_attr(spu, inline(never))]
    fn take_either(
        &mut self,
        fabric: &mut impl Fabric,
        local: Option<NonNull<Message>>,
        sender: Option<Rank>,
        is_wanted: &dyn Fn(&Envelope) -> bool,
    ) -> Option<MatchedMessage> {
        if let Some(message) = local {
            // SAFETY: a message that has just been found is live and listed.
            let arrival = unsafe {
                self.unexpected.remove(message);
                Message::open(message)
            };
            return Some(MatchedMessage {
                arrival,
                block: Block::Local(message),
            });
        }
        let found = self.find_spilled(fabric, sender, is_wanted)?;
        self.spilled -= 1;
        Some(self.spill_lists[found.sender.0 as usize].remove(fabric, &found))
    }

    /// Frees a message, whose payload is needed no more.
    pub fn release(&mut self, fabric: &mut impl Fabric, message: MatchedMessage) {
        // SAFETY: the block is the message's alone, and was allocated with that size.
        unsafe {
            match (message.block, fabric.spill()) {
                (Block::Local(block), _) => self.budget.free(block.cast(), block.as_ref().bytes()),
                (Block::Spilled { at, bytes }, Some(main_storage)) => main_storage.free(at, bytes),
                (Block::Spilled { .. }, None) => {}
            }
        }
    }

    /// The first unexpected message, anywhere, whose envelope `is_wanted`.
    pub fn find_any(
        &mut self,
        fabric: &mut impl Fabric,
        is_wanted: &dyn Fn(&Envelope) -> bool,
    ) -> Option<(Rank, Envelope)> {
        let local = self
            .unexpected
            .iter()
            .find(|(_, envelope)| is_wanted(envelope));
        local.or_else(|| {
            self.find_spilled(fabric, None, is_wanted)
                .map(|it| (it.sender, it.envelope()))
        })
    }

    /// The sender and the envelope of each unexpected message in this rank's own memory, oldest
    /// first; and how many more have spilled.
    pub fn list_unexpected(&self) -> (impl Iterator<Item = (Rank, Envelope)>, usize) {
        (self.unexpected.iter(), self.spilled as usize)
    }

    #[inline(always)]
    fn find_spilled(
        &self,
        fabric: &mut impl Fabric,
        sender: Option<Rank>,
        is_wanted: &dyn Fn(&Envelope) -> bool,
    ) -> Option<spill::Found> {
        (fabric.spill().is_some() && self.spilled > 0).then_some(())?;
        spill::find(&self.spill_lists, fabric, sender, is_wanted)
    }
}

/// Why a message could not be stored as asked.
enum NotKept {
    /// The payload cannot be got from here.
    Refused,
    OutOfMemory,
}

/// Fills `room` from `start` bytes into a payload, and returns false if the get is refused.
///
/// # Safety
/// As for [`Matcher::keep`]. `room` is writable, and the payload has that much after `start`.
unsafe fn copy_payload<F: Fabric>(
    channel: &mut Channel<F>,
    envelope: &Envelope,
    eager: Offset,
    start: usize,
    room: Data,
) -> bool {
    // SAFETY: as the caller promises.
    unsafe {
        if envelope.kind() == Kind::EAGER {
            channel
                .fabric
                .read(eager.plus(start as u32), room.address, room.bytes);
            return true;
        }
        channel
            .start_get(envelope, start, room, false)
            .wait(channel.fabric)
    }
}
