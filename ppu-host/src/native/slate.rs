//! The cache line that two ranks both write. It holds two memos of each, so that a rank can write
//! its next while its last is still unread.

use moc_runtime::{Memo, Offset};

use super::shim::{Ordering, Region};

const MEMO_BYTES: u32 = 16;
const PAYLOAD: u32 = 8;

/// One rank's half of a slate.
#[derive(Clone, Copy)]
pub struct Half(Region, Offset);

impl Half {
    pub const BYTES: u32 = 2 * MEMO_BYTES;

    #[inline]
    pub fn new(region: Region, slate: Offset, is_second: bool) -> Self {
        Self(region, slate.plus(u32::from(is_second) * Self::BYTES))
    }

    /// Replaces the first memo or the second. It has no heading meanwhile.
    #[inline]
    pub fn write(self, is_second: bool, memo: Memo) {
        let at = self.1.plus(u32::from(is_second) * MEMO_BYTES);
        let [heading, payload] = [at, at.plus(PAYLOAD)].map(|at| self.0.doubleword(at));
        // ORDER: relaxed, since the payload publishes it.
        heading.store(0, Ordering::Relaxed);
        // ORDER(memo-replaced): releases the end of the old memo to `read`'s load of the payload.
        payload.store(memo.payload, Ordering::Release);
        // ORDER(memo): releases the payload, and the trays, to `read`'s first load.
        heading.store(memo.heading, Ordering::Release);
    }

    /// The payload of the memo with this heading.
    #[inline]
    pub fn read(self, wanted: u64) -> Option<u64> {
        [self.1, self.1.plus(MEMO_BYTES)]
            .into_iter()
            .find_map(|at| {
                let [heading, payload] = [at, at.plus(PAYLOAD)].map(|at| self.0.doubleword(at));
                // ORDER(memo): acquires from the store of the heading in `write`.
                (heading.load(Ordering::Acquire) == wanted).then_some(())?;
                // ORDER(memo-replaced): if it is a later memo's, acquires the end of this one.
                let payload = payload.load(Ordering::Acquire);
                // ORDER: relaxed, since the load above orders it.
                (heading.load(Ordering::Relaxed) == wanted).then_some(payload)
            })
    }
}
