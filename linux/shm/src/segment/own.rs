//! A rank's own segment, which it reads.

use std::io;
use std::num::NonZero;
use std::ops::Range;

use moc_runtime::fabric::{Offset, Quad};
use moc_runtime::types::Rank;

use super::file::FIXED_PAGES_BYTES;
use super::header::{DOORBELL_WORDS, Entry};
use super::{Header, JobFile, PeerSegment};
use crate::shim::{self, AtomicU64, Ordering};

pub struct OwnSegment {
    start: *mut u8,
    rank: Rank,
    /// The bits of the doorbell that have been answered.
    answered: [u64; DOORBELL_WORDS],
    /// How many of its words may have any.
    doorbell_words: u32,
    status_blocks: usize,
}

impl OwnSegment {
    pub fn map(job: &JobFile, rank: Rank) -> io::Result<Self> {
        let start = shim::reserve(job.layout.segment_bytes())?;
        let position = JobFile::header_position(rank) as u64;
        // SAFETY: the pages have just been reserved.
        unsafe { job.file.map_at(start, position, FIXED_PAGES_BYTES) }?;
        Ok(Self {
            start,
            rank,
            answered: Default::default(),
            doorbell_words: job.layout.ranks.div_ceil(64),
            status_blocks: 0,
        })
    }

    /// This segment as the target of the rank's messages to itself.
    pub fn as_peer(&self, job: &JobFile) -> PeerSegment {
        // SAFETY: the header and the status array are mapped there.
        unsafe { PeerSegment::at(job, self.start, self.rank, true) }
    }

    #[inline(always)]
    pub fn header(&self) -> &'static Header {
        // SAFETY: it is mapped for good, any bits are valid, and only atomics and cells change.
        unsafe { &*self.start.cast() }
    }

    #[inline(always)]
    pub fn at(&self, at: Offset) -> *mut u8 {
        self.start.wrapping_offset(at.0 as isize)
    }

    /// # Safety
    /// `at` is a valid place.
    #[inline(always)]
    pub unsafe fn load(&self, at: Offset) -> Quad {
        // SAFETY: as the caller promises.
        let [first, second] = unsafe { doublewords(self.at(at)) };
        // ORDER(publish): acquires all that came before the store in `PeerSegment::publish`.
        let first = first.load(Ordering::Acquire);
        // ORDER: relaxed, since it was stored before the first half.
        let second = second.load(Ordering::Relaxed);
        Quad([
            first as u32,
            (first >> 32) as u32,
            second as u32,
            (second >> 32) as u32,
        ])
    }

    /// # Safety
    /// `at` is a valid place in the status array, or in a channel that has been written.
    #[inline(always)]
    pub unsafe fn store(&self, at: Offset, quad: Quad) {
        // SAFETY: as the caller promises.
        for (place, half) in unsafe { doublewords(self.at(at)) }.iter().zip(halves(quad)) {
            // ORDER: relaxed, since the next writer first acquires an envelope that is published later.
            place.store(half, Ordering::Relaxed);
        }
    }

    /// Overwrites the second half of a quadword that has been read, to take its cache line.
    ///
    /// # Safety
    /// `at` is a valid place in an envelope that has not been credited yet.
    #[inline(always)]
    pub unsafe fn spoil(&self, at: Offset) {
        // SAFETY: as the caller promises.
        let [_, second] = unsafe { doublewords(self.at(at)) };
        // ORDER: relaxed, since the credit is published after it.
        second.store(0, Ordering::Relaxed);
    }

    /// Maps the channel of a rank that has rung, and returns that rank.
    #[inline]
    pub fn next_ringer(&mut self, job: &JobFile) -> Option<Rank> {
        let words = self.header().doorbell.iter().zip(&mut self.answered);
        let ringer =
            (0..self.doorbell_words)
                .zip(words)
                .find_map(|(index, (word, answered))| {
                    // ORDER: relaxed, since `JobFile::position` finds the channel's entry in any case.
                    let bit =
                        NonZero::new(word.load(Ordering::Relaxed) & !*answered)?.trailing_zeros();
                    *answered |= 1 << bit;
                    Some(Rank(64 * index + bit))
                })?;
        if ringer != self.rank {
            self.map_part(
                job,
                &self.header().parts[ringer.0 as usize].channel,
                job.layout.channel_pages(ringer),
            );
        }
        Some(ringer)
    }

    /// Listens for an external rank's ring.
    pub fn expect(&mut self, sender: Rank) {
        self.doorbell_words = self.doorbell_words.max(sender.0 / 64 + 1);
    }

    /// Readies the channel of an external rank that has ended for another.
    pub fn forget(&mut self, job: &JobFile, sender: Rank) {
        let (header, word, bit) = (self.header(), sender.0 as usize / 64, 1 << (sender.0 % 64));
        job.clear(
            &header.parts[sender.0 as usize].channel,
            job.layout.channel_pages(sender).len(),
        );
        // ORDER: relaxed, since the next sender learns its number by a later message.
        header.doorbell[word].fetch_and(!bit, Ordering::Relaxed);
        self.answered[word] &= !bit;
    }

    /// Maps another block of status entries.
    pub fn more_status_entries(&mut self, job: &JobFile) -> Option<Range<Offset>> {
        let block = job.layout.status_blocks().nth(self.status_blocks)?;
        self.map_part(
            job,
            &self.header().status_blocks[self.status_blocks],
            block.clone(),
        );
        self.status_blocks += 1;
        Some(Offset(block.start as i32)..Offset(block.end as i32))
    }

    #[cold]
    fn map_part(&self, job: &JobFile, entry: &Entry, pages: Range<usize>) {
        // SAFETY: the layout's pages lie within the segment, and each part is mapped once.
        job.or_end(unsafe { job.map_into(self.start, entry, pages) });
    }
}

/// The quadword at a place in a segment.
///
/// # Safety
/// The place is mapped for good, and is one for quadwords.
#[inline(always)]
pub(super) unsafe fn doublewords(place: *mut u8) -> &'static [AtomicU64; 2] {
    // SAFETY: as the caller promises. Such a place is aligned, and is only used through atomics.
    unsafe { &*place.cast() }
}

/// A quadword as two doublewords.
#[inline(always)]
pub(super) fn halves(Quad([a, b, c, d]): Quad) -> [u64; 2] {
    [
        u64::from(a) | u64::from(b) << 32,
        u64::from(c) | u64::from(d) << 32,
    ]
}
