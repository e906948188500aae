//! An SPE's only locale is "C". The host's C library formats and parses for it, in a process whose
//! PPU rank may have chosen another.

use std::ptr;

/// Keeps this thread in the "C" locale until it is dropped.
pub struct CLocale {
    own: libc::locale_t,
    former: libc::locale_t,
}

impl CLocale {
    /// Returns `None`, and changes nothing, if there is no memory for a locale.
    pub fn enter() -> Option<Self> {
        // SAFETY: the name is a C string, and `uselocale` is given only a valid locale.
        unsafe {
            let own = libc::newlocale(libc::LC_ALL_MASK, c"C".as_ptr(), ptr::null_mut());
            (!own.is_null()).then(|| Self {
                own,
                former: libc::uselocale(own),
            })
        }
    }
}

impl Drop for CLocale {
    fn drop(&mut self) {
        // SAFETY: `former` is this thread's earlier locale, after which `own` is not in use.
        unsafe {
            libc::uselocale(self.former);
            libc::freelocale(self.own);
        }
    }
}
