//! The receives that wait for a message.
//!
//! They are indexed by pattern, wildcards and all. Four patterns can take a given message, and of
//! the oldest receive with each, the one that was posted first gets it.

use core::ptr::NonNull;

use super::index::{Entry, Index};
use crate::types::MatchBits;

/// The start of a request that can be posted.
#[repr(C)]
pub struct Node {
    pub entry: Entry,
    /// Its place in the order of posting.
    number: usize,
}

impl Node {
    pub const fn new(pattern: MatchBits) -> Self {
        Self {
            entry: Entry::new(pattern),
            number: 0,
        }
    }
}

pub struct Posted {
    index: Index,
    /// How many of the receives have a wildcard.
    wildcards: usize,
    /// How many receives have ever been posted, wrapping.
    count: usize,
}

impl Posted {
    pub(super) fn new() -> Self {
        Self {
            index: Index::new(),
            wildcards: 0,
            count: 0,
        }
    }

    /// # Safety
    /// The receive has this pattern, is in no list, and is live until it has been taken.
    #[inline(always)]
    pub unsafe fn push(&mut self, receive: NonNull<Node>, pattern: MatchBits) {
        // SAFETY: as the caller promises.
        unsafe {
            (*receive.as_ptr()).number = self.count;
            self.index.push(receive.cast(), pattern);
        }
        self.wildcards += usize::from(pattern.has_wildcard());
        self.count = self.count.wrapping_add(1);
    }

    /// # Safety
    /// The receive is posted.
    pub unsafe fn remove(&mut self, receive: NonNull<Node>) {
        // SAFETY: posted receives are live, and listed.
        unsafe {
            self.wildcards -= usize::from(receive.as_ref().entry.key.has_wildcard());
            self.index.remove(receive.cast());
        }
    }

    /// Removes the receive that gets a message with these bits.
    #[cfg_attr(spu, inline)]
    #[cfg_attr(not(spu), inline(always))]
    pub fn take(&mut self, message: MatchBits) -> Option<NonNull<Node>> {
        let pattern = match self.wildcards {
            0 => message.key(),
            _ => self.oldest_pattern(message.key())?,
        };
        let receive = self.index.pop(pattern)?;
        self.wildcards -= usize::from(pattern.has_wildcard());
        Some(receive.cast())
    }

    /// Whether some receive may take a message that this pattern takes.
    #[inline]
    pub fn competes(&mut self, pattern: MatchBits) -> bool {
        !self.index.is_empty() && (pattern.has_wildcard() || self.oldest_pattern(pattern).is_some())
    }

    /// Visits the oldest receive with each pattern.
    pub fn for_each_pattern(&self, mut visit: impl FnMut(NonNull<Node>)) {
        self.index.for_each_key(|entry| visit(entry.cast()));
    }

    #[cfg_attr(spu, cold)]
    #[inline(never)]
    fn oldest_pattern(&mut self, key: MatchBits) -> Option<MatchBits> {
        let (mut oldest, mut greatest_age) = (None, 0);
        for &pattern in &key.patterns() {
            let Some(entry) = self.index.first(pattern) else {
                continue;
            };
            // SAFETY: posted receives are live.
            let age = self
                .count
                .wrapping_sub(unsafe { entry.cast::<Node>().as_ref() }.number);
            if age > greatest_age {
                (oldest, greatest_age) = (Some(pattern), age);
            }
        }
        oldest
    }
}
