//! Waiting for requests, and testing them.

use core::cell::Cell;

use moc_calls::{Problem, abi};

use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Details, Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::base::status::{Completion, Status};
use crate::mpi::request::operation::{Phase, Request, finish_transfer};
use crate::mpi::state::Mpi;

/// A program's array of handles.
pub type Requests<'a> = At<&'a [Cell<Handle>]>;

/// Where a call for several requests describes them.
pub trait Statuses: Copy {
    fn set(self, index: usize, status: &Status);
    fn set_error(self, index: usize, code: i32);
}

/// What a call does with a request that is done: finish it, or only look.
trait Ending<M: Machine>: Fn(&Mpi<M>, At<&Cell<Handle>>) -> Completion + Copy {}

impl<M: Machine, F: Fn(&Mpi<M>, At<&Cell<Handle>>) -> Completion + Copy> Ending<M> for F {}

/// Collects the outcomes of several requests. The statuses get error codes only if one fails.
struct Tally<'a, S> {
    statuses: S,
    count: usize,
    /// The first error, which is the one that a handler gets.
    first: &'a mut Option<Details>,
}

impl<'a, S: Statuses> Tally<'a, S> {
    #[inline(always)]
    fn new(statuses: S, first: &'a mut Option<Details>) -> Self {
        Self {
            statuses,
            count: 0,
            first,
        }
    }

    #[inline(always)]
    fn add(&mut self, Completion { status, outcome }: Completion) {
        self.statuses.set(self.count, &status);
        if outcome.is_err() || self.first.is_some() {
            Self::note(self.statuses, self.count, self.first, outcome);
        }
        self.count += 1;
    }

    /// It takes the fields apart, so that they can stay in registers.
    #[cold]
    #[inline(never)]
    fn note(statuses: S, index: usize, first: &mut Option<Details>, outcome: Outcome) {
        let error = outcome.err().map(|error| error.details());
        if first.is_none() {
            (0..index).for_each(|earlier| statuses.set_error(earlier, abi::MPI_SUCCESS));
            *first = error;
        }
        statuses.set_error(index, error.map_or(abi::MPI_SUCCESS, |it| it.code));
    }

    #[inline(always)]
    fn outcome(&self) -> Outcome {
        self.first
            .map_or(Ok(()), |first| Err(Error::from_details(first).in_status()))
    }
}

/// One request.
impl<M: Machine> Mpi<M> {
    /// A handle that is no request's is done, and has an error to report.
    #[cfg_attr(spu, inline(never))]
    fn phase(&self, handle: Handle) -> Phase {
        match self.requests.borrow().get(handle) {
            Some(request) => request.phase(&self.engine),
            None if handle == Handle::NO_REQUEST => Phase::Inactive,
            None => Phase::Done,
        }
    }

    /// Describes a request that is in no table.
    fn describe_unlisted(handle: At<Handle>) -> Completion {
        match handle.0 {
            it if it == Self::DONE => Status::EMPTY.into(),
            it if it == Self::NO_SOURCE => Status::NO_SOURCE.into(),
            Handle::NO_REQUEST => Status::INACTIVE.into(),
            _ => Completion::of(Err(handle.reject(Problem::BadRequest))),
        }
    }

    /// Describes a request that is not pending.
    fn look(&self, handle: At<&Cell<Handle>>) -> Completion {
        let operation = match self.requests.borrow().get(handle.0.get()) {
            Some(Request::Other(operation)) => operation.clone(),
            Some(request) => return request.report(&self.engine),
            None => return Self::describe_unlisted(handle.get()),
        };
        match operation.phase(&self.engine) {
            Phase::Inactive => Status::INACTIVE.into(),
            _ => operation.report(&self.engine),
        }
    }

    /// Waits for a request and finishes it. The handle is cleared, unless the request is persistent.
    #[inline(never)]
    fn complete(&self, handle: At<&Cell<Handle>>) -> Completion {
        let number = handle.0.get();
        let (awaited, operation) = match self.requests.borrow().get(number) {
            Some(Request::Other(operation)) => (None, Some(operation.clone())),
            // Other threads may cancel it while this one waits, and so must still find it.
            Some(Request::Transfer(transfer, _)) if self.engine.has_lock() => {
                (Some(transfer.awaited()), None)
            }
            _ => (None, None),
        };
        if let Some(awaited) = awaited {
            (self.engine).wait_for(awaited, || self.phase(number) != Phase::Pending);
        }
        if let Some(operation) = operation {
            match operation.phase(&self.engine) {
                Phase::Inactive => return Status::INACTIVE.into(),
                Phase::Pending => {
                    operation.hasten(&self.engine);
                    self.engine
                        .wait_until(|| operation.phase(&self.engine) != Phase::Pending);
                }
                Phase::Done => {}
            }
            if operation.is_persistent() {
                return operation.finish(&self.engine);
            }
        }
        let request = self.requests.borrow_mut().remove(number);
        if request.is_some() || Self::ENDED.contains(&number) {
            handle.0.set(Handle::NO_REQUEST);
        }
        match request {
            Some(request) => request.finish(&self.engine),
            None => Self::describe_unlisted(handle.part(number)),
        }
    }

