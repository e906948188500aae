//! Following a message from the call that starts its send to the call that completes its receive.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Moment, Origin, Slice, Timeline};
use crate::collect::arrows::{End, Route, Side};
use crate::event::{MatchBits, Message, Nanoseconds};

/// The counter, and its unit.
const UNMATCHED: (&str, &str) = ("unmatched", "messages");

/// A rank's sends and receives under way.
#[derive(Default)]
pub struct Mail {
    /// For each peer, the requests in the backlog, and where their arrows begin.
    backlogs: FxHashMap<u32, VecDeque<(u64, Option<End>)>>,
    receives: FxHashMap<u64, Receive>,
    /// How many messages have been sent to it and not matched.
    unmatched: i64,
}

enum Receive {
    Posted(Origin),
    Matched(Received),
}

#[derive(Clone, Copy)]
pub struct Received {
    pub(super) origin: Origin,
    pub bits: MatchBits,
    pub bytes: u64,
    arrow: u64,
}

impl Mail {
    pub fn withdraw(&mut self, request: u64) {
        for backlog in self.backlogs.values_mut() {
            backlog.retain(|it| it.0 != request);
        }
    }
}

impl Timeline {
    fn mail(&mut self, at: Moment) -> &mut Mail {
        &mut self.ranks[at.rank as usize].mail
    }

    fn origin(&mut self, at: Moment) -> Option<Origin> {
        Some(self.ranks[at.rank as usize].call(at.thread)?.origin)
    }

    /// Charges the present call with a message, and returns where its arrow begins, if it has one.
    fn start_send(&mut self, at: Moment, message: Message) -> Option<End> {
        let call = self.ranks[at.rank as usize].call(at.thread)?;
        let total = match message.bits {
            Some(_) => &mut call.sent,
            None => &mut call.library_bytes,
        };
        *total.get_or_insert(0) += message.bytes;
        // An arrow's ends lie just inside their slices, where no neighbour can claim them.
        Some(End {
            rank: at.rank,
            thread: at.thread,
            time: call.start + 1,
            site: call.origin.site,
            tag: message.bits?.tag,
            bytes: message.bytes,
        })
    }

    pub(super) fn hold_back(&mut self, at: Moment, message: Message, request: u64) {
        let end = self.start_send(at, message);
        let backlog = self.mail(at).backlogs.entry(message.peer).or_default();
        backlog.push_back((request, end));
    }

    pub(super) fn send(&mut self, at: Moment, message: Message) -> Option<()> {
        self.profile.add_message(at.rank, &message);
        let backlog = self.mail(at).backlogs.get_mut(&message.peer);
        let end = match backlog.and_then(VecDeque::pop_front) {
            Some((_, end)) => end,
            None => self.start_send(at, message),
        };
        let (from, to, bits) = (at.rank, message.peer, message.bits?);
        self.count_unmatched(to, at.time, 1);
        let json = self.json.as_mut()?;
        let arrow = self.arrows.number(Route { from, to, bits }, Side::Send);
        let ends = self.arrows.attach(arrow, Side::Send, end?)?;
        json.arrow(arrow, ends, &self.sites);
        Some(())
    }

    pub(super) fn post(&mut self, at: Moment, request: u64) -> Option<()> {
        let posted = Receive::Posted(self.origin(at)?);
        self.mail(at).receives.insert(request, posted);
        Some(())
    }

    /// Takes a message out of those that are unmatched, and returns the number of its arrow.
    fn take(&mut self, at: Moment, from: u32, bits: MatchBits) -> u64 {
        self.count_unmatched(at.rank, at.time, -1);
        let to = at.rank;
        match self.json {
            Some(_) => self.arrows.number(Route { from, to, bits }, Side::Receive),
            None => 0,
        }
    }

    pub(super) fn receive(
        &mut self,
        at: Moment,
        message: Message,
        request: Option<u64>,
    ) -> Option<()> {
        let origin = match request {
            None => self.origin(at)?,
            Some(request) => match *self.mail(at).receives.get(&request)? {
                Receive::Posted(origin) => origin,
                // A probe has matched it already.
                Receive::Matched(_) => return None,
            },
        };
        let bits = message.bits?;
        let received = Received {
            origin,
            bits,
            bytes: message.bytes,
            arrow: self.take(at, message.peer, bits),
        };
        match request {
            Some(request) => {
                _ = (self.mail(at).receives).insert(request, Receive::Matched(received))
            }
            None => self.ranks[at.rank as usize]
                .call(at.thread)?
                .received
                .push(received),
        }
        Some(())
    }

    pub(super) fn hand_over(&mut self, at: Moment, probe: u64, request: u64) -> Option<()> {
        let (Origin { site, .. }, receives) = (self.origin(at)?, &mut self.mail(at).receives);
        let mut receive = receives.remove(&probe)?;
        if let Receive::Matched(received) = &mut receive {
            received.origin.site = site;
        }
        receives.insert(request, receive);
        Some(())
    }

    pub(super) fn throw_away(&mut self, at: Moment, message: Message) -> Option<()> {
        let arrow = self.take(at, message.peer, message.bits?);
        self.json.is_some().then(|| self.arrows.abandon(arrow))
    }

    pub(super) fn finish_receive(&mut self, at: Moment, request: u64) -> Option<()> {
        if let Receive::Matched(received) = self.mail(at).receives.remove(&request)? {
            let call = self.ranks[at.rank as usize].call(at.thread)?;
            call.received.push(received);
        }
        Some(())
    }

    /// Ends the arrows of the messages that a call has received.
    pub(super) fn end_arrows(&mut self, slice: &Slice, messages: &[Received]) {
        let Some(json) = self.json.as_mut().filter(|_| !messages.is_empty()) else {
            return;
        };
        let time = slice.start + slice.duration.saturating_sub(1);
        json.arrival(slice, time, messages.len());
        for received in messages {
            let end = End {
                rank: slice.rank,
                thread: slice.thread,
                time,
                site: received.origin.site,
                tag: received.bits.tag,
                bytes: received.bytes,
            };
            if let Some(ends) = self.arrows.attach(received.arrow, Side::Receive, end) {
                json.arrow(received.arrow, ends, &self.sites);
            }
        }
    }

    fn count_unmatched(&mut self, number: u32, time: Nanoseconds, change: i64) {
        let rank = self.ranks.get_mut(number as usize);
        if let (true, Some(json), Some(rank)) = (self.is_simulated, &mut self.json, rank) {
            rank.mail.unmatched += change;
            json.counter(number, time, UNMATCHED, rank.mail.unmatched);
        }
    }
}
