//! The messages that arrived before their receives, as far as they are kept in this rank's memory.
//!
//! They are indexed by label, for receives that name source and tag, and chained in order of
//! arrival, for those with a wildcard.

use core::ptr::{NonNull, null_mut};

use crate::communicator::{Label, Rank};
use crate::envelope::{Arrival, Envelope, Payload};
use crate::index::{Entry, Index};
use crate::layout::Quad;

/// A message that waits. Any payload that is kept with it follows it in the same block.
#[repr(C)]
#[cfg_attr(spu, repr(align(16)))]
pub(crate) struct Message {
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

    #[inline(always)]
    fn envelope(&self) -> Envelope {
        Envelope([Quad(self.envelope[0]), Quad(self.envelope[1])])
    }

    /// Where the payload is in a message's block.
    pub fn payload(block: NonNull<u8>) -> *mut u8 {
        block.as_ptr().wrapping_add(Self::PAYLOAD)
    }

    /// Makes a block a message that is in no list.
    ///
    /// # Safety
    /// `block` is aligned to a quadword, and has [`block_bytes`](Self::block_bytes).
    #[inline]
    pub unsafe fn place(
        block: NonNull<u8>,
        envelope: &Envelope,
        peer: Rank,
        kept: usize,
    ) -> NonNull<Self> {
        let (entry, older, newer) = (Entry::new(envelope.label().key()), null_mut(), null_mut());
        let message = Self {
            entry,
            older,
            newer,
            envelope: [envelope.0[0].0, envelope.0[1].0],
            peer,
            kept: kept as u32,
        };
        // SAFETY: as the caller promises.
        unsafe { block.cast().write(message) };
        block.cast()
    }

    /// What a message is, and the size of its block.
    ///
    /// # Safety
    /// The message is live.
    pub unsafe fn open(message: NonNull<Self>) -> (Arrival, usize) {
        // SAFETY: as the caller promises.
        let waiting = unsafe { message.as_ref() };
        let (envelope, peer, kept) = (waiting.envelope(), waiting.peer, waiting.kept);
        let payload = match kept {
            0 => Payload::AsSent,
            _ => Payload::Kept(Self::payload(message.cast())),
        };
        (
            Arrival {
                envelope,
                peer,
                payload,
            },
            Self::block_bytes(kept as usize),
        )
    }
}

pub(crate) struct Unexpected {
    index: Index,
    oldest: *mut Message,
    newest: *mut Message,
}

impl Unexpected {
    pub fn new() -> Self {
        Self {
            index: Index::new(),
            oldest: null_mut(),
            newest: null_mut(),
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
        // SAFETY: the block has room for a message, and listed messages are live.
        unsafe {
            let mut message = Message::place(block, envelope, peer, kept);
            message.as_mut().older = self.newest;
            match self.newest.as_mut() {
                Some(newest) => newest.newer = message.as_ptr(),
                None => self.oldest = message.as_ptr(),
            }
            self.index.push(message.cast(), envelope.label().key());
            self.newest = message.as_ptr();
        }
    }

    /// The oldest message that `pattern` takes.
    pub fn find(&mut self, pattern: Label) -> Option<NonNull<Message>> {
        if !pattern.has_wildcard() {
            return self.index.first(pattern).map(NonNull::cast);
        }
        let mut message = NonNull::new(self.oldest)?;
        // SAFETY: listed messages are live.
        unsafe {
            while !pattern.takes(message.as_ref().entry.key) {
                message = NonNull::new(message.as_ref().newer)?;
            }
        }
        Some(message)
    }

    /// Each message's sender and envelope, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (Rank, Envelope)> {
        // SAFETY: listed messages are live.
        let follow = |message: *mut Message| unsafe { message.as_ref() };
        core::iter::successors(follow(self.oldest), move |message| follow(message.newer))
            .map(|message| (message.peer, message.envelope()))
    }

    /// Takes a message off the list. Its block is the caller's from now.
    ///
    /// # Safety
    /// [`find`](Self::find) has just returned it, so that it is the oldest with its label.
    pub unsafe fn remove(&mut self, message: NonNull<Message>) {
        // SAFETY: as the caller promises.
        let key = unsafe { self.unchain(message) };
        self.index.pop(key);
    }

    /// Takes the newest message that `is_wanted` off the list, and returns it with its block's size.
    #[inline(always)]
    pub fn withdraw(
        &mut self,
        is_wanted: impl Fn(&Arrival) -> bool,
    ) -> Option<(NonNull<Message>, usize)> {
        let mut message = NonNull::new(self.newest)?;
        // SAFETY: listed messages are live.
        unsafe {
            loop {
                let (arrival, bytes) = Message::open(message);
                if is_wanted(&arrival) {
                    self.unchain(message);
                    self.index.remove(message.cast());
                    return Some((message, bytes));
                }
                message = NonNull::new(message.as_ref().older)?;
            }
        }
    }

    /// Takes a listed message out of the order of arrival, and returns its key.
    #[inline]
    unsafe fn unchain(&mut self, message: NonNull<Message>) -> Label {
        // SAFETY: listed messages are live.
        unsafe {
            let &Message {
                entry: Entry { key, .. },
                older,
                newer,
                ..
            } = message.as_ref();
            *older
                .as_mut()
                .map_or(&mut self.oldest, |older| &mut older.newer) = newer;
            *newer
                .as_mut()
                .map_or(&mut self.newest, |newer| &mut newer.older) = older;
            key
        }
    }
}
