//! The segment of a peer, which one sender writes: its own channel there, and the status entries.

use moc_runtime::fabric::{Offset, Quad};
use moc_runtime::types::Rank;

use super::header::STATUS_BLOCKS;
use super::layout::FIXED_BYTES;
use super::own::{doublewords, halves};
use super::{Header, JobFile};
use crate::shim::{self, Ordering};

pub struct PeerSegment {
    /// Where the header and the status array are mapped.
    fixed: *mut u8,
    /// Where the sender's channel is mapped, and its offset in the segment.
    channel: *mut u8,
    channel_start: u32,
    /// Zero until the channel is mapped, so that one comparison tells a place that is ready.
    channel_bytes: u32,
    status_blocks: Option<Box<[Option<*mut u8>; STATUS_BLOCKS]>>,
    sender: Rank,
    /// Whether the sender is the owner, which maps nothing a second time: some caches cannot hold a
    /// line under two addresses.
    is_own: bool,
}

impl PeerSegment {
    /// The segment of `owner`, as `sender` writes it.
    pub fn new(job: &JobFile, owner: Rank, sender: Rank) -> Self {
        // SAFETY: that is the start of the owner's header and status array.
        unsafe { Self::at(job, job.fixed_part(owner), sender, false) }
    }

    /// # Safety
    /// A header and its status array are mapped at `fixed`, which `is_own` if it is the start of the
    /// sender's own segment.
    pub(super) unsafe fn at(job: &JobFile, fixed: *mut u8, sender: Rank, is_own: bool) -> Self {
        Self {
            fixed,
            channel: std::ptr::null_mut(),
            channel_start: job.layout.channel(sender).start as u32,
            channel_bytes: 0,
            status_blocks: None,
            sender,
            is_own,
        }
    }

    #[inline(always)]
    pub fn header(&self) -> &'static Header {
        // SAFETY: it is mapped for good, any bits are valid, and only atomics and cells change.
        unsafe { &*self.fixed.cast() }
    }

    /// The same for an owner of another job, which has the number `alias` for the sender. The sender goes on
    /// naming its channel by its own rank.
    #[must_use]
    pub fn known_as(self, alias: Rank) -> Self {
        Self {
            sender: alias,
            ..self
        }
    }

    /// The owner's number for the sender.
    pub fn sender(&self) -> Rank {
        self.sender
    }

    /// Makes the sender's channel and rings the owner's doorbell, unless that has been done.
    #[cold]
    pub fn connect(&mut self, job: &JobFile) {
        if self.channel_bytes != 0 {
            return;
        }
        let (header, sender) = (self.header(), self.sender.0 as usize);
        let (channel, pages) = (
            job.layout.channel(self.sender),
            job.layout.channel_pages(self.sender),
        );
        let entry = &header.parts[sender].channel;
        self.channel = if self.is_own {
            // SAFETY: this is the own segment, whose owner leaves this channel to be mapped here.
            job.or_end(unsafe { job.map_into(self.fixed, entry, pages) });
            self.fixed.wrapping_add(channel.start)
        } else {
            job.or_end(job.map(entry, pages.len()))
                .wrapping_add(channel.start - pages.start)
        };
        self.channel_bytes = channel.len() as u32;
        // ORDER: relaxed, since it guards no data, and the first publication wakes the owner after it.
        header.doorbell[sender / 64].fetch_or(1 << (sender % 64), Ordering::Relaxed);
    }

    /// The address of a place in the segment, which is mapped if need be.
    #[inline(always)]
    pub fn place(&mut self, job: &JobFile, at: Offset) -> *mut u8 {
        match (at.0 as u32).wrapping_sub(self.channel_start) {
            within if within < self.channel_bytes => self.channel.wrapping_add(within as usize),
            _ if (at.0 as usize) < FIXED_BYTES => self.fixed.wrapping_add(at.0 as usize),
            _ => self.map_place(job, at.0 as usize),
        }
    }

    #[cold]
    #[inline(never)]
    fn map_place(&mut self, job: &JobFile, at: usize) -> *mut u8 {
        let within = at.wrapping_sub(self.channel_start as usize);
        if within < job.layout.channel(self.sender).len() {
            self.connect(job);
            return self.channel.wrapping_add(within);
        }
        let mut blocks = job.layout.status_blocks().enumerate();
        let (index, block) = blocks
            .find(|(_, block)| block.contains(&at))
            .expect("the place is not the sender's to write");
        if self.is_own {
            return self.fixed.wrapping_add(at);
        }
        let entry = &self.header().status_blocks[index];
        let start = self.status_blocks.get_or_insert_default()[index]
            .get_or_insert_with(|| job.or_end(job.map(entry, block.len())));
        start.wrapping_add(at - block.start)
    }

    /// # Safety
    /// As for [`Fabric::write`](moc_runtime::fabric::Fabric::write).
    #[inline(always)]
    pub unsafe fn write(&mut self, job: &JobFile, at: Offset, from: *const u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe { shim::give(from, self.place(job, at), bytes) }
    }

    /// # Safety
    /// As for [`Fabric::publish`](moc_runtime::fabric::Fabric::publish).
    #[inline(always)]
    pub unsafe fn publish(&mut self, job: &JobFile, at: Offset, quads: &[Quad]) {
        let (header, place) = (self.header(), self.place(job, at));
        // Backwards, so that a rank that polls the first finds the others there.
        for (index, &quad) in quads.iter().enumerate().rev() {
            // SAFETY: as the caller promises.
            let [first, second] = unsafe { doublewords(place.add(index * size_of::<Quad>())) };
            let [first_half, second_half] = halves(quad);
            // ORDER: relaxed, since the first half publishes it.
            second.store(second_half, Ordering::Relaxed);
            // ORDER(publish): releases payloads written, and payloads read, to `OwnSegment::load`.
            first.store(first_half, Ordering::Release);
        }
        header.sleep.wake();
    }
}
