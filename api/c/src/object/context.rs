//! The contexts in which this rank receives.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use moc_calls::Problem;
use moc_runtime::Context;

use crate::error::{Error, Outcome};
use crate::state::Global;

/// A bit for each context.
pub struct ContextSet(Global<RefCell<Vec<u32>>>);

impl ContextSet {
    const fn new() -> Self {
        Self(Global(RefCell::new(Vec::new())))
    }

    pub fn has(&self, Context(number): Context) -> bool {
        (self.0.borrow().get(usize::from(number / 32)))
            .is_some_and(|it| it >> (number % 32) & 1 != 0)
    }

    #[inline(never)]
    pub fn set(&self, Context(number): Context, is_in: bool) {
        let (mut words, word, bit) = (self.0.borrow_mut(), usize::from(number / 32), number % 32);
        if words.len() <= word {
            words.resize(word + 1, 0);
        }
        words[word] = words[word] & !(1 << bit) | u32::from(is_in) << bit;
    }
}

static TAKEN: ContextSet = ContextSet::new();
static LAST_TAKEN: Global<Cell<u16>> = Global(Cell::new(Context::SELF.0));

/// Those whose communicator returned its errors when it was freed. Its requests still do.
pub static FREED_TOLERANT: ContextSet = ContextSet::new();

/// A context that is this rank's to receive in, until it is dropped.
pub struct Reserved(pub Context);

impl Reserved {
    /// Contexts are taken in turn, so a receive that outlives its communicator is long gone
    /// before the same one comes round again. A persistent request keeps its own reserved.
    pub fn take() -> Outcome<Self> {
        let context = (1..=Context::COUNT)
            .map(|step| Context((LAST_TAKEN.get() + step) % Context::COUNT))
            .find(|&it| it.0 > Context::SELF.0 && !TAKEN.has(it))
            .ok_or_else(|| Error::of(Problem::ContextsExhausted))?;
        TAKEN.set(context, true);
        LAST_TAKEN.set(context.0);
        Ok(Self(context))
    }
}

impl Drop for Reserved {
    fn drop(&mut self) {
        TAKEN.set(self.0, false);
    }
}
