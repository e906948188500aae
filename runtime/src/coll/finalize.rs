//! The end of a rank: its last sends, and a barrier after which nothing more arrives.

use super::Team;
use super::blocking::run_compactly;
use super::catalogue::FinalBarrier;
use super::steps::Outcome;
use crate::p2p::{Engine, Handles, Transport, transport};
use crate::types::{Communicator, Error};

/// Finishes this rank's sends and, if it `meets` them, waits until all ranks have come to their end. Fails if another has sent this one a part of a
/// collective that it never took. Under `--check`, it reports what is left, `handles` too.
#[inline(always)]
pub fn finalize<T: Transport>(engine: &Engine<T>, meets: bool, handles: &Handles) -> Outcome {
    engine.wait_until(|| {
        !engine.has_tasks() && (!transport!(engine.sweep()) || refuse_strays(engine).is_err())
    });
    refuse_strays(engine)?;
    transport!(engine.flush());
    if meets {
        meet_finally(engine)?;
    }
    while transport!(engine.advance()) {}
    transport!(engine.flush());
    refuse_strays(engine)?;
    if engine.job().is_checked {
        transport!(engine.report_leftovers(handles));
    }
    Ok(())
}

/// The barrier in which each rank of a job takes part once.
#[inline(always)]
pub fn meet_finally<T: Transport>(engine: &Engine<T>) -> Outcome {
    let everyone = Communicator::finalizing(engine.rank(), engine.job().size);
    run_compactly(engine, Team::new(&everyone), FinalBarrier)
}

/// Fails if a part of a collective waits, though this rank has ended its last.
#[inline(never)]
fn refuse_strays<T: Transport>(engine: &Engine<T>) -> Outcome {
    let stray = transport!(engine.find_stray());
    stray.map_or(Ok(()), |(peer, bits)| {
        Err(Error::Mismatch {
            peer,
            theirs: bits.signature(),
            ours: 0,
        })
    })
}
