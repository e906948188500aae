//! A Linux process as a machine for MPI. The C interface runs on it, in `libmpi_abi.so.1`, which
//! `shared/` makes, and in a Rust program.
//!
//! A process is a native rank, the PPU rank of a job on a Cell, or a rank of a job of several
//! hosts. It learns which at `MPI_Init`.

mod clock;
mod processes;

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use moc_calls::Report;
use moc_launch::Role;
use moc_ppu_host::PpuFabric;
use moc_runtime::mpi::{Engine, Machine};
use moc_runtime::p2p::Either::{self, Likely, Unlikely};
use moc_runtime::p2p::Endpoint;
use moc_runtime::tunables::Tunables;
use moc_shm::hosts::BridgedFabric;
use moc_shm::native::{NativeFabric, TracedFabric};

/// The fabrics, the likeliest first. A job that is traced or profiled has one of its own, so that no
/// other pays for that.
type Transport = Either<
    Endpoint<NativeFabric>,
    Either<Endpoint<TracedFabric>, Either<Endpoint<BridgedFabric>, Endpoint<PpuFabric>>>,
>;

/// Whether the process is the PPU rank of a Cell that still runs. Only then do services that any
/// thread may ask for look at the transport, and that rank has one thread in MPI at a time.
static IS_PPU: AtomicBool = AtomicBool::new(false);

pub struct Host;

/// Does something with the PPU's fabric, if the process is that rank.
fn with_ppu<R>(engine: Option<&Engine<Host>>, work: impl FnOnce(&mut PpuFabric) -> R) -> Option<R> {
    // ORDER(is-ppu): whoever has the engine is ordered after `join`.
    let engine = engine.filter(|_| IS_PPU.load(Ordering::Relaxed))?;
    // SAFETY: the transport never calls the machine's services.
    unsafe {
        engine.with_transport(|transport| match transport {
            Unlikely(Unlikely(Unlikely(ppu))) => Some(work(ppu.fabric())),
            _ => None,
        })
    }
}

fn or_end<T>(result: Result<T, impl Display>) -> T {
    result.unwrap_or_else(|error| Host::end_with(None, format_args!("MPI_Init: {error}"), 1))
}

impl Host {
    /// Joins the job, or ends the program with a message.
    pub fn join() -> Transport {
        match or_end(moc_launch::attach()) {
            Role::Native(place) if moc_trace::rank::stream::get().is_some() => {
                Unlikely(Likely(Endpoint::new(or_end(TracedFabric::join(&place)))))
            }
            Role::Native(place) => Likely(Endpoint::new(or_end(NativeFabric::join(&place)))),
            Role::Bridged(place) => {
                let fabric = or_end(BridgedFabric::join(&place)).traced();
                Unlikely(Unlikely(Likely(Endpoint::new(fabric))))
            }
            Role::Ppu(spec) => {
                // ORDER(is-ppu): see `with_ppu`.
                IS_PPU.store(true, Ordering::Relaxed);
                Unlikely(Unlikely(Unlikely(Endpoint::new(PpuFabric::start(*spec)))))
            }
        }
    }

    /// Ends the job with a message, which names this rank if the process has become one.
    pub fn end_with(engine: Option<&Engine<Self>>, message: impl Display, status: i32) -> ! {
        with_ppu(engine, PpuFabric::abandon);
        let rank = engine
            .map(|it| format!("rank {}: ", it.rank().0))
            .unwrap_or_default();
        _ = std::io::stderr().write_all(format!("moc: {rank}{message}\n").as_bytes());
        moc_launch::fail(status)
    }

    /// Brings the clock of a trace up to that of a simulated Cell.
    pub fn synchronise(engine: Option<&Engine<Self>>) {
        with_ppu(engine, PpuFabric::catch_up);
    }
}

impl Machine for Host {
    type Transport = Transport;
    type Files = moc_files::LinuxFiles;
    type Processes = processes::LinuxProcesses;

    fn leave(engine: &Engine<Self>) {
        with_ppu(Some(engine), |fabric| {
            clock::stop_at(fabric.seconds());
            fabric.finish();
        });
        // ORDER(is-ppu): a program orders its calls after `MPI_Finalize` by its own means.
        IS_PPU.store(false, Ordering::Relaxed);
        // SAFETY: as in `with_ppu`.
        unsafe {
            engine.with_transport(|transport| {
                if let Unlikely(Unlikely(Likely(bridged))) = transport {
                    bridged.fabric().leave();
                }
            });
        }
        moc_launch::finalised();
    }

    /// A Cell has run to its end, and a bridge has been told that the rank has left.
    fn rejoin(engine: &Engine<Self>) -> bool {
        let can = engine.nodes().is_empty() && !clock::has_stopped();
        can.then(moc_launch::rejoined).is_some()
    }

    fn abort(engine: Option<&Engine<Self>>, code: i32) -> ! {
        with_ppu(engine, PpuFabric::abandon);
        moc_launch::abort(code)
    }

    fn fail(engine: Option<&Engine<Self>>, report: &Report) -> ! {
        Self::end_with(engine, report, report.exit_status().into())
    }

    fn seconds(engine: Option<&Engine<Self>>) -> f64 {
        clock::seconds(with_ppu(engine, PpuFabric::seconds))
    }

    fn tick() -> f64 {
        clock::tick()
    }

    fn host_name(room: &mut [u8]) -> usize {
        // SAFETY: it writes no more than the room's length.
        unsafe { libc::gethostname(room.as_mut_ptr().cast(), room.len()) };
        room.iter()
            .position(|&byte| byte == 0)
            .unwrap_or(room.len())
    }

    fn describe_start(room: &mut [u8]) -> usize {
        let text = moc_launch::Start::of_process().to_info();
        room.iter_mut()
            .zip(&text)
            .for_each(|(to, from)| *to = *from);
        text.len()
    }

    fn application() -> i32 {
        moc_launch::Start::of_process().application.number as i32
    }

    fn tunables() -> Tunables {
        moc_shm::tunables::from_environment(false).unwrap_or(Tunables::DEFAULT)
    }

    fn set_tunable(row: usize, value: usize) -> bool {
        moc_shm::tunables::overrule(row, value);
        true
    }

    fn transfer_counts(engine: &Engine<Self>) -> [u64; 4] {
        processes::with_earlier_spes(
            with_ppu(Some(engine), |it| it.transfer_counts()).unwrap_or_default(),
        )
    }

    fn thread() -> usize {
        // SAFETY: it has no arguments, and cannot fail.
        unsafe { libc::pthread_self() as usize }
    }
}
