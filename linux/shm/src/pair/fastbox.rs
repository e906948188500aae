//! The cache line that two ranks both write. It holds two slots of each, so that a rank can write
//! its next message while its last is still unread. Each slot is a sequence lock.

use moc_runtime::fabric::capability::Slot;

use crate::shim::{AtomicU64, Ordering};

/// The lower rank's slots, and the higher one's.
#[repr(C, align(64))]
pub struct Fastbox(pub(super) [[SharedSlot; 2]; 2]);

#[repr(C)]
pub(super) struct SharedSlot {
    header: AtomicU64,
    payload: AtomicU64,
}

impl SharedSlot {
    /// Replaces its contents. It has no header meanwhile.
    #[inline]
    pub fn write(&self, slot: Slot) {
        // ORDER: relaxed, since the payload publishes it.
        self.header.store(0, Ordering::Relaxed);
        // ORDER(slot-replaced): releases the end of the old contents to the load of the payload.
        self.payload.store(slot.payload, Ordering::Release);
        // ORDER(slot): releases the payload, and all before it, to the first load of the header.
        self.header.store(slot.header, Ordering::Release);
    }

    /// Its payload, if it has this header.
    #[inline]
    pub fn read(&self, header: u64) -> Option<u64> {
        // ORDER(slot): acquires from the last store in `write`.
        (self.header.load(Ordering::Acquire) == header).then_some(())?;
        // ORDER(slot-replaced): if it is a later payload, acquires the end of this one's header.
        let payload = self.payload.load(Ordering::Acquire);
        // ORDER: relaxed, since the load of the payload orders it.
        (self.header.load(Ordering::Relaxed) == header).then_some(payload)
    }
}
