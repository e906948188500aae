//! The memory between a host's ranks and its bridge: for each rank a ring of records, which the
//! rank fills and the bridge empties, and a few words of state; and then trays for the chunks
//! of large payloads.
//!
//! The bridge empties a ring whatever else happens, since credits bound what a rank can write.

use std::cell::UnsafeCell;
use std::fs::File;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering, fence};
use std::time::Duration;
use std::{io, ptr, slice, thread};

use memmap2::MmapRaw;
use moc_runtime::Rank;

use super::{Errand, Record};

const RING_BYTES: u32 = 128 * 1024;

/// The largest chunk of a payload. Halving it or doubling it costs a tenth of the bandwidth.
pub const TRAY_BYTES: usize = 512 * 1024;
/// They take memory only once they are used.
const TRAYS: usize = 64;

/// The states of a pull.
const GRANTED: u32 = 0;
const REFUSED: u32 = 1;
const WANTED: u32 = 2;
const AWAITED_ASLEEP: u32 = 3;

/// How far a rank has come, as far as other hosts care.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Started,
    Joined,
    /// It has finalised, and needs no other rank any more.
    Left,
}

/// A word with cache lines of its own.
#[repr(C, align(128))]
struct Line(AtomicU32);

/// One rank's part.
#[repr(C)]
pub struct Link {
    /// Counts of bytes, which wrap: those that the rank has shown, and those that the bridge took.
    shown: Line,
    taken: Line,
    pull: Line,
    pub errand: Errand,
    stage: AtomicU32,
    /// The process through whose memory the bridge may copy, or zero.
    process: AtomicU32,
    /// A record that begins in the ring may run on past its end, and so is never split.
    ring: UnsafeCell<[u8; RING_BYTES as usize + Record::LIMIT]>,
}

/// The links of one host.
#[derive(Clone)]
pub struct Links {
    /// Whether the bridge sleeps.
    sleep: &'static AtomicU32,
    links: &'static [Link],
    first: u32,
    trays: *mut u8,
}

impl Links {
    /// Maps the links of these ranks for good. Whoever comes first sizes the file.
    pub fn map(file: &File, ranks: Range<u32>) -> io::Result<Self> {
        let trays =
            (size_of::<Line>() + ranks.len() * size_of::<Link>()).next_multiple_of(TRAY_BYTES);
        file.set_len((trays + TRAYS * TRAY_BYTES) as u64)?;
        let start = Box::leak(Box::new(MmapRaw::map_raw(file)?)).as_mut_ptr();
        // An errand finds its tray by address.
        start.expose_provenance();
        // SAFETY: the mapping lasts, starts at a page, and has room for both. Any bits are valid,
        // and only atomics and cells change.
        let (sleep, links) = unsafe {
            let sleep = start.cast::<Line>();
            (
                &(*sleep).0,
                slice::from_raw_parts(sleep.add(1).cast(), ranks.len()),
            )
        };
        Ok(Self {
            sleep,
            links,
            first: ranks.start,
            trays: start.wrapping_add(trays),
        })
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
    pub unsafe fn trays(&self) -> impl Iterator<Item = &'static mut [u8]> + use<> {
        // SAFETY: they are mapped for good, and a rank writes only one that the bridge has lent it.
        unsafe { slice::from_raw_parts_mut(self.trays, TRAYS * TRAY_BYTES) }.chunks_mut(TRAY_BYTES)
    }

    /// As the bridge: sleeps until a rank has shown a record, but no longer than `time`.
    pub fn sleep(&self, time: Duration) {
        // ORDER: relaxed, since the fence orders it.
        self.sleep.store(1, Ordering::Relaxed);
        // ORDER(bridge-sleep): with the fence in `Writer::show`, orders the announcement before the
        // last look for records.
        fence(Ordering::SeqCst);
        if self.links.iter().all(Link::is_empty) {
            futex_wait(self.sleep, 1, Some(time));
        }
        // ORDER: relaxed, since a rank that misses it only wakes the bridge in vain.
        self.sleep.store(0, Ordering::Relaxed);
    }
}

impl Link {
    pub fn stage(&self) -> Stage {
        // ORDER: relaxed, since it guards no data.
        match self.stage.load(Ordering::Relaxed) {
            0 => Stage::Started,
            1 => Stage::Joined,
            _ => Stage::Left,
        }
    }

    /// The rank's process, if the bridge may copy from and to it. Ask only after a record of its.
    pub fn process(&self) -> Option<libc::pid_t> {
        // ORDER: relaxed, since it was stored before the rank's first record.
        Some(self.process.load(Ordering::Relaxed) as libc::pid_t).filter(|&id| id != 0)
    }

    /// As the bridge: whether it has taken all that the rank has shown.
    #[inline]
    pub fn is_empty(&self) -> bool {
        // ORDER: relaxed, since `drain` looks again.
        self.shown.0.load(Ordering::Relaxed) == self.taken.0.load(Ordering::Relaxed)
    }