    /// The same, with a fast path for sends and receives. On a host each way has its own copy of
    /// `then`, so that no status passes through the stack.
    #[inline(always)]
    fn complete_then<R>(&self, handle: At<&Cell<Handle>>, then: impl FnOnce(Completion) -> R) -> R {
        match cfg!(spu) {
            true => then(self.complete_compactly(handle)),
            false => self.complete_inlined(handle, then),
        }
    }

    #[inline(never)]
    fn complete_compactly(&self, handle: At<&Cell<Handle>>) -> Completion {
        self.complete_inlined(handle, |it| it)
    }

    #[inline(always)]
    fn complete_inlined<R>(
        &self,
        handle: At<&Cell<Handle>>,
        then: impl FnOnce(Completion) -> R,
    ) -> R {
        let number = handle.0.get();
        if number == Self::DONE {
            handle.0.set(Handle::NO_REQUEST);
            return then(Status::EMPTY.into());
        }
        if !self.engine.has_lock() {
            let transfer = self
                .requests
                .borrow_mut()
                .remove_if(number, |it| matches!(it, Request::Transfer(..)));
            if let Some(Request::Transfer(transfer, comm)) = transfer {
                handle.0.set(Handle::NO_REQUEST);
                return then(finish_transfer(&self.engine, transfer, comm));
            }
        }
        then(self.complete(handle))
    }

    /// Asks, and if the answer is no, makes progress and asks again.
    #[inline(always)]
    fn poll(&self, is_over: impl Fn() -> bool) -> bool {
        is_over() || {
            self.engine.progress();
            is_over()
        }
    }

    #[inline(always)]
    fn test_one(
        &self,
        handle: At<&Cell<Handle>>,
        end: impl Ending<M>,
    ) -> Outcome<(bool, Option<Completion>)> {
        let is_over = self.poll(|| self.phase(handle.0.get()) != Phase::Pending);
        Ok((is_over, is_over.then(|| end(self, handle))))
    }

    #[inline(always)]
    pub fn wait(&self, handle: At<&Cell<Handle>>) -> Outcome<Completion> {
        self.complete_then(handle, Ok)
    }

    #[inline(always)]
    pub fn test(&self, handle: At<&Cell<Handle>>) -> Outcome<(bool, Option<Completion>)> {
        self.test_one(handle, Self::complete)
    }

    pub fn request_get_status(&self, handle: At<Handle>) -> Outcome<(bool, Option<Completion>)> {
        self.test_one(handle.part(&Cell::new(handle.0)), Self::look)
    }
}

/// Several requests.
impl<M: Machine> Mpi<M> {
    /// Checks that each handle is null or a request's.
    #[cfg_attr(not(spu), inline(always))]
    pub fn requests(&self, handles: Requests) -> Outcome {
        let requests = self.requests.borrow();
        let is_valid = |it| {
            it == Self::DONE
                || requests.get(it).is_some()
                || [Handle::NO_REQUEST, Self::NO_SOURCE].contains(&it)
        };
        match handles.0.iter().map(Cell::get).find(|&it| !is_valid(it)) {
            Some(handle) => Err(handles.part(handle).reject(Problem::BadRequest)),
            None => Ok(()),
        }
    }

    /// The first request that is done, or `MPI_UNDEFINED` if none is active. `None` means waiting.
    fn first_done(&self, requests: Requests) -> Option<i32> {
        let mut answer = Some(abi::MPI_UNDEFINED);
        for (index, handle) in (0..).zip(requests.0) {
            match self.phase(handle.get()) {
                Phase::Inactive => {}
                Phase::Pending => answer = None,
                Phase::Done => return Some(index),
            }
        }
        answer
    }

    fn end_any(&self, requests: Requests, index: i32, end: impl Ending<M>) -> Completion {
        let handle = requests.0.get(index as usize);
        handle.map_or(Status::INACTIVE.into(), |handle| {
            end(self, requests.part(handle))
        })
    }

