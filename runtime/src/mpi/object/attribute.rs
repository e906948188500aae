//! Attributes of communicators, datatypes and windows, and their keys.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use crate::mpi::base::callback::Callback;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::{Handle, Handled, Kind};
use crate::p2p::{Engine, Transport};

/// What the program does when an object with an attribute is duplicated, or loses it.
pub trait AttributeFunctions {
    /// The value that the duplicate gets, if any.
    fn copy(&self, object: Handle, key: i32, value: *mut u8) -> Outcome<Option<*mut u8>>;
    fn delete(&self, object: Handle, key: i32, value: *mut u8) -> Outcome;
}

/// The kind of object that a key is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Comm,
    Datatype,
    Window,
}

pub struct Key {
    pub number: i32,
    pub owner: Owner,
    pub functions: Callback<dyn AttributeFunctions>,
    /// A freed key keeps its number while attributes have it.
    pub is_freed: Cell<bool>,
}

impl Handled for Rc<Key> {
    const KIND: Kind = Kind::Keyval;
}

/// An object's attributes, oldest first. A program's callback may change them at any time.
#[derive(Default)]
pub struct Attributes(RefCell<Vec<(Rc<Key>, *mut u8)>>);

impl Attributes {
    pub fn get(&self, key: &Key) -> Option<*mut u8> {
        self.0
            .borrow()
            .iter()
            .find(|it| it.0.number == key.number)
            .map(|it| it.1)
    }

    pub fn set(
        &self,
        engine: &Engine<impl Transport>,
        object: Handle,
        key: Rc<Key>,
        value: *mut u8,
    ) -> Outcome {
        self.delete(engine, object, &key)?;
        self.0.borrow_mut().push((key, value));
        Ok(())
    }

    /// The attribute stays if its callback fails.
    pub fn delete(&self, engine: &Engine<impl Transport>, object: Handle, key: &Key) -> Outcome {
        if let Some(value) = self.get(key) {
            key.functions
                .call(engine, |it| it.delete(object, key.number, value))?;
            self.0.borrow_mut().retain(|it| it.0.number != key.number);
        }
        Ok(())
    }

    /// Deletes them all, the newest first.
    pub fn clear(&self, engine: &Engine<impl Transport>, object: Handle) -> Outcome {
        let newest = || self.0.borrow().last().map(|it| it.0.clone());
        while let Some(key) = newest() {
            self.delete(engine, object, &key)?;
        }
        Ok(())
    }

    /// Gives a duplicate of the object the attributes that their callbacks want it to have.
    pub fn copy_to(
        &self,
        engine: &Engine<impl Transport>,
        object: Handle,
        duplicate: &Self,
    ) -> Outcome {
        let attributes = self.0.borrow().clone();
        for (key, value) in attributes {
            if let Some(copy) = key
                .functions
                .call(engine, |it| it.copy(object, key.number, value))?
            {
                duplicate.0.borrow_mut().push((key, copy));
            }
        }
        Ok(())
    }
}
