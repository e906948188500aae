//! The job's file, as one process sees it: the headers, and the allocation of parts.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use moc_runtime::fabric::Geometry;
use moc_runtime::tunables::Tunables;
use moc_runtime::types::Rank;

use super::header::{Entry, Header, JobHeader};
use super::layout::{FIXED_BYTES, Layout, PAGE_BYTES};
use crate::pair::{Buffers, Fastbox};
use crate::shim::{Ordering, SharedFile};
use crate::tunables;

/// The room for a rank's header and status array.
pub(super) const FIXED_PAGES_BYTES: usize = FIXED_BYTES.next_multiple_of(PAGE_BYTES);

const _: () = assert!(size_of::<JobHeader>() <= PAGE_BYTES);

fn in_bytes(pages: u32) -> u64 {
    u64::from(pages) * PAGE_BYTES as u64
}

pub struct JobFile {
    pub file: SharedFile,
    pub layout: Layout,
    /// The mapping of all the headers.
    start: *mut u8,
    /// The latest mapping of the whole file, and its size.
    whole: Cell<(*mut u8, usize)>,
    /// Whether parts are mapped one by one instead.
    maps_parts: bool,
}

impl JobFile {
    /// Whoever comes first sizes the file. Each segment has channels for so many `external` ranks, if they
    /// can be numbered.
    pub fn open(
        file: SharedFile,
        geometry: Geometry,
        ranks: u32,
        external: u32,
    ) -> io::Result<Self> {
        let bytes = Self::header_position(Rank(ranks));
        file.grow(bytes as u64)?;
        Ok(Self {
            start: file.map(0, bytes)?,
            file,
            layout: Layout {
                geometry,
                ranks,
                channels: (ranks + external).min(moc_launch::MAX_RANKS),
            },
            whole: Cell::new((std::ptr::null_mut(), 0)),
            maps_parts: true,
        })
    }

    /// For a bridge, which writes more channels than a process may have mappings.
    pub fn mapped_whole(self) -> Self {
        Self {
            maps_parts: false,
            ..self
        }
    }

    pub fn ranks(&self) -> impl Iterator<Item = Rank> + use<> {
        (0..self.layout.ranks).map(Rank)
    }

    pub(super) const fn header_position(rank: Rank) -> usize {
        PAGE_BYTES + rank.0 as usize * FIXED_PAGES_BYTES
    }

