//! Showing each call to whatever observes the process: a trace, a profile, an NVTX tool or the log.
//!
//! An SPE does nothing of the kind. The simulator sees its calls by their addresses.

use moc_calls::CallId;

/// Which call is made, under which prefix.
#[derive(Clone, Copy)]
pub struct Called {
    pub id: CallId,
    pub is_moc: bool,
}

/// Sees every call of the program, on the thread that makes it.
pub trait Observer: Sync {
    /// # Safety
    /// The arguments are those of the call, widened, before they are checked.
    unsafe fn enter(&self, call: Called, arguments: &[i64]);
    fn exit(&self);
}

/// The machine's observer. It is asked for at the first call, which may precede `MPI_Init`.
#[cfg(not(spu))]
pub(crate) fn observer() -> Option<&'static dyn Observer> {
    unsafe extern "Rust" {
        safe fn __moc_observer() -> Option<&'static dyn Observer>;
    }
    static OBSERVER: std::sync::OnceLock<Option<&dyn Observer>> = std::sync::OnceLock::new();
    *OBSERVER.get_or_init(__moc_observer)
}
