//! The report of a deadlock: what each rank waits for, the near misses, and the cycle of waits.

use std::fmt;

use moc_calls::{CallId, Signature};
use moc_runtime::p2p::{EAGER_BYTES, EntryKind, WaitEntry};
use moc_runtime::types::{Context, Rank};

use super::WaitState;
use super::wording::{Channel, communicator, counted};

/// How many of a rank's unreceived messages are listed.
const MESSAGES_SHOWN: usize = 4;

/// A job in which no rank can go on. It has a wait state for each rank, in order.
#[derive(Debug, Default)]
pub struct Deadlock(pub Vec<WaitState>);

impl WaitState {
    fn about(&self, topics: &'static [EntryKind]) -> impl Iterator<Item = &WaitEntry> {
        self.entries
            .iter()
            .filter(|entry| topics.contains(&entry.kind))
    }

    fn waits(&self) -> impl Iterator<Item = &WaitEntry> {
        // The library listens for any rank's requests, and no rank waits for that.
        let is_listening =
            |it: &WaitEntry| it.bits().named_source().is_none() && !it.bits().is_from_program();
        self.about(&[
            EntryKind::Sends,
            EntryKind::Receives,
            EntryKind::HasSends,
            EntryKind::Locks,
        ])
        .filter(move |it| !is_listening(it))
    }

    fn call(&self) -> String {
        let call = self
            .about(&[EntryKind::Call])
            .next()
            .and_then(|entry| CallId(entry.amount).call());
        call.map_or("a call".into(), |call| format!("MPI_{}", call.name))
    }

    /// Whether it has finished its work, and waits for the others in `MPI_Finalize`.
    fn has_left(&self) -> bool {
        self.waits().any(|entry| entry.bits().is_final_barrier())
    }

    /// The blocking collective that it is in, and its communicator.
    fn collective(&self) -> Option<(Signature, Context)> {
        let bits = self.waits().next()?.bits();
        let signature = Signature(self.about(&[EntryKind::Call]).next()?.bits().signature());
        (bits.is_collective() && bits.is_blocking()).then_some((signature, bits.context()))
    }

    /// The ranks that it names as those that it waits for.
    fn awaited(&self) -> impl Iterator<Item = Rank> {
        let named = self
            .waits()
            .filter(|entry| entry.bits().named_source().is_some());
        named.filter(|_| !self.has_left()).map(|entry| entry.peer)
    }
}

impl Deadlock {
    fn write_rank(&self, f: &mut fmt::Formatter<'_>, rank: usize) -> fmt::Result {
        let state = &self.0[rank];
        write!(f, "\n  rank {rank} ")?;
        if state.entries.is_empty() {
            return f.write_str(&state.situation);
        }
        if state.has_left() {
            write!(f, "has left: it called MPI_Finalize")?;
        } else if let Some((signature, context)) = state.collective() {
            write!(f, "waits in {signature} on {}", communicator(context))?;
            state
                .awaited()
                .take(1)
                .try_for_each(|peer| write!(f, " for rank {}", peer.0))?;
        } else {
            let waits: Vec<_> = state.waits().map(describe_wait).collect();
            write!(f, "waits in {}({})", state.call(), waits.join("; "))?;
        }
        if !state.situation.is_empty() {
            write!(f, " {}", state.situation)?;
        }
        if state.call() == "MPI_Send" {
            state
                .waits()
                .try_for_each(|send| write_send_advice(f, send))?;
        }
        write_messages(f, state)
    }

    /// A cycle of ranks that each wait for the next.
    fn cycle(&self) -> Option<Vec<usize>> {
        let mut is_cleared = vec![false; self.0.len()];
        let mut path = Vec::new();
        for start in 0..self.0.len() {
            path.push(start);
            while let Some(&rank) = path.last() {
                let mut awaited = self.0[rank].awaited().map(|peer| peer.0 as usize);
                match awaited.find(|&peer| is_cleared.get(peer) == Some(&false)) {
                    Some(next) if path.contains(&next) => {
                        path.drain(..path.iter().position(|&rank| rank == next)?);
                        path.push(next);
                        return Some(path);
                    }
                    Some(next) => path.push(next),
                    None => is_cleared[path.pop()?] = true,
                }
            }
        }
        None
    }

