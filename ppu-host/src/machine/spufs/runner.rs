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
use super::kernel::{Errno, Kernel, event, status, stop};
use super::signals;

/// A signal that comes just before `spu_run` is lost, so it is sent again after this long.
const SIGNAL_AGAIN: Duration = Duration::from_micros(200);

/// How a run has ended.
#[derive(Clone, Copy, Default)]
pub struct Exit {
    /// The address of the next instruction. Bit 0 is set while the SPU's interrupts are enabled.
    pub npc: u32,
    pub status: u32,
    pub event: u32,
    /// `EINTR` only if the SPE has been paused.
    pub error: Option<Errno>,
}

impl Exit {
    /// Whether the SPU or its MFC has met an error. The status may show a `stop` as well, since the
    /// SPU runs on for a while after one.
    pub fn is_fault(&self) -> bool {
        self.event != 0 || self.status & (status::HALTED | status::INVALID) != 0
    }
}

/// What a runner and its thread share.
struct Shared {
    kernel: Arc<dyn Kernel>,
    context: File,
    control: PathBuf,
    /// An eventfd, which is rung after each exit.
    doorbell: Arc<File>,
    // ORDER(pause): it publishes nothing, and the signal is repeated until it has been seen.
    is_to_pause: AtomicBool,
}

pub struct Runner {
    shared: Arc<Shared>,
    /// Where to run from. The thread ends when this is closed.
    starts: Sender<u32>,
    exits: Receiver<Exit>,
    thread: Option<JoinHandle<()>>,
    is_running: bool,
}

impl Shared {
    /// The status register, which `spu_run` does not give when it fails.
    fn status(&self) -> u32 {
        let text = File::text(&self.kernel, &self.control).unwrap_or_default();
        u32::from_str_radix(text.trim().trim_start_matches("0x"), 16).unwrap_or(0)
    }

    /// Runs the SPE until it stops, faults or is to pause.
    fn run(&self, npc: u32) -> Exit {
        let mut exit = Exit {
            npc,
            error: Some(Errno::EINTR),
            ..Exit::default()
        };
        while exit.error == Some(Errno::EINTR) && !self.is_to_pause.load(Relaxed) {
            exit = self.run_once(exit.npc);
        }
        exit
    }

    /// Makes one call of `spu_run`. The error is `EINTR` only if the SPE may simply be restarted.
    fn run_once(&self, from: u32) -> Exit {
        let (mut npc, mut event) = (from, 0);
        let result = self.kernel.spu_run(self.context.fd, &mut npc, &mut event);
        let mut exit = Exit {
            npc,
            status: result.unwrap_or_else(|_| self.status()),
            // A call that is interrupted while it waits for the context's lock copies out an
            // uninitialised word (`do_spu_run`).
            event: if event & !event::ALL == 0 { event } else { 0 },
            error: result.err(),
        };
        if exit.error == Some(Errno::EINTR) {
            match status::stop_code(exit.status) {
                _ if exit.is_fault() => exit.error = None,
                Some(stop::BREAKPOINT) => exit.error = None,
                // The kernel has left the system call unfinished, and `npc` at its argument. If
                // `npc` has not moved, the SPU has not run, and the status is the previous exit's.
                Some(stop::SYSTEM_CALL) if npc != from => exit.npc = npc.wrapping_sub(4),
                _ => {}
            }
        }
        exit
    }
}

impl Runner {
    /// `control` is the path of the context's file `cntl`.
    pub fn new(
        kernel: &Arc<dyn Kernel>,
        context: File,
        control: PathBuf,
        doorbell: &Arc<File>,
    ) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            kernel: Arc::clone(kernel),
            context,
            control,
            doorbell: Arc::clone(doorbell),
            is_to_pause: AtomicBool::new(false),
        });
        let ((starts, start_requests), (exit_reports, exits)) = (mpsc::channel(), mpsc::channel());
        let own = Arc::clone(&shared);
        let thread = thread::Builder::new().name("spu_run".into());
        let thread = thread.spawn(move || {
            signals::dedicate_thread();
            for npc in start_requests {
                // Neither can fail: the runner outlives its thread, and an eventfd counts to 2^64.
                let _ = exit_reports.send(own.run(npc));
                let _ = own.doorbell.write(&1_u64.to_ne_bytes());
            }
        })?;
        Ok(Self {
            shared,
            starts,
            exits,
            thread: Some(thread),
            is_running: false,
        })
    }

    /// Whether a run has begun whose exit has not been taken.
    pub fn is_running(&self) -> bool {
        self.is_running
    }

    pub fn run(&mut self, npc: u32) {
        self.shared.is_to_pause.store(false, Relaxed);
        self.is_running = self.starts.send(npc).is_ok();
    }

    pub fn take_exit(&mut self) -> Option<Exit> {
        let exit = self.exits.try_recv().ok();
        self.is_running &= exit.is_none();
        exit
    }

    /// Ends the run, if there is one. The SPE may have ended it first.
    pub fn pause(&mut self) -> Option<Exit> {
        self.shared.is_to_pause.store(true, Relaxed);
        while let Some(thread) = self.thread.as_ref().filter(|_| self.is_running) {
            let Shared {
                kernel, doorbell, ..
            } = &*self.shared;
            // SAFETY: the thread is joined only when the runner is dropped.
            unsafe { kernel.interrupt(thread.as_pthread_t()) };
            // This may take another SPE's ring. None is missed, since whoever waits on the doorbell
            // checks every runner first.
            doorbell.await_ring(SIGNAL_AGAIN);
            if let exit @ Some(_) = self.take_exit() {
                return exit;
            }
        }
        None
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.pause();
        drop(mem::replace(&mut self.starts, mpsc::channel().0));
        self.thread.take().map(JoinHandle::join);
    }
}
