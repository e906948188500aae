//! The cache line that two ranks both write. It holds two memos of each, so that a rank can write
//! its next while its last is still unread.

use moc_runtime::{Memo, Offset};

use super::shim::{AtomicU64, Ordering, Region};

const MEMO_BYTES: u32 = 16;
const PAYLOAD: u32 = 8;

/// One rank's half of a slate, or its place on the board.
#[derive(Clone, Copy)]
pub struct Half(Region, Offset);

impl Half {
    pub const BYTES: u32 = 2 * MEMO_BYTES;

    /// The one with this number, of those that begin at `first`.
    #[inline]
    pub fn new(region: Region, first: Offset, number: u32) -> Self {
        Self(region, first.plus(number * Self::BYTES))
    }

    /// The heading and the payload of the first memo or the second.
    #[inline]
    fn words(self, is_second: bool) -> [&'static AtomicU64; 2] {
        let at = self.1.plus(u32::from(is_second) * MEMO_BYTES);
        [at, at.plus(PAYLOAD)].map(|at| self.0.doubleword(at))
    }

    /// Replaces a memo. It has no heading meanwhile.
    #[inline]
    pub fn write(self, is_second: bool, memo: Memo) {
        let [heading, payload] = self.words(is_second);
        // ORDER: relaxed, since the payload publishes it.
        heading.store(0, Ordering::Relaxed);
        // ORDER(memo-replaced): releases the end of the old memo to `read`'s load of the payload.
        payload.store(memo.payload, Ordering::Release);
        // ORDER(memo): releases the payload, and the trays, to `read`'s load of the heading.
        heading.store(memo.heading, Ordering::Release);
    }

    /// A memo, whose payload may be a later one's.
    #[inline]
    pub fn read(self, is_second: bool) -> Memo {
        let [heading, payload] = self.words(is_second);
        Memo {
            // ORDER(memo): acquires from the store of the heading in `write`.
            heading: heading.load(Ordering::Acquire),
            // ORDER(memo-replaced): if it is a later memo's, acquires the end of this one.
            payload: payload.load(Ordering::Acquire),
        }
    }

    /// The payload of the memo with this heading.
    #[inline]
    pub fn find(self, wanted: u64) -> Option<u64> {
        [false, true].into_iter().find_map(|is_second| {
            let Memo { heading, payload } = self.read(is_second);
            // ORDER: relaxed, since the load of the payload orders it.
            let is_still_there = || self.words(is_second)[0].load(Ordering::Relaxed) == wanted;
            (heading == wanted && is_still_there()).then_some(payload)
        })
    }
}
