//! The blocking form: each step is taken at once, by the fast paths of sends and receives. A short
//! collective so needs no request and no heap.

use core::hint::cold_path;
use core::mem::MaybeUninit;

use super::operands::Reduction;
use super::steps::{Arena, Outcome};
use super::team::Addressing;
use super::{Collective, Op, Round, Steps, Team};
use crate::datatype::View;
use crate::fabric::Quad;
use crate::p2p::{EAGER_BYTES, Engine, Mode, Offer, Request, RequestList, Transport};
use crate::types::{Data, Error, Member, Pattern, Rank, Status};
use crate::wire::{Envelope, INLINE_BYTES};

/// How many of an SPE's long sends may be under way without requests.
const OFFERS: usize = if cfg!(spu) { 8 } else { 0 };

/// Runs a collective to its end. All its ranks must give the same signature, of up to 20 bits.
#[inline(always)]
pub fn run<T: Transport>(
    engine: &Engine<T>,
    team: Team,
    signature: u32,
    collective: impl Collective,
) -> Outcome {
    engine.signature.set(signature);
    let addressing = Addressing::signed(engine, &team, signature, 0);
    Blocking::<T>::run(engine, team, addressing, collective)
}

/// The same in the least code, for what every program links.
#[inline(always)]
pub(super) fn run_compactly<T: Transport>(
    engine: &Engine<T>,
    team: Team,
    collective: impl Collective,
) -> Outcome {
    engine.signature.set(0);
    let addressing = Addressing::signed(engine, &team, 0, 0);
    Blocking::<T, { cfg!(not(spu)) }>::run(engine, team, addressing, collective)
}

/// The same on the communicator's private side, so that other collectives may be under way on it.
pub fn run_tagged<T: Transport>(
    engine: &Engine<T>,
    team: Team,
    tag: i32,
    collective: impl Collective,
) -> Outcome {
    Blocking::<T>::run(
        engine,
        team,
        Addressing::tagged(engine, &team, tag),
        collective,
    )
}

/// Without `IS_QUICK`, it links none of the fast paths.
struct Blocking<'a, T: 'static, const IS_QUICK: bool = true> {
    engine: &'a Engine<T>,
    addressing: Addressing,
    outcome: Outcome,
    /// The sends that could not leave at once.
    sends: RequestList,
    receives: RequestList,
    offers: [MaybeUninit<Offer>; OFFERS],
    offered: usize,
    /// Set while there are any of those. An SPE links it only if its program can start one.
    finish: Option<fn(&mut Self)>,
    /// What is left of the scratch memory on the stack.
    stack: Data,
    heap: Arena,
    is_mutual: bool,
    /// Whether another rank has been found in a different collective or taking different steps, or
    /// this one has had no memory for a step.
    is_abandoned: bool,
}

