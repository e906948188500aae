//! The dynamic processes of a Linux process.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use moc_calls::Problem;
use moc_ppu_host::PpuFabric;
use moc_processes::spawn::{self, Job, Spes};
use moc_processes::{Link, names, ports};
use moc_runtime::mpi::{Command, Engine, Processes, Progress, Started};
use moc_runtime::p2p::Either::Unlikely;
use moc_runtime::p2p::Endpoint;

use crate::{Host, IS_PPU, Transport, clock, with_ppu};

/// The PPU's transfers with the SPEs that have ended.
static EARLIER_TRANSFERS: [AtomicU64; 4] = [const { AtomicU64::new(0) }; 4];

/// Adds those to the counts of the present ones.
pub fn with_earlier_spes(counts: [u64; 4]) -> [u64; 4] {
    // ORDER(transfers): a rank that spawns SPEs has one thread in MPI at a time.
    std::array::from_fn(|it| counts[it] + EARLIER_TRANSFERS[it].load(Ordering::Relaxed))
}

pub struct LinuxProcesses;

impl Processes<Host> for LinuxProcesses {
    type Link = Link;
    type Job = Job;
    type Spes = Spes;

    fn slots() -> usize {
        moc_launch::cores() as usize
    }

    fn open_port() -> Result<Vec<u8>, Problem> {
        ports::open().map(Vec::from)
    }

    fn close_port(port: &[u8]) -> Result<(), Problem> {
        ports::close(port)
    }

    fn accept(port: &[u8], progress: Progress) -> Result<Link, Problem> {
        ports::accept(port, || true, progress)
    }

    fn connect(
        port: &[u8],
        timeout: Option<Duration>,
        progress: Progress,
    ) -> Result<Link, Problem> {
        ports::connect(port, timeout, progress)
    }

    fn join(socket: i32, progress: Progress) -> Result<Link, Problem> {
        Link::join(socket, progress)
    }

    fn exchange(
        link: &Link,
        ours: &[u64],
        theirs: &mut [u64],
        progress: Progress,
    ) -> Result<(), Problem> {
        link.exchange(ours, theirs, progress)
    }

    fn publish(service: &[u8], port: &[u8]) -> Result<(), Problem> {
        names::publish(service, port)
    }

    fn unpublish(service: &[u8], port: &[u8]) -> Result<(), Problem> {
        names::unpublish(service, port)
    }

    fn look_up(service: &[u8]) -> Result<Vec<u8>, Problem> {
        names::look_up(service)
    }

    fn spawn(
        commands: &[Command],
        progress: Progress,
    ) -> Result<Started<Link, Job, Spes>, Problem> {
        spawn::start(commands, progress)
    }

    fn release(job: &Job) {
        job.release();
    }

    fn parent() -> Option<Vec<u8>> {
        moc_launch::parent_port().map(Vec::from)
    }

    fn run_spes(
        Spes {
            spec,
            launcher: _kept,
        }: Spes,
    ) -> Result<Transport, Problem> {
        let mut ppu = PpuFabric::try_start(spec).map_err(|error| {
            eprintln!("moc: {error}");
            Problem::NotSpawned
        })?;
        clock::change(None, Some(ppu.seconds()));
        // ORDER(is-ppu): see `with_ppu`.
        IS_PPU.store(true, Ordering::Relaxed);
        Ok(Unlikely(Unlikely(Unlikely(Endpoint::new(ppu)))))
    }

    fn finish_spes(engine: &Engine<Host>) {
        with_ppu(Some(engine), |ppu| {
            clock::change(Some(ppu.seconds()), None);
            for (total, count) in EARLIER_TRANSFERS.iter().zip(ppu.transfer_counts()) {
                // ORDER(transfers): see `with_earlier_spes`.
                total.fetch_add(count, Ordering::Relaxed);
            }
            ppu.finish();
        });
        // ORDER(is-ppu): see `with_ppu`.
        IS_PPU.store(false, Ordering::Relaxed);
    }
}
