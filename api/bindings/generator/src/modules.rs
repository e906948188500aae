//! `mpif.h`, and the source of the modules `mpi` and `mpi_f08`. The latter is `mpi.f90.in`, with
//! each word between `@` filled in.

use std::fmt::Write;

use moc_calls::{Access, abi};

use crate::abi::{Abi, addresses, common_block, handle_types};
use crate::class::standard_integers;
use crate::exports::predefined_callbacks;
use crate::routine::{Meaning, Parameter, Routine, Shape, Width, routines};

const PREFIXES: [&str; 2] = ["MPI_", "PMPI_"];

/// The kinds are gfortran's, which are sizes in bytes.
fn integers() -> Vec<(&'static str, i32)> {
    let own = [
        ("MPI_INTEGER_KIND", 4),
        ("MPI_ADDRESS_KIND", size_of::<usize>() as i32),
        ("MPI_OFFSET_KIND", 8),
        ("MPI_COUNT_KIND", 8),
        ("MPI_STATUS_SIZE", abi::MPI_F_STATUS_SIZE),
        ("MPI_SOURCE", abi::MPI_F_SOURCE + 1),
        ("MPI_TAG", abi::MPI_F_TAG + 1),
        ("MPI_ERROR", abi::MPI_F_ERROR + 1),
    ];
    let is_for_c = |name: &str| name.starts_with("MPI_T_") || name.starts_with("MPI_F_");
    // Fortran's strings have no terminator.
    let shared = (standard_integers().filter(|it| !is_for_c(it.0)))
        .map(|(name, value)| (name, value - i32::from(name.starts_with("MPI_MAX_"))));
    own.into_iter().chain(shared).collect()
}

/// Each predefined handle, with its type and its value.
fn handles() -> Vec<(&'static str, &'static str, i32)> {
    let handles = Abi::Standard.handles();
    let mut all: Vec<_> = (handles.iter().map(|it| (it.name, it.c_type, it.fortran))).collect();
    for &(synonym, name) in abi::SYNONYMS {
        let meant = handles.iter().find(|it| it.name == name);
        all.extend(meant.map(|it| (synonym, it.c_type, it.fortran)));
    }
    all
}

/// A constant, in lines that are valid in both fixed and free form.
fn parameter(of_type: &str, name: &str, value: impl std::fmt::Display) -> String {
    format!("      {of_type} {name}\n      parameter ({name}={value})\n")
}

fn integer_constants() -> String {
    let all = integers().into_iter();
    all.map(|it| parameter("integer", it.0, it.1))
        .chain([parameter(
            "integer(MPI_OFFSET_KIND)",
            "MPI_DISPLACEMENT_CURRENT",
            -1,
        )])
        .collect()
}

fn sentinels(is_f08: bool) -> String {
    let mut text = String::new();
    for (name, _) in addresses() {
        let (of_type, shape) = match name {
            "MPI_STATUS_IGNORE" if is_f08 => ("type(MPI_Status)", ""),
            "MPI_STATUSES_IGNORE" if is_f08 => ("type(MPI_Status)", "(1)"),
            "MPI_STATUS_IGNORE" => ("integer", "(MPI_STATUS_SIZE)"),
            "MPI_STATUSES_IGNORE" => ("integer", "(MPI_STATUS_SIZE,1)"),
            "MPI_ARGV_NULL" => ("character", "(1)"),
            "MPI_ARGVS_NULL" => ("character", "(1,1)"),
            "MPI_ERRCODES_IGNORE" | "MPI_UNWEIGHTED" | "MPI_WEIGHTS_EMPTY" => ("integer", "(1)"),
            _ => ("integer", ""),
        };
        let block = common_block(name);
        _ = writeln!(
            text,
            "      {of_type} {name}{shape}\n      common /{block}/ {name}"
        );
    }
    text
}

/// What `mpif.h` and the module `mpi` have alike, after the integers.
fn integer_handles() -> String {
    let mut text: String = (handles().iter().map(|it| parameter("integer", it.0, it.2))).collect();
    text += &sentinels(false);
    for (name, _) in predefined_callbacks() {
        _ = writeln!(text, "      external {name}");
    }
    text += &parameter("logical", "MPI_SUBARRAYS_SUPPORTED", ".false.");
    text + &parameter("logical", "MPI_ASYNC_PROTECTS_NONBLOCKING", ".false.")
}

