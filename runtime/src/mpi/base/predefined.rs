//! The predefined datatypes.

use moc_calls::abi::{self, Family};

use super::handle::Handle;
use crate::types::Element;

/// How many handles there are from `MPI_DATATYPE_NULL` to the last predefined datatype.
const SPAN: usize = abi::LAST_DATATYPE + 1 - abi::MPI_DATATYPE_NULL;

macro_rules! by_handle {
    ($($family:ident { $($name:ident = $handle:literal: $element:ident),* $(,)? })*; $($absent:tt)*) => {{
        let mut table = [None; SPAN];
        $($(table[$handle - abi::MPI_DATATYPE_NULL] = Some((Element::$element, Family::$family));)*)*
        table
    }};
}

const TABLE: &[Option<(Element, Family)>; SPAN] = &moc_calls::with_datatypes!(by_handle);

#[inline(always)]
pub fn find(handle: Handle) -> Option<(Element, Family)> {
    *TABLE.get(handle.0.wrapping_sub(abi::MPI_DATATYPE_NULL))?
}

pub fn all() -> impl Iterator<Item = (Handle, Element, Family)> {
    let rows = (abi::MPI_DATATYPE_NULL..).zip(TABLE);
    rows.filter_map(|(handle, it)| it.map(|it| (Handle(handle), it.0, it.1)))
}

/// The usual datatype for an element.
pub fn named_after(element: Element) -> Handle {
    let is_it = |&(handle, its, _): &(Handle, Element, Family)| {
        its == element && (handle.0 >= abi::FIRST_C_DATATYPE || element == Element::Aint)
    };
    all().find(is_it).map_or(Handle::NO_DATATYPE, |it| it.0)
}
