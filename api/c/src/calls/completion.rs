//! Starting, completing and freeing requests.

use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::{Problem, abi};

use super::answer;
use crate::argument::{At, Out};
use crate::error::{Circumstances, Error, Outcome};
use crate::handle::Handle;
use crate::request::{Request, Requests, progress, wait_until};
use crate::status::{StatusOut, Statuses};

/// What a call does with a request that is done: complete it, or only look.
trait Ending: Fn(Request, &Cell<Handle>, StatusOut) -> Outcome + Copy {}

impl<F: Fn(Request, &Cell<Handle>, StatusOut) -> Outcome + Copy> Ending for F {}

fn look(request: Request, _handle: &Cell<Handle>, status: StatusOut) -> Outcome {
    request.report(status)
}

/// A request that may not be null.
fn existing(handle: At<&Cell<Handle>>) -> Outcome<Request> {
    let handle = handle.part(handle.0.get());
    Request::find(handle)?.ok_or_else(|| handle.reject(Problem::BadRequest))
}

pub fn start(handle: At<Out<Handle>>) -> Outcome {
    match existing(handle)? {
        Request::Other(operation) => operation.start(),
        _ => Err(Error::of(Problem::WrongRequest)),
    }
}

pub fn startall(requests: Requests) -> Outcome {
    (0..requests.len()).try_for_each(|index| start(requests.handle(index)))
}

pub fn request_free(handle: At<Out<Handle>>) -> Outcome {
    let request = existing(handle)?;
    request.withdraw(handle.0);
    request.abandon()
}

pub fn cancel(handle: At<Out<Handle>>) -> Outcome {
    // The rank that receives must be ready, though it may never call this itself.
    #[cfg(spu)]
    {
        extern "C" fn prepare() {
            let hook = &crate::state::HOOKS.accept_recalls;
            hook.set(Some(crate::engine::accept_recalls));
        }
        #[unsafe(link_section = ".init_array.if_used")]
        static CONSTRUCTOR: extern "C" fn() = prepare;
        // SAFETY: it is a static. Reading it makes the linker keep it.
        unsafe { (&raw const CONSTRUCTOR).read_volatile() };
    }
    existing(handle)?.cancel()
}

#[inline(always)]
pub fn wait(handle: At<Out<Handle>>, status: StatusOut) -> Outcome {
    let Some(request) = Request::find_active(handle.part(handle.0.get()))? else {
        status.no_request();
        return Ok(());
    };
    request.wait();
    request.retire(handle.0, status)
}

#[inline(always)]
fn test_one(
    handle: At<&Cell<Handle>>,
    flag: Out<c_int>,
    status: StatusOut,
    end: impl Ending,
) -> Outcome {
    let Some(request) = Request::find_active(handle.part(handle.0.get()))? else {
        status.no_request();
        return answer(flag, 1);
    };
    let is_done = poll(|| request.is_done());
    flag.set(is_done.into());
    if is_done {
        end(request, handle.0, status)
    } else {
        Ok(())
    }
}

/// Asks, and if the answer is no, makes progress and asks again.
#[inline(always)]
fn poll(mut is_over: impl FnMut() -> bool) -> bool {
    is_over() || {
        progress();
        is_over()
    }
}

pub fn test(handle: At<Out<Handle>>, flag: Out<c_int>, status: StatusOut) -> Outcome {
    test_one(handle, flag, status, Request::retire)
}

pub fn request_get_status(handle: At<Handle>, flag: Out<c_int>, status: StatusOut) -> Outcome {
    test_one(handle.part(&Cell::new(handle.0)), flag, status, look)
}

/// Whether some request is done, or none is active.
fn is_any_over(requests: Requests) -> bool {
    let mut active = (0..requests.len())
        .filter_map(|index| requests.active(index))
        .peekable();
    active.peek().is_none() || active.any(|request| request.is_done())
}

/// The requests that are done, with their indices.
fn done(requests: Requests) -> impl Iterator<Item = (usize, Request)> {
    (0..requests.len())
        .filter_map(move |index| Some((index, requests.active(index).filter(Request::is_done)?)))
}

fn end_any(requests: Requests, index: Out<c_int>, status: StatusOut, end: impl Ending) -> Outcome {
    let Some((found, request)) = done(requests).next() else {
        status.no_request();
        return answer(index, abi::MPI_UNDEFINED);
    };
    index.set(found as c_int);
    end(request, requests.handle(found).0, status)
}

fn test_any(
    requests: Requests,
    index: Out<c_int>,
    flag: Out<c_int>,
    status: StatusOut,
    end: impl Ending,
) -> Outcome {
    let is_over = poll(|| is_any_over(requests));
    flag.set(is_over.into());
    if is_over {
        end_any(requests, index, status, end)
    } else {
        answer(index, abi::MPI_UNDEFINED)
    }
}

pub fn waitany(requests: Requests, index: Out<c_int>, status: StatusOut) -> Outcome {
    wait_until(|| is_any_over(requests));
    end_any(requests, index, status, Request::retire)
}

pub fn testany(
    requests: Requests,
    index: Out<c_int>,
    flag: Out<c_int>,
    status: StatusOut,
) -> Outcome {
    test_any(requests, index, flag, status, Request::retire)
}

