//! Finding the sections that a program can reach. The others are dropped, and so are their
//! references: a symbol that only dead code uses need not be defined.

use std::collections::{BTreeMap, BTreeSet};

use super::LinkError;
use super::layout::{self, Boundary};
use super::resolve::{Program, SectionRef, SymbolRef};
use crate::object::{Binding, SectionKind};

/// The sections that are always kept or hold `roots`, and all that they refer to.
pub(super) fn live_sections<'a>(
    program: &Program,
    roots: impl Iterator<Item = &'a String>,
) -> Result<BTreeSet<SectionRef>, LinkError> {
    let named = roots.filter_map(|name| program.home(program.global(name)?));
    let kept = program.sections().filter(|(_, s)| layout::is_root(s));
    let mut pending: Vec<_> = named.chain(kept.map(|(section, _)| section)).collect();
    let mut live = BTreeSet::new();
    let mut undefined = BTreeMap::new();

    while let Some(section) = pending.pop() {
        if program.section(section).kind == SectionKind::Other || !live.insert(section) {
            continue;
        }
        for relocation in &program.section(section).relocations {
            let used = SymbolRef {
                module: section.module,
                id: relocation.symbol,
            };
            if let Some(definition) = program.definition(used) {
                pending.extend(program.home(definition));
                continue;
            }
            let symbol = program.symbol(used);
            let provided = match Boundary::named(&symbol.name) {
                Some(Boundary::Start(name) | Boundary::End(name)) if !name.starts_with('.') => {
                    let members = program.sections().filter(|(_, each)| each.name == name);
                    let before = pending.len();
                    pending.extend(members.map(|(member, _)| member));
                    pending.len() > before
                }
                boundary => boundary.is_some(),
            };
            if !provided && symbol.binding != Binding::Weak {
                let first_use = undefined.entry(&symbol.name);
                first_use.or_insert_with(|| program.describe(section, relocation));
            }
        }
    }
    if undefined.is_empty() {
        Ok(live)
    } else {
        Err(LinkError::Undefined(undefined.into_values().collect()))
    }
}
