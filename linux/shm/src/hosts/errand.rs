//! A bridge's request that a sender copy a chunk of its payload into memory that both share.
//!
//! `memcpy` is three times as fast as `process_vm_readv`, which pins each page. But a rank copies
//! only while it waits in the library, so the bridge may withdraw an errand and read by itself.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use moc_runtime::Address;

const NONE: u32 = 0;
const ASKED: u32 = 1;
const ACCEPTED: u32 = 2;
const DONE: u32 = 3;

/// What has become of an errand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Pending,
    Done,
    Withdrawn,
}

/// The one errand that a rank may have.
#[repr(C, align(128))]
pub struct Errand {
    state: AtomicU32,
    /// The source, the target's distance from the errand itself, and the size.
    details: [AtomicU64; 3],
}

impl Errand {
    /// As the bridge: asks the rank to fill `target`, unless it has an errand already.
    ///
    /// # Safety
    /// The rank has offered as many bytes at `source`. `target` lies in a tray of the links that
    /// hold this errand, and is left alone until [`progress`](Self::progress) is not pending.
    pub unsafe fn ask(&self, source: Address, target: &mut [u8]) -> bool {
        // ORDER: relaxed, since only the bridge leaves or reaches this state.
        if self.state.load(Ordering::Relaxed) != NONE {
            return false;
        }
        let distance = target.as_mut_ptr().expose_provenance() - (&raw const *self).addr();
        let details = [source.0, distance as u64, target.len() as u64];
        for (place, detail) in self.details.iter().zip(details) {
            // ORDER: relaxed, since the state publishes them.
            place.store(detail, Ordering::Relaxed);
        }
        // ORDER(errand-asked): releases the details, and the target, to `run`.
        self.state.store(ASKED, Ordering::Release);
        true
    }

    /// As the bridge. If it `has_waited_enough`, an errand that has not been begun is withdrawn.
    pub fn progress(&self, has_waited_enough: bool) -> Progress {
        // ORDER(errand-done): acquires the copy from `run`.
        let end = |from| {
            (self.state.load(Ordering::Relaxed) == from)
                && (self.state)
                    .compare_exchange(from, NONE, Ordering::Acquire, Ordering::Relaxed)
                    .is_ok()
        };
        if end(DONE) {
            Progress::Done
        } else if has_waited_enough && end(ASKED) {
            Progress::Withdrawn
        } else {
            Progress::Pending
        }
    }

    /// As the rank: does the errand, if there is one, and says whether there was.
    #[inline]
    pub(super) fn run(&self) -> bool {
        // ORDER(errand-asked): acquires the details from `ask`.
        let is_accepted = self.state.load(Ordering::Relaxed) == ASKED
            && (self.state)
                .compare_exchange(ASKED, ACCEPTED, Ordering::Acquire, Ordering::Relaxed)
                .is_ok();
        if is_accepted {
            // ORDER: relaxed, since the state has published them.
            let [source, distance, bytes] =
                (self.details.each_ref()).map(|detail| detail.load(Ordering::Relaxed) as usize);
            let target = (&raw const *self).addr() + distance;
            // SAFETY: as the caller of `ask` has promised; and the links are one mapping here too.
            unsafe {
                std::ptr::with_exposed_provenance_mut::<u8>(target)
                    .copy_from_nonoverlapping(std::ptr::with_exposed_provenance(source), bytes);
            }
            // ORDER(errand-done): releases the copy to `progress`.
            self.state.store(DONE, Ordering::Release);
        }
        is_accepted
    }
}
