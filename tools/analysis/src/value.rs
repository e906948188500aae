//! What a variable may hold: some numbers, and some things that have no number yet.
//!
//! An unknown value is simply every number. Used as an address, a number leads to memory that has
//! escaped (see [`crate::memory`]), and used as a handle, to any object of MPI.

use moc_calls::abi::FIRST_OBJECT_ADDRESS;

use crate::context::Point;
use crate::memory::Object;
use crate::numbers::{Numbers, Range};
use crate::program::Symbol;

/// How often a value may grow before its bounds are given up. Then it soon stops growing.
const WIDENING_DELAY: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thing {
    Address(Object),
    Function(Symbol),
    /// What the MPI call at this point makes: a communicator, datatype, request or message.
    Handle(Point),
    /// The same for a duplicate of `MPI_COMM_WORLD`, in which each process keeps its rank.
    World(Point),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub numbers: Numbers,
    /// In order. The range is that of the offsets, which only an address has.
    pub things: Vec<(Thing, Range)>,
}

impl From<Numbers> for Value {
    fn from(numbers: Numbers) -> Self {
        let things = Vec::new();
        Self { numbers, things }
    }
}

impl From<Range> for Value {
    fn from(range: Range) -> Self {
        Numbers::from(range).into()
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Range::only(number).into()
    }
}

impl From<Thing> for Value {
    fn from(thing: Thing) -> Self {
        Self {
            numbers: Numbers::default(),
            things: vec![(thing, Range::only(0))],
        }
    }
}

impl Value {
    pub fn unknown() -> Self {
        Range::ALL.into()
    }

    /// Not null, nor any address that stands for something else.
    pub fn any_address() -> Self {
        let ranges = [(i64::MIN, -1), (FIRST_OBJECT_ADDRESS as i64, i64::MAX)];
        Numbers::from_iter(ranges.map(|(low, high)| Range::new(low, high))).into()
    }

    /// Whether nothing has been assigned, so far.
    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty() && self.things.is_empty()
    }

    /// Whether it may be an address or a handle of which nothing is known.
    pub fn is_wild(&self) -> bool {
        let is_wild = |it: Range| it.low < 0 || it.high >= FIRST_OBJECT_ADDRESS as i64;
        self.numbers.hull().is_some_and(is_wild)
    }

    /// What it may be as an integer of this width.
    pub fn integers(&self, bits: u32) -> Numbers {
        match self.things.is_empty() {
            true => self.numbers.within(Range::of_width(bits)),
            false => Range::of_width(bits).into(),
        }
    }

    /// The objects that it may point into, and where.
    pub fn addresses(&self) -> impl Iterator<Item = (Object, Range)> {
        self.things.iter().filter_map(|&(thing, at)| match thing {
            Thing::Address(object) => Some((object, at)),
            _ => None,
        })
    }

    /// The calls that may have made it.
    pub fn makers(&self) -> impl Iterator<Item = Point> {
        self.things.iter().filter_map(|(thing, _)| match thing {
            Thing::Handle(point) | Thing::World(point) => Some(*point),
            _ => None,
        })
    }

    /// The address `index * stride` bytes further on.
    pub fn advanced(mut self, index: Range, stride: i64) -> Self {
        for (_, offset) in &mut self.things {
            *offset = offset.advanced(index, stride);
        }
        let moved = self.numbers.ranges().map(|it| it.advanced(index, stride));
        self.numbers = moved.collect();
        self
    }

    /// Takes in the possibilities of `other`, and tells whether any is new.
    pub fn join(&mut self, other: &Self) -> bool {
        self.merge(other, false)
    }

    /// The same, but a bound that moves goes all the way.
    pub fn merge(&mut self, other: &Self, widens: bool) -> bool {
        let mut has_grown = !self.numbers.includes(&other.numbers);
        if has_grown {
            self.numbers = match (self.numbers.hull(), other.numbers.hull()) {
                (Some(old), Some(new)) if widens => old.widened(new).into(),
                _ => self.numbers.union(&other.numbers),
            };
        }
        for &(thing, new) in &other.things {
            match self.things.binary_search_by_key(&thing, |it| it.0) {
                Ok(index) => {
                    let old = &mut self.things[index].1;
                    has_grown |= old.hull(new) != *old;
                    *old = if widens {
                        old.widened(new)
                    } else {
                        old.hull(new)
                    };
                }
                Err(index) => {
                    self.things.insert(index, (thing, new));
                    has_grown = true;
                }
            }
        }
        has_grown
    }
}

/// A value that may feed back into itself, and yet stops growing.
#[derive(Clone, Debug, Default)]
pub struct Growing {
    pub value: Value,
    steps: u32,
}

impl Growing {
    pub fn join(&mut self, other: &Value) -> bool {
        self.grow_by(|value, widens| value.merge(other, widens))
    }

    /// `merge` is told whether to widen, and tells whether the value has grown.
    pub fn grow_by(&mut self, merge: impl FnOnce(&mut Value, bool) -> bool) -> bool {
        let has_grown = merge(&mut self.value, self.steps >= WIDENING_DELAY);
        self.steps += u32::from(has_grown);
        has_grown
    }
}
