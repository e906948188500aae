//! The shared memory through which events reach the collector: a header, and a ring of bytes for
//! each process of the job. A process whose ring is full waits, so nothing is lost.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use crossbeam_utils::CachePadded;
use memmap2::MmapRaw;
use nix::sys::memfd::{MFdFlags, memfd_create};

use crate::event::{Nanoseconds, Record};

/// Holds the path under which the collector has the memory open.
pub const VARIABLE: &str = "MOC_EVENTS";

/// Chooses a process's ring. The launcher sets it, and the owner of a job of SPEs has none.
pub const RANK_VARIABLE: &str = "MOC_RANK";

/// Changes whenever this file's layout or an event does.
const VERSION: u64 = 3;

/// The bounds on a ring's size, and on that of all together. Only pages in use take memory.
const SMALLEST_RING: u64 = 64 << 10;
const LARGEST_RING: u64 = 4 << 20;
const ALL_RINGS: u64 = 64 << 20;

/// How long a process sleeps before it looks again for room.
const NAP: Duration = Duration::from_micros(200);

/// Written before any rank starts, and never again.
#[derive(Clone, Copy)]
#[repr(C)]
struct Header {
    version: u64,
    rings: u64,
    ring_bytes: u64,
    /// The monotonic clock's reading at the start of the job.
    epoch: Nanoseconds,
    /// Whether the job runs on a simulated Cell, and whether its DMA is wanted.
    is_simulated: u8,
    is_detailed: u8,
}

/// What precedes a ring's bytes. The counts of bytes never wrap.
#[repr(C)]
struct Cursors {
    is_claimed: CachePadded<AtomicBool>,
    written: CachePadded<AtomicU64>,
    read: CachePadded<AtomicU64>,
}

pub struct Channel {
    memory: MmapRaw,
    header: Header,
}

pub fn monotonic_clock() -> Nanoseconds {
    // SAFETY: a `timespec` is plain integers, and the call only writes one.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time);
        time
    };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

impl Header {
    fn ring_start(&self, ring: u64) -> usize {
        size_of::<CachePadded<Self>>()
            + ring as usize * (size_of::<Cursors>() + self.ring_bytes as usize)
    }
}

impl Channel {
    pub fn create(rings: u32, is_simulated: bool, is_detailed: bool) -> io::Result<(Self, File)> {
        let share = ALL_RINGS / u64::from(rings).next_power_of_two();
        let header = Header {
            version: VERSION,
            rings: rings.into(),
            ring_bytes: share.clamp(SMALLEST_RING, LARGEST_RING),
            epoch: monotonic_clock(),
            is_simulated: is_simulated.into(),
            is_detailed: is_detailed.into(),
        };
        let file = File::from(memfd_create(c"moc-events", MFdFlags::MFD_CLOEXEC)?);
        file.set_len(header.ring_start(header.rings) as u64)?;
        let memory = MmapRaw::map_raw(&file)?;
        // SAFETY: the mapping is aligned to a page, has room for the header, and is not yet shared.
        unsafe { memory.as_mut_ptr().cast::<Header>().write(header) };
        Ok((Self { memory, header }, file))
    }

    fn open(path: &Path) -> io::Result<Self> {
        let memory = MmapRaw::map_raw(&File::options().read(true).write(true).open(path)?)?;
        // SAFETY: the mapping is aligned and long enough, and any bytes are a header.
        let header = (memory.len() >= size_of::<Header>())
            .then(|| unsafe { memory.as_ptr().cast::<Header>().read() })
            .filter(|it| it.version == VERSION && it.ring_start(it.rings) == memory.len())
            .ok_or_else(|| io::Error::other("the launcher is of another version of MOC"))?;
        Ok(Self { memory, header })
    }

    pub fn rings(&self) -> u32 {
        self.header.rings as u32
    }

    pub fn is_simulated(&self) -> bool {
        self.header.is_simulated != 0
    }

    pub fn is_detailed(&self) -> bool {
        self.header.is_detailed != 0
    }

    pub fn epoch(&self) -> Nanoseconds {
        self.header.epoch
    }

    /// The host's time since the job began.
    pub fn now(&self) -> Nanoseconds {
        monotonic_clock().saturating_sub(self.header.epoch)
    }

    fn cursors(&self, ring: u32) -> &Cursors {
        assert!(ring < self.rings());
        let start = self.header.ring_start(ring.into());
        // SAFETY: the ring is in the mapping and aligned, and its cursors are only atomics.
        unsafe { &*self.memory.as_ptr().add(start).cast() }
    }

    /// Where so many bytes from `position` on are: up to the ring's end, and then from its start.
    fn parts(&self, ring: u32, position: u64, bytes: usize) -> [(*mut u8, usize); 2] {
        let size = self.header.ring_bytes as usize;
        assert!(ring < self.rings() && bytes <= size);
        let start = self.header.ring_start(ring.into()) + size_of::<Cursors>();
        let start = self.memory.as_mut_ptr().wrapping_add(start);
        let offset = position as usize & (size - 1);
        let first = bytes.min(size - offset);
        [(start.wrapping_add(offset), first), (start, bytes - first)]
    }

