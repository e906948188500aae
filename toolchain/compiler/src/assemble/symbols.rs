//! What the names of a source stand for, in this pass and in the one before.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::Parsed;
use crate::object::{Binding, SectionId, SymbolKind};

/// The value of an expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Value {
    /// It depends on a forward reference that a later pass will know.
    Pending,
    Number(i64),
    Address(Address),
}

/// A place that only the linker can turn into a number. It has a `symbol`, a `home`, or both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Address {
    pub symbol: Option<Rc<str>>,
    /// The section and offset, if they are in this source.
    pub home: Option<(SectionId, u32)>,
    pub addend: i64,
}

impl Address {
    /// Its offset in `section`, if it lies there.
    pub fn offset_in(&self, section: SectionId) -> Option<i64> {
        let (_, offset) = self.home.filter(|&(home, _)| home == section)?;
        Some(self.addend.wrapping_add(offset.into()))
    }
}

/// What directives have said about a name.
#[derive(Clone, Copy, Default)]
pub(super) struct Declaration {
    pub binding: Option<Binding>,
    pub kind: Option<SymbolKind>,
    pub size: u32,
    /// The alignment of a common symbol.
    pub common: Option<u32>,
}

#[derive(Default)]
pub(super) struct Symbols {
    /// What this pass has defined so far.
    pub values: BTreeMap<Rc<str>, Value>,
    /// What the pass before had defined by its end.
    earlier: Option<BTreeMap<Rc<str>, Value>>,
    /// These outlive a pass, so a use can see a later declaration.
    pub declarations: BTreeMap<Rc<str>, Declaration>,
    /// How often each numeric label has been defined.
    counts: HashMap<u64, u32>,
    /// Set when a lookup gives [`Value::Pending`].
    pub met_pending: bool,
}

impl Symbols {
    pub fn next_pass(self) -> Self {
        Self {
            earlier: Some(self.values),
            declarations: self.declarations,
            ..Self::default()
        }
    }

    pub fn declare(&mut self, name: &str) -> &mut Declaration {
        self.declarations.entry(name.into()).or_default()
    }

    /// Whether another object may hold the definition that the linker chooses.
    pub fn is_visible(&self, name: &str) -> bool {
        let binding = self
            .declarations
            .get(name)
            .and_then(|declared| declared.binding);
        matches!(binding, Some(Binding::Global | Binding::Weak))
    }

    /// Whether `name` is a function that the object's symbol table will hold.
    pub fn is_function(&self, name: &str) -> bool {
        let kind = self.declarations.get(name).and_then(|it| it.kind);
        kind == Some(SymbolKind::Function) && !name.starts_with(".L")
    }

    /// Defines `name:` or `1:`.
    pub fn define_label(&mut self, name: &str, home: (SectionId, u32)) -> Parsed<()> {
        let name: Rc<str> = match name.parse::<u64>() {
            Ok(number) => {
                let count = self.counts.entry(number).or_default();
                *count += 1;
                numeric_label(number, *count).into()
            }
            Err(_) if self.values.contains_key(name) => {
                return Err(format!("`{name}` is defined twice"));
            }
            Err(_) => name.into(),
        };
        let address = Address {
            symbol: Some(name.clone()),
            home: Some(home),
            addend: 0,
        };
        self.values.insert(name, Value::Address(address));
        Ok(())
    }

    /// Defines or redefines a name that is not a label.
    pub fn assign(&mut self, name: &str, value: Value) -> Parsed<()> {
        if let Some(Value::Address(Address {
            symbol: Some(own),
            home: Some(_),
            ..
        })) = self.values.get(name)
            && **own == *name
        {
            return Err(format!("`{name}` is already a label"));
        }
        self.values.insert(name.into(), value);
        Ok(())
    }

    /// The value of `name`. One that the source never defines is another object's.
    pub fn value(&mut self, name: &str) -> Value {
        let external = || Address {
            symbol: Some(name.into()),
            home: None,
            addend: 0,
        };
        match self
            .find(name)
            .unwrap_or_else(|| Value::Address(external()))
        {
            // A visible alias stands for itself, since the linker may replace it.
            Value::Address(Address {
                home: Some((section, offset)),
                addend,
                ..
            }) if self.is_visible(name) => {
                let home = Some((section, offset.wrapping_add(addend as u32)));
                Value::Address(Address { home, ..external() })
            }
            value => value,
        }
    }

    /// The value of `1f` or `1b`.
    pub fn numeric(&mut self, number: u64, forward: bool) -> Parsed<Value> {
        let count = self.counts.get(&number).copied().unwrap_or(0) + u32::from(forward);
        let side = if forward { "after" } else { "before" };
        let found = self.find(&numeric_label(number, count));
        found.ok_or_else(|| format!("there is no label `{number}:` {side} this line"))
    }

    fn find(&mut self, name: &str) -> Option<Value> {
        let value = match (self.values.get(name), &self.earlier) {
            (Some(value), _) => value.clone(),
            (None, Some(earlier)) => earlier.get(name)?.clone(),
            (None, None) => Value::Pending,
        };
        self.met_pending |= value == Value::Pending;
        Some(value)
    }
}

/// A name for the `count`th label `number:` that no source can spell.
fn numeric_label(number: u64, count: u32) -> String {
    format!(".L{number}#{count}")
}
