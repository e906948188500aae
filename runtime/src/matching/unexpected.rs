//! The messages that arrived before their receives, as far as they are kept in this rank's memory.
//!
//! They are indexed by match bits, for receives that name source and tag, and chained in order of
//! arrival, for those with a wildcard.

use alloc::collections::BTreeMap;
use core::ptr::{NonNull, null_mut};

use super::index::{Entry, Index};
use super::{Arrival, Payload};
use crate::fabric::Quad;
use crate::types::{MatchBits, Rank};
use crate::wire::{Envelope, MessageId};

/// A message that waits. Any payload that is kept with it follows it in the same block.
#[repr(C)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Message {
    entry: Entry,
    older: *mut Message,
    newer: *mut Message,
    /// Unaligned, which on a host puts the message in `malloc`'s next smaller size.
    envelope: [[u32; 4]; 2],
    peer: Rank,
    /// The size of the payload that follows.
    kept: u32,
}

impl Message {
    const PAYLOAD: usize = size_of::<Self>().next_multiple_of(size_of::<Quad>());

    pub const fn block_bytes(kept: usize) -> usize {
        match kept {
            0 => size_of::<Self>(),
            _ => Self::PAYLOAD + kept,
        }
    }

    /// The size of its block.
    pub fn bytes(&self) -> usize {
        Self::block_bytes(self.kept as usize)
    }

    /// Where the payload is in a message's block.
    pub fn payload(block: NonNull<u8>) -> *mut u8 {
        block.as_ptr().wrapping_add(Self::PAYLOAD)
    }

    /// # Safety
    /// The message is live.
    #[inline]
    pub unsafe fn open(message: NonNull<Self>) -> Arrival {
        // SAFETY: as the caller promises.
        let waiting = unsafe { message.as_ref() };
        let payload = match waiting.kept {
            0 => Payload::AsSent,
            _ => Payload::Kept(Self::payload(message.cast())),
        };
        Arrival {
            envelope: waiting.envelope(),
            peer: waiting.peer,
            payload,
        }
    }

    #[inline(always)]
    fn envelope(&self) -> Envelope {
        Envelope([Quad(self.envelope[0]), Quad(self.envelope[1])])
    }

    /// What a cancel request would name it by, if its sender waits to hear of it.
    fn tracking(&self) -> Option<(Rank, MessageId)> {
        let envelope = self.envelope();
        envelope
            .awaits_acknowledgement()
            .then(|| (self.peer, envelope.id()))
    }
}

pub struct Unexpected {
    index: Index,
    oldest: *mut Message,
    newest: *mut Message,
    /// The tracked messages, from the first cancel request on. An SPE has too few to need it.
    tracked: Option<BTreeMap<(Rank, MessageId), NonNull<Message>>>,
}

impl Unexpected {
    pub fn new() -> Self {
        Self {
            index: Index::new(),
            oldest: null_mut(),
            newest: null_mut(),
            tracked: None,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    /// Lists a message whose payload, if `kept` is not zero, is in its block already.
    ///
    /// # Safety
    /// `block` is aligned to a quadword, has [`Message::block_bytes`], and is the list's from now.
    pub unsafe fn push(
        &mut self,
        block: NonNull<u8>,
        envelope: &Envelope,
        peer: Rank,
        kept: usize,
    ) {
        let (message, key) = (block.cast::<Message>(), envelope.bits().key());
        // SAFETY: the block has room for a message, and listed messages are live.
        unsafe {
            message.write(Message {
                entry: Entry::new(key),
                older: self.newest,
                newer: null_mut(),
                envelope: [envelope.0[0].0, envelope.0[1].0],
                peer,
                kept: kept as u32,
            });
            match self.newest.as_mut() {
                Some(newest) => newest.newer = message.as_ptr(),
                None => self.oldest = message.as_ptr(),
            }
            self.newest = message.as_ptr();
            self.index.push(message.cast(), key);
            if let Some(tracked) = self.tracked() {
                tracked.extend(message.as_ref().tracking().map(|name| (name, message)));
            }
        }
    }

    /// Takes a message off the list. Its block is the caller's from now.
    ///
    /// # Safety
    /// The message is listed.
    pub unsafe fn remove(&mut self, message: NonNull<Message>) {
        // SAFETY: listed messages are live.
        unsafe {
            let &Message { older, newer, .. } = message.as_ref();
            *older.as_mut().map_or(&mut self.oldest, |it| &mut it.newer) = newer;
            *newer.as_mut().map_or(&mut self.newest, |it| &mut it.older) = older;
            self.index.remove(message.cast());
            if let Some(tracked) = self.tracked()
                && let Some(name) = message.as_ref().tracking()
            {
                tracked.remove(&name);
            }
        }
    }

    pub fn oldest(&self) -> Option<NonNull<Message>> {
        NonNull::new(self.oldest)
    }

    /// The oldest message that `pattern` takes.
    #[cfg_attr(spu, inline(never))]
    pub fn find(&mut self, pattern: MatchBits) -> Option<NonNull<Message>> {
        match pattern.has_wildcard() {
            true => self
                .all()
                .find(|(_, it)| pattern.takes(it.entry.key))
                .map(|it| it.0),
            false => self.index.first(pattern).map(NonNull::cast),
        }
    }

    /// The message for which `peer` holds this ID.
    pub fn find_tracked(&mut self, peer: Rank, id: MessageId) -> Option<NonNull<Message>> {
        let mut tracked = (self.all()).filter_map(|(message, it)| Some((it.tracking()?, message)));
        if cfg!(spu) {
            return tracked.find(|it| it.0 == (peer, id)).map(|it| it.1);
        }
        let map = self.tracked.get_or_insert_with(|| tracked.collect());
        map.get(&(peer, id)).copied()
    }

    /// Each message's sender and envelope, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (Rank, Envelope)> {
        self.all().map(|(_, it)| (it.peer, it.envelope()))
    }

    /// The messages, oldest first. They are not to be used once one has been removed.
    #[inline(always)]
    fn all<'a>(&self) -> impl Iterator<Item = (NonNull<Message>, &'a Message)> + use<'a> {
        // SAFETY: listed messages are live.
        let open = |message: NonNull<Message>| (message, unsafe { message.as_ref() });
        core::iter::successors(self.oldest().map(open), move |it| {
            NonNull::new(it.1.newer).map(open)
        })
    }

    #[inline(always)]
    fn tracked(&mut self) -> Option<&mut BTreeMap<(Rank, MessageId), NonNull<Message>>> {
        self.tracked.as_mut().filter(|_| cfg!(not(spu)))
    }
}
