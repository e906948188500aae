//! The memory of one process, with no regard to time: a place holds all that is ever stored in it.
//!
//! An object *escapes* when its address goes where the analysis cannot follow. From then on it may
//! hold anything, and whatever it points to escapes too. So a store through an unknown address
//! needs no target: it can only hit an object that is already given up.

use std::collections::{BTreeMap, BTreeSet};

use crate::context::{Context, Point};
use crate::numbers::Range;
use crate::program::Symbol;
use crate::value::{Growing, Thing, Value};

/// An object with more cells than this gets one more for each size, which covers all of it.
const MOST_CELLS: usize = 256;

/// A value that may be more things than this becomes unknown, and they escape.
const MOST_TARGETS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Object {
    Variable(Symbol),
    /// All that this point allocates, on the stack or on the heap.
    Allocated(Point),
}

/// Stores of one size, which begin at any of some offsets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    offsets: Range,
    size: i64,
}

impl Cell {
    fn bytes(self) -> Range {
        self.offsets
            .advanced(Range::new(0, (self.size - 1).max(0)), 1)
    }

    fn overlaps(self, other: Self) -> bool {
        self.bytes().meet(other.bytes()).is_some()
    }
}

#[derive(Default)]
struct Contents {
    cells: BTreeMap<Cell, Growing>,
    has_escaped: bool,
    readers: BTreeSet<Context>,
}

#[derive(Default)]
pub struct Memory {
    objects: BTreeMap<Object, Contents>,
    /// The functions that unknown code may call.
    pub escaped_functions: BTreeSet<Symbol>,
    /// The contexts that have read something that has grown since.
    pub stale: BTreeSet<Context>,
}

impl Memory {
    /// The cells that a load of `size` bytes may touch. `None` stands for unknown contents.
    fn read(
        &mut self,
        reader: Context,
        (object, offsets): (Object, Range),
        size: i64,
    ) -> impl Iterator<Item = Option<(Cell, &Value)>> {
        let contents = self.objects.entry(object).or_default();
        contents.readers.insert(reader);
        let cells = contents.cells.iter();
        let touched = cells.filter(move |(cell, _)| cell.overlaps(Cell { offsets, size }));
        let known = touched.map(|(cell, held)| Some((*cell, &held.value)));
        known.chain(contents.has_escaped.then_some(None))
    }

    pub fn load(&mut self, reader: Context, address: &Value, size: i64) -> Value {
        let (mut loaded, mut is_unknown) = (Value::default(), address.is_wild());
        for place in address.addresses() {
            for found in self.read(reader, place, size) {
                let Some((cell, value)) = found else {
                    is_unknown = true;
                    continue;
                };
                let is_aligned = |at: Range| at.low != at.high || at.low % size.max(1) == 0;
                let is_whole = cell.size == size && is_aligned(cell.offsets) && is_aligned(place.1);
                let is_cleared = cell.size >= size && *value == 0.into();
                is_unknown |= !is_whole && !is_cleared;
                loaded.join(value);
            }
        }
        if is_unknown {
            loaded.join(&Value::unknown());
        }
        self.limit(&mut loaded);
        loaded
    }

    pub fn store(&mut self, address: &Value, size: i64, value: &Value) {
        for (object, offsets) in address.addresses() {
            let contents = self.objects.entry(object).or_default();
            let mut cell = Cell { offsets, size };
            if contents.cells.len() >= MOST_CELLS && !contents.cells.contains_key(&cell) {
                cell.offsets = Range::ALL;
            }
            let mut held = contents.cells.remove(&cell).unwrap_or_default();
            let has_grown = self.grow(&mut held, value);
            let contents = self.objects.entry(object).or_default();
            if has_grown {
                self.stale.append(&mut contents.readers);
            }
            // Growing may have let this very object escape, while the cell was out of it.
            if contents.has_escaped {
                self.escape(&held.value);
            }
            self.objects
                .entry(object)
                .or_default()
                .cells
                .insert(cell, held);
        }
        if address.is_wild() {
            self.escape(value);
        }
    }

    /// Joins as [`Growing::join`] does, but keeps the number of things small.
    pub fn grow(&mut self, known: &mut Growing, more: &Value) -> bool {
        known.grow_by(|value, widens| self.merge(value, more, widens))
    }

    /// The same for [`Value::merge`].
    pub fn merge(&mut self, known: &mut Value, more: &Value, widens: bool) -> bool {
        if more.things.is_empty() {
            return known.merge(more, widens);
        }
        if *known == Value::unknown() {
            self.escape(more);
            return false;
        }
        let mut more = more.clone();
        self.forget_escaped(&mut more);
        let has_grown = known.merge(&more, widens);
        if has_grown {
            self.limit(known);
        }
        has_grown
    }

    fn limit(&mut self, value: &mut Value) {
        if value.things.len() > MOST_TARGETS {
            self.escape(value);
            *value = Value::unknown();
        }
        self.forget_escaped(value);
    }

    /// The address of an object that has escaped says no more than any other address.
    fn forget_escaped(&self, value: &mut Value) {
        let has_escaped = |object| self.objects.get(&object).is_some_and(|it| it.has_escaped);
        let before = value.things.len();
        value
            .things
            .retain(|it| !matches!(it.0, Thing::Address(object) if has_escaped(object)));
        if value.things.len() < before {
            value.join(&Value::any_address());
        }
    }

    /// Does what `memcpy` does, for a length of at most `size`.
    pub fn copy(&mut self, reader: Context, to: &Value, from: &Value, size: i64) {
        let mut is_unknown = from.is_wild();
        for (object, start) in from.addresses() {
            let found = self.read(reader, (object, start), size);
            let found: Vec<_> = found.map(|it| it.map(|it| (it.0, it.1.clone()))).collect();
            is_unknown |= found.iter().any(Option::is_none);
            for (cell, mut value) in found.into_iter().flatten() {
                let back = Range::new(start.high.saturating_neg(), start.low.saturating_neg());
                let moved = cell.offsets.advanced(back, 1);
                let inside = Range::new(0, size.saturating_sub(cell.size));
                let (offsets, size) = match moved.meet(inside) {
                    Some(offsets) => (offsets, cell.size),
                    None => {
                        // Only a part of it is copied, and only zeros stay what they are.
                        if value != 0.into() {
                            value.join(&Value::unknown());
                        }
                        (Range::only(0), size)
                    }
                };
                self.store(&to.clone().advanced(offsets, 1), size, &value);
            }
        }
        if is_unknown {
            self.store(to, size, &Value::unknown());
        }
    }

    pub fn escape(&mut self, value: &Value) {
        let mut pending: Vec<_> = value.things.iter().map(|it| it.0).collect();
        while let Some(thing) = pending.pop() {
            match thing {
                Thing::Function(symbol) => _ = self.escaped_functions.insert(symbol),
                Thing::Address(object) => {
                    let contents = self.objects.entry(object).or_default();
                    if !std::mem::replace(&mut contents.has_escaped, true) {
                        self.stale.append(&mut contents.readers);
                        let held = contents.cells.values().flat_map(|it| &it.value.things);
                        pending.extend(held.map(|it| it.0));
                    }
                }
                Thing::Handle(_) | Thing::World(_) => {}
            }
        }
    }
}
