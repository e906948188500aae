//! Telling the loader which arguments `main` takes.
//!
//! An object that defines `main` also defines a marker if it wants anything but `argc` and `argv`.

use crate::object::{Binding, Object, Place, Symbol, SymbolKind};

/// Marks `main(speid, argp, envp)`, as in IBM's SDK. Clang accepts such a function only under
/// another name, so it is compiled under this one.
pub(super) const SPE_MAIN: &str = "__moc_main_spe";

/// Marks `main(argc, argv, envp)`.
const ENVIRONMENT_MAIN: &str = "__moc_main_envp";

/// Adds the marker, if any, that the `main` of `ir` calls for.
pub(super) fn describe_main(ir: &str, object: &mut Object) {
    if let Some(renamed) = object.find_symbol(SPE_MAIN) {
        object[renamed].name = "main".to_owned();
        if object[renamed].is_exported() {
            add_marker(object, SPE_MAIN);
        }
    } else if let Some(parameters) = main_parameters(ir) {
        // With `-ffreestanding`, clang accepts any `main`.
        if parameters.starts_with("i64 ") {
            add_marker(object, SPE_MAIN);
        } else if parameters.matches(" %").count() >= 3 {
            add_marker(object, ENVIRONMENT_MAIN);
        }
    }
}

fn main_parameters(ir: &str) -> Option<&str> {
    let mut definitions = ir.lines().filter(|line| line.starts_with("define "));
    let (_, parameters) = definitions.find_map(|line| line.split_once(" @main("))?;
    Some(parameters)
}

fn add_marker(object: &mut Object, name: &str) {
    object.add_symbol(Symbol {
        name: name.to_owned(),
        binding: Binding::Weak,
        kind: SymbolKind::Unknown,
        place: Place::Absolute(0),
        size: 0,
    });
}
