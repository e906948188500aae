//! The process's MPI.

use core::ops::Deref;

#[cfg(not(spu))]
pub use moc_host_mpi::Host as Machine;
use moc_runtime::mpi::{self, Process};
#[cfg(spu)]
pub use moc_spu_kernel::mpi::Spe as Machine;

pub type Mpi = mpi::Mpi<Machine>;

pub struct Library {
    process: Process<Machine>,
    /// A bit for each reason why a call must take the way through `host::guarded`.
    #[cfg(not(spu))]
    pub guards: core::sync::atomic::AtomicU32,
    /// Held by a thread that starts MPI or a session.
    #[cfg(not(spu))]
    pub starting: std::sync::Mutex<()>,
    /// Whatever is to see the program's calls. The first call looks for it.
    #[cfg(not(spu))]
    pub observers: std::sync::OnceLock<Option<moc_trace::rank::process::Observers>>,
}

// SAFETY: the methods of `Process` that the table marks `anytime` are safe from any thread. For all
// others, one thread at a time is inside the library: the one with the engine's lock, or below
// `MPI_THREAD_MULTIPLE` the one that the program lets in.
unsafe impl Sync for Library {}

// Were it private, the SPU's optimiser would see that each hook has only one value, and link them all.
#[cfg_attr(spu, unsafe(export_name = "__moc_process"))]
pub static PROCESS: Library = Library {
    process: Process::new(),
    #[cfg(not(spu))]
    guards: core::sync::atomic::AtomicU32::new(Library::MAY_BE_OBSERVED),
    #[cfg(not(spu))]
    starting: std::sync::Mutex::new(()),
    #[cfg(not(spu))]
    observers: std::sync::OnceLock::new(),
};

#[cfg(not(spu))]
impl Library {
    pub const MAY_BE_OBSERVED: u32 = 1;
    pub const IS_LOCKED: u32 = 2;
    pub const HAS_EVENTS: u32 = 4;
}

impl Deref for Library {
    type Target = Process<Machine>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.process
    }
}

/// What a call that is allowed at any time is a method of. The methods that `calls` gives it come
/// before those of the [`Process`].
pub struct Anytime;

impl Deref for Anytime {
    type Target = Process<Machine>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &PROCESS
    }
}

/// The same for any other call, and the [`Mpi`].
pub struct Running(pub &'static Mpi);

impl Deref for Running {
    type Target = Mpi;

    #[inline(always)]
    fn deref(&self) -> &Mpi {
        self.0
    }
}

/// Makes it an error to receive another type than was sent. The crate `moc` calls it after
/// `MPI_Init`.
///
/// # Safety
/// No other thread is in the library.
#[cfg_attr(spu, unsafe(export_name = "__moc_insist_on_types"))]
pub unsafe extern "C" fn insist_on_types() {
    PROCESS.engine().inspect(|it| it.insist_on_types());
}

/// `mpi.h` calls it before `main`, if the program's `long double` is IEEE 754's.
#[cfg(all(not(spu), any(target_arch = "powerpc", target_arch = "powerpc64")))]
#[unsafe(no_mangle)]
extern "C" fn __moc_use_binary128() {
    moc_runtime::types::long_double::use_binary128();
}
