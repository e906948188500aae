//! Finding where a native program has made a call, in far less time than unwinding its stack takes.
//!
//! For each call, the library's own frames always have the same size. So once the stack has been
//! unwound, the return address is known to lie at a fixed distance from one of our variables. A
//! word there that is not a known site is never trusted: the stack is unwound again.

use rustc_hash::FxHashMap;

use crate::call_site::{Frame, declared};
use crate::event::{Place, SiteId};

/// The sites of one call.
#[derive(Default)]
pub struct Sites {
    /// From the anchor to the return address.
    distance: Option<usize>,
    by_return_address: FxHashMap<usize, SiteId>,
}

impl Sites {
    /// The site of the present call. `anchor` is in a frame of the library, and is the same
    /// variable each time. `define` numbers a new site.
    pub fn find(&mut self, anchor: *const u8, define: impl FnOnce(Place) -> SiteId) -> SiteId {
        if let Some(location) = declared() {
            let place = || Place::Known(format!("{}:{}", location.file(), location.line()));
            let key = std::ptr::from_ref(location).addr();
            return *(self.by_return_address.entry(key)).or_insert_with(|| define(place()));
        }
        let known = self.distance.and_then(|distance| {
            // SAFETY: the library's frames are as large as when a return address was found there.
            let word = unsafe { read_stack(anchor.addr() + distance) };
            self.by_return_address.get(&word)
        });
        if let Some(&site) = known {
            return site;
        }
        let frame = Frame::first_outside();
        let Frame { address, stack } = frame;
        // Where a call pushes its return address, as on x86, that is just below the caller's stack.
        let place = stack.wrapping_sub(size_of::<usize>());
        self.distance = place.checked_sub(anchor.addr()).filter(|_| {
            // SAFETY: the place lies between two frames of this thread.
            address != 0 && unsafe { read_stack(place) } == address
        });
        let place = || (frame.site()).map_or_else(|| Place::Known("unknown".into()), Place::Native);
        *(self.by_return_address.entry(address)).or_insert_with(|| define(place()))
    }
}

/// # Safety
/// The address is aligned, and in the part of this thread's stack that is in use.
unsafe fn read_stack(address: usize) -> usize {
    // SAFETY: as the caller promises.
    unsafe { std::ptr::with_exposed_provenance::<usize>(address).read_volatile() }
}
