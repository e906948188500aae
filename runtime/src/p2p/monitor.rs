//! What the tools interface can learn of a rank's messages.
//!
//! The depths of its queues are counted when they are asked for. Anything else is seen only by a
//! [`Monitor`], which turns the fast paths off, and so costs nothing while there is none. An SPE has none.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::endpoint::TypeCheck;
use super::{Backend, Endpoint};
use crate::datatype::Format;
use crate::types::Rank;
use crate::wire::{Envelope, Kind};

/// So many events wait for the end of a call. Later ones are dropped.
const MOST_EVENTS: usize = 1 << 16;

/// Something that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    PendingReceives,
    PendingSends,
    UnexpectedMessages,
    UnexpectedBytes,
    /// The rest are a monitor's, by its counts.
    Counted(Count),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Messages,
    InlineBytes,
    EagerBytes,
    RendezvousBytes,
    UnexpectedArrivals,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Happening {
    Sent,
    Matched,
    /// A message has come before its receive.
    Unexpected,
}

/// Something that has happened to a message of the program's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Event {
    pub peer: i32,
    pub tag: i32,
    pub bytes: i64,
    pub seconds: f64,
    pub happening: Happening,
}

#[derive(Default)]
pub struct Monitor {
    counts: [u64; 5],
    /// Set while events are wanted.
    clock: Option<fn() -> f64>,
    events: Vec<Event>,
    dropped: usize,
}

impl Monitor {
    #[cold]
    fn note(&mut self, happening: Happening, peer: Rank, envelope: &Envelope) {
        let mut count = |count: Count, amount: usize| self.counts[count as usize] += amount as u64;
        match (happening, envelope.kind()) {
            (Happening::Matched, _) => {}
            (Happening::Unexpected, _) => count(Count::UnexpectedArrivals, 1),
            (Happening::Sent, kind) => {
                let protocol = [
                    (Kind::INLINE, Count::InlineBytes),
                    (Kind::EAGER, Count::EagerBytes),
                ]
                .into_iter()
                .find(|it| it.0 == kind);
                count(
                    protocol.map_or(Count::RendezvousBytes, |it| it.1),
                    envelope.bytes(),
                );
                count(Count::Messages, 1);
            }
        }
        let Some(clock) = self.clock.filter(|_| envelope.bits().is_from_program()) else {
            return;
        };
        if self.events.len() == MOST_EVENTS {
            return self.dropped += 1;
        }
        let (peer, tag, bytes) = (peer.0 as i32, envelope.bits().tag, envelope.bytes() as i64);
        self.events.push(Event {
            peer,
            tag,
            bytes,
            seconds: clock(),
            happening,
        });
    }
}

impl<F: Backend> Endpoint<F> {
    #[inline(always)]
    fn monitor(&mut self) -> Option<&mut Option<Box<Monitor>>> {
        #[cfg(not(spu))]
        return Some(&mut self.monitor);
        #[cfg(spu)]
        None
    }

    #[inline(always)]
    pub(super) fn observe(&mut self, happening: Happening, peer: Rank, envelope: &Envelope) {
        if let Some(Some(monitor)) = self.monitor()
            && envelope.kind().is_message()
        {
            monitor.note(happening, peer, envelope);
        }
    }

    /// Starts or stops counting. With a clock, events are kept too.
    pub(super) fn set_monitor(&mut self, is_on: bool, clock: Option<fn() -> f64>) {
        let Some(monitor) = self.monitor() else {
            return;
        };
        *monitor = is_on.then(|| {
            Box::new(Monitor {
                clock,
                ..*monitor.take().unwrap_or_default()
            })
        });
        self.has_fast_paths = !is_on && Self::allows_fast_paths(&mut self.fabric);
        self.ignores_types = self.has_fast_paths
            && self.fabric.format() == Format::Native
            && self.type_check == TypeCheck::None;
        (0..self.peer_count()).for_each(|rank| self.peer(Rank(rank)).is_open = false);
    }

    /// Goes on with what another endpoint has counted.
    pub(super) fn replace_monitor(&mut self, new: Option<Box<Monitor>>) -> Option<Box<Monitor>> {
        let (is_on, clock) = (new.is_some(), new.as_ref().and_then(|it| it.clock));
        let old = core::mem::replace(self.monitor()?, new);
        self.set_monitor(is_on, clock);
        old
    }

    /// The events so far, and how many more were dropped.
    pub(super) fn take_events(&mut self) -> (Vec<Event>, usize) {
        match self.monitor() {
            Some(Some(it)) => (
                core::mem::take(&mut it.events),
                core::mem::take(&mut it.dropped),
            ),
            _ => (Vec::new(), 0),
        }
    }

    pub(super) fn measure(&mut self, measure: Measure) -> u64 {
        if let Measure::Counted(count) = measure {
            return self
                .monitor()
                .and_then(|it| it.as_ref())
                .map_or(0, |it| it.counts[count as usize]);
        }
        let (unexpected, spilled) = self.matcher.list_unexpected();
        match measure {
            Measure::PendingReceives => self.receives_under_way.into(),
            Measure::PendingSends => self.sends_under_way.into(),
            Measure::UnexpectedBytes => unexpected.map(|it| it.1.bytes() as u64).sum(),
            _ => (unexpected.count() + spilled) as u64,
        }
    }
}
