//! The forms that elements have outside this machine's memory.

use alloc::vec;
use alloc::vec::Vec;
use core::slice;

use crate::types::long_double::{LongDouble, from_binary128, to_binary128};
use crate::types::{Element, Error};

/// How elements are written as bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// As in this machine's memory.
    Native,
    /// As in an SPE's: big-endian, with a `long` of four bytes and `double` for `long double`.
    Spe,
    /// MPI's `external32`: the same, but `long double` is binary128, an `MPI_Aint` has eight bytes,
    /// and a `wchar_t` has two.
    External32,
}

/// What a conversion has done to the values. The worst comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    Rounded,
    /// One was out of the range of its new type.
    Overflow,
}

impl Fit {
    /// That of a real, as binary128 before and after. It may become neither zero nor infinite.
    fn of_real(before: u128, after: u128) -> Self {
        let class = |bits: u128| (bits << 1 == 0, bits << 1 >> 113 == 0x7fff);
        match () {
            _ if before == after => Self::Exact,
            _ if class(before) == class(after) => Self::Rounded,
            _ => Self::Overflow,
        }
    }

    pub fn outcome(self) -> Result<(), Error> {
        match self {
            Self::Overflow => Err(Error::Overflow),
            _ => Ok(()),
        }
    }
}

impl Format {
    /// The bytes that an element takes.
    pub fn size(self, element: Element) -> usize {
        match (self, element, element.scalars()) {
            (Self::Native, ..) => element.size(),
            (_, Element::Long | Element::UnsignedLong, _) => 4,
            (Self::Spe, Element::Aint, _) => 4,
            (Self::External32, Element::Aint, _) => 8,
            (Self::External32, Element::WideChar, _) => 2,
            (Self::Spe, Element::LongDouble, _) => 8,
            (Self::External32, Element::LongDouble, _) => 16,
            (.., None) => element.size(),
            (.., Some([a, b])) => 2 * self.size(a).max(self.size(b)),
        }
    }

    /// The whole elements of an array in this format, which is not the native one.
    pub fn encoded(self, element: Element, native: &[u8]) -> (Vec<u8>, Fit) {
        let mut encoded = vec![0; native.len() / element.size() * self.size(element)];
        let fit = self.encode(element, native, &mut encoded);
        (encoded, fit)
    }

    /// The other way.
    pub fn decoded(self, element: Element, encoded: &[u8]) -> (Vec<u8>, Fit) {
        let mut native = vec![0; encoded.len() / self.size(element) * element.size()];
        let fit = self.decode(element, encoded, &mut native);
        (native, fit)
    }

    /// Writes as many whole elements as both slices hold.
    #[allow(
        clippy::useless_conversion,
        reason = "an SPE's `long double` is `double`"
    )]
    pub(super) fn encode(self, element: Element, native: &[u8], encoded: &mut [u8]) -> Fit {
        self.for_each_scalar(element, native.len(), encoded.len(), |scalar, from, to| {
            let from = &native[from..][..scalar.size()];
            let to = &mut encoded[to..][..self.size(scalar)];
            if scalar != Element::LongDouble {
                if from.len() == to.len() {
                    return reorder(from, to);
                }
                let mut big_endian = [0; 8];
                reorder(from, &mut big_endian[..from.len()]);
                return resize(scalar, &big_endian[..from.len()], to);
            }
            // SAFETY: the slice has the size of a `long double`, which may hold any bytes.
            let value = unsafe { from.as_ptr().cast::<LongDouble>().read_unaligned() };
            if self == Self::External32 {
                to.copy_from_slice(&to_binary128(value).to_be_bytes());
                return Fit::Exact;
            }
            let double = f64::from(value);
            to.copy_from_slice(&double.to_be_bytes());
            Fit::of_real(to_binary128(value), to_binary128(double.into()))
        })
    }

    /// Reads as many whole elements as both slices hold.
    #[allow(
        clippy::useless_conversion,
        reason = "an SPE's `long double` is `double`"
    )]
    pub(super) fn decode(self, element: Element, encoded: &[u8], native: &mut [u8]) -> Fit {
        self.for_each_scalar(element, native.len(), encoded.len(), |scalar, to, from| {
            let from = &encoded[from..][..self.size(scalar)];
            let to = &mut native[to..][..scalar.size()];
            if scalar != Element::LongDouble {
                if from.len() == to.len() {
                    return reorder(from, to);
                }
                let mut big_endian = [0; 8];
                let fit = resize(scalar, from, &mut big_endian[..to.len()]);
                reorder(&big_endian[..to.len()], to);
                return fit;
            }
            let (value, fit) = match self {
                Self::Spe => (f64::from_be_bytes(array(from)).into(), Fit::Exact),
                _ => {
                    let bits = u128::from_be_bytes(array(from));
                    let value = from_binary128(bits);
                    (value, Fit::of_real(bits, to_binary128(value)))
                }
            };
            // SAFETY: the slice has the size of a `long double`.
            unsafe { to.as_mut_ptr().cast::<LongDouble>().write_unaligned(value) };
            fit
        })
    }

    /// Converts each number, given its offsets in memory and in this format.
    #[inline(always)]
    fn for_each_scalar(
        self,
        element: Element,
        native_bytes: usize,
        encoded_bytes: usize,
        mut convert: impl FnMut(Element, usize, usize) -> Fit,
    ) -> Fit {
        let (native, encoded) = (element.size(), self.size(element));
        let (scalars, mut fit) = (element.scalars(), Fit::Exact);
        let scalars = scalars.as_ref().map_or(slice::from_ref(&element), |it| it);
        for index in 0..(native_bytes / native).min(encoded_bytes / encoded) {
            for (half, &scalar) in scalars.iter().enumerate() {
                let halves = 2 * index + half;
                fit = fit.max(convert(scalar, halves * native / 2, halves * encoded / 2));
            }
        }
        fit
    }
}

fn array<const N: usize>(bytes: &[u8]) -> [u8; N] {
    core::array::from_fn(|index| bytes[index])
}

/// Copies a big-endian integer to one of another size.
fn resize(scalar: Element, from: &[u8], to: &mut [u8]) -> Fit {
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
    match lost.iter().all(|&byte| byte == extension(kept)) {
        true => Fit::Exact,
        false => Fit::Overflow,
    }
}

fn reorder(from: &[u8], to: &mut [u8]) -> Fit {
    match from.len() {
        8 => to.copy_from_slice(&u64::from_ne_bytes(array(from)).to_be_bytes()),
        4 => to.copy_from_slice(&u32::from_ne_bytes(array(from)).to_be_bytes()),
        2 => to.copy_from_slice(&u16::from_ne_bytes(array(from)).to_be_bytes()),
        _ => to.copy_from_slice(from),
    }
    Fit::Exact
}
