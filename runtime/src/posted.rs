//! The receives that wait for a message.
//!
//! They are indexed by pattern, wildcards and all. Four patterns can take a given message, and of
//! the oldest receive with each, the one that was posted first gets it.

use crate::communicator::Label;
use crate::index::Index;
use crate::request::Handle;

pub(crate) struct Posted {
    index: Index,
    /// How many of the receives have a wildcard.
    wildcards: usize,
    /// How many receives have ever been posted, wrapping.
    count: usize,
}

impl Posted {
    pub fn new() -> Self {
        Self {
            index: Index::new(),
            wildcards: 0,
            count: 0,
        }
    }

    /// # Safety
    /// The receive has this key, is in no list, and is live until it has been taken.
    #[inline(always)]
    pub unsafe fn push(&mut self, receive: Handle, key: Label) {
        // SAFETY: as the caller promises.
        unsafe {
            receive.get().count = self.count;
            self.wildcards += usize::from(key.has_wildcard());
            self.index.push(receive.entry(), key);
        }
        self.count = self.count.wrapping_add(1);
    }

    /// Removes a receive, and keeps the order of the others.
    ///
    /// # Safety
    /// The receive is posted.
    pub unsafe fn remove(&mut self, receive: Handle) {
        // SAFETY: posted receives are live, and listed.
        unsafe {
            self.index.remove(receive.entry());
            self.wildcards -= usize::from(receive.get().entry.key.has_wildcard());
        }
    }

    /// Removes the receive that gets a message with this label.
    #[cfg_attr(spu, inline)]
    #[cfg_attr(not(spu), inline(always))]
    pub fn take(&mut self, message: Label) -> Option<Handle> {
        let key = match self.wildcards {
            0 => message.key(),
            _ => self.oldest_pattern(message.key())?,
        };
        let receive = Handle::of_entry(self.index.pop(key)?);
        self.wildcards -= usize::from(key.has_wildcard());
        Some(receive)
    }

    /// Visits the oldest receive with each pattern.
    pub fn for_each_pattern(&self, mut visit: impl FnMut(Handle)) {
        self.index
            .for_each_key(|entry| visit(Handle::of_entry(entry)));
    }

    #[inline(never)]
    fn oldest_pattern(&mut self, key: Label) -> Option<Label> {
        let ([a, b, c], mut oldest, mut greatest_age) = (key.with_wildcards(), None, 0);
        for &pattern in &[key, a, b, c] {
            let Some(entry) = self.index.first(pattern) else {
                continue;
            };
            // SAFETY: posted receives are live.
            let age = self
                .count
                .wrapping_sub(unsafe { Handle::of_entry(entry).get().count });
            if age > greatest_age {
                (oldest, greatest_age) = (Some(pattern), age);
            }
        }
        oldest
    }
}
