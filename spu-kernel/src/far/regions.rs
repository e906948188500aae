//! Giving pointers to allocations of main storage.

use core::ptr::{null_mut, with_exposed_provenance_mut};

use moc_spe_abi::assist::Moc;
use moc_spe_abi::large::{LINE, LOCAL_END, WINDOW, WINDOWS};

use crate::assist;
use crate::spu::Quad;

#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
struct Window {
    distance: u64,
    start: u32,
    end: u32,
}

unsafe extern "C" {
    static mut __moc_windows: [Window; WINDOWS];
}

/// # Safety
/// No other reference to the table is used meanwhile. The cache reads only entries that are whole.
unsafe fn windows() -> &'static mut [Window; WINDOWS] {
    let table = &raw mut __moc_windows;
    // SAFETY: as the caller promises.
    unsafe { &mut *table }
}

/// A new region of zeros, of `bytes` that are whole lines, or null.
pub fn map(bytes: usize) -> *mut u8 {
    let count = (bytes + LOCAL_END as usize).div_ceil(WINDOW as usize);
    // SAFETY: the SPU has one thread.
    let windows = unsafe { windows() };
    // The first window has the local store, and the last has no end that a word could hold.
    let is_free = |&first: &usize| windows[first..first + count].iter().all(|it| it.end == 0);
    let Some(first) = (1..WINDOWS - count).find(is_free) else {
        return null_mut();
    };
    // SAFETY: the call takes no pointer.
    let address = unsafe { assist::call(Moc::EaAlloc, [Quad::preferred(bytes as u32)]) };
    if address.doubleword() == 0 {
        return null_mut();
    }
    // Regions start at different entries of the cache's tables, since loops walk them together.
    let start = first as u32 * WINDOW + first as u32 * 37 * LINE % LOCAL_END;
    windows[first..first + count].fill(Window {
        distance: address.doubleword().wrapping_sub(start.into()),
        start,
        end: start + bytes as u32,
    });
    with_exposed_provenance_mut(start as usize)
}

/// Gives a region back to the machine.
///
/// # Safety
/// `start` came from [`map`], and nothing in the region is used again.
pub unsafe fn unmap(start: *mut u8) {
    // SAFETY: the SPU has one thread, and the caller has finished with the lines.
    unsafe {
        let region = windows()[start.addr() / WINDOW as usize];
        super::discard(start, (region.end - region.start) as usize);
        let own = windows().iter_mut().filter(|it| it.start == region.start);
        own.for_each(|it| *it = Window::default());
        let address = region.distance.wrapping_add(region.start.into());
        assist::call(Moc::EaFree, [Quad::preferred_doubleword(address)]);
    }
}

/// Whether a far pointer leads anywhere.
pub fn is_mapped(pointer: *const u8) -> bool {
    // SAFETY: the SPU has one thread.
    let Window { start, end, .. } = unsafe { windows()[pointer.addr() / WINDOW as usize] };
    (start..end).contains(&(pointer.addr() as u32))
}
