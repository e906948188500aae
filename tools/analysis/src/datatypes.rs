//! What a datatype is made of.

use std::collections::BTreeSet;

use moc_calls::Role;
use moc_calls::abi::{self, Datatype, Family};

use crate::handles::Makers;
use crate::value::Value;

/// The predefined datatypes that a value may be, unless it may be some unknown one.
fn predefined(value: &Value) -> Option<Vec<&'static Datatype>> {
    let handles = value.numbers.list(abi::DATATYPES.len())?.into_iter();
    // Zero is what a variable holds before a datatype is made in it.
    let valid = handles.filter(|&it| it != 0 && it != abi::MPI_DATATYPE_NULL as i64);
    let find = |handle| abi::DATATYPES.iter().find(|it| it.handle as i64 == handle);
    valid.map(find).collect()
}

/// A bound on the extent of a datatype that is surely predefined.
pub fn most_bytes(value: &Value) -> Option<i64> {
    let bytes = |datatype: &Datatype| match datatype.element {
        "Char" | "I8" | "U8" | "Packed" => 1,
        "I16" | "U16" => 2,
        "I32" | "U32" | "F32" => 4,
        "I64" | "U64" | "F64" | "Long" | "UnsignedLong" => 8,
        _ => 32,
    };
    let known = predefined(value).filter(|_| value.things.is_empty())?;
    known.into_iter().map(bytes).max()
}

/// The predefined datatypes at the bottom of one that a value may be.
pub struct Leaves(Vec<&'static Datatype>);

impl Leaves {
    /// Gives nothing if any of them may be unknown.
    pub fn of(value: &Value, makers: &Makers) -> Option<Self> {
        let (mut leaves, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), vec![value]);
        while let Some(value) = pending.pop() {
            leaves.extend(predefined(value)?);
            for maker in value
                .makers()
                .filter(|&it| seen.insert(it))
                .flat_map(|it| makers.at(it))
            {
                let before = pending.len();
                pending.extend(maker.inputs(Role::Datatype));
                if pending.len() == before {
                    return None;
                }
            }
        }
        leaves.sort_by_key(|it| it.name);
        leaves.dedup_by_key(|it| it.name);
        (!leaves.is_empty()).then_some(Self(leaves))
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|it| it.name)
    }

    /// The kinds of element in memory. Bytes and packed data may hold any.
    fn elements(&self) -> Option<BTreeSet<&'static str>> {
        let parts = |it: &Datatype| match it.element {
            _ if matches!(it.name, "MPI_BYTE" | "MPI_PACKED") => None,
            "IntInt" => Some(["I32"; 2]),
            "ShortInt" => Some(["I16", "I32"]),
            "LongInt" => Some(["Long", "I32"]),
            "FloatInt" => Some(["F32", "I32"]),
            "DoubleInt" => Some(["F64", "I32"]),
            "LongDoubleInt" => Some(["LongDouble", "I32"]),
            element if it.family == Family::Opaque => {
                Some([element.trim_start_matches("Complex"); 2])
            }
            element => Some([element; 2]),
        };
        let all: Option<Vec<_>> = self.0.iter().map(|it| parts(it)).collect();
        Some(all?.into_iter().flatten().collect())
    }

    /// Whether no element of the one can be taken for an element of the other.
    pub fn disagree(&self, other: &Self) -> bool {
        matches!((self.elements(), other.elements()), (Some(a), Some(b)) if a.is_disjoint(&b))
    }

    fn has_floats(&self) -> bool {
        let is_float = |name| {
            ["F32", "F64", "Float", "Double"]
                .iter()
                .any(|it| str::contains(name, it))
        };
        self.0.iter().any(|it| is_float(it.element))
    }
}

/// Whether the datatype holds floating-point numbers, if all that it may be agree on that.
pub fn is_differentiable(value: &Value, makers: &Makers) -> Option<bool> {
    let plain = predefined(value)?
        .into_iter()
        .map(|it| Some(Leaves(vec![it])));
    let derived = value
        .things
        .iter()
        .map(|it| Leaves::of(&it.0.into(), makers));
    let mut answers = plain.chain(derived).map(|it| Some(it?.has_floats()));
    let first = answers.next()??;
    answers.all(|it| it == Some(first)).then_some(first)
}
