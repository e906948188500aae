//! `mpi.h` and `moc.h`. Both are valid C89 and C++.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::abi::{self, Form};
use crate::calls;

const MPI_TITLE: &str = "\
/* mpi.h: MOC's MPI, on the MPI 5.0 standard ABI.
 *
 * It has every type and constant of that ABI, and declares all its calls.
 * docs/calls.md says which of them raise MPI_ERR_UNSUPPORTED_OPERATION.";

const MOC_TITLE: &str = "\
/* moc.h: MOC's own interface.
 *
 * The calls take MPI's arguments and return their errors. Every type, constant
 * and status field is that of mpi.h under a second name, so the two mix freely.";

const BASIC_TYPES: &str = "\
typedef intptr_t MPI_Aint;
typedef int64_t MPI_Offset;
typedef int64_t MPI_Count;
typedef int MPI_Fint;

typedef struct {
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
    int MPI_internal[5];
} MPI_Status;";

const MACHINE_NOTES: &str = r#"/* An SPE links the code for pairs such as MPI_DOUBLE_INT only if the program names one. */
#ifdef __SPU__
#define MOC_PAIR _Pragma("comment(lib, \"__moc_init_pairs\")")
#else
#define MOC_PAIR
#endif

/* On PowerPC, long double is IBM's sum of two doubles unless the compiler says this. */
#ifdef __LONG_DOUBLE_IEEE128__
__attribute__((__weak__)) void __moc_use_binary128(void);
__attribute__((__constructor__)) static void __moc_note_binary128(void)
{
    if (__moc_use_binary128)
        __moc_use_binary128();
}
#endif"#;

const FORTRAN_STATUSES: &str = "\
typedef MPI_Status MPI_F08_status;

/* These are in the library for Fortran, which mpifort links. */
extern MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
extern MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;
";

/// The text of `mpi.h`.
pub fn mpi_h() -> String {
    let mut header = Header::open(MPI_TITLE, "MOC_MPI_H", &["<stddef.h>", "<stdint.h>"]);
    header.section("Basic types");
    header.line(BASIC_TYPES);
    header.line(&format!("\n{MACHINE_NOTES}"));
    for group in abi::CONSTANTS {
        header.section(group.title);
        header.integers(group.form, group.rows.iter().copied());
    }
    header.section("Error classes");
    header.integers(Form::Enum, error_classes("MPI_"));
    header.handles();
    header.section("Values with a special meaning");
    for (name, c_type, value) in abi::SENTINELS {
        header.define(name, &format!("(({c_type}){value})"));
    }
    for (synonym, name) in abi::SYNONYMS {
        header.define(synonym, name);
    }
    header.callbacks();
    header.section("Calls");
    header.prototypes("MPI_");
    header.section("The same calls, for a tool that redefines those above");
    header.prototypes("PMPI_");
    header.fortran_conversions();
    header.close()
}

/// The text of `moc.h`.
pub fn moc_h() -> String {
    let mut header = Header::open(MOC_TITLE, "MOC_H", &["\"mpi.h\""]);
    header.section("Types");
    let basic = ["MPI_Aint", "MPI_Offset", "MPI_Count", "MPI_Status"];
    let handles = abi::HANDLE_TYPES.iter().map(|handle| handle.name);
    for (name, twin) in twins(basic.into_iter().chain(handles)) {
        header.line(&format!("typedef {name} {twin};"));
    }
    header.section("From MOC_ISsend and MOC_Bsend: every message ID is in use; nothing was sent");
    header.integers(Form::Enum, error_classes("MOC_"));
    header.section("Calls");
    header.prototypes("MOC_");

    header.section("Status fields and constants");
    let names = (["MPI_SOURCE", "MPI_TAG", "MPI_ERROR"].into_iter())
        .chain(
            abi::HANDLE_TYPES
                .iter()
                .flat_map(|of| of.predefined)
                .map(|row| row.0),
        )
        .chain(abi::SYNONYMS.iter().map(|row| row.0))
        .chain(abi::SENTINELS.iter().map(|row| row.0))
        .chain(error_classes("MPI_").map(|row| row.0))
        .chain(
            abi::CONSTANTS
                .iter()
                .flat_map(|group| group.rows)
                .map(|row| row.0),
        );
    for (name, twin) in twins(names) {
        header.define(&twin, name);
    }
    header.close()
}

fn error_classes(prefix: &str) -> impl Iterator<Item = (&'static str, i32)> {
    let classes = abi::ERROR_CLASSES
        .iter()
        .map(|class| (class.name, class.code));
    classes.filter(move |(name, _)| name.starts_with(prefix))
}

