//! Generalised requests: operations of the program's own, which it completes through MPI.

use alloc::rc::Rc;
use core::cell::Cell;
use core::ffi::c_int;
use core::mem::transmute;

use super::publish;
use crate::argument::{At, Out};
use crate::error::{Error, Outcome};
use crate::handle::Handle;
use crate::request::{Operation, Request};
use crate::status::{Status, StatusOut};

type Query = Option<unsafe extern "C" fn(*mut u8, *const Status) -> c_int>;
type Free = Option<unsafe extern "C" fn(*mut u8) -> c_int>;
type Cancel = Option<unsafe extern "C" fn(*mut u8, c_int) -> c_int>;

struct Generalised {
    query: Query,
    free: Free,
    cancel: Cancel,
    state: *mut u8,
    is_complete: Cell<bool>,
    is_abandoned: Cell<bool>,
}

impl Generalised {
    fn free(&self) -> Outcome {
        // SAFETY: the program has passed the function for this state.
        self.free
            .map_or(Ok(()), |free| Error::raised(unsafe { free(self.state) }))
    }
}

impl Operation for Generalised {
    fn is_done(&self) -> bool {
        self.is_complete.get()
    }

    fn report(&self, status: StatusOut) -> Outcome {
        let ignored = Status::default();
        status.empty();
        self.query.map_or(Ok(()), |query| {
            // SAFETY: the program has passed the function for this state.
            Error::raised(unsafe { query(self.state, status.0.unwrap_or(&ignored)) })
        })
    }

    fn finish(&self, status: StatusOut) -> Outcome {
        self.report(status).and(self.free())
    }

    fn cancel(&self) -> Outcome {
        self.cancel.map_or(Ok(()), |cancel| {
            // SAFETY: the program has passed the function for this state.
            Error::raised(unsafe { cancel(self.state, self.is_done().into()) })
        })
    }

    fn abandon(self: Rc<Self>) -> Outcome {
        self.is_abandoned.set(true);
        if self.is_done() { self.free() } else { Ok(()) }
    }

    fn keeps_handle(&self) -> bool {
        !self.is_done()
    }
}

pub fn grequest_start(
    query: *mut u8,
    free: *mut u8,
    cancel: *mut u8,
    state: *mut u8,
    request: Out<Handle>,
) -> Outcome {
    // SAFETY: the program has passed null or functions of these types.
    let (query, free, cancel) = unsafe {
        (
            transmute::<*mut u8, Query>(query),
            transmute::<*mut u8, Free>(free),
            transmute::<*mut u8, Cancel>(cancel),
        )
    };
    let (is_complete, is_abandoned) = Default::default();
    publish(
        Ok(Request::of(Generalised {
            query,
            free,
            cancel,
            state,
            is_complete,
            is_abandoned,
        })),
        request,
    )
}

pub fn grequest_complete(handle: At<Handle>) -> Outcome {
    let request = Request::find_as::<Generalised>(handle)?;
    request.is_complete.set(true);
    if !request.is_abandoned.get() {
        return Ok(());
    }
    Request::Other(request.clone()).withdraw(&Cell::new(handle.0));
    request.free()
}
