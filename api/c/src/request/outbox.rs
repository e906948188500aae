//! The messages that stand for the contents of an attached buffer.

use alloc::collections::VecDeque;
use alloc::rc::Rc;
use core::cell::{Cell, RefCell};

use super::{Operation, Request, background};
use crate::error::Outcome;
use crate::status::StatusOut;

/// A buffer for buffered sends.
#[derive(Clone)]
pub struct Attached {
    pub address: *mut u8,
    pub size: i64,
    pub outbox: Rc<Outbox>,
}

/// Buffered sends whose copies have not left yet, oldest first. It is done while it is empty.
#[derive(Default)]
pub struct Outbox {
    sends: RefCell<VecDeque<Request>>,
    /// How many have been taken out.
    gone: Cell<u64>,
    is_driven: Cell<bool>,
}

impl Outbox {
    pub fn add(self: &Rc<Self>, send: Request) {
        self.sends.borrow_mut().push_back(send);
        if !self.is_done() && !self.is_driven.replace(true) {
            background::adopt(self.clone());
        }
    }

    /// A request that ends when all that it holds now has left.
    pub fn flush(self: &Rc<Self>) -> Request {
        let last = self.gone.get() + self.sends.borrow().len() as u64;
        Request::of(Flush(self.clone(), last))
    }
}

impl Operation for Outbox {
    fn is_done(&self) -> bool {
        let mut sends = self.sends.borrow_mut();
        while let Some(send) = sends.pop_front_if(|it| it.is_done()) {
            // A send that has started cannot fail.
            _ = send.finish(StatusOut::IGNORE);
            self.gone.update(|gone| gone + 1);
            background::note_movement();
        }
        sends.is_empty()
    }

    /// Only the background asks, as it lets go.
    fn report(&self, _status: StatusOut) -> Outcome {
        self.is_driven.set(false);
        Ok(())
    }

    fn abandon(self: Rc<Self>) -> Outcome {
        Ok(())
    }

    fn is_owed(&self) -> bool {
        true
    }
}

/// Ends when so many sends have gone.
struct Flush(Rc<Outbox>, u64);

impl Operation for Flush {
    fn is_done(&self) -> bool {
        self.0.is_done() || self.0.gone.get() >= self.1
    }

    fn report(&self, status: StatusOut) -> Outcome {
        status.empty();
        Ok(())
    }

    fn abandon(self: Rc<Self>) -> Outcome {
        Ok(())
    }
}
