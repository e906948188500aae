//! What each argument of each call means, as far as a binding must know. It follows from the
//! argument's C declaration and its name.

use moc_calls::{Access, Argument, Call, Faces, Role, calls};

use crate::abi::handle_types;
use crate::class::Class;

#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    Int,
    Aint,
    Count,
    Offset,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Number(Width),
    /// An `MPI_Aint` that Fortran passes as a default integer, as it did in MPI 1.
    ShortAddress,
    Logical,
    /// An integer that may be one of a [`Class`].
    Constant(&'static str),
    /// An offset that may be `MPI_DISPLACEMENT_CURRENT`.
    Displacement,
    /// A place in an array of requests, which Fortran counts from 1.
    Index,
    /// The size of a string, in which Fortran counts no terminator.
    Capacity,
    /// With its type's name, such as `Comm`.
    Handle(&'static str),
    /// A handle of the tools interface that may be `MPI_T_PVAR_ALL_HANDLES`.
    Variable,
    Status,
    /// Data of any type: the standard's "choice".
    Buffer,
    /// Where the address of new memory is written.
    Memory,
    /// Where the address of a detached buffer is written.
    Detached,
    Attribute,
    /// What the program wants its callbacks to get.
    State,
    /// With the name of its function type.
    Callback(&'static str),
    Text,
    Weights,
    /// `argc` or `argv` of `main`, which Fortran does not pass.
    Startup,
    /// The strings with which a process is spawned, in one or two dimensions.
    Words,
    /// The outcome of each spawned process.
    Outcomes,
    /// A pointer that every ABI passes alike, and Fortran never.
    Opaque,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Value,
    Pointer,
    Array,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: &'static str,
    pub meaning: Meaning,
    pub shape: Shape,
    pub access: Access,
    pub role: Role,
}

#[derive(Clone)]
pub struct Routine {
    pub name: String,
    /// The call of the standard that it is made from.
    pub call: Call,
    pub parameters: Vec<Parameter>,
    /// Whether MPI 3 has removed it. Programs still import it, but `mpi_f08` never had it.
    pub is_removed: bool,
}

/// The removed calls, each with the call that does its work and an argument that it lacks.
const REMOVED: &[(&str, &str, &str)] = &[
    ("Address", "Get_address", ""),
    ("Errhandler_create", "Comm_create_errhandler", ""),
    ("Errhandler_get", "Comm_get_errhandler", ""),
    ("Errhandler_set", "Comm_set_errhandler", ""),
    ("Type_extent", "Type_get_extent", "lb"),
    ("Type_hindexed", "Type_create_hindexed", ""),
    ("Type_hvector", "Type_create_hvector", ""),
    ("Type_lb", "Type_get_extent", "extent"),
    ("Type_struct", "Type_create_struct", ""),
    ("Type_ub", "Type_get_extent", "lb"),
];

const LOGICALS: &str =
    "flag periods reorder remain_dims commute high weighted is_set logical_true logical_false";

/// Every call of the standard, and then the removed ones.
pub fn routines() -> Vec<Routine> {
    let calls = calls().filter(|call| call.faces != Faces::Moc);
    let mut all: Vec<_> = calls.map(Routine::of).collect();
    for &(name, successor, lacking) in REMOVED {
        let successor = all.iter().find(|it| it.name == successor);
        let mut routine = successor.expect("a call of the standard").clone();
        routine.parameters.retain(|it| it.name != lacking);
        for parameter in &mut routine.parameters {
            if parameter.meaning == Meaning::Number(Width::Aint) {
                parameter.meaning = Meaning::ShortAddress;
            }
        }
        (routine.name, routine.is_removed) = (name.into(), true);
        all.push(routine);
    }
    all
}

/// The meaning of a value of a C type, whatever its name.
pub fn meaning_of_type(c_type: &str) -> Option<Meaning> {
    let handle = handle_types().find(|it| it.name == c_type);
    let callback = (moc_calls::abi::CALLBACKS.iter()).find(|it| it.name == c_type);
    Some(match c_type {
        "MPI_Aint" => Meaning::Number(Width::Aint),
        "MPI_Count" => Meaning::Number(Width::Count),
        "MPI_Offset" => Meaning::Number(Width::Offset),
        "MPI_Status" => Meaning::Status,
        _ => (handle.map(|it| Meaning::Handle(&it.name["MPI_".len()..])))
            .or(callback.map(|it| Meaning::Callback(it.name)))?,
    })
}

fn meaning(call: &Call, argument: &Argument) -> Meaning {
    let (name, c_type) = (argument.name, argument.base_type());
    let has_requests = call.arguments.iter().any(|it| it.role() == Role::Request);
    match (c_type, name) {
        (_, "disp") if call.name == "File_set_view" => Meaning::Displacement,
        _ if let Some(meaning) = meaning_of_type(c_type) => meaning,
        _ if let Some(class) = Class::of(&call.name, name) => Meaning::Constant(class.name),
        _ if LOGICALS.split(' ').any(|it| it == name) => Meaning::Logical,
        (_, "argv") if call.name == "Comm_spawn" => Meaning::Words,
        (_, "array_of_commands" | "array_of_argv") => Meaning::Words,
        (_, "argc" | "argv") => Meaning::Startup,
        (_, "array_of_errcodes") => Meaning::Outcomes,
        ("char", _) => Meaning::Text,
        ("void", "extra_state") => Meaning::State,
        ("void", "attribute_val") => Meaning::Attribute,
        ("void", "baseptr") => Meaning::Memory,
        ("void", "buffer_addr") => Meaning::Detached,
        ("void", _) if !call.name.starts_with("T_") => Meaning::Buffer,
        ("int", "indx" | "array_of_indices") if has_requests => Meaning::Index,
        ("int", "buflen" | "pset_len") => Meaning::Capacity,
        ("int", _) if name.ends_with("weights") => Meaning::Weights,
        ("int", _) => Meaning::Number(Width::Int),
        ("MPI_T_pvar_handle", _) if !argument.is_pointer() => Meaning::Variable,
        _ if call.name.starts_with("T_") => Meaning::Opaque,
        _ => panic!("MPI_{}: what is `{}`?", call.name, argument.declaration),
    }
}

impl Routine {
    fn of(call: Call) -> Self {
        let parameter = |argument: &Argument| {
            let meaning = meaning(&call, argument);
            let is_array = argument.declaration.contains('[')
                || argument.name.starts_with("array_of_")
                || meaning == Meaning::Weights;
            Parameter {
                name: argument.name,
                meaning,
                shape: match (is_array, argument.is_pointer()) {
                    (true, _) => Shape::Array,
                    (_, true) => Shape::Pointer,
                    _ => Shape::Value,
                },
                access: call.access(argument),
                role: argument.role(),
            }
        };
        let arguments = call.arguments.iter().filter(|it| it.declaration != "...");
        Self {
            name: call.name.clone(),
            parameters: arguments.map(parameter).collect(),
            is_removed: false,
            call,
        }
    }

    /// The name without the `_c` of a large-count twin.
    pub fn stem(&self) -> &str {
        self.name.strip_suffix("_c").unwrap_or(&self.name)
    }

    pub fn is_large(&self) -> bool {
        self.name.ends_with("_c")
    }

    pub fn has(&self, meaning: Meaning) -> bool {
        self.parameters.iter().any(|it| it.meaning == meaning)
    }

    pub fn takes(&self, name: &str) -> bool {
        self.parameters.iter().any(|it| it.name == name)
    }

    /// Whether it turns a handle into an integer, or back.
    pub fn is_conversion(&self) -> bool {
        self.name.ends_with("_toint") || self.name.ends_with("_fromint")
    }

    pub fn is_in_fortran(&self) -> bool {
        !self.name.starts_with("T_") && !self.is_conversion()
    }

    pub fn is_in_f08(&self) -> bool {
        self.is_in_fortran() && !self.is_removed && !self.has_short_attributes()
    }

    /// Whether it is one of MPI 1's calls on attributes, which are default integers in Fortran.
    pub fn has_short_attributes(&self) -> bool {
        self.name.starts_with("Attr_") || self.name.starts_with("Keyval_")
    }

    pub fn has_ierror(&self) -> bool {
        self.call.returns.is_none() && self.name != "Pcontrol"
    }

    pub fn fortran_parameters(&self) -> impl Iterator<Item = &Parameter> {
        (self.parameters.iter()).filter(|it| it.meaning != Meaning::Startup)
    }
}
