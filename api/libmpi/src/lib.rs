//! The C interface bound to the host's fabrics. `shared/` makes `libmpi_abi.so.1` of it, and the
//! crate `moc` links it into a Rust program.
//!
//! A process is a native rank, the PPU rank of a job on a Cell, or a rank of a job of several
//! hosts. It learns which at `MPI_Init`.

mod observe;

use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;

use moc_capi::engine::{Job, Machine, Report, Slot};
use moc_capi::observe::Observer;
use moc_launch::Role;
use moc_ppu_host::PpuFabric;
use moc_shm::hosts::BridgedFabric;
use moc_shm::native::{NativeFabric, TracedFabric};

static NATIVE: Slot<NativeFabric> = Slot::empty();
/// In place of `NATIVE` in a job that is traced or profiled, so that no other pays for that.
static TRACED: Slot<TracedFabric> = Slot::empty();
static PPU: Slot<PpuFabric> = Slot::empty();
static BRIDGED: Slot<BridgedFabric> = Slot::empty();
/// This process's rank, once it has one.
static RANK: OnceLock<u32> = OnceLock::new();
/// The Cell's time when the PPU rank left it, at which its clock stops.
static END_OF_CELL: OnceLock<f64> = OnceLock::new();

moc_capi::bind!(Host, [NATIVE, TRACED, BRIDGED, PPU]);

struct Host;

/// The PPU's fabric, if the process is that rank.
fn ppu() -> Option<&'static mut PpuFabric> {
    // SAFETY: the machine's services are never called while the runtime is in the middle of anything.
    unsafe { PPU.get() }.map(|runtime| runtime.fabric())
}

/// Ends the job with a message that names this rank.
pub fn end_with(message: impl Display, status: i32) -> ! {
    ppu().map(PpuFabric::abandon);
    let rank = RANK
        .get()
        .map(|rank| format!("rank {rank}: "))
        .unwrap_or_default();
    _ = std::io::stderr().write_all(format!("moc: {rank}{message}\n").as_bytes());
    moc_launch::fail(status)
}

fn or_end<T>(result: Result<T, impl Display>) -> T {
    result.unwrap_or_else(|error| end_with(format_args!("MPI_Init: {error}"), 1))
}

fn read_clock(
    read: unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> libc::c_int,
) -> f64 {
    // SAFETY: a `timespec` is plain integers, and both functions only write one.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        read(libc::CLOCK_MONOTONIC, &mut time);
        time
    };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

impl Machine for Host {
    fn join() -> Job {
        let job = match or_end(moc_launch::attach()) {
            Role::Alone => NATIVE.fill(or_end(NativeFabric::alone())),
            Role::Native(place) if moc_trace::rank::stream::get().is_some() => {
                TRACED.fill(or_end(TracedFabric::join(&place)))
            }
            Role::Native(place) => NATIVE.fill(or_end(NativeFabric::join(&place))),
            Role::Ppu(spec) => PPU.fill(PpuFabric::start(*spec)),
            Role::Bridged(place) => {
                let fabric = or_end(BridgedFabric::join(&place)).traced();
                Job {
                    hosts: place.placement.hosts().leak(),
                    converts: !place.placement.spes.is_empty(),
                    ..BRIDGED.fill(fabric)
                }
            }
        };
        let rank = *RANK.get_or_init(|| job.world.rank());
        if let Some(process) = &*observe::PROCESS {
            process.0.joined(rank);
        }
        job
    }

    fn leave() {
        if let Some(fabric) = ppu() {
            END_OF_CELL.get_or_init(|| fabric.seconds());
            fabric.finish();
        }
        // SAFETY: as in `ppu`.
        if let Some(runtime) = unsafe { BRIDGED.get() } {
            runtime.fabric().leave();
        }
        NATIVE.clear();
        BRIDGED.clear();
        TRACED.clear();
        PPU.clear();
        moc_launch::finalised();
    }

    fn observer() -> Option<&'static dyn Observer> {
        Some(observe::PROCESS.as_ref()?)
    }

    fn abort(code: i32) -> ! {
        ppu().map(PpuFabric::abandon);
        moc_launch::abort(code)
    }

    fn fail(report: &Report) -> ! {
        end_with(report, report.exit_status().into())
    }

    fn seconds() -> f64 {
        let simulated = ppu().map(PpuFabric::seconds).or(END_OF_CELL.get().copied());
        simulated.unwrap_or_else(|| read_clock(libc::clock_gettime))
    }

    fn tick() -> f64 {
        read_clock(libc::clock_getres)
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
}