/// Pairs names with their `MOC_` twins. The tools interface has none.
fn twins<'a>(names: impl Iterator<Item = &'a str>) -> impl Iterator<Item = (&'a str, String)> {
    names
        .filter(|name| !name.starts_with("MPI_T_"))
        .filter_map(|name| Some((name, format!("MOC_{}", name.strip_prefix("MPI_")?))))
}

struct Header(String);

impl Header {
    fn open(title: &str, guard: &str, includes: &[&str]) -> Self {
        let mut header = Self(String::new());
        header.line(title);
        header.line(" *\n * Generated from the table of calls: do not edit.\n */");
        header.line(&format!("#ifndef {guard}\n#define {guard}\n"));
        for include in includes {
            header.line(&format!("#include {include}"));
        }
        header.line("\n#ifdef __cplusplus\nextern \"C\" {\n#endif");
        header
    }

    fn close(mut self) -> String {
        self.line("\n#ifdef __cplusplus\n}\n#endif\n\n#endif");
        self.0
    }

    fn line(&mut self, text: &str) {
        self.0.push_str(text);
        self.0.push('\n');
    }

    fn section(&mut self, title: &str) {
        self.line(&format!("\n/* {title} */"));
    }

    fn define(&mut self, name: &str, value: &str) {
        self.line(&format!("#define {name:<30} {value}"));
    }

    fn integers<'a>(&mut self, form: Form, rows: impl Iterator<Item = (&'a str, i32)>) {
        let (opening, closing) = match form {
            Form::Macros => {
                return rows.for_each(|(name, value)| self.define(name, &format!("{value}")));
            }
            Form::Enum => ("enum".into(), String::new()),
            Form::Typedef(name) => (format!("typedef enum {name}"), format!(" {name}")),
        };
        let rows: Vec<_> = rows
            .map(|(name, value)| format!("    {name} = {value}"))
            .collect();
        self.line(&format!("{opening} {{\n{}\n}}{closing};", rows.join(",\n")));
    }

    fn handles(&mut self) {
        self.section("Handles");
        for (index, handle) in abi::HANDLE_TYPES.iter().enumerate() {
            let gap = if index == 0 { "" } else { "\n" };
            let tag = handle.name.replace("MPI_", "MPI_ABI_");
            self.line(&format!("{gap}typedef struct {tag} *{};", handle.name));
            for (name, value) in handle.predefined {
                let is_pair = |it: &abi::Datatype| {
                    it.name == *name && it.family == abi::Family::Pair && it.element != "IntInt"
                };
                let note = if abi::DATATYPES.iter().any(is_pair) {
                    "MOC_PAIR "
                } else {
                    ""
                };
                self.define(name, &format!("({note}({}){value:#x})", handle.name));
            }
        }
    }

    fn callbacks(&mut self) {
        self.section("Functions that a program hands to the library");
        for abi::Callback {
            name,
            returns,
            parameters,
            predefined,
            synonym,
        } in abi::CALLBACKS
        {
            self.line(&format!("typedef {returns} {name}({parameters});"));
            if let Some(synonym) = synonym {
                self.line(&format!("typedef {name} {synonym};"));
            }
            for (constant, value) in *predefined {
                self.define(constant, &format!("(({name} *){value})"));
            }
        }
    }

    fn prototypes(&mut self, prefix: &str) {
        for call in calls().filter(|call| call.prefixes().contains(&prefix)) {
            let prototype = call.prototype(prefix);
            let own_types = prefix == "MOC_";
            let prototype = if own_types {
                prototype.replace("MPI_", prefix)
            } else {
                prototype
            };
            self.line(&format!("{prototype};"));
        }
    }

    /// These link no symbol of their own, so a program that uses them needs only the standard ABI.
    fn fortran_conversions(&mut self) {
        self.section("Conversions to and from MPI_Fint, which the ABI leaves out");
        self.line(FORTRAN_STATUSES);
        let forms = [
            ("c", "MPI_Status"),
            ("f", "MPI_Fint"),
            ("f08", "MPI_F08_status"),
        ];
        for (from, its_type) in forms {
            for (to, new_type) in forms.into_iter().filter(|it| it.0 != from) {
                let name = format!("MPI_Status_{from}2{to}");
                self.line(&format!(
                    "static __inline int P{name}(const {its_type} *{from}_status, {new_type} *{to}_status)\n\
                     {{\n    __builtin_memcpy({to}_status, {from}_status, sizeof(MPI_Status));\n    \
                     return MPI_SUCCESS;\n}}"
                ));
                self.define(&name, &format!("P{name}\n"));
            }
        }
        for call in calls().filter(|call| call.area == "Handles as integers") {
            let old_name = call.name.replace("toint", "c2f").replace("fromint", "f2c");
            for prefix in call.prefixes() {
                self.define(
                    &format!("{prefix}{old_name}"),
                    &format!("{prefix}{}", call.name),
                );
            }
        }
    }
}
