//! A blocking exchange of long payloads between two ranks that share staging buffers.
//!
//! Each fills one buffer, and then they swap: each empties the one that it has got, and fills it
//! again. A cache line so crosses between the cores once for each use. Through a queue it crosses
//! twice, and a single copy by the kernel costs more than both of these. A reduction reads its operand
//! straight from the buffer.
//!
//! An empty message each way hands the buffers over. Before the first, the ranks announce their
//! sizes, which also shows that neither still reads a buffer of the last exchange.

use super::Steps;
use super::blocking::Blocking;
use super::operands::Reduction;
use super::steps::Exchange;
use crate::datatype::{Format, View};
use crate::p2p::trace::Step;
use crate::p2p::{Mode, Packed, Transport, transport};
use crate::types::{Data, Element, Error, MatchBits, Member, Rank, Status};

/// An announcement is a size, these flags, and an element from a rank that insists on types.
const IS_TAKEN: u64 = 1 << 63;
const IS_CROSSED: u64 = 1 << 62;
const ELEMENT_SHIFT: u32 = 56;

fn word(word: &mut u64) -> Data {
    Data::raw(core::ptr::from_mut(word).cast(), size_of::<u64>())
}

impl<T: Transport> Blocking<'_, T> {
    #[inline(always)]
    pub(super) fn may_stage(&self, exchange: &Exchange) -> bool {
        let longest = exchange.outgoing.bytes().max(exchange.incoming.bytes());
        // Only a signed message has room in its tag to be marked as an announcement.
        cfg!(not(spu))
            && longest > self.engine.tunables().staging_beyond
            && self.addressing.is_signed()
    }

    /// Returns false if the pair has no buffers to spare, so that the exchange is still to be done.
    #[inline(never)]
    pub(super) fn exchange_staged(&mut self, exchange: Exchange) -> bool {
        let (Some(outgoing), Some(incoming)) =
            (exchange.outgoing.as_array(), exchange.incoming.as_array())
        else {
            return self.exchange_packed(exchange).unwrap_or_else(|error| {
                self.fail(error);
                true
            });
        };
        let engine = self.engine;
        // SAFETY: whoever made the view has vouched for its memory, and each piece lies within it.
        self.stage(exchange, outgoing, &mut |_, piece, start| unsafe {
            (engine.transport()).copy(
                piece.address,
                incoming.address.add(start),
                piece.bytes,
                incoming.bytes,
            );
        })
    }

    /// The partner cannot know that a view here is no array.
    #[cold]
    fn exchange_packed(&mut self, exchange: Exchange) -> Result<bool, Error> {
        if self.engine.format() != Format::Native {
            return Ok(false);
        }
        let outgoing = Packed::filled(exchange.outgoing)?;
        let incoming = Packed::new(exchange.incoming, Format::Native)?;
        // SAFETY: both copies outlive the exchange.
        let [outgoing_view, incoming_view] =
            [outgoing.data, incoming.data].map(|it| unsafe { View::of(it) });
        self.exchange(Exchange {
            outgoing: outgoing_view,
            incoming: incoming_view,
            ..exchange
        });
        if !self.should_stop() {
            incoming.unpack_bytes(incoming.data.bytes);
        }
        Ok(true)
    }

    /// The same as [`Steps::exchange_and_combine`], with the result of
    /// [`exchange_staged`](Self::exchange_staged).
    #[inline(never)]
    pub(super) fn combine_staged(&mut self, with: Exchange, own: Reduction, is_left: bool) -> bool {
        let Some(outgoing) = with.outgoing.as_array().filter(|_| own.op.is_predefined()) else {
            let is_done = self.exchange_staged(with);
            is_done.then(|| own.combine_with(self, is_left, with.incoming));
            return is_done;
        };
        self.stage(with, outgoing, &mut |steps, piece, start| {
            let own = own.part(start, piece.bytes);
            // SAFETY: the piece is this rank's until it returns, and holds such elements.
            own.combine_with(steps, is_left, unsafe { own.operand.at(piece.address) });
        })
    }

    /// Lets `take` read each piece of the partner's payload, with its place in that.
    fn stage(
        &mut self,
        exchange: Exchange,
        outgoing: Data,
        take: &mut dyn FnMut(&mut Self, Data, usize),
    ) -> bool {
        let (engine, peer) = (self.engine, Rank(exchange.partner.rank.into()));
        let Some((pair, before)) = transport!(engine.claim_staging(peer)) else {
            if exchange.agreed_bytes != exchange.outgoing.bytes() {
                self.announce_whole(exchange);
            }
            return false;
        };
        let was_mutual = core::mem::replace(&mut self.is_mutual, true);
        let flags =
            (u64::from(before.is_taken) * IS_TAKEN) | (u64::from(before.is_crossed) * IS_CROSSED);
        let (theirs, mut is_crossed) = (self.announce(exchange, flags), before.is_crossed);
        let is_declined = theirs.is_some_and(|theirs| (flags | theirs) & IS_TAKEN != 0);
        if let Some(theirs) = theirs.filter(|_| !is_declined) {
            transport!(engine.trace(Step::Staged(peer, outgoing.bytes)));
            // Each starts with the buffer that is in its cache, by the lower rank's account.
            let (is_lower, bytes) = (engine.rank() < peer, exchange.incoming.bytes());
            is_crossed = if is_lower { flags } else { theirs } & IS_CROSSED != 0;
            let own = |is_crossed: bool| {
                Data::raw(pair.buffers[usize::from(is_lower ^ is_crossed)], pair.bytes)
            };
            for start in (0..bytes.max(outgoing.bytes)).step_by(pair.bytes) {
                let piece = outgoing.part(start.min(outgoing.bytes), pair.bytes);
                // SAFETY: the piece fits the buffer, which is this rank's until the empty message.
                unsafe {
                    (engine.transport()).copy(
                        piece.address,
                        own(is_crossed).address,
                        piece.bytes,
                        pair.bytes,
                    )
                };
                Exchange::even(exchange.partner, [View::EMPTY; 2]).by_messages(self);
                if self.is_abandoned() {
                    break;
                }
                is_crossed = !is_crossed;
                take(
                    self,
                    own(is_crossed).part(0, bytes.saturating_sub(start)),
                    start.min(bytes),
                );
            }
        }
        if !before.is_taken {
            transport!(engine.release_staging(peer, is_crossed));
        }
        self.is_mutual = was_mutual;
        !is_declined
    }

    /// Sends the size that the partner should have ahead of a part of an operand, so that one which
    /// has another can say which.
    fn announce_whole(&mut self, exchange: Exchange) {
        self.whole_bytes = Some(exchange.agreed_bytes);
        self.send_announcement(exchange.partner, exchange.agreed_bytes as u64);
    }

    fn send_announcement(&mut self, partner: Member, mut announcement: u64) {
        let to = self.addressing.marked(MatchBits::ANNOUNCEMENT).to(partner);
        let (engine, data) = (self.engine, word(&mut announcement));
        // SAFETY: the word outlives the send.
        unsafe {
            if !engine.transport().try_send_mutual(data, to) {
                self.note(engine.send_and_wait(data, to, Mode::Standard));
            }
        }
    }

    /// Receives the payload that follows an announcement, which has come into the view instead.
    #[cold]
    pub(super) fn receive_announced(&mut self, view: View, from: Member, announcement: &Status) {
        if let Some(data) = view.as_array().filter(|_| announcement.error.is_none()) {
            // SAFETY: the whole word has been received there.
            let announced = unsafe { data.address.cast::<u64>().read_unaligned() };
            self.compare_sizes(from, announced, self.whole_bytes.unwrap_or(data.bytes));
        }
        self.receive(view, from);
    }

    fn compare_sizes(&mut self, partner: Member, announced: u64, expected: usize) -> bool {
        let (peer, bytes) = (
            Rank(partner.rank.into()),
            (announced % (1 << ELEMENT_SHIFT)) as usize,
        );
        if bytes != expected {
            self.fail(Error::SizeMismatch {
                peer,
                bytes,
                expected,
            });
        }
        bytes == expected
    }

    /// Exchanges sizes and flags, and returns the partner's flags unless the two disagree.
    fn announce(&mut self, exchange: Exchange, flags: u64) -> Option<u64> {
        let Exchange {
            partner,
            agreed_bytes: expected,
            ..
        } = exchange;
        if self.is_abandoned() {
            return None;
        }
        let engine = self.engine;
        let [sent, received] = [exchange.outgoing, exchange.incoming].map(|it| {
            let array = it
                .as_array()
                .filter(|_| transport!(engine.insists_on_types()));
            array.map_or(Element::U8, |it| it.element)
        });
        self.send_announcement(
            partner,
            expected as u64 | flags | (sent as u64) << ELEMENT_SHIFT,
        );
        let (from, mut theirs) = (self.addressing.from(partner), 0);
        let tag = self.addressing.marked(MatchBits::ANNOUNCEMENT).tag();
        // SAFETY: the word outlives its transfer, and the pattern names a member.
        unsafe {
            if !(engine.transport()).try_receive_mutual(word(&mut theirs), from, tag) {
                let message = engine.receive_view(View::of(word(&mut theirs)), from);
                if message.tag != tag {
                    // The partner is in another collective, or has sent a short payload. It then
                    // finds the announcement, and waits for what follows that.
                    self.note_disagreement(partner, &message, expected);
                    self.send_in_turn(exchange.outgoing, partner);
                    return None;
                }
            }
        }
        let sent = Element::from_number((theirs << 2 >> (ELEMENT_SHIFT + 2)) as u8);
        if let Some(sent) =
            sent.filter(|&it| it != received && ![it, received].contains(&Element::U8))
        {
            self.fail(Error::TypeMismatch {
                peer: from.peer,
                sent,
                received,
            });
        }
        self.compare_sizes(partner, theirs, expected)
            .then_some(theirs)
    }
}
