//! The thread that sits in `spu_run` for one SPE.
//!
//! The kernel handles the page faults of the SPE's DMA on this thread, so while it is out of
//! `spu_run` even a proxy command may make no progress.

use std::os::unix::thread::JoinHandleExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, mem};

use super::handles::File;
use super::kernel::{Errno, Kernel, status};
use super::signals;

const STACK_BYTES: usize = 256 * 1024;
/// A signal that comes just before `spu_run` is lost, so it is sent again after this long.
const SIGNAL_AGAIN: Duration = Duration::from_micros(200);

/// How a run has ended.
#[derive(Clone, Copy)]
pub struct Ending {
    /// The address of the next instruction. Bit 0 is set while the SPU's interrupts are enabled.
    pub npc: u32,
    pub status: u32,
    pub event: u32,
    /// `EINTR` only if the SPE has been paused.
    pub error: Option<Errno>,
}

/// What a runner and its thread share.
struct Shared {
    kernel: Arc<dyn Kernel>,
    context: File,
    control: PathBuf,
    /// An eventfd, which follows each ending.
    bell: Arc<File>,
    // ORDER(pause): it publishes nothing, and the signal is repeated until it has been seen.
    is_to_pause: AtomicBool,
}

pub struct Runner {
    shared: Arc<Shared>,
    /// Where to run from. The thread ends when this is closed.
    orders: Sender<u32>,
    endings: Receiver<Ending>,
    thread: Option<JoinHandle<()>>,
    is_running: bool,
}

impl Shared {
    /// The status register, which `spu_run` does not give when it fails.
    fn status(&self) -> u32 {
        let text = File::text(&self.kernel, &self.control).unwrap_or_default();
        u32::from_str_radix(text.trim().trim_start_matches("0x"), 16).unwrap_or(0)
    }

    fn run(&self, mut npc: u32) -> Ending {
        let (mut status, mut event) = (0, 0);
        let error = loop {
            if self.is_to_pause.load(Relaxed) {
                break Some(Errno::EINTR);
            }
            let result = self.kernel.spu_run(self.context.fd, &mut npc, &mut event);
            status = result.unwrap_or_else(|_| self.status());
            match result.err() {
                Some(Errno::EINTR) if status & status::BREAKPOINT == status::BREAKPOINT => {
                    break None;
                }
                Some(Errno::EINTR) => {}
                error => break error,
            }
        };
        Ending {
            npc,
            status,
            event,
            error,
        }
    }
}

impl Runner {
    /// `control` is the path of the context's file `cntl`.
    pub fn new(
        kernel: &Arc<dyn Kernel>,
        context: File,
        control: PathBuf,
        bell: &Arc<File>,
    ) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            kernel: Arc::clone(kernel),
            context,
            control,
            bell: Arc::clone(bell),
            is_to_pause: AtomicBool::new(false),
        });
        let ((orders, ordered), (ended, endings)) = (mpsc::channel(), mpsc::channel());
        let own = Arc::clone(&shared);
        let thread = thread::Builder::new().name("spu_run".into());
        let thread = thread.stack_size(STACK_BYTES).spawn(move || {
            signals::dedicate_thread();
            for npc in ordered {
                // The runner outlives its thread, and an eventfd holds more rings than can come.
                let _ = ended.send(own.run(npc));
                let _ = own.bell.write(&1_u64.to_ne_bytes());
            }
        })?;
        Ok(Self {
            shared,
            orders,
            endings,
            thread: Some(thread),
            is_running: false,
        })
    }

    /// Whether a run has begun whose ending has not been taken.
    pub fn is_running(&self) -> bool {
        self.is_running
    }

    pub fn run(&mut self, npc: u32) {
        self.shared.is_to_pause.store(false, Relaxed);
        self.is_running = self.orders.send(npc).is_ok();
    }

    pub fn take_ending(&mut self) -> Option<Ending> {
        let ending = self.endings.try_recv().ok();
        self.is_running &= ending.is_none();
        ending
    }

    /// Ends the run, if there is one. The SPE may have ended it first.
    pub fn pause(&mut self) -> Option<Ending> {
        self.shared.is_to_pause.store(true, Relaxed);
        while let Some(thread) = self.thread.as_ref().filter(|_| self.is_running) {
            let Shared { kernel, bell, .. } = &*self.shared;
            // SAFETY: the thread is joined only when the runner is dropped.
            unsafe { kernel.interrupt(thread.as_pthread_t()) };
            // The bell may be another SPE's: whoever waits on it looks at every runner first.
            bell.await_ring(SIGNAL_AGAIN);
            if let ending @ Some(_) = self.take_ending() {
                return ending;
            }
        }
        None
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.pause();
        drop(mem::replace(&mut self.orders, mpsc::channel().0));
        self.thread.take().map(JoinHandle::join);
    }
}