    /// Two ranks that are in different collectives on `MPI_COMM_WORLD`, or in a collective each
    /// that the other is waited for in.
    fn disagreement(&self) -> Option<[(usize, Signature); 2]> {
        let collective = |rank: usize| self.0.get(rank).filter(|it| !it.has_left())?.collective();
        (0..self.0.len()).find_map(|rank| {
            let (ours, context) = collective(rank)?;
            let peer = self.0[rank].awaited().next()?.0 as usize;
            let (theirs, their_context) = collective(peer)?;
            let is_comparable = context == Context::WORLD && their_context == Context::WORLD;
            (is_comparable && ours != theirs).then_some([(rank, ours), (peer, theirs)])
        })
    }
}

impl fmt::Display for Deadlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "deadlock: no rank can ever run again")?;
        (0..self.0.len()).try_for_each(|rank| self.write_rank(f, rank))?;
        if let Some(cycle) = self.cycle() {
            let ranks: Vec<_> = cycle.iter().map(|rank| format!("rank {rank}")).collect();
            write!(f, "\n  cycle of waits: {}", ranks.join(" -> "))?;
        }
        if let Some([(one, ours), (other, theirs)]) = self.disagreement() {
            write!(
                f,
                "\n  collectives disagree: rank {one} calls {ours}, rank {other} calls {theirs}"
            )?;
        }
        Ok(())
    }
}

fn describe_wait(entry: &WaitEntry) -> String {
    match entry.kind {
        EntryKind::HasSends => {
            format!("{} to rank {}", counted(entry.amount, "send"), entry.peer.0)
        }
        EntryKind::Locks => format!(
            "the lock of rank {}'s window, which rank {} holds",
            entry.amount, entry.peer.0
        ),
        _ if entry.bits().is_collective() => {
            format!("a collective's message, with rank {}", entry.peer.0)
        }
        _ if !entry.bits().is_from_program() => format!("for rank {}", entry.peer.0),
        _ => Channel::from(entry).to_string(),
    }
}

fn write_send_advice(f: &mut fmt::Formatter<'_>, send: &WaitEntry) -> fmt::Result {
    let size = counted(send.amount, "byte");
    match send.amount as usize > EAGER_BYTES {
        true => write!(
            f,
            "\n      it sends {size}, and above {EAGER_BYTES} a send waits for its receive"
        ),
        false => write!(
            f,
            "\n      it sends {size}, and MPI does not promise to buffer them"
        ),
    }
}

/// Lists the messages that a rank has not received, those that nearly match first.
fn write_messages(f: &mut fmt::Formatter<'_>, state: &WaitState) -> fmt::Result {
    let mut messages: Vec<_> = (state.about(&[EntryKind::Holds, EntryKind::HoldsUp]))
        .filter(|message| !message.bits().is_final_barrier())
        // The library's own tags would mean nothing to a reader.
        .filter(|message| message.bits().is_from_program() || message.bits().is_collective())
        .map(|message| {
            (
                state
                    .about(&[EntryKind::Receives])
                    .find_map(|it| near_miss(it, message)),
                message,
            )
        })
        .collect();
    messages.sort_by_key(|(difference, _)| difference.is_none());
    for (difference, message) in messages.iter().take(MESSAGES_SHOWN) {
        let (size, bits) = (counted(message.amount, "byte"), message.bits());
        match difference {
            Some(what) => write!(f, "\n      near miss: a waiting message has another {what}")?,
            None if bits.is_collective() => {
                let (signature, sender) = (Signature(bits.signature()), message.peer.0);
                write!(f, "\n      unreceived: rank {sender}'s part of {signature}")?;
                continue;
            }
            None => write!(f, "\n      unreceived: a message")?,
        }
        write!(f, " ({}, {size})", Channel::from(*message))?;
    }
    let unlisted: u32 = state
        .about(&[EntryKind::More])
        .map(|entry| entry.amount)
        .sum();
    match unlisted + messages.len().saturating_sub(MESSAGES_SHOWN) as u32 {
        0 => Ok(()),
        more => write!(f, "\n      and {more} more"),
    }
}

/// The one thing that keeps a receive from matching a message, if there is only one.
fn near_miss(receive: &WaitEntry, message: &WaitEntry) -> Option<&'static str> {
    let (wanted, bits) = (receive.bits(), message.bits());
    let differences = [
        (
            "source",
            wanted.named_source().is_some() && receive.peer != message.peer,
        ),
        (
            "tag",
            wanted
                .named_tag()
                .is_some_and(|tag| Some(tag) != bits.named_tag()),
        ),
        ("communicator", wanted.context() != bits.context()),
    ];
    let mut different = differences.into_iter().filter(|&(_, differs)| differs);
    let only = different.next().filter(|_| different.next().is_none())?;
    (!wanted.is_collective() && !bits.is_collective()).then_some(only.0)
}
