//! How an SPE shows the steps of the protocol to a simulator.
//!
//! An SPE cannot afford to ask whether it is observed. It writes every step to special-purpose registers,
//! of which the hardware has none: each write is one instruction without effect, which a simulator
//! can watch.

use moc_runtime::fabric::Quad;
use moc_runtime::p2p::trace::{RequestId, Step};
use moc_runtime::types::Rank;
use moc_runtime::wire::Envelope;

/// The special-purpose registers. The first three hold operands, and the others complete a step.
pub mod register {
    pub const FIRST_QUAD: u8 = 112;
    pub const SECOND_QUAD: u8 = 113;
    pub const REQUEST: u8 = 114;
    pub const SENT: u8 = 115;
    pub const BACKLOGGED: u8 = 116;
    pub const POSTED: u8 = 117;
    pub const MATCHED: u8 = 118;
    pub const TAKEN: u8 = 119;
    pub const FINISHED: u8 = 120;
    pub const POLL: u8 = 121;
    pub const FOUND: u8 = 122;
    pub const RESUME: u8 = 123;
    pub const WITHDRAWN: u8 = 124;
    pub const HANDED_OVER: u8 = 125;
    pub const DROPPED: u8 = 126;
}

/// Writes an SPE's special-purpose registers.
pub trait Registers {
    fn quad<const NUMBER: u8>(quad: Quad);
    /// Writes word 0. The others are unspecified.
    fn word<const NUMBER: u8>(word: u32);
    /// Writes anything.
    fn touch<const NUMBER: u8>();
}

/// Shows a step in an SPE's registers.
#[inline(always)]
pub fn write<R: Registers>(step: Step) {
    use register::*;
    if let Step::Sent(_, envelope)
    | Step::Backlogged(_, envelope, _)
    | Step::Dropped(_, envelope)
    | Step::Matched(_, envelope, _)
    | Step::Taken(_, envelope) = step
    {
        R::quad::<FIRST_QUAD>(envelope.0[0]);
        R::quad::<SECOND_QUAD>(envelope.0[1]);
    }
    if let Step::Backlogged(.., request)
    | Step::Matched(.., request)
    | Step::HandedOver(request, _) = step
    {
        R::word::<REQUEST>(request.0 as u32);
    }
    match step {
        Step::Sent(peer, _) => R::word::<SENT>(peer.0),
        Step::Backlogged(peer, ..) => R::word::<BACKLOGGED>(peer.0),
        Step::Withdrawn(request) => R::word::<WITHDRAWN>(request.0 as u32),
        Step::Posted(request) => R::word::<POSTED>(request.0 as u32),
        Step::Matched(peer, ..) => R::word::<MATCHED>(peer.0),
        Step::HandedOver(_, request) => R::word::<HANDED_OVER>(request.0 as u32),
        Step::Dropped(peer, _) => R::word::<DROPPED>(peer.0),
        Step::Taken(peer, _) => R::word::<TAKEN>(peer.0),
        Step::Finished(request) => R::word::<FINISHED>(request.0 as u32),
        Step::Poll => R::touch::<POLL>(),
        Step::Found(any) => R::word::<FOUND>(any.into()),
        Step::Resume => R::touch::<RESUME>(),
    }
}

/// Puts together the steps that an SPE writes.
#[derive(Default)]
pub struct Reader {
    envelope: Envelope,
    request: RequestId,
}

impl Reader {
    /// The step that this write completes, if any.
    pub fn read(&mut self, number: u8, quad: Quad) -> Option<Step> {
        use register::*;
        let (peer, request) = (Rank(quad.0[0]), RequestId(quad.0[0] as usize));
        match number {
            FIRST_QUAD => self.envelope.0[0] = quad,
            SECOND_QUAD => self.envelope.0[1] = quad,
            REQUEST => self.request = request,
            _ => {}
        }
        Some(match number {
            SENT => Step::Sent(peer, self.envelope),
            BACKLOGGED => Step::Backlogged(peer, self.envelope, self.request),
            WITHDRAWN => Step::Withdrawn(request),
            HANDED_OVER => Step::HandedOver(self.request, request),
            DROPPED => Step::Dropped(peer, self.envelope),
            POSTED => Step::Posted(request),
            MATCHED => Step::Matched(peer, self.envelope, self.request),
            TAKEN => Step::Taken(peer, self.envelope),
            FINISHED => Step::Finished(request),
            POLL => Step::Poll,
            FOUND => Step::Found(quad.0[0] != 0),
            RESUME => Step::Resume,
            _ => return None,
        })
    }
}
