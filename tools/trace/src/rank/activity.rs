//! What one thread does inside the library: the runtime's steps become events, and time spent waiting.

use moc_runtime::p2p::trace::{RequestId, Step};
use moc_runtime::types::Rank;
use moc_runtime::wire::Envelope;

use crate::event::{Event, MatchBits, Message, Nanoseconds};

/// A call that has not returned.
struct Call {
    start: Nanoseconds,
    waited: Nanoseconds,
    has_polled: bool,
    has_worked: bool,
}

#[derive(Default)]
pub struct Activity {
    /// The innermost last: a program's callback may call the library again.
    calls: Vec<Call>,
    /// When the thread began to look for work, if it has found none since.
    polling_since: Option<Nanoseconds>,
}

impl Activity {
    pub const fn new() -> Self {
        Self {
            calls: Vec::new(),
            polling_since: None,
        }
    }

    pub fn enter(&mut self, now: Nanoseconds) {
        self.work();
        self.calls.push(Call {
            start: now,
            waited: 0,
            has_polled: false,
            has_worked: false,
        });
    }

    /// Ends the innermost call. One that has only polled, as a failed test does, is all waiting.
    pub fn exit(&mut self, now: Nanoseconds) -> Option<Event> {
        self.stop_waiting(now);
        let call = self.calls.pop()?;
        let waited = match call.has_polled && !call.has_worked {
            true => now.saturating_sub(call.start),
            false => call.waited,
        };
        Some(Event::Returned { waited })
    }

    /// The event that a step makes, if any. Only some steps need the time.
    pub fn step(&mut self, step: Step, now: impl FnOnce() -> Nanoseconds) -> Option<Event> {
        let number = |RequestId(request)| request as u64;
        let matched = |peer, envelope, request| {
            let message = message(peer, &envelope).filter(|it| it.bits.is_some())?;
            Some(Event::Matched { message, request })
        };
        match step {
            Step::Sent(peer, envelope) => {
                self.work();
                message(peer, &envelope).map(Event::Sent)
            }
            Step::Backlogged(peer, envelope, request) => Some(Event::Backlogged {
                message: message(peer, &envelope)?,
                request: number(request),
            }),
            Step::Withdrawn(request) => Some(Event::Withdrawn {
                request: number(request),
            }),
            Step::HandedOver(probe, request) => Some(Event::HandedOver {
                probe: number(probe),
                request: number(request),
            }),
            Step::Dropped(peer, envelope) => message(peer, &envelope).map(Event::Dropped),
            Step::Posted(request) => Some(Event::Posted {
                request: number(request),
            }),
            Step::Finished(request) => Some(Event::Finished {
                request: number(request),
            }),
            Step::Matched(peer, envelope, request) => {
                self.work();
                matched(peer, envelope, Some(number(request)))
            }
            Step::Taken(peer, envelope) => {
                self.stop_waiting(now());
                self.work();
                matched(peer, envelope, None)
            }
            Step::Poll => {
                let now = now();
                self.stop_waiting(now);
                self.polling_since = Some(now);
                self.calls.last_mut()?.has_polled = true;
                None
            }
            Step::Found(any) => {
                any.then(|| self.work());
                None
            }
            Step::Resume => {
                self.stop_waiting(now());
                None
            }
        }
    }

    fn work(&mut self) {
        self.polling_since = None;
        if let Some(call) = self.calls.last_mut() {
            call.has_worked = true;
        }
    }

    fn stop_waiting(&mut self, now: Nanoseconds) {
        if let (Some(since), Some(call)) = (self.polling_since.take(), self.calls.last_mut()) {
            call.waited += now.saturating_sub(since);
        }
    }
}

/// The message that an envelope announces, unless it is part of a stream.
fn message(Rank(peer): Rank, envelope: &Envelope) -> Option<Message> {
    let bits = envelope.bits();
    envelope.kind().is_message().then(|| Message {
        peer,
        bytes: envelope.carried_bytes() as u64,
        bits: bits.is_from_program().then(|| MatchBits {
            context: bits.context().0,
            source: bits.named_source().unwrap_or_default() as i32,
            tag: bits.named_tag().unwrap_or_default(),
            tracking_number: envelope.tracking_number(),
        }),
    })
}
