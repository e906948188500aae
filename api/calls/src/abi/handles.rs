//! Handle types with their predefined handles, and the addresses that have a special meaning.

/// Predefined handles lie below this address, and no object that a handle names may.
pub const FIRST_OBJECT_ADDRESS: usize = 4096;

/// An opaque pointer type of the ABI.
#[derive(Debug)]
pub struct HandleType {
    pub name: &'static str,
    pub predefined: &'static [(&'static str, usize)],
}

impl HandleType {
    /// The name of a predefined handle.
    pub fn name_of(&self, handle: usize) -> Option<&'static str> {
        self.predefined
            .iter()
            .find(|row| row.1 == handle)
            .map(|row| row.0)
    }
}

macro_rules! handle_types {
    ($($table:ident: $c_type:ident { $($name:ident = $value:literal),* $(,)? })*) => {
        $(
            $(pub const $name: usize = $value;)*
            pub const $table: HandleType = HandleType {
                name: stringify!($c_type),
                predefined: &[$((stringify!($name), $value)),*],
            };
        )*

        /// Every handle type.
        pub const HANDLE_TYPES: &[&HandleType] = &[&super::DATATYPE, $(&$table),*];
    };
}

handle_types! {
    OP: MPI_Op {
        MPI_OP_NULL = 0x20, MPI_SUM = 0x21, MPI_MIN = 0x22, MPI_MAX = 0x23, MPI_PROD = 0x24,
        MPI_BAND = 0x28, MPI_BOR = 0x29, MPI_BXOR = 0x2a,
        MPI_LAND = 0x30, MPI_LOR = 0x31, MPI_LXOR = 0x32,
        MPI_MINLOC = 0x38, MPI_MAXLOC = 0x39, MPI_REPLACE = 0x3c, MPI_NO_OP = 0x3d,
    }
    COMM: MPI_Comm { MPI_COMM_NULL = 0x100, MPI_COMM_WORLD = 0x101, MPI_COMM_SELF = 0x102 }
    GROUP: MPI_Group { MPI_GROUP_NULL = 0x108, MPI_GROUP_EMPTY = 0x109 }
    WIN: MPI_Win { MPI_WIN_NULL = 0x110 }
    FILE: MPI_File { MPI_FILE_NULL = 0x118 }
    SESSION: MPI_Session { MPI_SESSION_NULL = 0x120 }
    MESSAGE: MPI_Message { MPI_MESSAGE_NULL = 0x128, MPI_MESSAGE_NO_PROC = 0x129 }
    INFO: MPI_Info { MPI_INFO_NULL = 0x130, MPI_INFO_ENV = 0x131 }
    ERRHANDLER: MPI_Errhandler {
        MPI_ERRHANDLER_NULL = 0x140, MPI_ERRORS_ARE_FATAL = 0x141, MPI_ERRORS_ABORT = 0x142,
        MPI_ERRORS_RETURN = 0x143,
    }
    REQUEST: MPI_Request { MPI_REQUEST_NULL = 0x180 }

    TOOL_ENUM: MPI_T_enum { MPI_T_ENUM_NULL = 0 }
    TOOL_CVAR: MPI_T_cvar_handle { MPI_T_CVAR_HANDLE_NULL = 0 }
    TOOL_PVAR: MPI_T_pvar_handle { MPI_T_PVAR_HANDLE_NULL = 0, MPI_T_PVAR_ALL_HANDLES = 1 }
    TOOL_SESSION: MPI_T_pvar_session { MPI_T_PVAR_SESSION_NULL = 0 }
    TOOL_REGISTRATION: MPI_T_event_registration {}
    TOOL_EVENT: MPI_T_event_instance {}
}

/// The address that stands for "the operand is in the result's buffer".
pub const MPI_IN_PLACE: usize = 1;
/// The addresses that stand for "this graph has no weights" and "this rank has none".
pub const MPI_UNWEIGHTED: usize = 10;
pub const MPI_WEIGHTS_EMPTY: usize = 11;
/// The address that stands for a buffer for buffered sends that never fills.
pub const MPI_BUFFER_AUTOMATIC: usize = 2;

/// Constants that need a cast: name, C type and value.
pub const SENTINELS: &[(&str, &str, isize)] = &[
    ("MPI_BOTTOM", "void *", 0),
    ("MPI_IN_PLACE", "void *", MPI_IN_PLACE as isize),
    (
        "MPI_BUFFER_AUTOMATIC",
        "void *",
        MPI_BUFFER_AUTOMATIC as isize,
    ),
    ("MPI_STATUS_IGNORE", "MPI_Status *", 0),
    ("MPI_STATUSES_IGNORE", "MPI_Status *", 0),
    ("MPI_ARGV_NULL", "char **", 0),
    ("MPI_ARGVS_NULL", "char ***", 0),
    ("MPI_ERRCODES_IGNORE", "int *", 0),
    ("MPI_UNWEIGHTED", "int *", MPI_UNWEIGHTED as isize),
    ("MPI_WEIGHTS_EMPTY", "int *", MPI_WEIGHTS_EMPTY as isize),
    ("MPI_DISPLACEMENT_CURRENT", "MPI_Offset", -1),
];

/// Second names that the standard gives: the new name and the one it stands for.
pub const SYNONYMS: &[(&str, &str)] = &[
    ("MPI_LONG_LONG", "MPI_LONG_LONG_INT"),
    ("MPI_C_FLOAT_COMPLEX", "MPI_C_COMPLEX"),
];
