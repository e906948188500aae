//! The bridge: one process on each host of a job, which is a rank of the system's MPI.
//!
//! It starts its host's launcher, carries the [`Record`](moc_shm::hosts::Record)s of its
//! ranks to the other bridges, and replays theirs. `docs/hosts.md` describes the whole.
//!
//! | Job | Modules |
//! |---|---|
//! | Moving bytes | `network`, `aggregation` |
//! | The ranks' traffic | `relay`, `bulk` |
//! | The job's life | `launcher`, `wire_up`, `control`, `deadlock` |
//! | Output and events | `output`, `clocks` |
//!
//! Only the program needs an MPI. This crate is internal to MOC: its interface may change in any
//! release.

mod aggregation;
mod bulk;
mod clocks;
mod control;
mod deadlock;
mod launcher;
mod network;
mod output;
mod relay;
mod wire_up;

use std::fs::File;
use std::io::{self, PipeReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fmt, thread};

use anyhow::{Context, Result};
use moc_launch::JobPlan;
use moc_shm::hosts::{Action, Host, Pause};
use moc_trace::collect::Plan;
use moc_trace::collect::hosts::{Merger, clock};

pub use control::Outcome;
pub use network::{Buffer, Network, Tag};

use aggregation::{Aggregator, EntryKind};
use control::ControlPlane;
use launcher::Launcher;
use output::Output;
use relay::Relay;

/// The host whose bridge writes the job's output and status.
pub const FIRST: Host = Host(0);

/// Runs this host's part of a job, until all hosts know how it has ended. `moc_run` is the command
/// for the whole job.
pub fn run(network: &mut impl Network, mut moc_run: Command) -> Result<Outcome> {
    if network.host() != FIRST {
        moc_run.stdin(Stdio::null());
    }
    let mut output = Output::capture(network.host(), network.hosts(), &mut moc_run)
        .context("cannot relay the ranks' output")?;
    let mut merger = None;
    let outcome = serve(network, moc_run, &mut output, &mut merger);
    output.finish();
    match (outcome?, merger.is_none_or(Merger::finish)) {
        (Outcome::Agreed(0), false) => Ok(Outcome::Agreed(1)),
        (outcome, _) => Ok(outcome),
    }
}

/// Routes this host's events to the first bridge. Only that one gets a merger for them.
fn observe(
    network: &mut impl Network,
    output: &mut Output,
    (events, start): (PipeReader, i64),
    plan: &JobPlan,
) -> io::Result<Option<Merger>> {
    let origins = clocks::compare(network, start);
    let streams = output.add_events(events)?;
    if network.host() != FIRST {
        return Ok(None);
    }
    let observed = Plan {
        ranks: plan.placement.size(),
        is_simulated: false,
        trace: plan.trace.as_ref().map(File::create).transpose()?,
        profile: plan.profile,
    };
    Merger::start(observed, streams.into_iter().zip(origins).collect()).map(Some)
}

fn serve(
    network: &mut impl Network,
    moc_run: Command,
    output: &mut Output,
    merger: &mut Option<Merger>,
) -> Result<Outcome> {
    let timeout = moc_launch::host_timeout()?;
    let (start, (events, their_source)) = (clock(), io::pipe()?);
    let place = (network.host(), network.hosts());
    let (mut launcher, files, plan) =
        Launcher::start(moc_run, place, their_source).context("cannot start moc")?;
    let (Some(names), Some(plan)) = (wire_up::run(network, plan.as_ref()), plan) else {
        launcher.stop(output);
        return Ok(Outcome::Agreed(1));
    };
    if plan.is_observed() {
        *merger = observe(network, output, (events, start), &plan)
            .context("cannot start to collect the job's events")?;
    }
    let placement = plan.placement;
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
    let is_oversubscribed = placement.processes_of(network.host()) > cores;
    let mut relay = Relay::open(files, placement, network.host())?;
    let mut control = ControlPlane::new(network.host(), names, launcher, timeout);
    let (mut aggregator, mut pause) = (Aggregator::new(network), Pause::default());

    let outcome = loop {
        relay.collect(&mut aggregator);
        aggregator.receive(|record| match record.action {
            Action::Note(text) => match EntryKind::of(record) {
                (from, EntryKind::Control) => control.receive(from, text),
                (from, EntryKind::Output(stream)) => output.receive(from, stream, text),
            },
            _ => relay.replay(record),
        });
        relay.move_payloads(&mut aggregator);

        let now = Instant::now();
        if let Some(outcome) = control.tick(&mut aggregator, &mut relay, output, now) {
            break outcome;
        }
        let turn = relay.end_turn();
        match pause.after(turn.has_worked | turn.is_expecting, now) {
            Some(nap) => relay.sleep(nap),
            None if is_oversubscribed && (turn.has_delivered || !turn.has_worked) => {
                thread::yield_now()
            }
            None => {}
        }
    };
    if let Outcome::Agreed(_) = outcome {
        aggregator.close();
    }
    Ok(outcome)
}

/// Unlike `eprintln!`, this writes whole lines, and does not panic when nobody is listening.
pub fn say(message: impl fmt::Display) {
    _ = io::stderr().write_all(format!("moc: {message}\n").as_bytes());
}