impl<T: Transport, const IS_QUICK: bool> Blocking<'_, T, IS_QUICK> {
    #[inline(always)]
    fn run(
        engine: &Engine<T>,
        team: Team,
        addressing: Addressing,
        collective: impl Collective,
    ) -> Outcome {
        let mut stack = MaybeUninit::<[Quad; 32]>::uninit();
        let mut steps = Blocking::<T, IS_QUICK> {
            engine,
            addressing,
            outcome: Ok(()),
            sends: RequestList::default(),
            receives: RequestList::default(),
            offers: [MaybeUninit::uninit(); OFFERS],
            offered: 0,
            finish: None,
            stack: Data::raw(stack.as_mut_ptr().cast(), size_of_val(&stack)),
            heap: Arena::default(),
            is_mutual: false,
            is_abandoned: false,
        };
        if let Err(error) = collective.take_steps(&mut Round {
            steps: &mut steps,
            team,
        }) {
            steps.fail(error);
        }
        steps.wait();
        steps.outcome
    }

    #[cold]
    #[inline(never)]
    fn fail(&mut self, error: Error) {
        if error == Error::Overflow {
            self.addressing.note_overflow();
        }
        self.is_abandoned |= matches!(error, Error::Mismatch { .. } | Error::OutOfMemory);
        self.outcome = self.outcome.and(Err(error));
    }

    #[inline(always)]
    fn note(&mut self, outcome: Outcome) {
        outcome.unwrap_or_else(|error| self.fail(error));
    }

    /// Notes what is wrong with a message, of which this rank has expected so many bytes.
    #[inline(always)]
    fn check(&mut self, from: Rank, message: Status, expected: usize) -> bool {
        self.addressing.agrees(&message, expected) || {
            cold_path();
            (self.addressing.disagreement(from, &{ message }, expected))
                .inspect(|&it| self.fail(it))
                .is_none()
        }
    }

    #[inline(always)]
    fn keep(
        &mut self,
        started: Outcome<Request>,
        list: impl FnOnce(&mut Self) -> &mut RequestList,
    ) {
        self.finish = Some(Self::finish_requests);
        match started {
            Ok(request) => list(self).push(request),
            Err(error) => self.fail(error),
        }
    }

    /// An SPE has no fastbox, and so no use for the hint.
    #[inline(always)]
    fn is_mutual(&self) -> bool {
        cfg!(not(spu)) && self.is_mutual
    }

    #[inline(always)]
    fn try_send(&mut self, view: View, to: Member) -> bool {
        (self.engine).try_send_view(view, self.addressing.to(to), self.is_mutual)
    }

    /// Waits a while for a message of mutual traffic to come through the fastbox.
    #[inline(always)]
    fn try_receive(&mut self, view: View, from: Member) -> bool {
        let (from, tag) = (self.addressing.from(from), self.addressing.tag());
        let (Some(data), true) = (view.as_array(), self.is_mutual() && !self.is_abandoned) else {
            return false;
        };
        // SAFETY: whoever made the view has vouched for its memory, and the pattern names a member.
        unsafe { self.engine.transport().try_receive_mutual(data, from, tag) }
    }

    /// Returns whether the message is as expected.
    #[inline(never)]
    fn receive_from_queue(&mut self, view: View, expected: usize, member: Member) -> bool {
        if self.is_abandoned {
            cold_path();
            return false;
        }
        let from = self.addressing.from(member);
        let received = IS_QUICK
            .then(|| self.engine.try_receive(view, from))
            .flatten();
        received.is_some_and(|it| self.addressing.accepts(&it, expected))
            || self.receive_or_check(&received, view, expected, from)
    }

    #[cold]
    #[inline(never)]
    fn receive_or_check(
        &mut self,
        received: &Option<Envelope>,
        view: View,
        expected: usize,
        from: Pattern,
    ) -> bool {
        let message = match received {
            Some(envelope) if IS_QUICK => envelope.status(view.bytes()),
            _ if IS_QUICK => self.engine.receive_patiently(view, from),
            _ => self.engine.receive_slowly(view, from),
        };
        self.check(from.peer, message, expected)
    }

    #[inline(never)]
    fn send_and_wait(&mut self, view: View, to: Member) {
        let (engine, to) = (self.engine, self.addressing.to(to));
        // SAFETY: whoever made the view has vouched for its memory, and the send ends here.
        let sent = unsafe {
            match view.as_array() {
                Some(data)
                    if IS_QUICK
                        && let Some(offer) = engine.try_offer(data, to, Mode::Collective) =>
                {
                    return engine.finish_offer(offer);
                }
                Some(data) => engine.send_and_wait(data, to, Mode::Collective),
                None => engine.send_packed(view, to, Mode::Collective),
            }
        };
        self.note(sent);
    }

    #[inline(never)]
    fn start_send(&mut self, view: View, to: Member) {
        if self.try_offer(view, to).is_none() {
            cold_path();
            let send =
                (self.engine).start_send_view(view, self.addressing.to(to), Mode::Collective);
            self.keep(send, |it| &mut it.sends);
        }
    }

    /// Starts a long send without a request, if it can.
    #[inline(always)]
    fn try_offer(&mut self, view: View, to: Member) -> Option<()> {
        let place = self.offers.get_mut(self.offered)?;
        // SAFETY: whoever made the view has vouched for its memory, until the next wait.
        place.write(unsafe {
            self.engine
                .try_offer(view.as_array()?, self.addressing.to(to), Mode::Collective)
        }?);
        self.offered += 1;
        self.finish = Some(Self::finish_requests);
        Some(())
    }

    /// The receives come first, since they show whether anybody will ever take the sends.
    #[inline(never)]
    fn finish_requests(&mut self) {
        // Nobody may ever take a send of a collective that was abandoned. An SPE has no room for the
        // code that cancels it.
        let offered = core::mem::take(&mut self.offered) * usize::from(!self.is_abandoned);
        // SAFETY: so many have been written.
        (self.offers.iter().take(offered))
            .for_each(|it| self.engine.finish_offer(unsafe { it.assume_init() }));
        while let Some(request) = cfg!(not(spu))
            .then(|| self.receives.pop())
            .flatten()
            .or_else(|| self.sends.pop())
        {
            let (is_receive, (peer, bytes)) = (
                cfg!(not(spu)) && request.is_receive(),
                request.peer_and_bytes(),
            );
            match self.is_abandoned {
                true if cfg!(spu) => self.engine.detach(request),
                true => {
                    self.engine.cancel(&request);
                    self.engine.finish(request);
                }
                false if is_receive => _ = self.check(peer, self.engine.finish(request), bytes),
                false => _ = self.engine.finish(request),
            }
        }
    }
}

