//! Statuses.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use smallvec::SmallVec;

use crate::Address;
use crate::abi::Class;
use crate::argument::unless_null;
use crate::conversion::{Conversion, Unwritten, export_code};
use crate::language::Language;

/// The standard ABI's status, as `moc-capi` fills it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Standard {
    source: i32,
    tag: i32,
    error: i32,
    bytes: [u32; 2],
    flags: u32,
    unused: MaybeUninit<[i32; 2]>,
}

/// Where an ABI has each field, counted in integers.
#[derive(Clone, Copy)]
pub struct Layout {
    pub size: usize,
    /// The tag and the error follow it.
    source: usize,
    bytes: usize,
    /// Without a place of their own, the flags are the low bits of the upper half of the bytes.
    flags: Option<usize>,
}

const FLAG_BITS: u32 = 9;

impl Layout {
    pub const STANDARD: Self = Self::new(8, 0, 3, Some(5));
    pub const OPEN_MPI: Self = Self::new(6, 0, 4, Some(3));
    pub const MPICH: Self = Self::new(5, 2, 0, None);

    const fn new(size: usize, source: usize, bytes: usize, flags: Option<usize>) -> Self {
        Self {
            size,
            source,
            bytes,
            flags,
        }
    }

    #[inline]
    pub unsafe fn import(self, own: Address) -> Standard {
        // SAFETY: see the crate.
        let word = |place| unsafe { own.cast::<u32>().add(place).read() };
        let upper = word(self.bytes + 1);
        let (upper, flags) = match self.flags {
            Some(place) => (upper, word(place)),
            None => (upper >> FLAG_BITS, upper % (1 << FLAG_BITS)),
        };
        Standard {
            source: Class::Rank.import(word(self.source) as i32),
            tag: Class::Tag.import(word(self.source + 1) as i32),
            error: match word(self.source + 2) {
                0 => 0,
                code => Class::Error.import(code as i32),
            },
            bytes: [word(self.bytes), upper],
            flags,
            unused: MaybeUninit::uninit(),
        }
    }

    /// Leaves alone what is [`Unwritten`].
    #[inline]
    pub unsafe fn export(self, status: &Standard, own: Address) {
        // SAFETY: see the crate.
        let set = |place, word: u32| unsafe { own.cast::<u32>().add(place).write(word) };
        if status.source != i32::UNWRITTEN {
            set(self.source, Class::Rank.export(status.source) as u32);
            set(self.source + 1, Class::Tag.export(status.tag) as u32);
            set(self.bytes, status.bytes[0]);
            match self.flags {
                Some(place) => {
                    set(self.bytes + 1, status.bytes[1]);
                    set(place, status.flags);
                }
                None => set(self.bytes + 1, status.bytes[1] << FLAG_BITS | status.flags),
            }
        }
        if status.error != i32::UNWRITTEN {
            set(self.source + 2, export_code(status.error) as u32);
        }
    }
}

impl Standard {
    const UNWRITTEN: Self = Self {
        source: i32::UNWRITTEN,
        tag: 0,
        error: i32::UNWRITTEN,
        bytes: [0; 2],
        flags: 0,
        unused: MaybeUninit::uninit(),
    };
}

/// An argument that is one status.
pub struct Status<L> {
    place: Address,
    value: Standard,
    language: PhantomData<L>,
}

impl<L: Language> Status<L> {
    #[inline]
    pub fn write(place: Address) -> Self {
        Self {
            place: L::status_address(place),
            value: Standard::UNWRITTEN,
            language: PhantomData,
        }
    }

    #[inline]
    pub unsafe fn read(place: Address) -> Self {
        let mut status = Self::write(place);
        if !status.place.is_null() {
            // SAFETY: see the crate.
            status.value = unsafe { L::status().import(place) };
        }
        status
    }

    /// Setting a field keeps the program's error code, even one that has no meaning.
    pub unsafe fn readwrite(place: Address) -> Self {
        // SAFETY: see the crate.
        let mut status = unsafe { Self::read(place) };
        status.value.error = i32::UNWRITTEN;
        status
    }

    #[inline]
    pub fn pointer(&mut self) -> Address {
        unless_null(self.place, &raw mut self.value)
    }

    #[inline]
    pub unsafe fn store(&self) {
        if !self.place.is_null() {
            // SAFETY: see the crate.
            unsafe { L::status().export(&self.value, self.place) }
        }
    }
}

/// An array of statuses that a call writes.
pub struct Statuses<L> {
    first: Address,
    values: SmallVec<[Standard; 16]>,
    language: PhantomData<L>,
}

impl<L: Language> Statuses<L> {
    pub fn new(first: Address, count: i32) -> Self {
        let first = L::status_address(first);
        let count = if first.is_null() { 0 } else { count.max(0) };
        Self {
            first,
            values: SmallVec::from_elem(Standard::UNWRITTEN, count as usize),
            language: PhantomData,
        }
    }

    pub fn pointer(&mut self) -> Address {
        unless_null(self.first, self.values.as_mut_ptr())
    }

    pub unsafe fn store(&self) {
        let layout = L::status();
        for (index, status) in self.values.iter().enumerate() {
            // SAFETY: see the crate.
            unsafe {
                layout.export(
                    status,
                    self.first.add(index * layout.size * size_of::<i32>()),
                )
            }
        }
    }
}
