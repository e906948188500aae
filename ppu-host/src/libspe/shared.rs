//! The simulator's side of the file that [`protocol`](super::protocol) describes.

use std::ffi::c_int;
use std::fs::File;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};
use std::{io, ptr};

use memmap2::{MmapOptions, MmapRaw};
use nix::sys::memfd::{MFdFlags, memfd_create};

use super::protocol::*;
use crate::machine::{Cycles, SpeId};

/// The file's name in `/proc/PID/maps`.
pub const NAME: &str = "moc-libspe";

/// A reply often brings the next request, sooner than a sleep would end.
const SPIN: Duration = Duration::from_micros(20);

const ARGUMENTS: usize = SLOT_WORDS as usize - 3;

/// What a thread has asked for.
pub struct Request {
    slot: u32,
    pub operation: Option<Operation>,
    pub spe: SpeId,
    pub arguments: [u32; ARGUMENTS],
    pub arrival: Instant,
    /// Since when its SPE has been run, while it waits briefly.
    pub run_since: Option<Cycles>,
}

pub struct Shared {
    pub file: File,
    words: MmapRaw,
    /// The doorbell when the slots were last looked at.
    rung: u32,
    /// Which slots' requests have been taken and not answered.
    taken: Vec<bool>,
}

/// Where a context's window is in the file.
pub fn window_offset(SpeId(number): SpeId) -> u64 {
    (1 + number as u64) << WINDOW_BITS
}

// ORDER(libspe): every access that publishes or takes a slot is sequentially consistent, here and in
// `api/libspe2/src/request.c`. That also orders the doorbell against `Field::Asleep`.
impl Shared {
    /// Makes the file. Children inherit it.
    pub fn new() -> io::Result<Self> {
        let file = File::from(memfd_create(NAME, MFdFlags::empty())?);
        file.set_len(window_offset(SpeId(CONTEXTS as usize)))?;
        Ok(Self {
            words: MmapOptions::new().len(1 << WINDOW_BITS).map_raw(&file)?,
            file,
            rung: 0,
            taken: vec![false; SLOTS as usize],
        })
    }

    fn word(&self, index: u32) -> &AtomicU32 {
        assert!((index as usize) < self.words.len() / 4);
        // SAFETY: the word is aligned and in the mapping, which only atomic accesses touch.
        unsafe { AtomicU32::from_ptr(self.words.as_mut_ptr().cast::<u32>().add(index as usize)) }
    }

    fn slot(&self, slot: u32, index: u32) -> &AtomicU32 {
        self.word(SLOTS_START + slot * SLOT_WORDS + index)
    }

    pub fn get(&self, field: Field) -> u32 {
        u32::from_be(self.word(field as u32).load(SeqCst))
    }

    pub fn set(&self, field: Field, value: u32) {
        self.word(field as u32).store(value.to_be(), SeqCst);
    }

    /// Counts a change. Only the simulator does.
    pub fn announce(&self) {
        self.set(Field::Changes, self.get(Field::Changes).wrapping_add(1));
    }

    pub fn publish(&self, SpeId(number): SpeId, status: u32) {
        let word = self.word(STATUS_START + number as u32);
        if word.load(Relaxed) != status.to_be() {
            word.store(status.to_be(), SeqCst);
            self.announce();
        }
    }

    fn state(&self, slot: u32) -> Option<SlotState> {
        SlotState::from_number(u32::from_be(self.slot(slot, 0).load(SeqCst)))
    }

    /// The requests that have been posted since the last call.
    pub fn take_requests(&mut self) -> Vec<Request> {
        let rung = self.get(Field::Doorbell);
        if std::mem::replace(&mut self.rung, rung) == rung {
            return Vec::new();
        }
        let mut requests = Vec::new();
        for slot in 0..self.get(Field::SlotsUsed).min(SLOTS) {
            use SlotState::{Abandoned, Posted, Sleeping};
            if matches!(self.state(slot), Some(Posted | Sleeping | Abandoned))
                && !std::mem::replace(&mut self.taken[slot as usize], true)
            {
                let word = |index| u32::from_be(self.slot(slot, index).load(Relaxed));
                requests.push(Request {
                    slot,
                    operation: Operation::from_number(word(1)),
                    spe: SpeId(word(2) as usize),
                    arguments: std::array::from_fn(|index| word(3 + index as u32)),
                    arrival: Instant::now(),
                    run_since: None,
                });
            }
        }
        requests
    }

    pub fn is_abandoned(&self, request: &Request) -> bool {
        self.state(request.slot) == Some(SlotState::Abandoned)
    }

    pub fn answer(&mut self, Request { slot, .. }: &Request, errno: c_int, results: [u32; 3]) {
        self.taken[*slot as usize] = false;
        for (index, word) in (3..).zip([errno.cast_unsigned()].into_iter().chain(results)) {
            self.slot(*slot, index).store(word.to_be(), Relaxed);
        }
        let state = self.slot(*slot, 0);
        let former = state.swap((SlotState::Answered as u32).to_be(), SeqCst);
        match SlotState::from_number(u32::from_be(former)) {
            Some(SlotState::Sleeping) => futex(state, libc::FUTEX_WAKE, 1, None),
            Some(SlotState::Abandoned) => state.store((SlotState::Free as u32).to_be(), SeqCst),
            _ => {}
        }
    }

    /// Waits for a request, for no longer than `limit`.
    pub fn await_request(&self, limit: Duration) {
        let start = Instant::now();
        while start.elapsed() < SPIN {
            if self.get(Field::Doorbell) != self.rung {
                return;
            }
            std::hint::spin_loop();
        }
        self.set(Field::Asleep, 1);
        let doorbell = self.word(Field::Doorbell as u32);
        futex(doorbell, libc::FUTEX_WAIT, self.rung.to_be(), Some(limit));
        self.set(Field::Asleep, 0);
    }
}

fn futex(word: &AtomicU32, operation: c_int, value: u32, limit: Option<Duration>) {
    let limit = limit.map(nix::sys::time::TimeSpec::from);
    let limit: *const libc::timespec = limit.as_ref().map_or(ptr::null(), |it| it.as_ref());
    // SAFETY: the word is live, and so is the limit unless it is null.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, value, limit) };
}
