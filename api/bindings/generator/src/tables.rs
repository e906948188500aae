//! Each ABI's table, and the standard ABI's functions, as Rust.

use std::fmt::Write;

use crate::abi::{Abi, MARKERS, handle_types};
use crate::class::{CLASSES, standard_integers};
use crate::entries::Language;
use crate::routine::routines;

/// How many functions of its own a program can hand to the library.
const THUNKS: usize = 512;

fn enumeration<'a>(name: &str, variants: impl Iterator<Item = &'a str>) -> String {
    let variants: Vec<_> = variants.collect();
    format!(
        "#[allow(clippy::enum_variant_names)]\n#[derive(Clone, Copy, PartialEq, Eq)]\npub enum {name} {{ {} }}\n\
         impl {name} {{ pub const COUNT: usize = {}; }}\n",
        variants.join(", "),
        variants.len()
    )
}

fn table(abi: Abi) -> String {
    let mut text = format!("pub static {}: Abi = Abi {{\n", abi.name().to_uppercase());
    text += &format!("family: Family::{abi:?},\nhandles: &[\n");
    for it in abi.handles() {
        let object = (it.object).map_or("None".into(), |it| format!("Some(c{it:?})"));
        let (kind, standard, fortran) = (&it.c_type["MPI_".len()..], it.standard, it.fortran);
        _ = writeln!(
            text,
            "Predefined {{ kind: Kind::{kind}, standard: {standard}, fortran: {fortran}, object: {object} }},"
        );
    }
    text += "],\nsentinels: &[\n";
    for it in abi.sentinels() {
        _ = writeln!(text, "(c{:?}, {}, {}),", it.symbol, it.offset, it.standard);
    }
    text += "],\nintegers: [\n";
    for class in CLASSES {
        text += "&[";
        for (name, own) in abi.integers().filter(|it| class.has(it.0)) {
            let known = standard_integers().find(|it| it.0 == name);
            let standard = known.expect("a standard constant").1;
            _ = write!(text, "Pair {{ own: {own}, standard: {standard} }}, ");
        }
        text += "],\n";
    }
    text + "],\n};\n"
}

/// What the module `abi` includes.
pub fn abis() -> String {
    let mut text = enumeration("Kind", handle_types().map(|it| &it.name["MPI_".len()..]));
    text += &enumeration("Class", CLASSES.iter().map(|it| it.name));
    for (name, value) in MARKERS {
        _ = writeln!(text, "pub const {name}: usize = {value};");
    }
    text.extend(Abi::ALL.map(table));
    text
}

/// What the module `standard` includes: a function for each call, which goes through a table.
pub fn standard() -> String {
    let (mut text, mut names) = (String::new(), Vec::new());
    for routine in routines().iter().filter(|it| !it.is_removed) {
        let (signature, result) = Language::Standard.signature(routine);
        let passed: Vec<_> = routine.parameters.iter().map(|it| it.name).collect();
        _ = writeln!(
            text,
            "#[inline] pub unsafe fn {}({signature}){result} {{\n\
             transmute::<usize, unsafe extern \"C\" fn({signature}){result}>(tables().functions[{}])({})\n}}",
            routine.name,
            names.len(),
            passed.join(", ")
        );
        names.push(format!("c\"PMPI_{}\"", routine.name));
    }
    let count = names.len();
    text + &format!(
        "pub const NAMES: [&CStr; {count}] = [{}];\n",
        names.join(", ")
    )
}

/// What the module `thunks` includes.
pub fn thunks() -> String {
    let thunks: String = (0..THUNKS).map(|it| format!("thunk::<{it}>, ")).collect();
    format!("static THUNKS: [Thunk; {THUNKS}] = [{thunks}];\n")
}
