//! The forms that elements have outside this machine's memory.

use crate::types::Element;
use crate::types::long_double::{self, LongDouble};

/// How elements are written as bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// As in this machine's memory.
    Native,
    /// As in an SPE's: big-endian, with a `long` of four bytes and `double` for `long double`.
    Spe,
    /// MPI's `external32`: the same, but `long double` is binary128, an `MPI_Aint` has eight bytes,
    /// a `wchar_t` has two, and pairs have no padding.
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
            (Self::Spe, Element::Aint, _) => 4,
            (Self::External32, Element::Aint, _) => 8,
            (Self::External32, Element::WideChar, _) => 2,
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
                _ if from.len() == to.len() => reorder(from, to),
                _ => {
                    let mut big_endian = [0; 8];
                    reorder(from, &mut big_endian[..from.len()]);
                    overflowed |= resize(scalar, &big_endian[..from.len()], to);
                }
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
                Element::LongDouble => {
                    let value = match self {
                        Self::Spe => long_double::from_double(f64::from_be_bytes(array(from))),
                        _ => long_double::from_binary128(u128::from_be_bytes(array(from))),
                    };
                    // SAFETY: the slice has the size of a `long double`.
                    unsafe { to.as_mut_ptr().cast::<LongDouble>().write_unaligned(value) };
                }
                _ if from.len() == to.len() => reorder(from, to),
                _ => {
                    let mut big_endian = [0; 8];
                    resize(scalar, from, &mut big_endian[..to.len()]);
                    reorder(&big_endian[..to.len()], to);
                }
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

/// Copies a big-endian integer to one of another size, and says whether it did not fit.
fn resize(scalar: Element, from: &[u8], to: &mut [u8]) -> bool {
    let is_signed = matches!(scalar, Element::Long | Element::Aint);
    let extension = |bytes: &[u8]| {
        if is_signed && bytes[0] >= 0x80 {
            0xff
        } else {
            0
        }
    };
    let common = from.len().min(to.len());
    let (lost, kept) = from.split_at(from.len() - common);
    let (added, copy) = to.split_at_mut(to.len() - common);
    added.fill(extension(from));
    copy.copy_from_slice(kept);
    lost.iter().any(|&byte| byte != extension(kept))
}

fn reorder(from: &[u8], to: &mut [u8]) {
    match from.len() {
        8 => to.copy_from_slice(&u64::from_ne_bytes(array(from)).to_be_bytes()),
        4 => to.copy_from_slice(&u32::from_ne_bytes(array(from)).to_be_bytes()),
        2 => to.copy_from_slice(&u16::from_ne_bytes(array(from)).to_be_bytes()),
        _ => to.copy_from_slice(from),
    }
}
