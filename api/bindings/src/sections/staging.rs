//! The contiguous copy of a section, and the requests that keep one.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use moc_calls::abi::MPI_REQUEST_NULL;

use super::descriptor::Strided;
use crate::{Address, standard};

pub struct Staging {
    section: Strided,
    /// Words that are aligned for any type.
    words: Vec<u128>,
    is_written: bool,
}

// SAFETY: the program leaves the section to the operation, whichever thread completes it.
unsafe impl Send for Staging {}

impl Staging {
    pub unsafe fn new(section: Strided, is_written: bool) -> Self {
        let mut copy = Self {
            words: vec![0; section.bytes().div_ceil(size_of::<u128>())],
            section,
            is_written,
        };
        // SAFETY: see the crate.
        unsafe { copy.gather() };
        copy
    }

    pub fn pointer(&mut self) -> Address {
        self.words.as_mut_ptr().cast()
    }

    /// Also precedes a receive, which may fill only a part.
    unsafe fn gather(&mut self) {
        let mut next = self.pointer();
        // SAFETY: see the crate. The copy is as long as all runs together.
        self.section.for_each_run(|run, bytes| unsafe {
            next.copy_from_nonoverlapping(run, bytes);
            next = next.add(bytes);
        });
    }

    pub unsafe fn scatter(&mut self) {
        let mut next = self.pointer();
        if self.is_written {
            // SAFETY: as in `gather`.
            self.section.for_each_run(|run, bytes| unsafe {
                next.copy_to_nonoverlapping(run, bytes);
                next = next.add(bytes);
            });
        }
    }

    /// Leaves the copy to a request.
    pub fn keep(self, request: usize, is_active: bool) {
        keep(Kept {
            request,
            copy: self,
            is_active,
        });
    }
}

struct Kept {
    request: usize,
    copy: Staging,
    is_active: bool,
}

static IS_ANY_KEPT: AtomicBool = AtomicBool::new(false);

fn kept() -> MutexGuard<'static, Vec<Kept>> {
    static KEPT: Mutex<Vec<Kept>> = Mutex::new(Vec::new());
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

fn keep(one: Kept) {
    // ORDER(kept): a program orders the start of a request before its other calls on it.
    IS_ANY_KEPT.store(true, Ordering::Relaxed);
    kept().push(one);
}

/// What a call does to its requests.
#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Start,
    Complete,
    Free,
}

/// The copies that a call's requests keep, each with its request's place among them.
pub struct Watch(Action, Vec<(usize, Kept)>);

impl Watch {
    #[inline]
    pub unsafe fn new(action: Action, requests: &[usize]) -> Self {
        // ORDER(kept): see `keep`.
        match IS_ANY_KEPT.load(Ordering::Relaxed) {
            // SAFETY: see the crate.
            true => Self(action, unsafe { Self::take(action, requests) }),
            false => Self(action, Vec::new()),
        }
    }

    #[cold]
    unsafe fn take(action: Action, requests: &[usize]) -> Vec<(usize, Kept)> {
        let place = |it: &Kept| requests.iter().position(|request| *request == it.request);
        let mut taken: Vec<_> = kept().extract_if(.., |it| place(it).is_some()).collect();
        for one in taken
            .iter_mut()
            .filter(|it| action == Action::Start && !it.is_active)
        {
            one.is_active = true;
            // SAFETY: see the crate.
            unsafe { one.copy.gather() };
        }
        (taken.into_iter().filter_map(|it| Some((place(&it)?, it)))).collect()
    }

    /// After the call, copies back what has been received.
    #[inline]
    pub unsafe fn settle(self, requests: &[usize]) {
        for (place, one) in self.1 {
            // SAFETY: see the crate.
            unsafe { one.settle(self.0, requests[place] == MPI_REQUEST_NULL) };
        }
    }
}

impl Kept {
    #[cold]
    unsafe fn settle(mut self, action: Action, is_gone: bool) {
        if self.is_active && action == Action::Free {
            // Nothing will tell when the operation has ended.
            return std::mem::forget(self);
        }
        let mut is_complete = i32::from(is_gone);
        // SAFETY: see the crate.
        unsafe {
            if self.is_active && !is_gone && action == Action::Complete {
                let flag = (&raw mut is_complete).cast();
                standard::Request_get_status(self.request, flag, null_mut());
            }
            if self.is_active && is_complete != 0 {
                self.is_active = false;
                self.copy.scatter();
            }
        }
        if !is_gone {
            keep(self);
        }
    }
}
