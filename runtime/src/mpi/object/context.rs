//! The contexts in which this rank receives.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use moc_calls::Problem;

use crate::mpi::base::error::{Error, Outcome};
use crate::types::Context;

#[derive(Default)]
pub struct Contexts {
    /// A bit for each context that is reserved.
    reserved: RefCell<Vec<u32>>,
    last: Cell<u16>,
}

impl Contexts {
    fn is_reserved(&self, number: u16) -> bool {
        let words = self.reserved.borrow();
        words
            .get(usize::from(number / 32))
            .is_some_and(|it| it >> (number % 32) & 1 != 0)
    }

    #[inline(never)]
    fn flip(&self, number: u16) {
        let (mut words, word) = (self.reserved.borrow_mut(), usize::from(number / 32));
        if words.len() <= word {
            words.push(0);
        }
        words[word] ^= 1 << (number % 32);
    }

    /// Contexts are taken in turn, so that a message which nobody received on a freed communicator
    /// does not at once meet a new one. The parent's is the last to go.
    pub fn reserve(self: Rc<Self>) -> Outcome<Reserved> {
        let number = (1..=Context::COUNT)
            .map(|step| (self.last.get() + step) % Context::COUNT)
            .find(|&it| it > Context::PARENT.0 && !self.is_reserved(it))
            .or(self
                .is_parent_free()
                .then_some(Context::PARENT.0)
                .filter(|_| cfg!(not(spu))))
            .ok_or_else(|| Error::of(Problem::ContextsExhausted))?;
        self.flip(number);
        self.last.set(number);
        Ok(Reserved(number, self))
    }

    pub fn is_parent_free(&self) -> bool {
        !self.is_reserved(Context::PARENT.0)
    }

    /// Reserves [`Context::PARENT`], which is free.
    pub fn reserve_for_parent(self: Rc<Self>) -> Reserved {
        self.flip(Context::PARENT.0);
        Reserved(Context::PARENT.0, self)
    }
}

/// A context that is this rank's to receive in, until it is dropped.
pub struct Reserved(u16, Rc<Contexts>);

impl Reserved {
    pub fn context(&self) -> Context {
        Context(self.0)
    }
}

impl Drop for Reserved {
    fn drop(&mut self) {
        self.1.flip(self.0);
    }
}
