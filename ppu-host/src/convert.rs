//! Converts typed payloads between this host and an SPE.
//!
//! An SPE is big-endian, its `long` has four bytes, and its `long double` is `double`. Bytes after
//! the last whole element are dropped.

use std::ffi::c_long;

use moc_runtime::element::Element;
use moc_runtime::long_double::LongDouble;

/// A number within an element, by how it is converted.
#[derive(Clone, Copy)]
enum Scalar {
    /// Has this many bytes on both machines.
    Fixed(usize),
    Long {
        is_signed: bool,
    },
    LongDouble,
}

/// An element's scalars. A second one starts in the middle of the element, on both machines.
fn scalars(element: Element) -> (Scalar, Option<Scalar>) {
    use Scalar::{Fixed, Long};
    let located = |value| (value, Some(Fixed(4)));
    match element {
        Element::Long => (Long { is_signed: true }, None),
        Element::UnsignedLong => (Long { is_signed: false }, None),
        Element::LongDouble => (Scalar::LongDouble, None),
        Element::ComplexF32 => (Fixed(4), Some(Fixed(4))),
        Element::ComplexF64 => (Fixed(8), Some(Fixed(8))),
        Element::ComplexLongDouble => (Scalar::LongDouble, Some(Scalar::LongDouble)),
        Element::ShortInt => located(Fixed(2)),
        Element::IntInt | Element::FloatInt => located(Fixed(4)),
        Element::LongInt => located(Long { is_signed: true }),
        Element::DoubleInt => located(Fixed(8)),
        Element::LongDoubleInt => located(Scalar::LongDouble),
        _ => (Fixed(element.size()), None),
    }
}

impl Scalar {
    fn spe_size(self) -> usize {
        match self {
            Self::Fixed(size) => size,
            Self::Long { .. } => 4,
            Self::LongDouble => 8,
        }
    }

    /// Says whether the value overflowed.
    fn to_spe(self, host: &[u8], spe: &mut [u8]) -> bool {
        match self {
            Self::Fixed(size) => reorder(&host[..size], &mut spe[..size]),
            Self::Long { is_signed } => {
                let value = c_long::from_ne_bytes(first(host));
                let low = (value as u32).to_be_bytes();
                spe[..4].copy_from_slice(&low);
                return widen(low, is_signed) != value;
            }
            Self::LongDouble => {
                // SAFETY: a `LongDouble` is any 16 bytes.
                let value = unsafe { std::mem::transmute::<[u8; 16], LongDouble>(first(host)) };
                spe[..8].copy_from_slice(&f64::from(value).to_be_bytes());
            }
        }
        false
    }

    fn to_host(self, spe: &[u8], host: &mut [u8]) {
        match self {
            Self::Fixed(size) => reorder(&spe[..size], &mut host[..size]),
            Self::Long { is_signed } => {
                let bytes = widen(first(spe), is_signed).to_ne_bytes();
                host[..bytes.len()].copy_from_slice(&bytes);
            }
            Self::LongDouble => {
                let value = LongDouble::from(f64::from_be_bytes(first(spe)));
                // SAFETY: a `LongDouble` is 16 initialised bytes.
                let bytes = unsafe { std::mem::transmute::<LongDouble, [u8; 16]>(value) };
                host[..16].copy_from_slice(&bytes);
            }
        }
    }
}

fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| bytes[index])
}

fn widen(spe_long: [u8; 4], is_signed: bool) -> c_long {
    let value = u32::from_be_bytes(spe_long);
    if is_signed {
        value as i32 as c_long
    } else {
        value as c_long
    }
}

fn reorder(from: &[u8], to: &mut [u8]) {
    to.copy_from_slice(from);
    if cfg!(target_endian = "little") {
        to.reverse();
    }
}

/// What [`Element::size`] is on an SPE.
pub fn spe_size(element: Element) -> usize {
    match scalars(element) {
        (only, None) => only.spe_size(),
        (first, Some(second)) => 2 * first.spe_size().max(second.spe_size()),
    }
}

/// Converts an array whose elements have `sizes.0` bytes to one whose elements have `sizes.1`.
fn convert(
    element: Element,
    input: &[u8],
    sizes: (usize, usize),
    mut convert_scalar: impl FnMut(Scalar, &[u8], &mut [u8]),
) -> Vec<u8> {
    if sizes == (1, 1) {
        return input.to_vec();
    }
    let (first, second) = scalars(element);
    let mut output = vec![0; input.len() / sizes.0 * sizes.1];
    for (from, to) in input
        .chunks_exact(sizes.0)
        .zip(output.chunks_exact_mut(sizes.1))
    {
        convert_scalar(first, from, to);
        if let Some(second) = second {
            convert_scalar(second, &from[sizes.0 / 2..], &mut to[sizes.1 / 2..]);
        }
    }
    output
}

/// The host's elements as an SPE holds them, and whether an integer did not fit.
pub fn to_spe(element: Element, host: &[u8]) -> (Vec<u8>, bool) {
    let mut overflowed = false;
    let sizes = (element.size(), spe_size(element));
    let spe = convert(element, host, sizes, |it, from, to| {
        overflowed |= it.to_spe(from, to)
    });
    (spe, overflowed)
}

/// An SPE's elements as the host holds them.
pub fn from_spe(element: Element, spe: &[u8]) -> Vec<u8> {
    convert(
        element,
        spe,
        (spe_size(element), element.size()),
        Scalar::to_host,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_element_survives_a_visit_to_the_host() {
        for &element in Element::ALL {
            let host = from_spe(element, &vec![0x41; 3 * spe_size(element)]);
            assert_eq!(host.len(), 3 * element.size());
            let (spe, overflowed) = to_spe(element, &host);
            assert_eq!(
                (from_spe(element, &spe), overflowed),
                (host, false),
                "{element:?}"
            );
        }
    }

    #[test]
    #[cfg(target_pointer_width = "64")]
    fn longs_shrink_and_say_when_they_do_not_fit() {
        let shrink = |element, value: i64| to_spe(element, &value.to_ne_bytes());
        assert_eq!(
            shrink(Element::Long, -2),
            (vec![0xff, 0xff, 0xff, 0xfe], false)
        );
        assert_eq!(
            shrink(Element::UnsignedLong, 1 << 31),
            (vec![0x80, 0, 0, 0], false)
        );
        assert!(shrink(Element::Long, 1 << 31).1);
        assert!(shrink(Element::UnsignedLong, -2).1);
    }
}