impl<T: Transport, const IS_QUICK: bool> Steps for Blocking<'_, T, IS_QUICK> {
    type Transport = T;

    #[inline(always)]
    fn engine(&self) -> &Engine<T> {
        self.engine
    }

    #[inline(never)]
    fn send(&mut self, view: View, to: Member) {
        if !(self.is_abandoned || self.try_send(view, to)) {
            self.start_send(view, to);
        }
    }

    #[inline(never)]
    fn send_in_turn(&mut self, view: View, to: Member) {
        if !(self.is_abandoned || IS_QUICK && self.try_send(view, to)) {
            self.send_and_wait(view, to);
        }
    }

    /// A host posts a long one, so that its payload moves beside those of the next ones. To an SPE,
    /// a request costs more than the wait for a get.
    #[cfg_attr(spu, inline(always))]
    #[cfg_attr(not(spu), inline(never))]
    fn receive(&mut self, view: View, from: Member) {
        match view
            .as_array()
            .filter(|it| cfg!(not(spu)) && it.bytes > EAGER_BYTES && !self.is_abandoned)
        {
            Some(data) => {
                // SAFETY: whoever made the view has vouched for its memory, until the next wait.
                let receive = unsafe {
                    self.engine
                        .start_receive_array(data, self.addressing.from(from))
                };
                self.keep(receive, |it| &mut it.receives);
            }
            None => self.receive_in_turn(view, from),
        }
    }

    #[inline(always)]
    fn receive_in_turn(&mut self, view: View, from: Member) {
        if !self.try_receive(view, from) {
            self.receive_from_queue(view, view.bytes(), from);
        }
    }

    #[inline(never)]
    fn receive_and_combine(&mut self, own: Reduction, is_left: bool, from: Member) {
        if let Some((data, stream)) = own.stream(is_left).filter(|_| !self.is_abandoned) {
            let (engine, from) = (self.engine, self.addressing.from(from));
            // SAFETY: whoever made the views has vouched for them, and the receive ends here.
            let receive = unsafe { engine.start_streamed(data, from, stream) };
            self.check(
                from.peer,
                receive.map_or_else(Status::failed, |it| engine.finish(it)),
                data.bytes,
            );
        }
    }

    #[inline(never)]
    fn announce(&mut self, bytes: usize, to: Member) {
        if !self.is_abandoned {
            self.note(self.engine.announce(bytes, self.addressing.to(to)));
        }
    }

    #[inline(always)]
    fn expect(&mut self, bytes: usize, from: Member) {
        self.is_abandoned = !self.receive_from_queue(View::EMPTY, bytes, from);
    }

    #[inline(always)]
    fn wait(&mut self) {
        if let Some(finish) = self.finish.take() {
            finish(self);
        }
    }

    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    fn copy(&mut self, from: View, to: View) {
        let copied = self.engine.copy_view(from, to);
        self.note(copied);
    }

    /// After an error, a program's operator is not called: its operands may never have been written.
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    fn combine(&mut self, op: Op, left: View, right: View, result: View) {
        if op.is_predefined() || self.outcome.is_ok() {
            let combined = op.apply(self.engine, [left, right, result]);
            self.note(combined);
        }
    }

    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    fn scratch<'a>(&mut self, like: View<'a>) -> Outcome<View<'a>> {
        let Some(data) = like.as_array().filter(|it| it.bytes <= self.stack.bytes) else {
            return self.heap.allocate(like);
        };
        let room = self.stack.address;
        self.stack = (self.stack).part(data.bytes.next_multiple_of(size_of::<Quad>()), usize::MAX);
        // SAFETY: that part of the stack is aligned, is used for nothing else, and outlives the steps.
        Ok(unsafe { like.at(room) })
    }

    #[inline(always)]
    fn should_stop(&mut self) -> bool {
        !matches!(self.outcome, Ok(()) | Err(Error::Overflow))
    }

    #[inline(always)]
    fn expect_mutual_traffic(&mut self) {
        self.is_mutual = true;
    }

    /// Inline data keeps every value in a register, since the partner waits for all that this rank
    /// does between two exchanges.
    #[inline(always)]
    fn exchange(&mut self, outgoing: View, incoming: View, partner: Member) {
        let is_inline =
            self.is_mutual() && self.outcome.is_ok() && outgoing.bytes() <= INLINE_BYTES;
        if !(is_inline && self.try_send(outgoing, partner)) {
            self.send(outgoing, partner);
        }
        self.receive_in_turn(incoming, partner);
        self.wait();
    }
}
