//! First-in, first-out lists of entries that live elsewhere, alone and in a hash table by match bits.
//!
//! The lists are rings threaded through their entries. So adding an entry never allocates and cannot
//! fail, and any entry is removed in constant time.

use alloc::vec::Vec;
use core::ptr::{NonNull, null_mut};

use crate::types::MatchBits;

/// The start of anything that is listed. It is in one list at a time.
#[repr(C)]
pub struct Entry {
    pub key: MatchBits,
    next: *mut Entry,
    previous: *mut Entry,
    /// In the first entry of a key in an [`Index`]: the first entry of the bucket's next key.
    next_key: *mut Entry,
}

impl Entry {
    pub const fn new(key: MatchBits) -> Self {
        Self {
            key,
            next: null_mut(),
            previous: null_mut(),
            next_key: null_mut(),
        }
    }
}

/// Adds `entry` at the end of the ring that begins with `first`, or makes it a ring of its own.
///
/// # Safety
/// `entry` is live and in no ring, and `first` is null or in a ring of live entries.
#[inline(always)]
unsafe fn link(first: *mut Entry, entry: *mut Entry) {
    // SAFETY: as the caller promises.
    unsafe {
        if first.is_null() {
            ((*entry).next, (*entry).previous) = (entry, entry);
        } else {
            let last = core::mem::replace(&mut (*first).previous, entry);
            (*last).next = entry;
            ((*entry).next, (*entry).previous) = (first, last);
        }
    }
}

/// Takes `entry` out of its ring, and returns the next one unless the ring is gone.
///
/// # Safety
/// `entry` is in a ring of live entries.
#[inline(always)]
unsafe fn unlink(entry: *mut Entry) -> Option<*mut Entry> {
    // SAFETY: as the caller promises.
    unsafe {
        let Entry { next, previous, .. } = *entry;
        (next != entry).then(|| {
            ((*next).previous, (*previous).next) = (previous, next);
            next
        })
    }
}

/// A plain queue.
#[derive(Default)]
pub struct List {
    first: *mut Entry,
}

impl List {
    #[inline]
    pub fn first(&self) -> Option<NonNull<Entry>> {
        NonNull::new(self.first)
    }

    /// # Safety
    /// `entry` is in no list, and stays where it is until it has been removed.
    #[cfg_attr(spu, inline(never))]
    pub unsafe fn push(&mut self, entry: NonNull<Entry>) {
        // SAFETY: `entry` and all listed entries are live.
        unsafe { link(self.first, entry.as_ptr()) };
        if self.first.is_null() {
            self.first = entry.as_ptr();
        }
    }

    /// # Safety
    /// `entry` is in this list.
    #[cfg_attr(spu, inline(never))]
    pub unsafe fn remove(&mut self, entry: NonNull<Entry>) {
        // SAFETY: listed entries are live.
        let next = unsafe { unlink(entry.as_ptr()) };
        if self.first == entry.as_ptr() {
            self.first = next.unwrap_or_default();
        }
    }
}

/// A queue for each key. Finding one takes constant time, however long the others are.
pub struct Index {
    /// As many as a power of two.
    buckets: Vec<*mut Entry>,
    keys: usize,
}

impl Index {
    const FIRST_BUCKETS: usize = 16;

    pub fn new() -> Self {
        Self {
            buckets: [null_mut(); Self::FIRST_BUCKETS].into(),
            keys: 0,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.keys == 0
    }

    /// The oldest entry with this key.
    pub fn first(&mut self, key: MatchBits) -> Option<NonNull<Entry>> {
        // SAFETY: a link is a bucket or part of a listed entry.
        NonNull::new(unsafe { *self.link_to(key) })
    }

    /// # Safety
    /// `entry` has this key, is in no list, and stays where it is until it has been removed.
    #[cfg_attr(not(spu), inline(always))]
    pub unsafe fn push(&mut self, entry: NonNull<Entry>, key: MatchBits) {
        let (entry, link_to_key) = (entry.as_ptr(), self.link_to(key));
        // SAFETY: `entry` and all listed entries are live.
        unsafe {
            let first = *link_to_key;
            link(first, entry);
            if !first.is_null() {
                return;
            }
            ((*entry).next_key, *link_to_key) = (null_mut(), entry);
        }
        self.keys += 1;
        if self.keys > 2 * self.buckets.len() {
            self.grow();
        }
    }

    /// Removes the oldest entry with this key.
    #[cfg_attr(not(spu), inline(always))]
    pub fn pop(&mut self, key: MatchBits) -> Option<NonNull<Entry>> {
        let link_to_key = self.link_to(key);
        // SAFETY: a link is a bucket or part of a listed entry, and listed entries are live.
        unsafe {
            let first = NonNull::new(*link_to_key)?;
            let next_key = first.as_ref().next_key;
            match unlink(first.as_ptr()) {
                Some(next) => ((*next).next_key, *link_to_key) = (next_key, next),
                None => (*link_to_key, self.keys) = (next_key, self.keys - 1),
            }
            Some(first)
        }
    }

    /// # Safety
    /// `entry` is listed here.
    pub unsafe fn remove(&mut self, entry: NonNull<Entry>) {
        // SAFETY: listed entries are live.
        unsafe {
            let key = entry.as_ref().key;
            match self.first(key) == Some(entry) {
                true => _ = self.pop(key),
                false => _ = unlink(entry.as_ptr()),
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
    fn link_to(&mut self, key: MatchBits) -> *mut *mut Entry {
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
        buckets.extend(core::iter::repeat_n(null_mut(), count));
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
