//! The program's own functions.

use alloc::boxed::Box;

use crate::p2p::{Engine, Transport};

/// Code of the program's. It may call MPI, or wait for a thread that does, so the only way to it
/// releases the library's lock. The caller holds no borrow of the library's state meanwhile.
pub struct Callback<F: ?Sized>(Box<F>);

impl<F: ?Sized> Callback<F> {
    pub fn new(functions: Box<F>) -> Self {
        Self(functions)
    }

    pub fn call<R>(&self, engine: &Engine<impl Transport>, call: impl FnOnce(&F) -> R) -> R {
        engine.unlocked(|| call(&self.0))
    }
}
