//! Converts typed payloads between this host and an SPE. Bytes after the last whole element are
//! dropped.

use moc_runtime::datatype::{Fit, Format};
use moc_runtime::types::Element;

/// What [`Element::size`] is on an SPE.
pub fn spe_size(element: Element) -> usize {
    Format::Spe.size(element)
}

/// The host's elements as an SPE holds them, and whether a value did not fit.
pub fn to_spe(element: Element, host: &[u8]) -> (Vec<u8>, bool) {
    if element.size() == 1 {
        return (host.to_vec(), false);
    }
    let (spe, fit) = Format::Spe.encoded(element, host);
    (spe, fit == Fit::Overflow)
}

/// An SPE's elements as the host holds them.
pub fn from_spe(element: Element, spe: &[u8]) -> Vec<u8> {
    if element.size() == 1 {
        return spe.to_vec();
    }
    Format::Spe.decoded(element, spe).0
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