    fn wait_for_any(&self, requests: Requests) -> i32 {
        let mut found = None;
        self.engine.wait_until(|| {
            found = self.first_done(requests);
            found.is_some()
        });
        found.unwrap_or(abi::MPI_UNDEFINED)
    }

    fn test_any(
        &self,
        requests: Requests,
        end: impl Ending<M>,
    ) -> Outcome<(i32, bool, Option<Completion>)> {
        let found = self.first_done(requests).or_else(|| {
            self.engine.progress();
            self.first_done(requests)
        });
        let completion = found.map(|index| self.end_any(requests, index, end));
        Ok((
            found.unwrap_or(abi::MPI_UNDEFINED),
            found.is_some(),
            completion,
        ))
    }

    pub fn waitany(&self, requests: Requests) -> Outcome<(i32, Completion)> {
        let index = self.wait_for_any(requests);
        Ok((index, self.end_any(requests, index, Self::complete)))
    }

    pub fn testany(&self, requests: Requests) -> Outcome<(i32, bool, Option<Completion>)> {
        self.test_any(requests, Self::complete)
    }

    pub fn request_get_status_any(
        &self,
        requests: Requests,
    ) -> Outcome<(i32, bool, Option<Completion>)> {
        self.test_any(requests, Self::look)
    }

    fn end_all(&self, requests: Requests, statuses: impl Statuses, end: impl Ending<M>) -> Outcome {
        let first = &mut None;
        let mut tally = Tally::new(statuses, first);
        for handle in requests.0 {
            tally.add(end(self, requests.part(handle)));
        }
        tally.outcome()
    }

    /// The flag is valid even if a request has failed, and so the outcome comes beside it.
    fn test_all(
        &self,
        requests: Requests,
        statuses: impl Statuses,
        end: impl Ending<M>,
    ) -> Outcome<(bool, Outcome)> {
        let is_over = self.poll(|| {
            requests
                .0
                .iter()
                .all(|it| self.phase(it.get()) != Phase::Pending)
        });
        Ok((
            is_over,
            if is_over {
                self.end_all(requests, statuses, end)
            } else {
                Ok(())
            },
        ))
    }

    pub fn waitall(&self, requests: Requests, statuses: impl Statuses) -> Outcome {
        let first = &mut None;
        let mut tally = Tally::new(statuses, first);
        for handle in requests.0 {
            self.complete_then(
                requests.part(handle),
                #[inline(always)]
                |it| tally.add(it),
            );
        }
        tally.outcome()
    }

    pub fn testall(&self, requests: Requests, statuses: impl Statuses) -> Outcome<(bool, Outcome)> {
        self.test_all(requests, statuses, Self::complete)
    }

    pub fn request_get_status_all(
        &self,
        requests: Requests,
        statuses: impl Statuses,
    ) -> Outcome<(bool, Outcome)> {
        self.test_all(requests, statuses, Self::look)
    }

    fn end_some(
        &self,
        requests: Requests,
        indices: &[Cell<i32>],
        statuses: impl Statuses,
        end: impl Ending<M>,
    ) -> Outcome<(i32, Outcome)> {
        let first = &mut None;
        let (mut tally, mut is_any_active) = (Tally::new(statuses, first), false);
        for (index, handle) in (0..).zip(requests.0) {
            let phase = self.phase(handle.get());
            is_any_active |= phase != Phase::Inactive;
            if phase == Phase::Done {
                indices[tally.count].set(index);
                tally.add(end(self, requests.part(handle)));
            }
        }
        Ok((
            if is_any_active {
                tally.count as i32
            } else {
                abi::MPI_UNDEFINED
            },
            tally.outcome(),
        ))
    }

    pub fn waitsome(
        &self,
        requests: Requests,
        indices: &[Cell<i32>],
        statuses: impl Statuses,
    ) -> Outcome<(i32, Outcome)> {
        self.wait_for_any(requests);
        self.end_some(requests, indices, statuses, Self::complete)
    }

    pub fn testsome(
        &self,
        requests: Requests,
        indices: &[Cell<i32>],
        statuses: impl Statuses,
    ) -> Outcome<(i32, Outcome)> {
        self.engine.progress();
        self.end_some(requests, indices, statuses, Self::complete)
    }

    pub fn request_get_status_some(
        &self,
        requests: Requests,
        indices: &[Cell<i32>],
        statuses: impl Statuses,
    ) -> Outcome<(i32, Outcome)> {
        self.engine.progress();
        self.end_some(requests, indices, statuses, Self::look)
    }
}
