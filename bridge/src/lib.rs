//! The bridge: one process on each host of a job, which is a rank of the system's MPI.
//!
//! It starts its host's launcher, carries the [`Record`](moc_ppu_host::hosts::Record)s of its
//! ranks to the other bridges, and replays theirs. `docs/hosts.md` describes the whole.
//!
//! | Job | Modules |
//! |---|---|
//! | Moving bytes | `network`, `post` |
//! | The ranks' traffic | `relay`, `bulk` |
//! | The job's life | `launcher`, `roll_call`, `council`, `deadlock`, `output` |
//!
//! Only the program needs an MPI. This crate is internal to MOC: its interface may change in any
//! release.

mod bulk;
mod council;
mod deadlock;
mod launcher;
mod network;
mod output;
mod post;
mod relay;
mod roll_call;

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fmt, thread};

use anyhow::{Context, Result};
use moc_ppu_host::hosts::{Action, Host, Pause};

pub use council::{Settings, Verdict};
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
pub fn run(
    network: &mut impl Network,
    mut moc_run: Command,
    settings: Settings,
) -> Result<Verdict> {
    if network.host() != FIRST {
        moc_run.stdin(Stdio::null());
    }
    let mut output = Output::capture(network.host(), network.hosts(), &mut moc_run)
        .context("cannot relay the ranks' output")?;
    let verdict = serve(network, moc_run, settings, &mut output);
    output.finish();
    verdict
}

fn serve(
    network: &mut impl Network,
    moc_run: Command,
    settings: Settings,
    output: &mut Output,
) -> Result<Verdict> {
    let (mut launcher, files, placement) =
        Launcher::start(moc_run, network.host(), network.hosts()).context("cannot start moc")?;
    let (Some(names), Some(placement)) = (roll_call::hold(network, placement.as_ref()), placement)
    else {
        launcher.stop();
        return Ok(Verdict::Agreed(1));
    };
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
    let is_crowded = placement.processes_of(network.host()) > cores;
    let mut relay = Relay::open(files, placement, network.host())?;
    let mut council = Council::new(network.host(), names, launcher, settings);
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
    _ = std::io::stderr().write_all(format!("moc: {message}\n").as_bytes());
}
