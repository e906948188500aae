//! The memory between a host's ranks and its bridge.
//!
//! ```text
//! whether the bridge sleeps | a link for each rank | staging buffers for the chunks of gets
//! ```

use std::fs::File;
use std::ops::Range;
use std::time::Duration;
use std::{io, slice};

use crossbeam_utils::CachePadded;
use moc_runtime::fabric::Address;
use moc_runtime::types::Rank;

use super::Link;
use crate::shim::{self, AtomicU32, Ordering, SharedFile};
use crate::transfer::Span;

/// The largest chunk of a payload. Halving it or doubling it costs a tenth of the bandwidth.
pub const CHUNK_BYTES: usize = 512 * 1024;
/// Those of one rank: for two chunks on their way out, and two on their way in.
const STAGING_BUFFERS_PER_RANK: usize = 4;
/// The bridge has memory of its own for any more chunks.
const MOST_STAGING_BUFFERS: usize = 64;

const AWAKE: u32 = 0;
const ASLEEP: u32 = 1;

/// The links of one host.
#[derive(Clone)]
pub struct Links {
    bridge: &'static AtomicU32,
    links: &'static [Link],
    first: u32,
    staging: *mut [u8],
}

impl Links {
    /// Maps the links of these ranks for good. Whoever comes first sizes the file.
    pub fn map(file: &File, ranks: Range<u32>) -> io::Result<Self> {
        Self::in_file(&SharedFile::new(file)?, ranks)
    }

    pub(crate) fn in_file(file: &SharedFile, ranks: Range<u32>) -> io::Result<Self> {
        let links = size_of::<CachePadded<AtomicU32>>();
        let staging = (links + ranks.len() * size_of::<Link>()).next_multiple_of(CHUNK_BYTES);
        let bytes = CHUNK_BYTES * MOST_STAGING_BUFFERS.min(STAGING_BUFFERS_PER_RANK * ranks.len());
        file.grow((staging + bytes) as u64)?;
        let start = file.map(0, staging + bytes)?;
        // SAFETY: the mapping lasts, starts at a page, and has room for all three. Any bits are
        // valid, and only atomics and cells change.
        unsafe {
            Ok(Self {
                bridge: &*start.cast(),
                links: slice::from_raw_parts(start.add(links).cast(), ranks.len()),
                first: ranks.start,
                staging: std::ptr::slice_from_raw_parts_mut(start.add(staging), bytes),
            })
        }
    }

    /// A rank's link, if it runs on this host.
    #[inline]
    pub fn of(&self, rank: Rank) -> Option<&'static Link> {
        self.links.get(rank.0.wrapping_sub(self.first) as usize)
    }

    pub fn all(&self) -> &'static [Link] {
        self.links
    }

    /// # Safety
    /// Only the bridge calls it, and once.
    pub unsafe fn staging_buffers(&self) -> impl Iterator<Item = &'static mut [u8]> + use<> {
        // SAFETY: they are mapped for good, and a rank writes only one that the bridge has lent it.
        unsafe { &mut *self.staging }.chunks_mut(CHUNK_BYTES)
    }

    /// As the bridge: asks the rank with this link to fill `chunk`, since its `memcpy` is three times
    /// as fast as the bridge's `process_vm_readv`. Returns false if the chunk is in no staging
    /// buffer, or the rank has a request already.
    ///
    /// # Safety
    /// As for posting any copy request, whose end is had from [`Link::copy_outcome`].
    pub unsafe fn request_copy(&self, link: &Link, source: Address, chunk: &mut [u8]) -> bool {
        let to = chunk.as_ptr().addr().wrapping_sub(self.staging.addr());
        let span = Span {
            process: 0,
            from: source.0,
            to: to as u64,
            bytes: chunk.len() as u64,
        };
        // SAFETY: as the caller promises.
        to < self.staging.len() && unsafe { link.copy_request.post(span) }
    }

    /// As the rank with this link: serves the bridge's request, and returns whether there was one.
    #[inline]
    pub(super) fn serve_copy_request(&self, link: &Link) -> bool {
        link.copy_request.serve(
            |Span {
                 from, to, bytes, ..
             }| {
                let from = std::ptr::with_exposed_provenance(from as usize);
                // SAFETY: the caller of `request_copy` vouches for both places.
                unsafe {
                    let to = shim::shared_bytes_mut(
                        self.staging.cast::<u8>().add(to as usize),
                        bytes as usize,
                    );
                    to.as_mut_ptr().copy_from_nonoverlapping(from, to.len());
                }
                true
            },
        )
    }

    /// As the bridge: sleeps until a rank has shown a record, but no longer than `time`.
    pub fn sleep(&self, time: Duration) {
        // ORDER: relaxed, since the fence orders it.
        self.bridge.store(ASLEEP, Ordering::Relaxed);
        // ORDER(bridge-sleep): with the fence in `wake_bridge`, orders the announcement before the
        // last look for records.
        shim::full_fence();
        if self.links.iter().all(Link::is_empty) {
            shim::sleep(self.bridge, ASLEEP, time);
        }
        // ORDER: relaxed, since a rank that misses it only wakes the bridge in vain.
        self.bridge.store(AWAKE, Ordering::Relaxed);
    }

    /// As a rank that has shown records.
    #[inline]
    pub(super) fn wake_bridge(&self) {
        // ORDER(bridge-sleep): with the fence in `sleep`, orders the records before the look.
        shim::full_fence();
        // ORDER: relaxed, since the fence orders them.
        if self.bridge.load(Ordering::Relaxed) != AWAKE
            && self.bridge.swap(AWAKE, Ordering::Relaxed) != AWAKE
        {
            shim::wake(self.bridge);
        }
    }
}
