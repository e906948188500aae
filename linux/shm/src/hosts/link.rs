//! The link between one rank and its bridge: a ring of records, which the rank fills and the bridge
//! empties, and a few words of state.
//!
//! The bridge empties the ring whatever else happens, since credits bound what a rank can write.

use std::cell::UnsafeCell;

use crossbeam_utils::CachePadded;
use moc_runtime::fabric::{Transfer, TransferId};
use moc_runtime::types::Rank;

use super::{Links, Record};
use crate::shim::{self, AtomicU32, Backoff, Ordering};
use crate::transfer::{CopyRequest, Outcome};

const RING_BYTES: u32 = 128 * 1024;

/// How far a rank has come, as far as other hosts care.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Started,
    Joined,
    /// It has finalised, and needs no other rank any more.
    Left,
}

/// Counts of a rank's gets, which wrap. The bridge ends them in the order in which they started.
#[repr(C)]
struct Gets {
    ended: AtomicU32,
    /// Stays behind from the first one that fails. The rank then starts no more.
    completed: AtomicU32,
}

#[repr(C)]
pub struct Link {
    /// Counts of bytes, which wrap: those that the rank has shown, and those that the bridge took.
    shown: CachePadded<AtomicU32>,
    taken: CachePadded<AtomicU32>,
    gets: CachePadded<Gets>,
    pub(super) copy_request: CachePadded<CopyRequest>,
    stage: AtomicU32,
    /// The process through whose memory the bridge may copy, or zero.
    process: AtomicU32,
    /// A record that begins in the ring may run on past its end, and so is never split.
    ring: CachePadded<UnsafeCell<[u8; RING_BYTES as usize + Record::LIMIT]>>,
}

/// The bridge's end.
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

    /// Whether the bridge has taken all that the rank has shown.
    #[inline]
    pub fn is_empty(&self) -> bool {
        // ORDER: relaxed, since `drain` looks again.
        self.shown.load(Ordering::Relaxed) == self.taken.load(Ordering::Relaxed)
    }

    /// Takes the records that the rank has shown, each with its bytes.
    #[inline]
    pub fn drain(&self, mut take: impl FnMut(Record, &[u8])) {
        // ORDER(record-shown): acquires the records from the store in `Writer::show`.
        let shown = self.shown.load(Ordering::Acquire);
        // ORDER: relaxed, since only the bridge writes it.
        let mut taken = self.taken.load(Ordering::Relaxed);
        while taken != shown {
            let start = self.place(taken);
            // SAFETY: a record stands there, which the rank leaves alone until it has been taken.
            let bytes = unsafe {
                shim::shared_bytes(start, Record::measure(&*start.cast()).min(Record::LIMIT))
            };
            take(Record::read(bytes).expect("a link is corrupt"), bytes);
            taken = taken.wrapping_add(bytes.len() as u32);
        }
        // ORDER(record-taken): releases the room to the load in `Writer::append`.
        self.taken.store(taken, Ordering::Release);
    }

    /// Ends the rank's oldest get. The rank is then to be woken.
    pub fn end_get(&self, has_succeeded: bool) {
        let Gets { ended, completed } = &*self.gets;
        // ORDER: relaxed, since only the bridge writes them, and the last store publishes the other.
        let counts = [ended, completed].map(|count| count.load(Ordering::Relaxed));
        let next = counts[0].wrapping_add(1);
        if has_succeeded && counts[0] == counts[1] {
            completed.store(next, Ordering::Relaxed);
        }
        // ORDER(get-ended): releases the payload to the load in `Writer::test`.
        ended.store(next, Ordering::Release);
    }

    /// What has become of a [copy request](Links::request_copy). With `withdraw`, one that has not
    /// been accepted ends now.
    ///
    /// # Safety
    /// The caller has made the request, and has had no outcome but `Pending`.
    pub unsafe fn copy_outcome(&self, withdraw: bool) -> Outcome {
        // SAFETY: as the caller promises.
        unsafe { self.copy_request.outcome(withdraw) }
    }

    #[inline]
    fn place(&self, position: u32) -> *mut u8 {
        self.ring
            .get()
            .cast::<u8>()
            .wrapping_add((position % RING_BYTES) as usize)
    }
}

/// The rank's end of a link.
pub(crate) struct Writer {
    links: Links,
    link: &'static Link,
    written: u32,
    /// How many gets it has started.
    gets: u32,
}

impl Writer {
    /// Joins as `rank`, which runs on this host. The bridge may copy through its `process`, if any.
    pub fn new(links: Links, rank: Rank, process: Option<u32>) -> Self {
        let link = links.of(rank).expect("the rank is this host's");
        // ORDER: relaxed, since the first record publishes it.
        link.process.store(process.unwrap_or(0), Ordering::Relaxed);
        let writer = Self {
            links,
            link,
            written: 0,
            gets: 0,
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
    pub fn serve_copy_request(&self) -> bool {
        self.links.serve_copy_request(self.link)
    }

    /// Adds a record, which the bridge need not see before [`show`](Self::show).
    #[inline]
    pub fn append(&mut self, record: Record) {
        let (bytes, backoff) = (record.bytes(), Backoff::new());
        assert!(bytes <= Record::LIMIT);
        let end = self.written.wrapping_add(bytes as u32);
        // ORDER(record-taken): acquires the room from the store in `Link::drain`.
        while end.wrapping_sub(self.link.taken.load(Ordering::Acquire)) > RING_BYTES {
            self.show();
            backoff.snooze();
        }
        // SAFETY: the room lies within the ring and its overhang, and the bridge is done with it.
        record.write(unsafe { shim::shared_bytes_mut(self.link.place(self.written), bytes) });
        self.written = end;
    }

    /// Lets the bridge take what was appended.
    #[inline]
    pub fn show(&mut self) {
        // ORDER(record-shown): releases the records to the load in `Link::drain`.
        self.link.shown.store(self.written, Ordering::Release);
        self.links.wake_bridge();
    }

    /// Shows the record of a get.
    pub fn start_get(&mut self, get: Record) -> TransferId {
        self.append(get);
        self.show();
        self.gets = self.gets.wrapping_add(1);
        TransferId(self.gets)
    }

    #[inline]
    pub fn test(&self, id: TransferId) -> Transfer {
        let includes = |count: u32| count.wrapping_sub(id.0) as i32 >= 0;
        // ORDER(get-ended): acquires the payload, and the other count, from `Link::end_get`.
        if !includes(self.link.gets.ended.load(Ordering::Acquire)) {
            return Transfer::UnderWay(id);
        }
        // ORDER: relaxed, since the first count has published it.
        match includes(self.link.gets.completed.load(Ordering::Relaxed)) {
            true => Transfer::Complete,
            false => Transfer::Refused,
        }
    }
}
