//! Attributes of communicators and datatypes, and their keys.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ffi::c_int;
use core::mem::transmute;
use core::ptr::null_mut;

use moc_calls::Problem;

use crate::error::{Error, Outcome};
use crate::handle::{Handle, Kind, Table};

type CopyFunction =
    unsafe extern "C" fn(Handle, c_int, *mut u8, *mut u8, *mut *mut u8, *mut c_int) -> c_int;
type DeleteFunction = unsafe extern "C" fn(Handle, c_int, *mut u8, *mut u8) -> c_int;

/// The kind of object that a key is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Comm,
    Datatype,
}

pub struct Key {
    number: c_int,
    owner: Owner,
    /// The program's functions. Null does nothing, and 1 copies the value as it is.
    copy: *mut u8,
    delete: *mut u8,
    state: *mut u8,
    /// A freed key keeps its number while attributes have it.
    is_freed: Cell<bool>,
}

static KEYS: Table<Rc<Key>> = Table::new(Kind::Keyval);

impl Key {
    /// Returns its number.
    pub fn create(owner: Owner, copy: *mut u8, delete: *mut u8, state: *mut u8) -> c_int {
        if let Some(unused) = KEYS.find(|key| key.is_freed.get() && Rc::strong_count(key) == 1) {
            KEYS.remove(unused);
        }
        let key = |Handle(number)| Self {
            number: number as c_int,
            owner,
            copy,
            delete,
            state,
            is_freed: Cell::new(false),
        };
        KEYS.insert_with(|handle| Rc::new(key(handle))).0 as c_int
    }

    pub fn find(number: c_int, owner: Owner) -> Outcome<Rc<Self>> {
        let is_live = |key: &Rc<Self>| {
            key.owner == owner && (!key.is_freed.get() || Rc::strong_count(key) > 2)
        };
        KEYS.get(Handle(number as usize))
            .filter(is_live)
            .ok_or_else(|| Error::with(Problem::BadKeyval, number as isize, 0))
    }

    pub fn free(&self) {
        self.is_freed.set(true);
    }

    fn copy(&self, object: Handle, value: *mut u8) -> Outcome<Option<*mut u8>> {
        let (mut copy, mut flag) = (null_mut(), 0);
        match self.copy.addr() {
            0 => {}
            1 => (copy, flag) = (value, 1),
            // SAFETY: the program has passed a function of this type.
            _ => Error::raised(unsafe {
                transmute::<*mut u8, CopyFunction>(self.copy)(
                    object,
                    self.number,
                    self.state,
                    value,
                    &mut copy,
                    &mut flag,
                )
            })?,
        }
        Ok((flag != 0).then_some(copy))
    }

    fn delete(&self, object: Handle, value: *mut u8) -> Outcome {
        // SAFETY: the program has passed null or a function of this type.
        unsafe {
            let function = transmute::<*mut u8, Option<DeleteFunction>>(self.delete);
            function.map_or(Ok(()), |delete| {
                Error::raised(delete(object, self.number, value, self.state))
            })
        }
    }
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

    pub fn set(&self, object: Handle, key: Rc<Key>, value: *mut u8) -> Outcome {
        self.delete(object, &key)?;
        self.0.borrow_mut().push((key, value));
        Ok(())
    }

    /// The attribute stays if its callback fails.
    pub fn delete(&self, object: Handle, key: &Key) -> Outcome {
        if let Some(value) = self.get(key) {
            key.delete(object, value)?;
            self.0.borrow_mut().retain(|it| it.0.number != key.number);
        }
        Ok(())
    }

    /// Deletes them all, the newest first.
    pub fn clear(&self, object: Handle) -> Outcome {
        let newest = || self.0.borrow().last().map(|it| it.0.clone());
        while let Some(key) = newest() {
            self.delete(object, &key)?;
        }
        Ok(())
    }

    /// Gives a duplicate of the object the attributes that their callbacks want it to have.
    pub fn copy_to(&self, object: Handle, duplicate: &Self) -> Outcome {
        let attributes = self.0.borrow().clone();
        for (key, value) in attributes {
            if let Some(copy) = key.copy(object, value)? {
                duplicate.0.borrow_mut().push((key, copy));
            }
        }
        Ok(())
    }
}
