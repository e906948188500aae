//! The bridge: one process on each host of a job, which is a rank of the system's MPI.
//!
//! It starts its host's launcher, carries the [`Record`](moc_shm::hosts::Record)s of its
//! ranks to the other bridges, and replays theirs. `docs/hosts.md` describes the whole.
//!
//! | Job | Modules |
//! |---|---|
//! | Moving bytes | `network`, `post` |
//! | The ranks' traffic | `relay`, `bulk` |
//! | The job's life | `launcher`, `roll_call`, `council`, `deadlock` |
//! | What it puts out | `output`, `clocks` |
//!
//! Only the program needs an MPI. This crate is internal to MOC: its interface may change in any
//! release.

mod bulk;
mod clocks;
mod council;
mod deadlock;
mod launcher;
mod network;
mod output;
mod post;
mod relay;
mod roll_call;

use std::fs::File;
use std::io::{self, PipeReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fmt, thread};

use anyhow::{Context, Result};
use moc_launch::Answer;
use moc_shm::hosts::{Action, Host, Pause};
use moc_trace::collect::Plan;
use moc_trace::collect::hosts::{Merger, clock};

pub use council::Verdict;
pub use network::{Buffer, Network, Tag};

use council::Council;
use launcher::Launcher;
use output::Output;
use post::{Post, Topic};
use relay::Relay;

/// The host whose bridge speaks for the job.
pub const FIRST: Host = Host(0);

/// Runs this host's part of a job, until all hosts know how it has ended. `moc_run` is the command
/// for the whole job.
pub fn run(network: &mut impl Network, mut moc_run: Command) -> Result<Verdict> {
    if network.host() != FIRST {
        moc_run.stdin(Stdio::null());
    }
    let mut output = Output::capture(network.host(), network.hosts(), &mut moc_run)
        .context("cannot relay the ranks' output")?;
    let mut merger = None;
    let verdict = serve(network, moc_run, &mut output, &mut merger);
    output.finish();
    match (verdict?, merger.is_none_or(Merger::finish)) {
        (Verdict::Agreed(0), false) => Ok(Verdict::Agreed(1)),
        (verdict, _) => Ok(verdict),
    }
}

/// Leads this host's events to the first bridge, which gets their merger.
fn observe(
    network: &mut impl Network,
    output: &mut Output,
    (events, start): (PipeReader, i64),
    answer: &Answer,
) -> io::Result<Option<Merger>> {
    let origins = clocks::compare(network, start);
    let streams = output.add_events(events)?;
    if network.host() != FIRST {
        return Ok(None);
    }
    let plan = Plan {
        ranks: answer.placement.size(),
        is_simulated: false,
        trace: answer.trace.as_ref().map(File::create).transpose()?,
        profile: answer.profile,
    };
    Merger::start(plan, streams.into_iter().zip(origins).collect()).map(Some)
}

fn serve(
    network: &mut impl Network,
    moc_run: Command,
    output: &mut Output,
    merger: &mut Option<Merger>,
) -> Result<Verdict> {
    let timeout = moc_launch::host_timeout()?;
    let (start, (events, their_source)) = (clock(), io::pipe()?);
    let place = (network.host(), network.hosts());
    let (mut launcher, files, answer) =
        Launcher::start(moc_run, place, their_source).context("cannot start moc")?;
    let (Some(names), Some(answer)) = (roll_call::hold(network, answer.as_ref()), answer) else {
        launcher.stop(output);
        return Ok(Verdict::Agreed(1));
    };
    if answer.is_observed() {
        *merger = observe(network, output, (events, start), &answer)
            .context("cannot start to collect the job's events")?;
    }
    let placement = answer.placement;
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
    let is_crowded = placement.processes_of(network.host()) > cores;
    let mut relay = Relay::open(files, placement, network.host())?;
    let mut council = Council::new(network.host(), names, launcher, timeout);
    let (mut post, mut pause) = (Post::new(network), Pause::default());

    let verdict = loop {
        relay.collect(&mut post);
        post.receive(|record| match record.action {
            Action::Note(text) => match Topic::of(record) {
                (from, Topic::Council) => council.hear(from, text),
                (from, Topic::Output(stream)) => output.hear(from, stream, text),
            },
            _ => relay.replay(record),
        });
        relay.move_payloads(&mut post);

        let now = Instant::now();
        if let Some(verdict) = council.meet(&mut post, &mut relay, output, now) {
            break verdict;
        }
        let turn = relay.end_turn();
        match pause.after(turn.has_worked | turn.is_expecting, now) {
            Some(nap) => relay.sleep(nap),
            None if is_crowded && (turn.has_delivered || !turn.has_worked) => thread::yield_now(),
            None => {}
        }
    };
    if let Verdict::Agreed(_) = verdict {
        post.close();
    }
    Ok(verdict)
}

/// Unlike `eprintln!`, this writes whole lines, and does not panic when nobody is listening.
pub fn say(message: impl fmt::Display) {
    _ = io::stderr().write_all(format!("moc: {message}\n").as_bytes());
}
