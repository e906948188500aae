//! The bodies of the calls, named as in the table. Their arguments have been checked.

use crate::argument::Out;
use crate::error::Outcome;

pub mod shortcuts;

macro_rules! areas {
    ($($area:ident),*) => { $(mod $area; pub use $area::*;)* };
}

areas!(
    attributes,
    buffered,
    collectives,
    comm_queries,
    completion,
    constructors,
    conversions,
    direct,
    environment,
    errors,
    generalised,
    graphs,
    grids,
    groups,
    info,
    intercomms,
    lifetime,
    packing,
    partitioned,
    point_to_point,
    probes,
    reductions,
    statuses,
    type_constructors,
    type_queries
);

/// Ends a call whose only effect is one result.
#[inline(always)]
fn answer<T>(out: Out<T>, value: T) -> Outcome {
    out.set(value);
    Ok(())
}

/// Writes as many values as there is room for.
fn fill<T>(room: &[core::cell::Cell<T>], values: impl IntoIterator<Item = T>) {
    room.iter()
        .zip(values)
        .for_each(|(place, value)| place.set(value));
}