    pub fn job_header(&self) -> &'static JobHeader {
        // SAFETY: it is mapped for good, any bits are valid, and it has only atomics.
        unsafe { &*self.start.cast() }
    }

    /// The start of a rank's header and status array.
    pub(super) fn fixed_part(&self, rank: Rank) -> *mut u8 {
        assert!(rank.0 < self.layout.ranks);
        self.start.wrapping_add(Self::header_position(rank))
    }

    pub fn header(&self, rank: Rank) -> &'static Header {
        // SAFETY: it is mapped for good, any bits are valid, and only atomics and cells change.
        unsafe { &*self.fixed_part(rank).cast() }
    }

    /// Fails if a rank has joined with other values where ranks must agree.
    pub fn agree_on(&self, tunables: Tunables) -> io::Result<()> {
        for (first, (name, own)) in self
            .job_header()
            .tunables
            .iter()
            .zip(tunables::agreed(tunables))
        {
            let entry = own as u64 + 1;
            // ORDER: relaxed, since it guards no data.
            match first.compare_exchange(0, entry, Ordering::Relaxed, Ordering::Relaxed) {
                Err(other) if other != entry => {
                    let (name, other) = (name.to_uppercase(), other - 1);
                    return Err(io::Error::other(format!(
                        "MOC_{name} must be the same for all ranks, but is {own} for one and {other} for another"
                    )));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Where a part is in the file. It is appended if it does not exist yet.
    fn position(&self, entry: &Entry, bytes: usize) -> io::Result<u64> {
        // ORDER: both are relaxed. A new part is zeros, and the kernel orders the file's growth. Two
        // ranks that both append the same part agree on the first entry, and the other is unused.
        const ORDER: Ordering = Ordering::Relaxed;
        let mut page = entry.0.load(ORDER);
        if page == 0 {
            let new = self.new_pages(bytes)?;
            page = (entry.0.compare_exchange(0, new, ORDER, ORDER).err()).unwrap_or(new);
        }
        Ok(in_bytes(page))
    }

    /// Makes a part read as zeros again, if it exists, and gives its pages back.
    pub(super) fn clear(&self, entry: &Entry, bytes: usize) {
        // ORDER: relaxed, as in `position`.
        if let page @ 1.. = entry.0.load(Ordering::Relaxed) {
            self.file.discard(in_bytes(page), bytes);
        }
    }

    /// Adds pages to the file, and returns the first.
    fn new_pages(&self, bytes: usize) -> io::Result<u32> {
        let pages = bytes.div_ceil(PAGE_BYTES) as u32;
        let first = (Self::header_position(Rank(self.layout.ranks)) / PAGE_BYTES) as u32;
        // ORDER: relaxed, since it guards no data.
        let new = first + self.job_header().pages.fetch_add(pages, Ordering::Relaxed);
        self.file.grow(in_bytes(new + pages)).map(|()| new)
    }

    /// Adds a block for this rank alone to name, and returns its position and its address. It leaves
    /// half of the pages that can be numbered to the queues.
    pub(super) fn append(&self, bytes: usize) -> io::Result<(u64, *mut u8)> {
        // ORDER: relaxed, since it guards no data.
        if self.job_header().pages.load(Ordering::Relaxed) > u32::MAX / 2 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let position = in_bytes(self.new_pages(bytes)?);
        Ok((position, self.file.map(position, bytes)?))
    }

    /// Maps a part wherever there is room.
    pub(super) fn map(&self, entry: &Entry, bytes: usize) -> io::Result<*mut u8> {
        let position = self.position(entry, bytes)?;
        match self.maps_parts {
            true => self.file.map(position, bytes),
            false => self.within_whole(position, bytes),
        }
    }

    /// Some bytes of the file, in a mapping of all of it.
    pub fn within_whole(&self, position: u64, bytes: usize) -> io::Result<*mut u8> {
        let end = position as usize + bytes;
        if self.whole.get().1 < end {
            let size = end.next_power_of_two();
            self.whole.set((self.file.map(0, size)?, size));
        }
        Ok(self.whole.get().0.wrapping_add(position as usize))
    }

    /// Maps a part at its place in a rank's own segment.
    ///
    /// # Safety
    /// `segment` is the start of that, and the pages are the part's, which is not mapped there yet.
    pub(super) unsafe fn map_into(
        &self,
        segment: *mut u8,
        entry: &Entry,
        pages: Range<usize>,
    ) -> io::Result<()> {
        let position = self.position(entry, pages.len())?;
        // SAFETY: as the caller promises.
        unsafe {
            self.file
                .map_at(segment.add(pages.start), position, pages.len())
        }
    }

    /// Maps a part that holds one structure, or ends the job.
    ///
    /// # Safety
    /// All ranks use the entry for a `T`, which has only atomics and cells, and may be all zeros.
    #[cold]
    pub unsafe fn attach<T>(&self, entry: &Entry) -> &'static T {
        // SAFETY: as the caller promises, and a part is mapped for good and begins at a page.
        unsafe { &*self.or_end(self.map(entry, size_of::<T>())).cast() }
    }

    /// Ends the job if a part cannot be had, since the message that needs it has no other way.
    pub fn or_end<T>(&self, result: io::Result<T>) -> T {
        result.unwrap_or_else(|error| {
            // ORDER: relaxed, since it guards no data.
            if self.job_header().has_failed.swap(1, Ordering::Relaxed) == 0 {
                let most = self.bytes_if_all_talk().div_ceil(1024);
                eprintln!(
                    "moc: {error}; the file may grow to {most} KiB if all ranks talk to each other"
                );
                moc_launch::fail(1);
            }
            loop {
                std::thread::park();
            }
        })
    }

    /// The size of the file with every channel and every pair's parts.
    fn bytes_if_all_talk(&self) -> u64 {
        let [channel, fastbox, buffers] = [
            self.layout.channel(Rank(0)).len(),
            size_of::<Fastbox>(),
            size_of::<Buffers>(),
        ]
        .map(|bytes| bytes.next_multiple_of(PAGE_BYTES) as u64);
        let (ranks, headers) = (
            u64::from(self.layout.ranks),
            Self::header_position(Rank(self.layout.ranks)),
        );
        // A channel begins within a page, and so may end one page later.
        let channels = ranks * ranks * (channel + PAGE_BYTES as u64);
        headers as u64 + channels + ranks * (ranks - 1) / 2 * (fastbox + buffers)
    }
}
