//! Serving real SPEs while the PPU rank computes.
//!
//! Simulated SPEs pause with the PPU, but real ones run on, and stop for the host to print, to
//! allocate or to fail. So a thread serves them whenever the rank is not using the job itself.
//! On any machine, another thread ends the job in good order if a signal comes in that time.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, JoinHandle};

use crate::job::interrupt;
use crate::machine::spufs::{SpufsError, signals};
use crate::{CellError, CellJob};

struct Shared {
    job: Mutex<CellJob>,
    // ORDER(dismissed): the thread reads it while it holds `job`, whose lock orders the two.
    is_dismissed: AtomicBool,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, CellJob> {
        self.job.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Has one thread of the process serve the latest job when a signal comes.
fn watch_interrupts(
    shared: &Arc<Shared>,
    conclude: fn(Result<(), CellError>),
) -> Result<(), SpufsError> {
    static LATEST: Mutex<Option<Weak<Shared>>> = Mutex::new(None);
    let latest = || LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    let on_interrupt = move || {
        signals::leave_to_program();
        interrupt::wait();
        if let Some(shared) = latest().as_ref().and_then(Weak::upgrade) {
            let mut job = shared.lock();
            if !shared.is_dismissed.load(Relaxed) {
                conclude(job.serve());
            }
        }
    };
    if latest().replace(Arc::downgrade(shared)).is_none() {
        let builder = thread::Builder::new().name("interrupt".into());
        builder.spawn(on_interrupt).map_err(SpufsError::Thread)?;
    }
    Ok(())
}

/// A job, and the thread that serves it if its machine needs one.
pub(crate) struct Served {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Served {
    /// The thread passes each result to `conclude`, which is to end the process at an error.
    pub fn new(mut job: CellJob, conclude: fn(Result<(), CellError>)) -> Result<Self, CellError> {
        let await_stop = job.machine().await_stop();
        let shared = Arc::new(Shared {
            job: Mutex::new(job),
            is_dismissed: AtomicBool::new(false),
        });
        watch_interrupts(&shared, conclude)?;
        let own = Arc::clone(&shared);
        let thread = await_stop.map(|await_stop| {
            thread::Builder::new()
                .name("spe_calls".into())
                .spawn(move || {
                    signals::leave_to_program();
                    loop {
                        await_stop();
                        let mut job = own.lock();
                        if own.is_dismissed.load(Relaxed) {
                            return;
                        }
                        conclude(job.serve());
                    }
                })
        });
        let thread = thread.transpose().map_err(SpufsError::Thread)?;
        Ok(Self { shared, thread })
    }

    pub fn lock(&self) -> MutexGuard<'_, CellJob> {
        self.shared.lock()
    }

    /// Locks the job for its end, after which the thread leaves it alone.
    pub fn reclaim(&self) -> MutexGuard<'_, CellJob> {
        self.shared.is_dismissed.store(true, Relaxed);
        self.lock()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        drop(self.reclaim());
        self.thread.take().map(JoinHandle::join);
    }
}