fn result_type(routine: &Routine) -> Option<&'static str> {
    routine.call.returns.as_deref().map(|it| match it {
        "double" => "double precision",
        _ => "integer(MPI_ADDRESS_KIND)",
    })
}

pub fn mpif_h() -> String {
    let mut text = "! mpif.h: MOC's MPI for Fortran, in fixed or free form.\n\
                    ! Generated from the table of calls: do not edit.\n"
        .to_string();
    text += &(integer_constants() + &integer_handles());
    for routine in routines().iter().filter(|it| it.is_in_fortran()) {
        if let Some(of_type) = result_type(routine) {
            let names = PREFIXES
                .map(|it| format!("{it}{}", routine.name))
                .join(", ");
            _ = writeln!(text, "      {of_type} {names}\n      external {names}");
        }
    }
    text
}

/// The name that the standard gives an argument in Fortran.
fn dummy(parameter: &Parameter) -> &'static str {
    match parameter.name {
        "indx" => "index",
        name => name,
    }
}

/// The declaration of a dummy argument.
fn declaration(routine: &Routine, parameter: &Parameter, is_f08: bool) -> String {
    let (name, access) = (dummy(parameter), parameter.access);
    let address = "integer(MPI_ADDRESS_KIND)";
    let of_type = match parameter.meaning {
        Meaning::Buffer | Meaning::Detached if !is_f08 => {
            return format!("!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\ntype(*) :: {name}(*)");
        }
        Meaning::Buffer => {
            let is_input = access == Access::Read && !matches!(name, "location" | "base");
            let intent = if is_input { ", intent(in)" } else { "" };
            return format!("type(*){intent}, asynchronous :: {name}(..)");
        }
        Meaning::Callback(c_type) if is_f08 => return format!("procedure({c_type}) :: {name}"),
        Meaning::Callback(_) => return format!("external :: {name}"),
        Meaning::Attribute | Meaning::State if routine.has_short_attributes() => "integer".into(),
        Meaning::Memory | Meaning::Detached if is_f08 => "type(c_ptr)".into(),
        Meaning::Number(Width::Aint) | Meaning::Attribute | Meaning::State | Meaning::Memory => {
            address.into()
        }
        Meaning::Number(Width::Count) => "integer(MPI_COUNT_KIND)".into(),
        Meaning::Number(Width::Offset) | Meaning::Displacement => "integer(MPI_OFFSET_KIND)".into(),
        Meaning::Logical => "logical".into(),
        Meaning::Handle(kind) if is_f08 => format!("type(MPI_{kind})"),
        Meaning::Status if is_f08 => "type(MPI_Status)".into(),
        Meaning::Text | Meaning::Words => "character(len=*)".into(),
        _ => "integer".to_string(),
    };
    let shape = match (parameter.meaning, parameter.shape) {
        (Meaning::Status, Shape::Array) if !is_f08 => "(MPI_STATUS_SIZE, *)",
        (Meaning::Status, _) if !is_f08 => "(MPI_STATUS_SIZE)",
        _ if name == "ranges" => "(3, *)",
        _ if name == "array_of_argv" => "(count, *)",
        (Meaning::Words, _) | (_, Shape::Array) => "(*)",
        _ => "",
    };
    // A call may leave these as they are, so the compiler must not drop their values.
    let may_stay = !shape.is_empty()
        || matches!(
            parameter.meaning,
            Meaning::Status | Meaning::Attribute | Meaning::Text
        )
        || matches!(name, "valuelen" | "message");
    let intent = match access {
        Access::Read if routine.name == "Grequest_start" => "",
        Access::Read => ", intent(in)",
        _ if may_stay => "",
        Access::Write => ", intent(out)",
        Access::ReadWrite => ", intent(inout)",
    };
    format!("{of_type}{intent} :: {name}{shape}")
}

/// The declarations of a routine's arguments.
fn declarations(routine: &Routine, is_f08: bool) -> String {
    let parameters = routine.fortran_parameters();
    let mut text: String = (parameters.map(|it| declaration(routine, it, is_f08) + "\n")).collect();
    if routine.has_ierror() {
        let optional = if is_f08 { ", optional" } else { "" };
        _ = writeln!(text, "integer{optional}, intent(out) :: ierror");
    }
    text
}

