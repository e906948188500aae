//! The symbols that gfortran has made of a peer's Fortran modules, beside the calls: handles,
//! operators, `MPI_SIZEOF`, and the descriptions of types.

use crate::abi::{Abi, handle_types};
use crate::exports::{Exports, predefined_callbacks};

const TYPES: &str = "mpi_f08_types";

/// The datatypes of Open MPI's `mpi_f08` that the standard has no name for.
const OPEN_MPI_HANDLES: [(&str, i32); 3] = [
    ("mpi_2complex", 26),
    ("mpi_2double_complex", 27),
    ("mpi_cxx_complex", 55),
];

/// The types for which Open MPI has `MPI_SIZEOF`, with their sizes.
const OPEN_MPI_SIZES: &str = "character:1 logical:4 int8:1 int16:2 int32:4 int64:8 real32:4 \
    real64:8 real128:16 complex32:8 complex64:16 complex128:32";
/// The same of MPICH's `mpi_f08`, and of its `mpi`.
const MPICH_F08_SIZES: &str = "character:1 logical:4 xint8:1 xint16:2 xint32:4 xint64:8 xreal32:4 \
    xreal64:8 xreal128:16 xcomplex32:8 xcomplex64:16 xcomplex128:32";
const MPICH_SIZES: &str = "ch:1 l:4 i1:1 i2:2 i:4 i8:8 r:4 d:8 cx:8";
const GREATEST_RANK: usize = 15;

/// gfortran's description of a derived type that has no default values.
const TYPE_TABLE: &str = "\
struct type { int hash; long size; void *extends, *initial, *copy, *final, *deallocate; }";

fn sizes(list: &str) -> impl Iterator<Item = (&str, String)> {
    let pairs = list.split_whitespace().filter_map(|it| it.split_once(':'));
    pairs.map(|(name, bytes)| (name, format!("sizeof_{bytes}")))
}

/// The names of the handle types in lower case, such as `comm`.
fn kinds() -> impl Iterator<Item = String> {
    handle_types().map(|it| it.name["MPI_".len()..].to_lowercase())
}

pub fn add(exports: &mut Exports, abi: Abi) {
    match abi {
        Abi::Standard => return,
        Abi::OpenMpi => add_open_mpi(exports),
        Abi::Mpich => add_mpich(exports),
    }
    for (name, function) in predefined_callbacks() {
        let name = name.to_lowercase();
        exports.function(format!("__mpi_f08_callbacks_MOD_{name}"), function);
    }
}

/// The handles of `mpi_f08`, under each symbol that `symbols` makes of a name in lower case.
fn add_handles(exports: &mut Exports, abi: Abi, symbols: impl Fn(&str) -> Vec<String>) {
    let mut handles = abi.handles();
    handles.sort_by_key(|it| it.name);
    handles.dedup_by_key(|it| it.name);
    for handle in handles {
        let synonyms = moc_calls::abi::SYNONYMS.iter();
        let synonyms = synonyms.filter(|it| it.1 == handle.name).map(|it| it.0);
        let names = synonyms.chain([handle.name]);
        for symbol in names.flat_map(|name| symbols(&name.to_lowercase())) {
            exports.define(&symbol, &format!("int {symbol} = {}", handle.fortran));
        }
    }
}

/// What a program needs in order to pass a handle or a status as `class(*)`.
fn add_types(exports: &mut Exports, abi: Abi, modules: &[&str]) {
    exports.definitions += &format!("{TYPE_TABLE};\n");
    let handles = kinds().map(|kind| (kind, 4, "copy_handle"));
    let status = ("status".into(), 4 * abi.status_size(), "copy_status");
    for (kind, bytes, copy) in handles.chain([status]) {
        for module in modules {
            let name = format!("{module}_Mpi_{kind}");
            let hash = name.bytes().fold(0_u32, |hash, byte| {
                hash.wrapping_mul(65599).wrapping_add(byte.into())
            }) % 100_000_000;
            let symbol = |what| format!("__{module}_MOD___{what}_{name}");
            let (table, initial) = (symbol("vtab"), symbol("def_init"));
            exports.object(&initial, bytes);
            exports.function(symbol("copy"), copy);
            let definition = format!(
                "void moc_{copy}(void);\n\
                 struct type {table} = {{{hash}, {bytes}, 0, {initial}, (void *)moc_{copy}, 0, 0}}"
            );
            exports.define(&table, &definition);
        }
    }
}

fn add_open_mpi(exports: &mut Exports) {
    add_handles(exports, Abi::OpenMpi, |name| {
        let short = name.strip_suffix("_t").unwrap_or(name);
        vec![format!("__{TYPES}_MOD_{name}"), format!("ompi_f08_{short}")]
    });
    for (name, value) in OPEN_MPI_HANDLES {
        for symbol in [format!("__{TYPES}_MOD_{name}"), format!("ompi_f08_{name}")] {
            exports.define(&symbol, &format!("int {symbol} = {value}"));
        }
    }
    // Version 5 has moved the types to a module of their own.
    let modules = [TYPES, "mpi_types"];
    add_types(exports, Abi::OpenMpi, &modules);
    for kind in kinds() {
        for module in modules {
            exports.function(format!("__{module}_MOD_ompi_{kind}_op_eq"), "equal");
            exports.function(format!("__{module}_MOD_ompi_{kind}_op_ne"), "unequal");
        }
    }
    for (name, function) in sizes(OPEN_MPI_SIZES) {
        let ranks = (1..=GREATEST_RANK).map(|rank| format!("r{rank}"));
        for rank in ranks.chain(["scalar".into()]) {
            exports.function(format!("mpi_sizeof_{name}_{rank}_"), &function);
            exports.function(format!("pmpi_sizeof_{name}_{rank}_"), &function);
        }
    }
}

fn add_mpich(exports: &mut Exports) {
    add_handles(exports, Abi::Mpich, |name| {
        vec![format!("__mpi_f08_compile_constants_MOD_{name}")]
    });
    add_types(exports, Abi::Mpich, &[TYPES, "mpi_constants"]);
    for kind in kinds() {
        for (operator, function) in [("eq", "equal"), ("neq", "unequal")] {
            exports.function(format!("__mpi_constants_MOD_{kind}{operator}"), function);
            for operands in ["@", "f08_@_f", "f_@_f08"] {
                let name = operands.replace('@', operator);
                exports.function(format!("__{TYPES}_MOD_mpi_{kind}_{name}"), function);
            }
        }
        for way in ["c2f", "f2c"] {
            exports.function(format!("__{TYPES}_MOD_mpi_{kind}_{way}"), "same_handle");
        }
    }
    for way in ["f2f08", "f082f"] {
        let symbol = format!("__{TYPES}_MOD_mpi_status_{way}");
        exports.function(symbol, "fortran_copy_status");
    }
    for (name, function) in sizes(MPICH_F08_SIZES) {
        exports.function(format!("__{TYPES}_MOD_mpi_sizeof_{name}"), &function);
    }
    for (name, function) in sizes(MPICH_SIZES) {
        for rank in ["", "v"] {
            let symbol = format!("__mpi_sizeofs_MOD_mpi_sizeof_{name}{rank}");
            exports.function(symbol, &function);
        }
    }
}
