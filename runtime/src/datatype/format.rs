//! The forms that elements have outside this machine's memory.

use core::ffi::c_long;

use crate::Element;
use crate::long_double::{self, LongDouble};

/// How elements are written as bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// As in this machine's memory.
    Native,
    /// As in an SPE's: big-endian, with a `long` of four bytes and `double` for `long double`.
    Spe,
    /// MPI's `external32`: the same, but `long double` is binary128 and pairs have no padding.
    External32,
}

/// The numbers in an element. In memory, a second one starts in the middle.
fn scalars(element: Element) -> (Element, Option<Element>) {
    match element {
        Element::ComplexF32 => (Element::F32, Some(Element::F32)),
        Element::ComplexF64 => (Element::F64, Some(Element::F64)),
        Element::ComplexLongDouble => (Element::LongDouble, Some(Element::LongDouble)),
        _ => element
            .located_value()
            .map_or((element, None), |value| (value, Some(Element::I32))),
    }
}

impl Format {
    /// The bytes that an element takes.
    pub fn size(self, element: Element) -> usize {
        match (self, element, scalars(element)) {
            (Self::Native, ..) => element.size(),
            (_, Element::Long | Element::UnsignedLong, _) => 4,
            (Self::Spe, Element::LongDouble, _) => 8,
            (Self::External32, Element::LongDouble, _) => 16,
            (.., (_, None)) => element.size(),
            (Self::Spe, _, (a, Some(b))) => 2 * self.size(a).max(self.size(b)),
            (Self::External32, _, (a, Some(b))) => self.size(a) + self.size(b),
        }
    }

    /// Writes as many whole elements as both slices hold, and says whether an integer did not fit.
    pub fn encode(self, element: Element, native: &[u8], encoded: &mut [u8]) -> bool {
        let mut overflowed = false;
        self.for_each_scalar(element, native.len(), encoded.len(), |scalar, from, to| {
            let (from, to) = (
                &native[from..][..scalar.size()],
                &mut encoded[to..][..self.size(scalar)],
            );
            match scalar {
                Element::Long | Element::UnsignedLong => {
                    let value = c_long::from_ne_bytes(array(from));
                    to.copy_from_slice(&(value as u32).to_be_bytes());
                    overflowed |= widen(scalar, to) != value;
                }
                Element::LongDouble => {
                    // SAFETY: the slice has the size of a `long double`, which may hold any bytes.
                    let value = unsafe { from.as_ptr().cast::<LongDouble>().read_unaligned() };
                    match self {
                        Self::Spe => {
                            to.copy_from_slice(&long_double::to_double(value).to_be_bytes())
                        }
                        _ => to.copy_from_slice(&long_double::to_binary128(value).to_be_bytes()),
                    }
                }
                _ => reorder(from, to),
            }
        });
        overflowed
    }

    /// Reads as many whole elements as both slices hold.
    pub fn decode(self, element: Element, encoded: &[u8], native: &mut [u8]) {
        self.for_each_scalar(element, native.len(), encoded.len(), |scalar, to, from| {
            let (from, to) = (
                &encoded[from..][..self.size(scalar)],
                &mut native[to..][..scalar.size()],
            );
            match scalar {
                Element::Long | Element::UnsignedLong => {
                    to.copy_from_slice(&widen(scalar, from).to_ne_bytes());
                }
                Element::LongDouble => {
                    let value = match self {
                        Self::Spe => long_double::from_double(f64::from_be_bytes(array(from))),
                        _ => long_double::from_binary128(u128::from_be_bytes(array(from))),
                    };
                    // SAFETY: the slice has the size of a `long double`.
                    unsafe { to.as_mut_ptr().cast::<LongDouble>().write_unaligned(value) };
                }
                _ => reorder(from, to),
            }
        });
    }

    /// Visits each number with its offsets in memory and in this format, which is not the native one.
    #[inline(always)]
    fn for_each_scalar(
        self,
        element: Element,
        native_bytes: usize,
        encoded_bytes: usize,
        mut visit: impl FnMut(Element, usize, usize),
    ) {
        let (native, encoded) = (element.size(), self.size(element));
        let (first, second) = scalars(element);
        let gap = if self == Self::Spe {
            encoded / 2
        } else {
            self.size(first)
        };
        let parts = [
            Some((first, 0, 0)),
            second.map(|second| (second, native / 2, gap)),
        ];
        for index in 0..(native_bytes / native).min(encoded_bytes / encoded) {
            for &(scalar, in_memory, in_format) in parts.iter().flatten() {
                visit(
                    scalar,
                    index * native + in_memory,
                    index * encoded + in_format,
                );
            }
        }
    }
}

fn array<const N: usize>(bytes: &[u8]) -> [u8; N] {
    core::array::from_fn(|index| bytes[index])
}

fn widen(scalar: Element, encoded: &[u8]) -> c_long {
    let value = u32::from_be_bytes(array(encoded));
    if scalar == Element::Long {
        value as i32 as c_long
    } else {
        value as c_long
    }
}

fn reorder(from: &[u8], to: &mut [u8]) {
    match from.len() {
        8 => to.copy_from_slice(&u64::from_ne_bytes(array(from)).to_be_bytes()),
        4 => to.copy_from_slice(&u32::from_ne_bytes(array(from)).to_be_bytes()),
        2 => to.copy_from_slice(&u16::from_ne_bytes(array(from)).to_be_bytes()),
        _ => to.copy_from_slice(from),
    }
}
