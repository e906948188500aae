//! A rank's end of the launch: joining the job and reporting progress to the supervisor.

use std::env;
use std::fs::File;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use moc_runtime::types::Rank;
use nix::unistd::getppid;

use super::control::{BOOTSTRAP_VARIABLE, Bootstrap, Control, Setting, State, anonymous_file};
use super::failure::abort_status;
use super::{Attempt, Error, lifeline};
use crate::CellSpec;
use crate::Placement;

/// What this process is in its job.
#[derive(Debug)]
pub enum Role {
    /// If no launcher has started it, it is a job of one rank.
    Native(NativeRank),
    /// It is the PPU rank, and runs these SPEs.
    Ppu(Box<CellSpec>),
    /// Its job has several hosts.
    Bridged(Box<BridgedRank>),
}

/// One of the processes of a job of several hosts.
#[derive(Debug)]
pub struct BridgedRank {
    pub native: NativeRank,
    pub placement: Placement,
    /// The file that the host's ranks share with its bridge.
    pub links: File,
    /// The host's SPEs, if it has any.
    pub cell: Option<CellSpec>,
}

/// One of a job's processes.
#[derive(Debug)]
pub struct NativeRank {
    pub rank: u32,
    pub size: u32,
    /// How many cores the launcher may use, and so the job.
    pub cores: u32,
    /// Whether its process ID means the same to the launcher, and so to other ranks.
    pub shares_process_ids: bool,
    /// The file that all ranks share for their queues. It starts empty.
    pub queues: File,
}

/// The control block and this process's rank in it, once attached.
static ATTACHED: OnceLock<(Control, u32)> = OnceLock::new();
static HAS_FINALISED: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    static mut stdout: *mut libc::FILE;
}

fn alone() -> Result<Role, Error> {
    let queues = anonymous_file("moc-queues").attempt("create the job's memory")?;
    Ok(Role::Native(NativeRank {
        rank: 0,
        size: 1,
        cores: cores(),
        shares_process_ids: true,
        queues,
    }))
}

/// How many cores the job has.
pub fn cores() -> u32 {
    let available = || std::thread::available_parallelism().map_or(1, |it| it.get() as u32);
    ATTACHED
        .get()
        .map_or_else(available, |(control, _)| control.header().cores)
}

/// The launcher's process, if one has started this rank.
pub fn supervisor() -> Option<u32> {
    let bootstrap = Bootstrap::parse(&env::var(BOOTSTRAP_VARIABLE).ok()?)?;
    Some(bootstrap.supervisor.as_raw() as u32)
}

/// The port at which the job's parent waits, if it was spawned.
pub fn parent_port() -> Option<String> {
    ATTACHED.get()?.0.setting().ok()?.parent
}

/// Joins the job and records that the rank has initialised. Call it once.
pub fn attach() -> Result<Role, Error> {
    let Ok(bootstrap) = env::var(BOOTSTRAP_VARIABLE) else {
        return alone();
    };
    let bootstrap = Bootstrap::parse(&bootstrap).ok_or(Error::Version)?;
    let control = Control::open(&bootstrap)?;
    match control.claim(bootstrap.rank) {
        Ok(()) => {}
        // A running rank has started this program, which is not part of its job.
        Err(State::Initialised) => return alone(),
        Err(_) => return Err(Error::RankReused(bootstrap.rank)),
    }
    let (control, rank) = ATTACHED.get_or_init(|| (control, bootstrap.rank));
    prepare_process(&bootstrap);
    let cores = control.header().cores;
    tracing::debug!(rank, cores, "joined the job");

    let (cell, hosts) = match control.setting()? {
        Setting {
            cell: Some(cell),
            hosts: None,
            ..
        } => return Ok(Role::Ppu(Box::new(cell))),
        Setting { cell, hosts, .. } => (cell, hosts),
    };
    let header = control.header();
    let queues = header
        .queues
        .open(bootstrap.supervisor)
        .attempt("open the job's memory")?;
    let mut native = NativeRank {
        rank: *rank,
        size: header.size,
        cores: header.cores,
        shares_process_ids: control.pid(*rank).is_some(),
        queues,
    };
    let Some((placement, links)) = hosts else {
        return Ok(Role::Native(native));
    };
    // Only this host's processes compete for its cores.
    let processes = placement.processes_of(placement.host_of(Rank(*rank)));
    native.cores = (native.cores + native.size).saturating_sub(processes);
    Ok(Role::Bridged(Box::new(BridgedRank {
        native,
        placement,
        links: links
            .open(bootstrap.supervisor)
            .attempt("reach the bridge")?,
        cell,
    })))
}

