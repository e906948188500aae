//! Statuses.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use crate::Address;
use crate::abi::Class;
use crate::argument::{Scratch, length, unless_null};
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
pub struct Layout {
    pub size: usize,
    /// The tag and the error follow it.
    source: usize,
    bytes: usize,
    /// Without a place of their own, the flags share one with the upper half of the bytes.
    flags: Option<usize>,
}

/// MPICH has one bit for the flags, which is enough but for a probed message. The upper half of that
/// one's bytes is short, so this prefix marks a word in which the flags have nine.
const PROBED: u32 = 0x7fe << 21;
const FLAG_BITS: u32 = 9;

#[inline]
fn merge(upper: u32, flags: u32) -> u32 {
    match flags {
        0 | 1 => upper << 1 | flags,
        _ => PROBED | upper << FLAG_BITS | flags,
    }
}

fn separate(word: u32) -> (u32, u32) {
    match word ^ PROBED {
        rest if rest < 1 << 21 => (rest >> FLAG_BITS, rest % (1 << FLAG_BITS)),
        _ => (word >> 1, word & 1),
    }
}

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
    pub unsafe fn import(&self, own: Address) -> Standard {
        // SAFETY: see the crate.
        let word = |place| unsafe { own.cast::<u32>().add(place).read() };
        let upper = word(self.bytes + 1);
        let (upper, flags) = match self.flags {
            Some(place) => (upper, word(place)),
            None => separate(upper),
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
    pub unsafe fn export(&self, status: &Standard, own: Address) {
        // SAFETY: see the crate.
        unsafe {
            if (status.source | status.tag) >= 0 && status.error == i32::UNWRITTEN {
                self.set(status, status.source, status.tag, own);
            } else {
                self.export_unusual(status, own);
            }
        }
    }

    /// For a status that has a constant or an error in it, or was not written.
    #[cold]
    #[inline(never)]
    unsafe fn export_unusual(&self, status: &Standard, own: Address) {
        // SAFETY: see the crate.
        unsafe {
            if status.source != i32::UNWRITTEN {
                let source = Class::Rank.export(status.source);
                self.set(status, source, Class::Tag.export(status.tag), own);
            }
            if status.error != i32::UNWRITTEN {
                (own.cast::<i32>().add(self.source + 2)).write(export_code(status.error));
            }
        }
    }

    #[inline]
    unsafe fn set(&self, status: &Standard, source: i32, tag: i32, own: Address) {
        let [lower, upper] = status.bytes;
        // SAFETY: see the crate.
        unsafe {
            let at = |place| own.cast::<u32>().add(place);
            at(self.source).cast::<[i32; 2]>().write([source, tag]);
            match self.flags {
                Some(place) => {
                    at(self.bytes).cast::<[u32; 2]>().write(status.bytes);
                    at(place).write(status.flags);
                }
                None => at(self.bytes)
                    .cast::<[u32; 2]>()
                    .write([lower, merge(upper, status.flags)]),
            }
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
pub struct Status<'a, L> {
    place: Address,
    value: &'a mut Standard,
    language: PhantomData<L>,
}

impl<'a, L: Language> Status<'a, L> {
    #[inline]
    pub fn write(room: &'a mut MaybeUninit<Standard>, place: Address) -> Self {
        Self {
            place: L::status_address(place),
            value: room.write(Standard::UNWRITTEN),
            language: PhantomData,
        }
    }

    #[inline]
    pub unsafe fn read(room: &'a mut MaybeUninit<Standard>, place: Address) -> Self {
        let status = Self::write(room, place);
        if !status.place.is_null() {
            // SAFETY: see the crate.
            *status.value = unsafe { L::status().import(place) };
        }
        status
    }

    /// Setting a field keeps the program's error code, even one that has no meaning.
    pub unsafe fn update(room: &'a mut MaybeUninit<Standard>, place: Address) -> Self {
        // SAFETY: see the crate.
        let status = unsafe { Self::read(room, place) };
        status.value.error = i32::UNWRITTEN;
        status
    }

    #[inline]
    pub fn pointer(&mut self) -> Address {
        unless_null(self.place, self.value)
    }

    #[inline]
    pub unsafe fn store(&self) {
        if !self.place.is_null() {
            // SAFETY: see the crate.
            unsafe { L::status().export(self.value, self.place) }
        }
    }
}

/// An array of statuses that a call writes.
pub struct Statuses<'a, L> {
    first: Address,
    values: &'a mut [Standard],
    language: PhantomData<L>,
}

impl<'a, L: Language> Statuses<'a, L> {
    #[inline]
    pub fn new(room: &'a mut Scratch<Standard>, first: Address, count: i64) -> Self {
        let first = L::status_address(first);
        Self {
            first,
            values: room.fill(length(first, count), |_| Standard::UNWRITTEN),
            language: PhantomData,
        }
    }

    #[inline]
    pub fn pointer(&mut self) -> Address {
        unless_null(self.first, self.values.as_mut_ptr())
    }

    #[inline]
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
