//! Numbers that must not be mistaken for one another.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};

use serde::Serialize;

/// A moment or a duration, in cycles of the core clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Cycles(pub u64);

/// An address in a local store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct LsAddr(pub u32);

/// An effective address: one in the address space that the PPU and all DMA share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EffAddr(pub u64);

/// An SPE's number, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpeId(pub usize);

impl Cycles {
    /// Later than anything that will happen.
    pub(crate) const NEVER: Cycles = Cycles(u64::MAX);
}

impl From<u32> for Cycles {
    fn from(cycles: u32) -> Cycles {
        Cycles(cycles.into())
    }
}

impl<T: Into<Cycles>> Add<T> for Cycles {
    type Output = Cycles;

    fn add(self, duration: T) -> Cycles {
        Cycles(self.0.saturating_add(duration.into().0))
    }
}

impl<T: Into<Cycles>> AddAssign<T> for Cycles {
    fn add_assign(&mut self, duration: T) {
        *self = *self + duration;
    }
}

/// The time since `earlier`, or zero if that is still to come.
impl Sub for Cycles {
    type Output = Cycles;

    fn sub(self, earlier: Cycles) -> Cycles {
        Cycles(self.0.saturating_sub(earlier.0))
    }
}

macro_rules! addresses {
    ($($address:ident $bytes:ty),*) => {$(
        impl Add<$bytes> for $address {
            type Output = $address;

            fn add(self, bytes: $bytes) -> $address {
                $address(self.0.wrapping_add(bytes))
            }
        }

        impl Sub for $address {
            type Output = $bytes;

            fn sub(self, base: $address) -> $bytes {
                self.0.wrapping_sub(base.0)
            }
        }

        impl fmt::Display for $address {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "{:#x}", self.0)
            }
        }
    )*};
}
addresses!(LsAddr u32, EffAddr u64);
