//! Which accesses can touch the same quadword.
//!
//! The SPU loads and stores whole quadwords, so two scalars conflict whenever they share one, even
//! if the program would call them distinct.

use std::collections::HashMap;

use super::far::Far;
use crate::ir::Table;
use crate::ir::legal::{
    self, Access, Aliasing, Binding, Classes, Constant, SlotId, SymbolId, Value,
};

/// The object that an address points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    Unknown,
    /// A variable that shares no quadword with another.
    Variable(SymbolId),
    /// Data that never changes.
    ReadOnly(SymbolId),
    Slot(SlotId),
    /// The part of the frame that the program cannot see: spilled values and saved registers.
    Private,
}

/// What an offset counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Value(Value),
    Symbol(SymbolId),
    Slot(SlotId),
    Frame,
    /// Not known, and perhaps different for each access.
    Unknown,
}

/// The quadword that holds the byte at `origin + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub object: Object,
    pub origin: Origin,
    pub offset: i32,
    pub volatile: bool,
    pub aliasing: Aliasing,
}

impl Place {
    /// Anywhere that the program can reach.
    pub const ANYWHERE: Self = Self {
        object: Object::Unknown,
        origin: Origin::Unknown,
        offset: 0,
        volatile: false,
        aliasing: Aliasing::UNKNOWN,
    };

    /// A quadword of the frame's private part.
    pub fn private(offset: i32) -> Self {
        Self {
            object: Object::Private,
            origin: Origin::Frame,
            offset,
            ..Self::ANYWHERE
        }
    }

    fn has_origin_of(&self, other: &Self) -> bool {
        self.origin == other.origin && self.origin != Origin::Unknown
    }

    /// Whether the two are certainly one quadword.
    pub fn is_same(&self, other: &Self) -> bool {
        self.has_origin_of(other) && self.offset == other.offset
    }

    /// The same as seen from another iteration of its loop, in which `renewed` say nothing.
    pub fn in_any_iteration(mut self, renewed: Classes) -> Self {
        self.aliasing.within -= renewed;
        Self {
            origin: Origin::Unknown,
            ..self
        }
    }

    /// Whether the two might be one quadword, and the order of their accesses might matter.
    pub fn may_overlap(&self, other: &Self) -> bool {
        if self.has_origin_of(other) {
            return self.offset.abs_diff(other.offset) < 16;
        }
        match (self.object, other.object) {
            _ if self.aliasing.is_independent_of(&other.aliasing) => false,
            (Object::Private | Object::ReadOnly(_), _) => false,
            (_, Object::Private | Object::ReadOnly(_)) => false,
            (Object::Unknown, _) | (_, Object::Unknown) => true,
            (mine, theirs) => mine == theirs,
        }
    }
}

/// What the module's definitions say about its data.
pub struct Globals {
    objects: HashMap<SymbolId, Object>,
    aligned: Table<SymbolId, bool>,
    far: Table<SymbolId, bool>,
    pub has_overlays: bool,
}

impl Globals {
    pub fn of(module: &legal::Module, far: Option<&Far>) -> Self {
        let mut objects = HashMap::new();
        let mut aligned = module.symbols.filled(false);
        for data in &module.data {
            // A weak definition may be replaced, and a program may walk a section that it named.
            if module.symbols[data.symbol].binding == Binding::Weak || data.section.is_some() {
                continue;
            }
            aligned[data.symbol] = data.align >= 16;
            if !data.writable {
                objects.insert(data.symbol, Object::ReadOnly(data.symbol));
            } else if data.align >= 16 && data.size % 16 == 0 {
                objects.insert(data.symbol, Object::Variable(data.symbol));
            }
        }
        let tables = far.into_iter().flat_map(|far| far.tables);
        objects.extend(tables.map(|table| (table, Object::Variable(table))));
        let is_far = |symbol| far.is_some_and(|far| far.is_far(symbol));
        Self {
            objects,
            aligned,
            has_overlays: far.is_some(),
            far: module.symbols.ids().map(is_far).collect(),
        }
    }

    /// Whether a variable may be in main storage.
    pub fn is_far(&self, symbol: SymbolId) -> bool {
        self.far[symbol]
    }

    /// A number that is congruent to an address modulo 16, if one is known before linking.
    pub fn position(&self, address: Constant) -> Option<i32> {
        match address {
            Constant::Symbol(symbol, offset) if self.aligned[symbol] => Some(offset),
            Constant::Slot(_, offset) => Some(offset),
            _ => None,
        }
    }

    /// The quadword that `access` touches. If its position is known, the offset is that of the
    /// quadword's first byte.
    pub fn place(&self, function: &legal::Function, access: &Access) -> Place {
        let (object, origin, start) = match function.constant(access.base) {
            Some(Constant::Symbol(symbol, at)) => {
                (self.variable(symbol), Origin::Symbol(symbol), at)
            }
            Some(Constant::Slot(slot, at)) => (Object::Slot(slot), Origin::Slot(slot), at),
            _ => (Object::Unknown, Origin::Value(access.base), 0),
        };
        let position = i32::from(access.position.unwrap_or(0));
        Place {
            object,
            origin,
            offset: start.wrapping_add(access.offset).wrapping_sub(position),
            volatile: access.volatile,
            aliasing: Aliasing::UNKNOWN,
        }
    }

    /// `place`, with what the program says of the accesses that one instruction performs there.
    pub fn refine(&self, function: &legal::Function, place: Place, aliasing: Aliasing) -> Place {
        let object = match (
            place.object,
            aliasing.object.and_then(|start| function.constant(start)),
        ) {
            (Object::Unknown, Some(Constant::Symbol(symbol, _))) => self.variable(symbol),
            (Object::Unknown, Some(Constant::Slot(slot, _))) => Object::Slot(slot),
            (object, _) => object,
        };
        Place {
            object,
            aliasing,
            ..place
        }
    }

    fn variable(&self, symbol: SymbolId) -> Object {
        *self.objects.get(&symbol).unwrap_or(&Object::Unknown)
    }
}