/// Settings that help where they apply; a rank works without any of them.
fn prepare_process(
    &Bootstrap {
        supervisor,
        lifeline,
        ..
    }: &Bootstrap,
) {
    if getppid() != supervisor {
        _ = lifeline::hold(lifeline, supervisor);
    }
    // SAFETY: this only lets the supervisor's descendants read our memory where Yama
    // would forbid it, as a single-copy transfer needs.
    unsafe { libc::prctl(libc::PR_SET_PTRACER, supervisor.as_raw() as libc::c_ulong) };
    // Lines then reach the launcher as they are printed, and outlive a crash.
    if line_buffering_helps() {
        // Without a new buffer, glibc goes on filling a stream that has been used.
        let buffer = vec![0; libc::BUFSIZ as usize].leak();
        // The stream forgets it at exit, when a leak checker looks.
        #[used]
        static KEPT: OnceLock<usize> = OnceLock::new();
        KEPT.get_or_init(|| buffer.as_ptr().expose_provenance());
        // SAFETY: `stdout` is the C library's own stream, and the buffer is never freed.
        unsafe {
            libc::fflush(stdout);
            libc::setvbuf(stdout, buffer.as_mut_ptr(), libc::_IOLBF, buffer.len());
        }
    }
}

/// False if the program has chosen an unbuffered stdout, which must stay so.
fn line_buffering_helps() -> bool {
    unsafe extern "C" {
        fn __fbufsize(stream: *mut libc::FILE) -> usize;
    }
    // SAFETY: `stdout` is the C library's own stream.
    unsafe { __fbufsize(stdout) != 1 }
}

/// Records that the rank has finalised, and so may exit.
pub fn finalised() {
    // ORDER(finalised): see `has_finalised`.
    HAS_FINALISED.store(true, Ordering::Relaxed);
    if let Some((control, rank)) = ATTACHED.get()
        && control.state(*rank) == State::Initialised
    {
        control.record(*rank, State::Finalised);
    }
}

pub fn has_finalised() -> bool {
    // ORDER(finalised): a program orders its exit after `MPI_Finalize` by its own means.
    HAS_FINALISED.load(Ordering::Relaxed)
}

/// Takes [`finalised`] back.
pub fn rejoined() {
    // ORDER(finalised): see `has_finalised`.
    HAS_FINALISED.store(false, Ordering::Relaxed);
    if let Some((control, rank)) = ATTACHED.get()
        && control.state(*rank) == State::Finalised
    {
        control.record(*rank, State::Initialised);
    }
}

/// Lets a finalising rank finish, and then ends the job with this status. The
/// caller has printed the error.
pub fn fail_at_exit(status: i32) {
    record(State::FinalisedInError(status));
}

/// Ends the job as `MPI_Abort` does. The launcher names the rank and the code.
pub fn abort(code: i32) -> ! {
    if ATTACHED.get().is_none() {
        eprintln!("moc: MPI_Abort was called with code {code}");
    }
    leave(State::Aborted(code), abort_status(code).into())
}

/// Ends the job with this status, after an error that the caller has printed.
pub fn fail(status: i32) -> ! {
    leave(State::Failed(status), status)
}

fn record(state: State) {
    if let Some((control, rank)) = ATTACHED.get() {
        tracing::debug!(rank, ?state, "ending the job");
        control.record(*rank, state);
    }
}

/// Writes out what the program has printed, before the job ends early.
pub fn flush_output() {
    // SAFETY: `stdout` is the C library's own stream. Flushing every stream
    // instead would wait for a thread that is reading one.
    unsafe { libc::fflush(stdout) };
}

/// Exits without running the program's exit handlers, which might call MPI.
fn leave(state: State, status: i32) -> ! {
    flush_output();
    record(state);
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}
