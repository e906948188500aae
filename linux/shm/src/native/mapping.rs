//! The memory that a job's native ranks share.

use std::fs::File;
use std::io;
use std::ptr::NonNull;

use memmap2::{MmapOptions, MmapRaw};
use moc_runtime::Rank;

use super::shim::Region;

/// A multiple of every page size in use, so that no two regions share a page.
const REGION_ALIGNMENT: usize = 64 * 1024;

/// Every rank's region. They stay mapped until the process ends.
#[derive(Clone, Copy)]
pub struct Regions {
    start: NonNull<u8>,
    stride: usize,
}

impl Regions {
    /// Maps `ranks` regions of the file, or of private memory. Whoever comes first sizes the file.
    pub fn map(file: Option<&File>, ranks: u32, region_bytes: usize) -> io::Result<Self> {
        let stride = region_bytes.next_multiple_of(REGION_ALIGNMENT);
        let bytes = stride * ranks as usize;
        let mut options = MmapOptions::new();
        options.len(bytes).no_reserve_swap();
        let map: MmapRaw = match file {
            Some(file) => file
                .set_len(bytes as u64)
                .and_then(|()| options.map_raw(file))?,
            None => options.map_anon()?.into(),
        };
        let start = NonNull::new(map.as_mut_ptr()).ok_or(io::ErrorKind::OutOfMemory)?;
        // A core dump would otherwise make every page exist.
        // SAFETY: the advice changes no contents, and the range is the mapping.
        unsafe { libc::madvise(start.as_ptr().cast(), bytes, libc::MADV_DONTDUMP) };
        std::mem::forget(map);
        Ok(Self { start, stride })
    }

    #[inline]
    pub fn of(self, rank: Rank) -> Region {
        // SAFETY: a fabric is given only the job's ranks and its geometry's offsets, for which the
        // mapping was sized; and it is never unmapped.
        unsafe { Region::new(self.start.add(self.stride * rank.0 as usize)) }
    }
}
