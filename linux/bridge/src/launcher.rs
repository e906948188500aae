//! The bridge's child: the `moc run` that starts and watches this host's ranks.

use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicI32, Ordering};
use std::thread::{self, JoinHandle};

use moc_launch::{JobPlan, NodeDescriptor};
use moc_shm::hosts::Host;

use crate::output::Output;

/// The launcher's process while it may be signalled, or zero.
static PROCESS: AtomicI32 = AtomicI32::new(0);

extern "C" fn pass_on(signal: libc::c_int) {
    // ORDER: relaxed, since it guards no data.
    match PROCESS.load(Ordering::Relaxed) {
        0 => {}
        // SAFETY: `kill` takes no pointers, and may be called in a handler.
        process => _ = unsafe { libc::kill(process, signal) },
    }
}

pub struct Launcher {
    child: Child,
    /// Ends when the launcher and all ranks have.
    watcher: JoinHandle<()>,
}

impl Launcher {
    /// Also returns the files of the queues and the links, and the launcher's plan unless it has
    /// refused the job.
    pub fn start(
        mut command: Command,
        place: (Host, u32),
        events: PipeWriter,
    ) -> io::Result<(Self, (File, File), Option<JobPlan>)> {
        let (node, mut pipe) = NodeDescriptor::create(place, events, &mut command)?;
        // SAFETY: the hook only makes a system call.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
                Ok(())
            })
        };
        // `mpiexec` signals the bridge's whole group, and the ranks are to get each signal once.
        // But only the terminal's own group may read from it.
        if !io::IsTerminal::is_terminal(&io::stdin()) {
            command.process_group(0);
        }
        let child = command.spawn()?;
        // It holds the child's ends of the pipes.
        drop(command);
        // ORDER: relaxed, since it guards no data.
        PROCESS.store(child.id() as i32, Ordering::Relaxed);
        for signal in [libc::SIGUSR1, libc::SIGUSR2] {
            // SAFETY: the handler only reads an atomic and makes a system call.
            unsafe { libc::signal(signal, pass_on as *const () as libc::sighandler_t) };
        }
        let files = node.into_files();
        let plan = pipe.read_plan();
        let watcher = thread::Builder::new().spawn(|| pipe.await_end())?;
        Ok((Self { child, watcher }, files, plan))
    }

    /// The launcher's status and the signal that killed it, if any, once no rank is left.
    pub fn end(&mut self) -> Option<(u8, Option<i32>)> {
        if !self.watcher.is_finished() {
            return None;
        }
        // ORDER: relaxed, since it guards no data.
        PROCESS.store(0, Ordering::Relaxed);
        let exit = self.child.wait().ok();
        let signal = exit.and_then(|exit| exit.signal());
        let status = exit
            .and_then(|exit| exit.code())
            .or(signal.map(|it| 128 + it));
        Some((status.unwrap_or(1) as u8, signal))
    }

    /// Starts to end the ranks without a word: the supervisor does that when its front end has died.
    pub fn kill(&mut self) {
        _ = self.child.kill();
    }

    /// The same, and waits until they are gone. What they still put out is spilled.
    pub fn stop(&mut self, output: &mut Output) {
        self.kill();
        while self.end().is_none() {
            output.spill();
            thread::sleep(std::time::Duration::from_millis(1));
        }
    }
}
