//! Strings. Fortran's have a length and end in blanks, and a peer's C may have less room for one.

use std::ptr::null_mut;

use moc_calls::abi::MPI_MAX_LIBRARY_VERSION_STRING;

use crate::Address;
use crate::argument::{elements, unless_null};
use crate::language::{Fortran, Language};

/// A string of Fortran's as C has it.
pub unsafe fn text(first: Address, length: usize, trims_start: bool) -> Vec<u8> {
    // SAFETY: see the crate.
    let mut text = &*unsafe { elements::<u8>(first, length as i64) };
    while let [rest @ .., b' '] = text {
        text = rest;
    }
    while let ([b' ', rest @ ..], true) = (text, trims_start) {
        text = rest;
    }
    [text, b"\0"].concat()
}

/// Room for the longest string that a call writes.
pub struct Room {
    place: Address,
    /// It holds no terminator until it is written.
    bytes: Vec<u8>,
}

impl Room {
    pub fn new(place: Address) -> Self {
        let bytes = vec![b' '; MPI_MAX_LIBRARY_VERSION_STRING as usize];
        Self { place, bytes }
    }

    pub fn pointer(&mut self) -> Address {
        unless_null(self.place, self.bytes.as_mut_ptr())
    }

    /// Copies as much as fits, if a string was written, and gives the rest of the program's room.
    unsafe fn store<'a>(&self, room: usize) -> Option<(i32, &'a mut [u8])> {
        let length = self.bytes.iter().position(|&it| it == 0)?.min(room);
        // SAFETY: see the crate.
        let (text, rest) = unsafe { elements(self.place, room as i64) }.split_at_mut(length);
        text.copy_from_slice(&self.bytes[..length]);
        Some((length as i32, rest))
    }

    /// Gives the length of the string, if there is one.
    pub unsafe fn store_for_c(&self, room: usize) -> Option<i32> {
        // SAFETY: see the crate. The terminator takes the byte that is kept back.
        unsafe {
            let (length, _) = self.store(room - 1)?;
            self.place.add(length as usize).write(0);
            Some(length)
        }
    }

    /// The same.
    pub unsafe fn store_for_fortran(&self, room: usize) -> Option<i32> {
        // SAFETY: see the crate.
        let (length, rest) = unsafe { self.store(room) }?;
        rest.fill(b' ');
        Some(length)
    }
}

/// The strings with which Fortran spawns processes, as C has them. Only the root's have a meaning.
#[derive(Default)]
pub struct Words {
    strings: Vec<Vec<u8>>,
    /// Each ends with null. The last is the argument.
    lists: Vec<Vec<Address>>,
}

impl Words {
    /// Adds a list of the strings at these places of an array, up to a blank one.
    unsafe fn add(&mut self, first: Address, length: usize, places: impl Iterator<Item = usize>) {
        // SAFETY: see the crate.
        let strings = places.map(|place| unsafe { text(first.add(place * length), length, true) });
        let mut strings: Vec<_> = strings.take_while(|it| it.len() > 1).collect();
        let list = strings.iter_mut().map(|it| it.as_mut_ptr());
        self.lists.push(list.chain([null_mut()]).collect());
        self.strings.extend(strings);
    }

    pub unsafe fn commands(first: Address, length: usize, is_root: bool, count: i32) -> Self {
        let mut words = Self::default();
        if is_root {
            // SAFETY: see the crate.
            unsafe { words.add(first, length, 0..count.max(0) as usize) };
            words.lists[0].resize(count.max(1) as usize, null_mut());
        }
        words
    }

    /// The arguments of each of `count` commands are a row of a matrix.
    pub unsafe fn argv(first: Address, length: usize, is_root: bool, count: i32) -> Self {
        let (mut words, count) = (Self::default(), count.max(0) as usize);
        if is_root && !Fortran::nullable(first).is_null() {
            for row in 0..count {
                // SAFETY: see the crate.
                unsafe { words.add(first, length, (row..).step_by(count)) };
            }
        }
        words
    }

    pub unsafe fn argvs(first: Address, length: usize, is_root: bool, count: i32) -> Self {
        // SAFETY: see the crate.
        let mut words = unsafe { Self::argv(first, length, is_root, count) };
        let rows: Vec<_> = (words.lists.iter_mut().map(|it| it.as_mut_ptr().cast())).collect();
        words.lists.extend((!rows.is_empty()).then_some(rows));
        words
    }

    pub fn pointer(&mut self) -> Address {
        (self.lists.last_mut()).map_or(null_mut(), |it| it.as_mut_ptr().cast())
    }
}
