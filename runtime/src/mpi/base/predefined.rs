//! The predefined datatypes.

use moc_calls::abi::{self, Family};

use super::handle::Handle;
use crate::types::Element;

/// How many handles there are from `MPI_DATATYPE_NULL` to the last predefined datatype.
const SPAN: usize = abi::LAST_DATATYPE + 1 - abi::MPI_DATATYPE_NULL;

macro_rules! by_handle {
    ($($family:ident { $($name:ident = $handle:literal: $element:ident),* $(,)? })*; $($absent:tt)*) => {{
        let mut table = [None; SPAN];
        $($(table[$handle - abi::MPI_DATATYPE_NULL] = Some((Element::$element as u8, Family::$family));)*)*
        table
    }};
}

/// It has the elements' numbers, which take less of a local store.
const TABLE: &[Option<(u8, Family)>; SPAN] = &moc_calls::with_datatypes!(by_handle);

#[inline(always)]
pub fn find(handle: Handle) -> Option<(Element, Family)> {
    let (number, family) = (*TABLE.get(handle.0.wrapping_sub(abi::MPI_DATATYPE_NULL))?)?;
    // SAFETY: the table has only the numbers of elements.
    Some((
        unsafe { core::mem::transmute::<usize, Element>(number.into()) },
        family,
    ))
}

pub fn all() -> impl Iterator<Item = (Handle, Element, Family)> {
    let handles = (abi::MPI_DATATYPE_NULL..abi::MPI_DATATYPE_NULL + SPAN).map(Handle);
    handles.filter_map(|handle| find(handle).map(|it| (handle, it.0, it.1)))
}

/// The usual datatype for an element.
pub fn named_after(element: Element) -> Handle {
    let is_it = |&(handle, its, _): &(Handle, Element, Family)| {
        its == element && (handle.0 >= abi::FIRST_C_DATATYPE || element == Element::Aint)
    };
    all().find(is_it).map_or(Handle::NO_DATATYPE, |it| it.0)
}
