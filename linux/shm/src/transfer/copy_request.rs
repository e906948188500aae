//! A request that a sender copy a part of its payload itself, for its receiver or its bridge.
//!
//! A rank copies only while it waits in the library, so whoever has asked may withdraw a request
//! that has not been accepted, and do the copy instead.
//!
//! ```text
//! FREE -> DRAFTED -> POSTED -> ACCEPTED -> DONE or FAILED -> FREE
//!                       `----------- withdrawn ------------> FREE
//! ```

use crate::shim::{AtomicU32, AtomicU64, Ordering};

const FREE: u32 = 0;
const DRAFTED: u32 = 1;
const POSTED: u32 = 2;
const ACCEPTED: u32 = 3;
const DONE: u32 = 4;
const FAILED: u32 = 5;

/// Some bytes of a sender's, and where they go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The process in which `to` is an address, if it is one.
    pub process: u32,
    pub from: u64,
    pub to: u64,
    pub bytes: u64,
}

/// What has become of a copy request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Pending,
    Copied,
    /// It was withdrawn, or the copy has failed.
    NotCopied,
}

/// The place for the one request that a sender may have.
#[repr(C)]
pub struct CopyRequest {
    state: AtomicU32,
    span: [AtomicU64; 4],
}

impl CopyRequest {
    /// Asks for a copy, unless the place is taken.
    ///
    /// # Safety
    /// The sender has announced those bytes in an RTS. Their destination is the caller's to lend,
    /// and is left alone while the [`outcome`](Self::outcome) is pending.
    pub unsafe fn post(
        &self,
        Span {
            process,
            from,
            to,
            bytes,
        }: Span,
    ) -> bool {
        // ORDER(request-posted, request-served): acquires the last request's use of the span.
        let draft =
            (self.state).compare_exchange(FREE, DRAFTED, Ordering::Acquire, Ordering::Relaxed);
        if draft.is_ok() {
            for (place, value) in self.span.iter().zip([process.into(), from, to, bytes]) {
                // ORDER: relaxed, since the state publishes them.
                place.store(value, Ordering::Relaxed);
            }
            // ORDER(request-posted): releases the span, and its destination, to `accept`.
            self.state.store(POSTED, Ordering::Release);
        }
        draft.is_ok()
    }

    /// With `withdraw`, a request that has not been accepted ends now.
    ///
    /// # Safety
    /// The caller has posted the request, and has had no outcome but `Pending`.
    pub unsafe fn outcome(&self, withdraw: bool) -> Outcome {
        // ORDER(request-served): acquires the copy from `accept`.
        let (seen, outcome) = match self.state.load(Ordering::Acquire) {
            DONE => (DONE, Outcome::Copied),
            FAILED => (FAILED, Outcome::NotCopied),
            POSTED if withdraw => (POSTED, Outcome::NotCopied),
            _ => return Outcome::Pending,
        };
        // ORDER: relaxed, since an exchange passes on what the state before it had released.
        match (self.state).compare_exchange(seen, FREE, Ordering::Relaxed, Ordering::Relaxed) {
            Ok(_) => outcome,
            Err(_) => Outcome::Pending,
        }
    }

    /// As the sender: does the copy if one is asked for, and returns whether one was. `copy` returns
    /// whether it has succeeded.
    #[inline]
    pub(crate) fn serve(&self, copy: impl FnOnce(Span) -> bool) -> bool {
        // ORDER: relaxed, since `accept` looks again.
        self.state.load(Ordering::Relaxed) == POSTED && self.accept(copy)
    }

    #[cold]
    fn accept(&self, copy: impl FnOnce(Span) -> bool) -> bool {
        // ORDER(request-posted): acquires the span from `post`.
        let claim =
            (self.state).compare_exchange(POSTED, ACCEPTED, Ordering::Acquire, Ordering::Relaxed);
        if claim.is_ok() {
            // ORDER: relaxed, since the state has published them.
            let [process, from, to, bytes] =
                self.span.each_ref().map(|it| it.load(Ordering::Relaxed));
            let process = process as u32;
            let end = if copy(Span {
                process,
                from,
                to,
                bytes,
            }) {
                DONE
            } else {
                FAILED
            };
            // ORDER(request-served): releases the copy to `outcome`.
            self.state.store(end, Ordering::Release);
        }
        claim.is_ok()
    }
}