    /// Empties a ring, and leaves in `buffer` what it held: whole records, for [`decode`].
    pub fn read(&self, ring: u32, buffer: &mut Vec<u8>) {
        let Cursors { written, read, .. } = self.cursors(ring);
        // ORDER(events-written): acquires the bytes from `Writer::write`.
        let end = written.load(Ordering::Acquire);
        // ORDER: relaxed, since only this process writes it.
        let start = read.load(Ordering::Relaxed);
        buffer.clear();
        let length = end.wrapping_sub(start).min(self.header.ring_bytes);
        for (part, bytes) in self.parts(ring, start, length as usize) {
            // SAFETY: the bytes are in the ring, and their writer leaves them until they are read.
            buffer.extend_from_slice(unsafe { std::slice::from_raw_parts(part, bytes) });
        }
        // ORDER(events-read): releases the room to `Writer::wait_for_room`.
        read.store(end, Ordering::Release);
    }
}

pub fn decode(mut events: &[u8], mut take: impl FnMut(Record)) -> io::Result<()> {
    while !events.is_empty() {
        let (record, rest) = postcard::take_from_bytes(events).map_err(|_| {
            io::Error::new(ErrorKind::InvalidData, "the program has overwritten events")
        })?;
        take(record);
        events = rest;
    }
    Ok(())
}

/// A process's end of its ring.
pub struct Writer {
    pub channel: Channel,
    path: PathBuf,
    ring: u32,
    written: u64,
    /// How far the ring is known to have room.
    limit: u64,
    encoded: Vec<u8>,
    has_reader: bool,
}

impl Writer {
    /// Claims a ring, unless another process has: this one is then no rank, but a rank's child.
    pub fn open(path: PathBuf, ring: u32) -> io::Result<Option<Self>> {
        let channel = Channel::open(&path)?;
        // ORDER: relaxed, since it guards no data.
        let is_ours = ring < channel.rings()
            && !channel
                .cursors(ring)
                .is_claimed
                .swap(true, Ordering::Relaxed);
        Ok(is_ours.then_some(Self {
            channel,
            path,
            ring,
            written: 0,
            limit: 0,
            encoded: Vec::new(),
            has_reader: true,
        }))
    }

    pub fn write(&mut self, record: &Record) {
        self.encoded.clear();
        // No event holds anything that cannot be encoded.
        self.encoded =
            postcard::to_extend(record, std::mem::take(&mut self.encoded)).unwrap_or_default();
        let end = self.written + self.encoded.len() as u64;
        if end > self.limit && !self.wait_for_room(end) {
            return;
        }
        let mut rest = &self.encoded[..];
        for (part, bytes) in self.channel.parts(self.ring, self.written, rest.len()) {
            // SAFETY: the part is in the ring, has been read, and is no longer than the rest.
            unsafe { part.copy_from_nonoverlapping(rest.as_ptr(), bytes) };
            rest = &rest[bytes..];
        }
        self.written = end;
        // ORDER(events-written): releases the bytes to `Channel::read`.
        self.channel
            .cursors(self.ring)
            .written
            .store(end, Ordering::Release);
    }

    /// Returns false if the collector has died, and with it the path.
    #[cold]
    fn wait_for_room(&mut self, end: u64) -> bool {
        while self.has_reader {
            // ORDER(events-read): acquires the room from `Channel::read`.
            let read = self.channel.cursors(self.ring).read.load(Ordering::Acquire);
            self.limit = read + self.channel.header.ring_bytes;
            if end <= self.limit {
                break;
            }
            std::thread::sleep(NAP);
            self.has_reader = self.path.exists();
        }
        self.has_reader
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;
    use crate::event::Event;

    #[test]
    fn a_ring_that_wraps_and_fills_loses_nothing() {
        const COUNT: u64 = 100_000;
        let (channel, file) = Channel::create(1024, false, false).unwrap();
        let path = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        let mut writer = Writer::open(path.clone(), 7).unwrap().unwrap();
        assert!(Writer::open(path, 7).unwrap().is_none());
        let thread = std::thread::spawn(move || {
            for time in 0..COUNT {
                let (rank, thread, event) = (7, 0, Event::Posted { request: !time });
                writer.write(&Record {
                    rank,
                    thread,
                    time,
                    event,
                });
            }
        });
        let mut next = 0;
        while next < COUNT {
            std::thread::sleep(5 * NAP);
            let check = |record: Record| {
                assert!(matches!(record.event, Event::Posted { request } if request == !next));
                next += 1;
            };
            let mut events = Vec::new();
            channel.read(7, &mut events);
            decode(&events, check).unwrap();
        }
        thread.join().unwrap();
    }
}
