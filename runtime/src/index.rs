//! First-in, first-out lists of entries that live elsewhere, alone and in a hash table by label.
//!
//! The lists are threaded through their entries, so adding one never allocates and cannot fail.

use alloc::vec::Vec;
use core::ptr::{NonNull, null_mut};

use crate::communicator::Label;

/// The start of anything that is listed. It is in one list at a time.
#[repr(C)]
pub(crate) struct Entry {
    pub key: Label,
    next: *mut Entry,
    /// In the first entry of a key: that key's last entry, and the first of the bucket's next key.
    last: *mut Entry,
    next_key: *mut Entry,
}

impl Entry {
    pub const fn new(key: Label) -> Self {
        Self {
            key,
            next: null_mut(),
            last: null_mut(),
            next_key: null_mut(),
        }
    }
}

/// A plain queue.
pub(crate) struct List {
    first: *mut Entry,
    last: *mut Entry,
}

impl Default for List {
    fn default() -> Self {
        Self {
            first: null_mut(),
            last: null_mut(),
        }
    }
}

impl List {
    #[inline]
    pub fn first(&self) -> Option<NonNull<Entry>> {
        NonNull::new(self.first)
    }

    /// # Safety
    /// `entry` is in no list, and stays where it is until it has been popped.
    pub unsafe fn push(&mut self, entry: NonNull<Entry>) {
        let entry = entry.as_ptr();
        // SAFETY: listed entries are live, and `last` is listed if `first` is.
        unsafe {
            (*entry).next = null_mut();
            match self.first.is_null() {
                true => self.first = entry,
                false => (*self.last).next = entry,
            }
        }
        self.last = entry;
    }

    pub fn pop(&mut self) -> Option<NonNull<Entry>> {
        let first = self.first()?;
        // SAFETY: listed entries are live.
        self.first = unsafe { first.as_ref().next };
        Some(first)
    }
}

/// A queue for each key. Finding one takes constant time, however long the others are.
pub(crate) struct Index {
    /// As many as a power of two.
    buckets: Vec<*mut Entry>,
    keys: usize,
}

impl Index {
    const FIRST_BUCKETS: usize = 16;

    pub fn new() -> Self {
        Self {
            buckets: alloc::vec![null_mut(); Self::FIRST_BUCKETS],
            keys: 0,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.keys == 0
    }

    /// The oldest entry with this key.
    pub fn first(&mut self, key: Label) -> Option<NonNull<Entry>> {
        // SAFETY: a link is a bucket or part of a listed entry.
        NonNull::new(unsafe { *self.link_to(key) })
    }

    /// # Safety
    /// `entry` has this key, is in no list, and stays where it is until it has been popped.
    #[cfg_attr(not(spu), inline(always))]
    pub unsafe fn push(&mut self, entry: NonNull<Entry>, key: Label) {
        let entry = entry.as_ptr();
        // SAFETY: `entry` and all listed entries are live.
        unsafe {
            (*entry).next = null_mut();
            let link = self.link_to(key);
            let first = *link;
            if !first.is_null() {
                (*(*first).last).next = entry;
                (*first).last = entry;
                return;
            }
            ((*entry).last, (*entry).next_key) = (entry, null_mut());
            *link = entry;
        }
        self.keys += 1;
        if self.keys > 2 * self.buckets.len() {
            self.grow();
        }
    }

    /// Removes the oldest entry with this key.
    #[cfg_attr(not(spu), inline(always))]
    pub fn pop(&mut self, key: Label) -> Option<NonNull<Entry>> {
        let link = self.link_to(key);
        // SAFETY: a link is a bucket or part of a listed entry, and listed entries are live.
        unsafe {
            let first = NonNull::new(*link)?;
            let &Entry {
                next,
                last,
                next_key,
                ..
            } = first.as_ref();
            if next.is_null() {
                *link = next_key;
                self.keys -= 1;
            } else {
                ((*next).last, (*next).next_key) = (last, next_key);
                *link = next;
            }
            Some(first)
        }
    }

    /// Removes any entry, and keeps the order of the others with its key.
    ///
    /// # Safety
    /// `entry` is listed here.
    #[cold]
    pub unsafe fn remove(&mut self, entry: NonNull<Entry>) {
        // SAFETY: listed entries are live, and each is pushed just after it was popped.
        unsafe {
            let key = entry.as_ref().key;
            let last = (**self.link_to(key)).last;
            while let Some(first) = self.pop(key) {
                if first != entry {
                    self.push(first, key);
                }
                if first.as_ptr() == last {
                    break;
                }
            }
        }
    }

    /// Visits the oldest entry of each key.
    pub fn for_each_key(&self, mut visit: impl FnMut(NonNull<Entry>)) {
        for mut link in self.buckets.iter().copied() {
            while let Some(first) = NonNull::new(link) {
                // SAFETY: listed entries are live.
                link = unsafe { first.as_ref().next_key };
                visit(first);
            }
        }
    }

    /// The pointer to the first entry with this key, or the null that ends its bucket.
    #[inline]
    fn link_to(&mut self, key: Label) -> *mut *mut Entry {
        // Fibonacci hashing, whose high bits are folded down to serve a table of any size.
        let mixed = (key.tag as u32 ^ key.route.rotate_left(19)).wrapping_mul(0x9e37_79b9);
        let bucket = (mixed ^ mixed >> 15) as usize & (self.buckets.len() - 1);
        // SAFETY: the mask keeps `bucket` in bounds, and listed entries are live.
        unsafe {
            let mut link = self.buckets.as_mut_ptr().add(bucket);
            while !(*link).is_null() && (**link).key != key {
                link = &raw mut (**link).next_key;
            }
            link
        }
    }

    /// Makes the table larger if there is memory. If there is not, it only gets slower.
    #[cold]
    fn grow(&mut self) {
        let (mut buckets, count) = (Vec::new(), 4 * self.buckets.len());
        if buckets.try_reserve_exact(count).is_err() {
            return;
        }
        buckets.resize(count, null_mut());
        for mut first in core::mem::replace(&mut self.buckets, buckets) {
            while !first.is_null() {
                // SAFETY: listed entries are live, and each key is moved once.
                unsafe {
                    *self.link_to((*first).key) = first;
                    first = core::mem::replace(&mut (*first).next_key, null_mut());
                }
            }
        }
    }
}
