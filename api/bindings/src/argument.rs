//! What an argument points to, in the standard ABI's form for the time of a call.
//!
//! The constructors are named after what the call does with it first. A null pointer is passed on.
//! The room is apart from the rest, which can then stay in registers during the call.

use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::slice;

use crate::Address;
use crate::conversion::{Conversion, Unwritten};

#[inline]
pub unsafe fn read<T>(place: Address) -> T {
    // SAFETY: see the crate.
    unsafe { place.cast::<T>().read() }
}

/// Writes nothing to null, which is also an optional argument that is absent.
#[inline]
pub unsafe fn write<T>(place: Address, value: T) {
    if !place.is_null() {
        // SAFETY: see the crate.
        unsafe { place.cast::<T>().write(value) }
    }
}

/// An array is empty if it is null or its count is negative.
#[inline]
pub fn length(first: Address, count: i64) -> usize {
    if first.is_null() {
        0
    } else {
        count.max(0) as usize
    }
}

pub unsafe fn elements<'a, T>(first: Address, count: i64) -> &'a mut [T] {
    match length(first, count) {
        0 => &mut [],
        // SAFETY: see the crate.
        length => unsafe { slice::from_raw_parts_mut(first.cast(), length) },
    }
}

/// What to pass for the program's `place`, given its stand-in.
#[inline]
pub fn unless_null<T>(place: Address, stand_in: *mut T) -> Address {
    if place.is_null() {
        null_mut()
    } else {
        stand_in.cast()
    }
}

/// One value.
pub struct Slot<'a, C: Conversion> {
    conversion: C,
    own: *mut C::Own,
    value: &'a mut C::Standard,
}

impl<'a, C: Conversion> Slot<'a, C> {
    #[inline]
    pub fn write(room: &'a mut MaybeUninit<C::Standard>, conversion: C, place: Address) -> Self {
        Self {
            conversion,
            own: place.cast(),
            value: room.write(Unwritten::UNWRITTEN),
        }
    }

    #[inline]
    pub unsafe fn read(
        room: &'a mut MaybeUninit<C::Standard>,
        conversion: C,
        place: Address,
    ) -> Self {
        let own = place.cast::<C::Own>();
        // SAFETY: see the crate.
        let value = unsafe { own.as_ref() }.map(|it| conversion.import(*it));
        Self {
            conversion,
            own,
            value: room.write(value.unwrap_or(Unwritten::UNWRITTEN)),
        }
    }

    #[inline]
    pub fn pointer(&mut self) -> Address {
        unless_null(self.own.cast(), self.value)
    }

    #[inline]
    pub fn values(&self) -> &[C::Standard] {
        slice::from_ref(self.value)
    }

    #[inline]
    pub unsafe fn store(&self) {
        if *self.value != Unwritten::UNWRITTEN {
            // SAFETY: see the crate. A value has come from the place, or has been written for it.
            unsafe { self.own.write(self.conversion.export(*self.value)) }
        }
    }
}

/// Room for an array, which is on the stack if that is short. It is made where it stays.
pub struct Scratch<T> {
    short: [MaybeUninit<T>; 32],
    long: Vec<T>,
}

impl<T: Copy> Scratch<T> {
    #[inline]
    pub fn new() -> Self {
        Self {
            short: [const { MaybeUninit::uninit() }; _],
            long: Vec::new(),
        }
    }

    #[inline]
    pub fn fill(&mut self, count: usize, value: impl Fn(usize) -> T) -> &mut [T] {
        let room = match self.short.get_mut(..count) {
            Some(room) => room,
            None => Self::reserve(&mut self.long, count),
        };
        for (index, place) in room.iter_mut().enumerate() {
            place.write(value(index));
        }
        // SAFETY: all of it has just been written.
        unsafe { room.assume_init_mut() }
    }

    #[cold]
    fn reserve(long: &mut Vec<T>, count: usize) -> &mut [MaybeUninit<T>] {
        long.reserve_exact(count);
        &mut long.spare_capacity_mut()[..count]
    }
}

pub struct Array<'a, C: Conversion> {
    conversion: C,
    own: *mut C::Own,
    values: &'a mut [C::Standard],
}

impl<'a, C: Conversion> Array<'a, C> {
    #[inline]
    pub fn write(
        room: &'a mut Scratch<C::Standard>,
        conversion: C,
        first: Address,
        count: i64,
    ) -> Self {
        Self {
            conversion,
            own: first.cast(),
            values: room.fill(length(first, count), |_| Unwritten::UNWRITTEN),
        }
    }

    #[inline]
    pub unsafe fn read(
        room: &'a mut Scratch<C::Standard>,
        conversion: C,
        first: Address,
        count: i64,
    ) -> Self {
        let own = first.cast::<C::Own>();
        // SAFETY: see the crate.
        let value = |index| conversion.import(unsafe { own.add(index).read() });
        Self {
            conversion,
            own,
            values: room.fill(length(first, count), value),
        }
    }

    #[inline]
    pub fn pointer(&mut self) -> Address {
        unless_null(self.own.cast(), self.values.as_mut_ptr())
    }

    #[inline]
    pub fn values(&self) -> &[C::Standard] {
        self.values
    }

    #[inline]
    pub unsafe fn store(&self) {
        for (index, &value) in self.values.iter().enumerate() {
            if value != Unwritten::UNWRITTEN {
                // SAFETY: see the crate.
                unsafe { self.own.add(index).write(self.conversion.export(value)) }
            }
        }
    }
}
