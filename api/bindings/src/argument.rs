//! What an argument points to, in the standard ABI's form for the time of a call.
//!
//! The constructors are named after what the call does with it. A null pointer is passed on.

use std::ptr::null_mut;
use std::slice;

use smallvec::SmallVec;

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

/// An array, which is empty if it is null or its count is negative.
pub unsafe fn elements<'a, T>(first: Address, count: i64) -> &'a mut [T] {
    match usize::try_from(count) {
        // SAFETY: see the crate.
        Ok(count @ 1..) if !first.is_null() => unsafe {
            slice::from_raw_parts_mut(first.cast(), count)
        },
        _ => &mut [],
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
pub struct Slot<C: Conversion> {
    conversion: C,
    place: Address,
    value: C::Standard,
}

impl<C: Conversion> Slot<C> {
    #[inline]
    pub fn write(conversion: C, place: Address) -> Self {
        Self {
            conversion,
            place,
            value: Unwritten::UNWRITTEN,
        }
    }

    #[inline]
    pub unsafe fn read(conversion: C, place: Address) -> Self {
        let mut slot = Self::write(conversion, place);
        if !place.is_null() {
            // SAFETY: see the crate.
            slot.value = conversion.import(unsafe { read(place) });
        }
        slot
    }

    #[inline]
    pub unsafe fn readwrite(conversion: C, place: Address) -> Self {
        // SAFETY: see the crate.
        unsafe { Self::read(conversion, place) }
    }

    #[inline]
    pub fn pointer(&mut self) -> Address {
        unless_null(self.place, &raw mut self.value)
    }

    #[inline]
    pub fn values(&self) -> &[C::Standard] {
        slice::from_ref(&self.value)
    }

    #[inline]
    pub unsafe fn store(&self) {
        if self.value != Unwritten::UNWRITTEN {
            // SAFETY: see the crate. A value has come from the place, or has been written for it.
            unsafe { (self.place.cast::<C::Own>()).write(self.conversion.export(self.value)) }
        }
    }
}

pub struct Array<C: Conversion> {
    conversion: C,
    first: Address,
    values: SmallVec<[C::Standard; 32]>,
}

impl<C: Conversion> Array<C> {
    pub fn write(conversion: C, first: Address, count: impl Into<i64>) -> Self {
        let count = if first.is_null() {
            0
        } else {
            count.into().max(0)
        };
        Self {
            conversion,
            first,
            values: SmallVec::from_elem(Unwritten::UNWRITTEN, count as usize),
        }
    }

    pub unsafe fn read(conversion: C, first: Address, count: impl Into<i64>) -> Self {
        // SAFETY: see the crate.
        let own = unsafe { elements::<C::Own>(first, count.into()) };
        Self {
            conversion,
            first,
            values: own.iter().map(|it| conversion.import(*it)).collect(),
        }
    }

    pub unsafe fn readwrite(conversion: C, first: Address, count: impl Into<i64>) -> Self {
        // SAFETY: see the crate.
        unsafe { Self::read(conversion, first, count) }
    }

    pub fn pointer(&mut self) -> Address {
        unless_null(self.first, self.values.as_mut_ptr())
    }

    pub fn values(&self) -> &[C::Standard] {
        &self.values
    }

    pub unsafe fn store(&self) {
        for (index, &value) in self.values.iter().enumerate() {
            if value != Unwritten::UNWRITTEN {
                // SAFETY: see the crate.
                unsafe {
                    (self.first.cast::<C::Own>().add(index)).write(self.conversion.export(value))
                }
            }
        }
    }
}