    /// As the bridge: takes the records that the rank has shown, each with its bytes.
    #[inline]
    pub fn drain(&self, mut take: impl FnMut(Record, &[u8])) {
        // ORDER(record-shown): acquires the records from the store in `Writer::show`.
        let shown = self.shown.0.load(Ordering::Acquire);
        // ORDER: relaxed, since only the bridge writes it.
        let mut taken = self.taken.0.load(Ordering::Relaxed);
        while taken != shown {
            let start = self.place(taken);
            // SAFETY: a record stands there, which the rank leaves alone until it has been taken.
            let bytes = unsafe {
                slice::from_raw_parts(start, Record::measure(&*start.cast()).min(Record::LIMIT))
            };
            take(Record::read(bytes).expect("a link is corrupt"), bytes);
            taken = taken.wrapping_add(bytes.len() as u32);
        }
        // ORDER(record-taken): releases the room to the load in `Writer::append`.
        self.taken.0.store(taken, Ordering::Release);
    }

    /// Whether the rank waits for a pull of its own, and so runs no errand.
    pub fn is_pulling(&self) -> bool {
        // ORDER: relaxed, since it is only a hint.
        self.pull.0.load(Ordering::Relaxed) >= WANTED
    }

    /// As the bridge: ends the pull that the rank waits for.
    pub fn end_pull(&self, has_succeeded: bool) {
        let state = if has_succeeded { GRANTED } else { REFUSED };
        // ORDER(pull-ended): releases the payload to the load in `Writer::pull`.
        if self.pull.0.swap(state, Ordering::Release) == AWAITED_ASLEEP {
            futex_wake(&self.pull.0);
        }
    }

    #[inline]
    fn place(&self, position: u32) -> *mut u8 {
        let ring = self.ring.get().cast::<u8>();
        ring.wrapping_add((position % RING_BYTES) as usize)
    }
}

/// A rank's end of its link.
pub(super) struct Writer {
    link: &'static Link,
    bridge: &'static AtomicU32,
    written: u32,
}

impl Writer {
    /// Joins as `rank`, which runs on this host, and whose memory the bridge may or may not touch.
    pub fn new(links: &Links, rank: Rank, is_open: bool) -> Self {
        let link = links.of(rank).expect("the rank is this host's");
        let process = if is_open { std::process::id() } else { 0 };
        // ORDER: relaxed, since the first record publishes it.
        link.process.store(process, Ordering::Relaxed);
        let writer = Self {
            link,
            bridge: links.sleep,
            written: 0,
        };
        writer.reach(Stage::Joined);
        writer
    }

    pub fn reach(&self, stage: Stage) {
        // ORDER: relaxed, since it guards no data.
        self.link.stage.store(stage as u32, Ordering::Relaxed);
    }

    /// Copies a chunk for the bridge if it has asked, and says whether it had.
    #[inline]
    pub fn run_errand(&self) -> bool {
        self.link.errand.run()
    }

    /// Adds a record, which the bridge need not see before [`show`](Self::show).
    #[inline]
    pub fn append(&mut self, record: Record) {
        let bytes = record.bytes();
        let end = self.written.wrapping_add(bytes as u32);
        // ORDER(record-taken): acquires the room from the store in `Link::drain`.
        while end.wrapping_sub(self.link.taken.0.load(Ordering::Acquire)) > RING_BYTES {
            self.show();
            thread::yield_now();
        }
        assert!(bytes <= Record::LIMIT);
        // SAFETY: the room lies within the ring and its overhang, and the bridge is done with it.
        record.write(unsafe { slice::from_raw_parts_mut(self.link.place(self.written), bytes) });
        self.written = end;
    }

    /// Lets the bridge take what was appended.
    #[inline]
    pub fn show(&mut self) {
        // ORDER(record-shown): releases the records to the load in `Link::drain`.
        self.link.shown.0.store(self.written, Ordering::Release);
        // ORDER(bridge-sleep): with the fence in `Links::sleep`, orders the records before the look.
        fence(Ordering::SeqCst);
        // ORDER: relaxed, since the fence orders it.
        if self.bridge.load(Ordering::Relaxed) != 0 && self.bridge.swap(0, Ordering::Relaxed) != 0 {
            futex_wake(self.bridge);
        }
    }

    /// Asks for a pull and waits for its end, asleep after so many yields. Says if it succeeded.
    pub fn pull(&mut self, request: Record, mut yields: u32) -> bool {
        let state = &self.link.pull.0;
        // ORDER: relaxed, since the record publishes it.
        state.store(WANTED, Ordering::Relaxed);
        self.append(request);
        self.show();
        loop {
            // ORDER(pull-ended): acquires the payload from the swap in `Link::end_pull`.
            match state.load(Ordering::Acquire) {
                WANTED if yields > 0 => {
                    yields -= 1;
                    thread::yield_now();
                }
                WANTED => {
                    // ORDER: relaxed, since the next turn looks again.
                    let order = Ordering::Relaxed;
                    _ = state.compare_exchange(WANTED, AWAITED_ASLEEP, order, order);
                }
                AWAITED_ASLEEP => futex_wait(state, AWAITED_ASLEEP, None),
                end => return end == GRANTED,
            }
        }
    }
}

fn futex_wait(word: &AtomicU32, expected: u32, time: Option<Duration>) {
    let time = time.map(|time| libc::timespec {
        tv_sec: time.as_secs() as _,
        tv_nsec: time.subsec_nanos() as _,
    });
    let (word, time) = (
        word.as_ptr(),
        time.as_ref().map_or(ptr::null(), ptr::from_ref),
    );
    // SAFETY: the word is live for the call, and so is the time if there is one.
    unsafe { libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAIT, expected, time) };
}

fn futex_wake(word: &AtomicU32) {
    // SAFETY: the word is live for the call.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE, 1) };
}