fn interface_body(routine: &Routine, name: &str, declarations: &str) -> String {
    let dummies = routine.fortran_parameters().map(dummy);
    let dummies: Vec<_> = (dummies.chain(routine.has_ierror().then_some("ierror"))).collect();
    let (kind, result) = match result_type(routine) {
        Some(of_type) => ("function", format!("{of_type} :: {name}\n")),
        None => ("subroutine", String::new()),
    };
    let dummies = dummies.join(", &\n");
    format!("{kind} {name}({dummies})\nimport\n{declarations}{result}end {kind}\n")
}

fn interfaces() -> String {
    let mut text = String::new();
    for routine in (routines().iter()).filter(|it| it.is_in_fortran() && !it.is_large()) {
        let declarations = declarations(routine, false);
        for name in PREFIXES.map(|it| format!("{it}{}", routine.name)) {
            let mut bodies = interface_body(routine, &name, &declarations);
            let mut generic = "";
            if routine.has(Meaning::Memory) {
                let integer = "integer(MPI_ADDRESS_KIND), intent(out) :: baseptr";
                let declarations = declarations.replace(integer, "type(c_ptr) :: baseptr");
                bodies += &interface_body(routine, &format!("{name}_cptr"), &declarations);
                generic = &name;
            }
            _ = writeln!(text, "interface {generic}\n{bodies}end interface");
        }
    }
    text
}

fn f08_interfaces() -> String {
    let (routines, mut text) = (routines(), String::new());
    // Where addresses are as wide as counts, some large-count twins cannot be told apart.
    let in_effect = |routine| match size_of::<usize>() {
        8 => declarations(routine, true).replace("COUNT_KIND", "ADDRESS_KIND"),
        _ => declarations(routine, true),
    };
    for routine in routines.iter().filter(|it| it.is_in_f08()) {
        let twin = (routines.iter()).find(|it| routine.is_large() && it.name == routine.stem());
        if twin.is_some_and(|twin| in_effect(twin) == in_effect(routine)) {
            continue;
        }
        // Nor can twins that differ in a callback, and they keep their own names.
        let has_callback = |it: &Parameter| matches!(it.meaning, Meaning::Callback(_));
        let generic = match routine.parameters.iter().any(has_callback) {
            true => &routine.name,
            false => routine.stem(),
        };
        let suffix = if routine.has(Meaning::Buffer) {
            "f08ts"
        } else {
            "f08"
        };
        for prefix in PREFIXES {
            let name = format!("{prefix}{}_{suffix}", routine.name);
            let body = interface_body(routine, &name, &declarations(routine, true));
            _ = writeln!(text, "interface {prefix}{generic}\n{body}end interface");
        }
    }
    text
}

fn f08_constants() -> String {
    let mut text = String::new();
    for (name, c_type, value) in handles() {
        _ = writeln!(
            text,
            "type({c_type}), parameter :: {name} = {c_type}({value})"
        );
    }
    for callback in abi::CALLBACKS {
        let is_in_f08 = !matches!(callback.name, "MPI_Copy_function" | "MPI_Delete_function");
        for (name, _) in callback.predefined.iter().filter(|_| is_in_f08) {
            _ = writeln!(text, "procedure({}) :: {name}", callback.name);
        }
    }
    text + &sentinels(true)
}

/// Repeats each part of a text that lies between `@for NAME in LIST@` and `@end@`.
fn expand(mut template: &str) -> String {
    let mut text = String::new();
    while let Some((before, rest)) = template.split_once("@for ") {
        let (head, rest) = rest.split_once("@\n").expect("a whole line");
        let (name, list) = head.split_once(" in ").expect("a name and a list");
        let (part, rest) = rest.split_once("@end@\n").expect("an end");
        let words: Vec<_> = match list {
            "handles" => handle_types().map(|it| &it.name["MPI_".len()..]).collect(),
            _ => list.split(' ').collect(),
        };
        text += before;
        text.extend(
            words
                .iter()
                .map(|it| part.replace(&format!("@{name}@"), it)),
        );
        template = rest;
    }
    text + template
}

pub fn source() -> String {
    expand(include_str!("mpi.f90.in"))
        .replace("@integers@", &integer_constants())
        .replace("@integer_handles@", &integer_handles())
        .replace("@interfaces@", &interfaces())
        .replace("@f08_constants@", &f08_constants())
        .replace("@f08_interfaces@", &f08_interfaces())
}
