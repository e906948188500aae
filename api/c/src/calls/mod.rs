//! The bodies of the calls, named as in the table. Their arguments have been checked.

use crate::argument::Out;
use crate::error::Outcome;

mod attributes;
mod buffered;
mod collectives;
mod comm_queries;
mod completion;
mod constructors;
mod conversions;
mod direct;
mod environment;
mod errors;
mod generalised;
mod graphs;
mod grids;
mod groups;
mod hints;
mod info;
mod intercomms;
mod lifetime;
mod packing;
mod partitioned;
mod point_to_point;
mod probes;
mod reductions;
pub mod shortcuts;
mod statuses;
mod type_constructors;
mod type_queries;

pub use attributes::*;
pub use buffered::*;
pub use collectives::*;
pub use comm_queries::*;
pub use completion::*;
pub use constructors::*;
pub use conversions::*;
pub use direct::*;
pub use environment::*;
pub use errors::*;
pub use generalised::*;
pub use graphs::*;
pub use grids::*;
pub use groups::*;
pub use hints::*;
pub use info::*;
pub use intercomms::*;
pub use lifetime::*;
pub use packing::*;
pub use partitioned::*;
pub use point_to_point::*;
pub use probes::*;
pub use reductions::*;
pub use statuses::*;
pub use type_constructors::*;
pub use type_queries::*;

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