pub fn request_get_status_any(
    requests: Requests,
    index: Out<c_int>,
    flag: Out<c_int>,
    status: StatusOut,
) -> Outcome {
    test_any(requests, index, flag, status, look)
}

/// Collects the outcomes of several requests. The statuses get error codes only if one fails.
struct Tally {
    statuses: Statuses,
    count: usize,
    outcome: Outcome,
    /// Those of the first error, which is the one that a handler gets.
    first: Option<Circumstances>,
}

impl Tally {
    fn new(statuses: Statuses) -> Self {
        Self {
            statuses,
            count: 0,
            outcome: Ok(()),
            first: None,
        }
    }

    #[inline(always)]
    fn add(&mut self, end: impl FnOnce(StatusOut) -> Outcome) {
        let outcome = end(self.statuses.at(self.count));
        if outcome.is_err() || self.outcome.is_err() {
            self.note(outcome);
        }
        self.count += 1;
    }

    #[cold]
    fn note(&mut self, outcome: Outcome) {
        if self.outcome.is_ok() {
            (0..self.count)
                .for_each(|earlier| self.statuses.at(earlier).set_error(abi::MPI_SUCCESS));
            self.outcome = outcome.map_err(Error::in_status);
        }
        self.first
            .get_or_insert_with(Circumstances::of_latest)
            .restore();
        self.statuses
            .at(self.count)
            .set_error(outcome.map_or_else(Error::code, |()| abi::MPI_SUCCESS));
    }
}

/// Waits for each request in turn, and ends it.
#[inline(always)]
fn end_all(requests: Requests, statuses: Statuses, end: impl Ending) -> Outcome {
    let mut tally = Tally::new(statuses);
    for index in 0..requests.len() {
        tally.add(
            #[inline(always)]
            |status| {
                let Some(request) = requests.active(index) else {
                    status.no_request();
                    return Ok(());
                };
                request.wait();
                end(request, requests.handle(index).0, status)
            },
        );
    }
    tally.outcome
}

fn test_all(requests: Requests, flag: Out<c_int>, statuses: Statuses, end: impl Ending) -> Outcome {
    let is_done = |index| {
        requests
            .active(index)
            .is_none_or(|request| request.is_done())
    };
    let is_over = poll(|| (0..requests.len()).all(is_done));
    flag.set(is_over.into());
    if is_over {
        end_all(requests, statuses, end)
    } else {
        Ok(())
    }
}

/// The common case of [`waitall`]: it ends plain sends and receives for as long as they succeed, and
/// returns whether that was all.
#[inline(always)]
fn end_plain(requests: Requests) -> bool {
    (0..requests.len()).all(|index| {
        match requests.active(index) {
            Some(Request::Other(_)) => return false,
            // SAFETY: the request is live, and its handle is cleared once it is finished.
            Some(Request::Plain(handle)) => unsafe {
                Request::Plain(handle).wait();
                if handle.status().error.is_some() {
                    return false;
                }
                crate::engine::finish(handle);
            },
            Some(Request::Done | Request::NoSource) => {}
            None => return true,
        }
        requests.handle(index).0.set(Handle::NO_REQUEST);
        true
    })
}

pub fn waitall(requests: Requests, statuses: Statuses) -> Outcome {
    if cfg!(not(spu)) && statuses.0.is_empty() && end_plain(requests) {
        return Ok(());
    }
    end_all(
        requests,
        statuses,
        #[inline(always)]
        |request: Request, handle: &Cell<Handle>, status: StatusOut| request.retire(handle, status),
    )
}

pub fn testall(requests: Requests, flag: Out<c_int>, statuses: Statuses) -> Outcome {
    test_all(requests, flag, statuses, Request::retire)
}

pub fn request_get_status_all(requests: Requests, flag: Out<c_int>, statuses: Statuses) -> Outcome {
    test_all(requests, flag, statuses, look)
}

fn end_some(
    requests: Requests,
    count: Out<c_int>,
    indices: &[Cell<c_int>],
    statuses: Statuses,
    end: impl Ending,
) -> Outcome {
    if (0..requests.len()).all(|index| requests.active(index).is_none()) {
        return answer(count, abi::MPI_UNDEFINED);
    }
    let mut tally = Tally::new(statuses);
    for (index, request) in done(requests) {
        indices[tally.count].set(index as c_int);
        tally.add(|status| end(request, requests.handle(index).0, status));
    }
    count.set(tally.count as c_int);
    tally.outcome
}

pub fn waitsome(
    requests: Requests,
    count: Out<c_int>,
    indices: &[Cell<c_int>],
    statuses: Statuses,
) -> Outcome {
    wait_until(|| is_any_over(requests));
    end_some(requests, count, indices, statuses, Request::retire)
}

pub fn testsome(
    requests: Requests,
    count: Out<c_int>,
    indices: &[Cell<c_int>],
    statuses: Statuses,
) -> Outcome {
    progress();
    end_some(requests, count, indices, statuses, Request::retire)
}

pub fn request_get_status_some(
    requests: Requests,
    count: Out<c_int>,
    indices: &[Cell<c_int>],
    statuses: Statuses,
) -> Outcome {
    progress();
    end_some(requests, count, indices, statuses, look)
}
