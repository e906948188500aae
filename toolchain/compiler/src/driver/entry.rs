//! Telling the loader which arguments `main` takes, and the start-up code what to prepare.
//!
//! An object that defines `main` also defines a marker if it wants anything but `argc` and `argv`.

use crate::object::{
    Binding, Object, Place, Relocation, RelocationKind, Section, SectionKind, Symbol, SymbolKind,
};

/// Marks `main(speid, argp, envp)`, as in IBM's SDK. Clang accepts such a function only under
/// another name, so it is compiled under this one.
pub(super) const SPE_MAIN: &str = "__moc_main_spe";

/// Marks `main(argc, argv, envp)`.
const ENVIRONMENT_MAIN: &str = "__moc_main_envp";

/// Adds the marker, if any, that the `main` of `ir` calls for.
pub(super) fn describe_main(ir: &str, object: &mut Object) {
    // C++ mangles the name.
    let mangled = format!("_Z{}{SPE_MAIN}", SPE_MAIN.len());
    let renamed = object
        .symbols()
        .find(|(_, it)| it.name == SPE_MAIN || it.name.starts_with(&mangled));
    if let Some(renamed) = renamed.map(|(id, _)| id) {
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

/// Makes a constructor of each of the kernel's functions that `ir` names by
/// `#pragma comment(lib, "__moc_init_...")`. Unlike a reference, that can stand in the macro of a
/// constant, so the kernel's code for the constant is linked only if the program uses it.
pub(super) fn add_requested_constructors(ir: &str, object: &mut Object) {
    let requested = ir.lines().filter_map(|line| {
        let (_, text) = line.strip_prefix('!')?.split_once(" = !{!\"")?;
        text.strip_suffix("\"}")
            .filter(|it| it.starts_with("__moc_init_"))
    });
    for name in requested {
        let symbol = object.add_symbol(Symbol {
            name: name.to_owned(),
            binding: Binding::Global,
            kind: SymbolKind::Unknown,
            place: Place::Undefined,
            size: 0,
        });
        object.add_section(Section {
            bytes: vec![0; 4],
            relocations: vec![Relocation {
                offset: 0,
                kind: RelocationKind::Addr32,
                symbol,
                addend: 0,
            }],
            // It comes before the program's own, which may call MPI.
            ..Section::new(".init_array.00000", SectionKind::Data, 4)
        });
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
