//! The launcher of a spawned job, as its parent sees it.
//!
//! The two end together: a job that fails ends its parent unless they have disconnected, a parent that dies ends the job, and one that
//! exits waits for it, as a launcher waits for all ranks.

use std::ffi::{CStr, OsStr};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, mpsc};
use std::thread::{self, JoinHandle};

use moc_calls::Problem;
use nix::sched::{sched_getaffinity, sched_setaffinity};
use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::unistd::Pid;

use crate::Link;

/// The threads that wait for this process's launchers.
fn watchers() -> MutexGuard<'static, Vec<JoinHandle<()>>> {
    static WATCHERS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());
    WATCHERS.lock().unwrap_or_else(|it| it.into_inner())
}

/// The process that has those threads. A child of `fork` inherits its exit handlers, and no thread.
static OWNER: AtomicU32 = AtomicU32::new(0);

extern "C" fn wait_for_jobs() {
    // ORDER(owner): whatever makes a process exit comes after the call that has registered this.
    if OWNER.load(Ordering::Relaxed) == process::id() {
        moc_launch::flush_output();
        // Without `MPI_Finalize` they may be waiting for this rank, and are ended instead.
        let all = std::mem::take(&mut *watchers());
        all.into_iter()
            .filter(|_| moc_launch::has_finalised())
            .for_each(|it| _ = it.join());
    }
}

/// The file that this code is in: the MPI library, or a program that holds it.
fn own_file() -> Option<PathBuf> {
    // SAFETY: the structure is pointers, and `dladdr` fills it with strings that last.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(own_file as *const _, &mut found) != 0)
            .then(|| OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into())
    }
}

/// The launcher of this job, or else the one that belongs to the library, or else that on the `PATH`.
fn executable() -> PathBuf {
    let running = moc_launch::supervisor().map(|it| format!("/proc/{it}/exe").into());
    let directory = own_file().and_then(|it| Some(it.canonicalize().ok()?.parent()?.to_owned()));
    let installed = directory
        .iter()
        .flat_map(|it| [it.join("moc"), it.join("../bin/moc")]);
    running
        .into_iter()
        .chain(installed)
        .find(|it| Path::is_file(it))
        .unwrap_or("moc".into())
}

fn command(input: UnixStream) -> Command {
    let mut command = Command::new(executable());
    command
        .arg0("moc")
        .arg("run")
        .env(super::VARIABLE, "1")
        .stdin(OwnedFd::from(input));
    // A trace has the ranks of one job.
    command.env_remove(moc_trace::EVENTS_VARIABLE);
    // This rank may be bound to a core, and its launcher is not.
    let cpus =
        moc_launch::supervisor().and_then(|it| sched_getaffinity(Pid::from_raw(it as i32)).ok());
    let in_child = move || {
        cpus.inspect(|cpus| _ = sched_setaffinity(Pid::from_raw(0), cpus));
        Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)
    };
    // SAFETY: `in_child` only makes system calls.
    unsafe { command.pre_exec(in_child) };
    command
}

pub struct Launcher {
    has_ended: Arc<OnceLock<()>>,
    is_released: Arc<OnceLock<()>>,
    connected: mpsc::Sender<()>,
}

impl Launcher {
    /// A thread starts it and waits for it, since the signal of a parent's death comes when that thread ends.
    pub fn start() -> Result<(Self, Link), Problem> {
        let (ours, theirs) = UnixStream::pair().map_err(|_| Problem::NoResource)?;
        let ((tell_start, start), (connected, connection)) = (mpsc::channel(), mpsc::channel());
        let launcher = Self {
            has_ended: Arc::default(),
            is_released: Arc::default(),
            connected,
        };
        let (has_ended, is_released) = (launcher.has_ended.clone(), launcher.is_released.clone());
        let watch = move || {
            let child = command(theirs).spawn();
            _ = tell_start.send(child.is_ok());
            let status = child.and_then(|mut it| it.wait());
            _ = has_ended.set(());
            if let Some(failure) = status.ok().filter(|it| {
                !it.success() && connection.recv().is_ok() && is_released.get().is_none()
            }) {
                eprintln!("moc: a job that this rank has spawned has failed");
                moc_launch::fail(failure.code().unwrap_or(1));
            }
        };
        let watcher = thread::Builder::new()
            .spawn(watch)
            .map_err(|_| Problem::NoResource)?;
        // ORDER(owner): see `wait_for_jobs`.
        if OWNER.swap(process::id(), Ordering::Relaxed) == 0 {
            // SAFETY: it is a function for the whole life of the process.
            unsafe { libc::atexit(wait_for_jobs) };
        }
        watchers().retain(|it| !it.is_finished());
        watchers().push(watcher);
        (start.recv() == Ok(true))
            .then(|| (launcher, Link::new(ours)))
            .ok_or(Problem::NoLauncher)
    }

    pub fn is_running(&self) -> bool {
        self.has_ended.get().is_none()
    }

    /// From now on the job's failure is this process's too.
    pub fn connected(&self) {
        _ = self.connected.send(());
    }

    /// And from now on it is not.
    pub fn release(&self) {
        _ = self.is_released.set(());
    }
}
