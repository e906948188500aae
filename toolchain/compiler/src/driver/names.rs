//! Readable names for what rustc compiles.
//!
//! Profiles, diagnoses and `nm` then show Rust's paths, without mangling or hashes.

use std::collections::HashMap;

use crate::object::{Binding, FAR_PREFIX, Object};

/// Renames the local symbols of `object`, and the sections that are named after them.
pub(super) fn simplify(object: &mut Object) {
    let locals = object
        .symbols()
        .filter(|(_, symbol)| symbol.binding == Binding::Local);
    let locals: Vec<_> = locals
        .filter_map(|(id, s)| Some((id, readable(&s.name)?)))
        .collect();
    let mut renamed = HashMap::new();
    for (id, name) in locals {
        renamed.insert(std::mem::replace(&mut object[id].name, name.clone()), name);
    }
    for id in object.sections().map(|(id, _)| id).collect::<Vec<_>>() {
        let section = &object[id].name;
        let own = section.strip_prefix(FAR_PREFIX).unwrap_or(section).get(1..);
        if let Some((_, old)) = own.and_then(|name| name.split_once('.'))
            && let Some(new) = renamed.get(old)
        {
            object[id].name = format!("{}{new}", &section[..section.len() - old.len()]);
        }
    }
}

fn readable(name: &str) -> Option<String> {
    if name.trim_start_matches(".L").starts_with("anon.") {
        return Some(".Lanon".to_owned());
    }
    // LLVM derives names such as `switch.table._RNv...`.
    let (prefix, mangled) = name.split_at(name.find("_R").or_else(|| name.find("_ZN"))?);
    Some(format!(
        "{prefix}{:#}",
        rustc_demangle::try_demangle(mangled).ok()?
    ))
}
