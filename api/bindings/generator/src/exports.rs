//! What each library exports.
//!
//! All three are linked from the one archive of `moc-bindings`. A linker script gives its functions
//! their names, and a C file defines the objects, whose sizes a program's relocations rely on.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::abi::{Abi, addresses, common_block, manglings};
use crate::entries::Language;
use crate::peer_modules;
use crate::routine::{Meaning, Routine, routines};

/// No program's copy of an object is aligned more strictly.
const ALIGNMENT: usize = 64;

/// The predefined callbacks of Fortran, with the functions that they are.
pub(crate) fn predefined_callbacks() -> Vec<(&'static str, &'static str)> {
    let callbacks = moc_calls::abi::CALLBACKS.iter();
    let function = |name: &str| match name {
        "MPI_DUP_FN" => "fortran_short_dup",
        _ if name.ends_with("DUP_FN") => "fortran_dup",
        _ if name.ends_with("COPY_FN") => "fortran_null_copy",
        _ if name.ends_with("DELETE_FN") => "fortran_null_delete",
        _ => "fortran_null_conversion",
    };
    (callbacks.flat_map(|it| it.predefined))
        .map(|it| (it.0, function(it.0)))
        .collect()
}

#[derive(Default)]
pub struct Exports {
    /// Each function's name, with that of `moc-bindings` for it, less `moc_`.
    functions: BTreeMap<String, String>,
    objects: Vec<String>,
    /// The C file.
    pub definitions: String,
}

impl Exports {
    pub fn of(abi: Abi) -> Self {
        let mut exports = Self::default();
        _ = writeln!(
            exports.definitions,
            "void moc_start_{0}(void);\n\
             __attribute__((constructor)) static void start(void) {{ moc_start_{0}(); }}",
            abi.name()
        );
        for routine in &routines() {
            if abi != Abi::Standard {
                exports.add_c(abi, routine);
            }
            if routine.is_in_fortran() && !routine.is_large() {
                exports.fortran(&routine.name, &Language::Fortran.entry(routine));
            }
            if routine.is_in_f08() {
                exports.add_f08(abi, routine);
            }
        }
        exports.add_others(abi);
        exports.add_objects(abi);
        peer_modules::add(&mut exports, abi);
        exports
    }

    pub(crate) fn function(&mut self, symbol: impl Into<String>, function: &str) {
        self.functions.insert(symbol.into(), function.into());
    }

    /// An object of zeros.
    pub(crate) fn object(&mut self, symbol: &str, bytes: impl std::fmt::Display) {
        let declarator = format!("char {symbol}[{bytes}] __attribute__((aligned({ALIGNMENT})))");
        self.define(symbol, &declarator);
    }

    pub(crate) fn define(&mut self, symbol: &str, definition: &str) {
        self.objects.push(symbol.into());
        _ = writeln!(self.definitions, "{definition};");
    }

    fn c(&mut self, name: &str, function: &str) {
        for prefix in ["MPI", "PMPI"] {
            self.function(format!("{prefix}{name}"), function);
        }
    }

    fn fortran(&mut self, name: &str, function: &str) {
        for symbol in ["MPI", "PMPI"].map(|it| manglings(&format!("{it}_{name}"))) {
            symbol.iter().for_each(|it| self.function(it, function));
        }
    }

    fn add_c(&mut self, abi: Abi, routine: &Routine) {
        let (name, entry) = (&routine.name, Language::Peer(abi).entry(routine));
        self.c(&format!("_{name}"), &entry);
        if routine.is_conversion() {
            let old_name = name.replace("toint", "c2f").replace("fromint", "f2c");
            self.c(&format!("_{old_name}"), &entry);
        }
        // Open MPI had the persistent collectives before the standard did.
        if abi == Abi::OpenMpi && routine.call.is_collective() && name.ends_with("_init") {
            self.c(&format!("X_{name}"), &entry);
            let in_fortran = Language::Fortran.entry(routine);
            for suffix in ["", "_f08"] {
                self.function(
                    format!("mpix_{}{suffix}_", name.to_lowercase()),
                    &in_fortran,
                );
            }
        }
    }

    fn add_f08(&mut self, abi: Abi, routine: &Routine) {
        let (language, suffix) = match routine.has(Meaning::Buffer) && abi != Abi::OpenMpi {
            true => (Language::F08ts, "f08ts"),
            false => (Language::F08, "f08"),
        };
        let mut names = vec![format!("{}_{suffix}", routine.name)];
        if abi == Abi::Mpich && routine.is_large() {
            names.push(format!("{}_{suffix}_large", routine.stem()));
        }
        for name in names {
            self.f08(abi, &name, &language.entry(routine));
        }
    }

    fn f08(&mut self, abi: Abi, name: &str, function: &str) {
        let prefixes = ["mpi", "pmpi"].into_iter();
        for prefix in prefixes.chain((abi == Abi::Mpich).then_some("pmpir")) {
            self.function(format!("{prefix}_{}_", name.to_lowercase()), function);
        }
    }

    /// The functions that are not in the table of calls.
    fn add_others(&mut self, abi: Abi) {
        for routine in routines().iter().filter(|it| it.has(Meaning::Memory)) {
            if !routine.is_large() {
                let name = format!("{}_cptr", routine.name);
                self.fortran(&name, &Language::Fortran.entry(routine));
            }
        }
        for (name, function) in predefined_callbacks() {
            self.fortran(&name["MPI_".len()..], function);
        }
        self.fortran("F_sync_reg", "zero");
        self.f08(abi, "F_sync_reg_f08", "zero");
        self.f08(abi, "F_sync_reg_f08ts", "zero");
        for name in ["Status_f2f08", "Status_f082f"] {
            self.fortran(name, "fortran_copy_status");
            self.f08(abi, &format!("{name}_f08"), "fortran_copy_status");
        }
        if abi != Abi::Standard {
            for way in ["c2f", "f2c", "c2f08", "f082c", "f2f08", "f082f"] {
                self.c(&format!("_Status_{way}"), "c_copy_status");
            }
        }
        for (symbol, function) in abi.entries("functions") {
            self.function(symbol, function);
        }
    }

    fn add_objects(&mut self, abi: Abi) {
        for handle in abi.handles() {
            if let (Some(symbol), Some(bytes)) = (handle.object, abi.object_size(handle.c_type)) {
                self.object(symbol, bytes);
            }
        }
        for (name, _) in addresses().filter(|_| abi == Abi::Standard) {
            let bytes = match name {
                _ if name.starts_with("MPI_STATUS") => 4 * abi.status_size(),
                _ if name.starts_with("MPI_ARGV") => 1,
                _ => 4,
            };
            for symbol in manglings(&common_block(name)) {
                self.object(&symbol, bytes);
            }
        }
        for (symbol, bytes) in abi.entries("objects") {
            self.object(symbol, bytes);
        }
        for (symbol, value) in abi.entries("pointers") {
            self.define(symbol, &format!("void *{symbol} = (void *)({value})"));
        }
    }

    pub fn linker_script(&self) -> String {
        let mut text = String::new();
        for (symbol, function) in &self.functions {
            _ = writeln!(text, "EXTERN(moc_{function}) {symbol} = moc_{function};");
        }
        text += "VERSION { { global:\n";
        for symbol in self.functions.keys().chain(&self.objects) {
            _ = writeln!(text, "{symbol};");
        }
        // What gfortran makes of MOC's own modules.
        text + "__mpi_*_MOD_*;\nlocal: *; }; }\n"
    }
}
