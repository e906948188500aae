//! Making progress, and waiting for requests. Each is one that this engine has started.

use super::*;

impl<T: Transport> Engine<T> {
    /// Whether a request has ended. It makes no progress.
    #[cfg_attr(not(spu), inline(always))]
    pub fn is_done(&self, request: &Request) -> bool {
        // SAFETY: the descriptor is live while its `Request` is.
        request
            .0
            .is_none_or(|it| unsafe { it.get().has_ended() || self.transport().is_done(it) })
    }

    #[inline(always)]
    pub fn wait(&self, request: &Request) {
        // SAFETY: the descriptor is live while its `Request` is.
        if let Some(handle) = request.0.filter(|it| unsafe { !it.get().has_ended() }) {
            // SAFETY: as above.
            unsafe { self.wait_on(handle) };
        }
    }

    /// # Safety
    /// The request is live throughout.
    #[inline(never)]
    pub(super) unsafe fn wait_on(&self, handle: Handle) {
        // SAFETY: as the caller promises.
        unsafe {
            self.wait_lazily(
                || Awaited::request(handle.get()),
                || self.transport().is_done(handle),
            )
        }
    }

    /// How a request that is done has ended.
    #[inline(always)]
    pub fn status(&self, request: &Request) -> Status {
        request.inspect(Descriptor::status).unwrap_or_default()
    }

    /// Waits for a request to end, frees it, and returns its status.
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub fn finish(&self, request: Request) -> Status {
        self.wait(&request);
        // SAFETY: the request has ended, and this was its one owner.
        (request.0).map_or_else(Status::default, |it| unsafe { self.transport().finish(it) })
    }

    /// Cancels a request if it has not matched yet. Either way it is still to be finished.
    pub fn cancel(&self, request: &Request) {
        // SAFETY: the descriptor is live while its `Request` is.
        request
            .0
            .inspect(|&it| unsafe { self.transport().cancel(it) });
    }

    /// Lets a request end unwatched. The rank does not finalise before a detached send has ended.
    pub fn detach(&self, request: Request) {
        // SAFETY: this was its one owner.
        request
            .0
            .inspect(|&it| unsafe { self.transport().detach(it) });
    }

    /// Does whatever can be done without waiting. For calls that test.
    pub fn progress(&self) {
        if !self.advance() {
            transport!(self.yield_now());
        }
        transport!(self.stop_awaiting_chunks());
    }

    /// Makes progress, and sleeps when there is none to make, until `is_over` says so. Other threads
    /// may have the lock between its calls.
    #[inline(always)]
    pub fn wait_until(&self, is_over: impl FnMut() -> bool) {
        self.wait_for(Awaited::ANYTHING, is_over);
    }

    /// The same, with what a report of a deadlock should say that the wait is for.
    #[inline(always)]
    pub fn wait_for(&self, awaited: Awaited, is_over: impl FnMut() -> bool) {
        self.wait_lazily(|| awaited, is_over);
    }

    /// The same, where that is worked out only for a report.
    #[inline(always)]
    pub(crate) fn wait_lazily(
        &self,
        awaited: impl Fn() -> Awaited,
        mut is_over: impl FnMut() -> bool,
    ) {
        while !is_over() {
            if self.advance() {
                transport!(self.stop_idling());
            } else if transport!(self.idle()) {
                self.report_wait_state(awaited());
            }
        }
        transport!(self.trace(Step::Resume));
        transport!(self.stop_idling());
    }

    /// Takes one turn, and returns whether the rank must stay awake.
    #[inline(always)]
    pub(crate) fn advance(&self) -> bool {
        let has_progressed = transport!(self.advance()) | self.advance_tasks();
        // SAFETY: the engine's caller holds the lock, and no borrow outlasts a turn.
        has_progressed
            | self
                .shared()
                .is_some_and(|it| unsafe { it.take_turns(has_progressed) })
    }

    #[cold]
    fn report_wait_state(&self, awaited: Awaited) {
        let call = WaitEntry::call(self.call.get(), self.signature.get());
        transport!(self.report_wait_state(call, awaited));
    }
}
