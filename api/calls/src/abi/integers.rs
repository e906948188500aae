//! The integer constants, apart from the error classes.

/// Integer constants that belong together.
#[derive(Debug)]
pub struct Constants {
    pub title: &'static str,
    pub form: Form,
    pub rows: &'static [(&'static str, i32)],
}

/// How C declares a group of constants.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// As macros, which `#if` can read.
    Macros,
    Enum,
    /// As an enumeration that is a type of the ABI.
    Typedef(&'static str),
}

macro_rules! constants {
    ($($form:expr, $title:literal { $($name:ident = $value:literal),* $(,)? })*) => {
        $($(pub const $name: i32 = $value;)*)*

        /// Every group of integer constants.
        pub const CONSTANTS: &[Constants] = &[$(
            Constants { title: $title, form: $form, rows: &[$((stringify!($name), $name)),*] }
        ),*];
    };
}

constants! {
    Form::Macros, "Versions of the standard and of its ABI" {
        MPI_VERSION = 5, MPI_SUBVERSION = 0, MPI_ABI_VERSION = 1, MPI_ABI_SUBVERSION = 0,
    }
    Form::Macros, "Room that the caller provides, in bytes" {
        MPI_MAX_PROCESSOR_NAME = 256, MPI_MAX_ERROR_STRING = 512,
        MPI_MAX_LIBRARY_VERSION_STRING = 8192, MPI_MAX_OBJECT_NAME = 128, MPI_MAX_INFO_KEY = 256,
        MPI_MAX_INFO_VAL = 1024, MPI_MAX_PORT_NAME = 1024, MPI_MAX_DATAREP_STRING = 128,
        MPI_MAX_STRINGTAG_LEN = 1024, MPI_MAX_PSET_NAME_LEN = 1024, MPI_BSEND_OVERHEAD = 512,
    }
    Form::Enum, "In place of a rank, a tag or a count" {
        MPI_ANY_SOURCE = -1, MPI_ANY_TAG = -2, MPI_PROC_NULL = -3, MPI_ROOT = -4,
        MPI_UNDEFINED = -32766,
    }
    Form::Enum, "Levels of thread support" {
        MPI_THREAD_SINGLE = 0, MPI_THREAD_FUNNELED = 1024, MPI_THREAD_SERIALIZED = 2048,
        MPI_THREAD_MULTIPLE = 4096,
    }
    Form::Enum, "A status as an array of MPI_Fint" {
        MPI_F_STATUS_SIZE = 8, MPI_F_SOURCE = 0, MPI_F_TAG = 1, MPI_F_ERROR = 2,
    }
    Form::Enum, "Datatypes: arrays" {
        MPI_ORDER_C = 12, MPI_ORDER_FORTRAN = 15, MPI_DISTRIBUTE_NONE = 16,
        MPI_DISTRIBUTE_BLOCK = 17, MPI_DISTRIBUTE_CYCLIC = 18, MPI_DISTRIBUTE_DFLT_DARG = 19,
    }
    Form::Enum, "Datatypes: how one was made" {
        MPI_COMBINER_NAMED = 101, MPI_COMBINER_DUP = 102, MPI_COMBINER_CONTIGUOUS = 103,
        MPI_COMBINER_VECTOR = 104, MPI_COMBINER_HVECTOR = 105, MPI_COMBINER_INDEXED = 106,
        MPI_COMBINER_HINDEXED = 107, MPI_COMBINER_INDEXED_BLOCK = 108,
        MPI_COMBINER_HINDEXED_BLOCK = 109, MPI_COMBINER_STRUCT = 110, MPI_COMBINER_SUBARRAY = 111,
        MPI_COMBINER_DARRAY = 112, MPI_COMBINER_F90_REAL = 113, MPI_COMBINER_F90_COMPLEX = 114,
        MPI_COMBINER_F90_INTEGER = 115, MPI_COMBINER_RESIZED = 116, MPI_COMBINER_VALUE_INDEX = 117,
    }
    Form::Enum, "Datatypes: classes" {
        MPIX_TYPECLASS_LOGICAL = 191, MPI_TYPECLASS_INTEGER = 192, MPI_TYPECLASS_REAL = 193,
        MPI_TYPECLASS_COMPLEX = 194,
    }
    Form::Enum, "Communicators: results of a comparison" {
        MPI_IDENT = 201, MPI_CONGRUENT = 202, MPI_SIMILAR = 203, MPI_UNEQUAL = 204,
    }
    Form::Enum, "Communicators: topologies" { MPI_CART = 211, MPI_GRAPH = 212, MPI_DIST_GRAPH = 213 }
    Form::Enum, "Communicators: ways to split" {
        MPI_COMM_TYPE_SHARED = 221, MPI_COMM_TYPE_HW_UNGUIDED = 222, MPI_COMM_TYPE_HW_GUIDED = 223,
        MPI_COMM_TYPE_RESOURCE_GUIDED = 224,
    }
    Form::Enum, "Communicators: attribute keys" {
        MPI_KEYVAL_INVALID = 0, MPI_TAG_UB = 501, MPI_IO = 502, MPI_HOST = 503,
        MPI_WTIME_IS_GLOBAL = 504, MPI_APPNUM = 505, MPI_LASTUSEDCODE = 506,
        MPI_UNIVERSE_SIZE = 507,
    }
    Form::Enum, "Windows: locks, flavours, memory models and attribute keys" {
        MPI_LOCK_EXCLUSIVE = 301, MPI_LOCK_SHARED = 302,
        MPI_WIN_FLAVOR_CREATE = 311, MPI_WIN_FLAVOR_ALLOCATE = 312, MPI_WIN_FLAVOR_DYNAMIC = 313,
        MPI_WIN_FLAVOR_SHARED = 314, MPI_WIN_UNIFIED = 321, MPI_WIN_SEPARATE = 322,
        MPI_WIN_BASE = 601, MPI_WIN_DISP_UNIT = 602, MPI_WIN_SIZE = 603,
        MPI_WIN_CREATE_FLAVOR = 604, MPI_WIN_MODEL = 605,
    }
    Form::Enum, "Mode bits of files and windows" {
        MPI_MODE_APPEND = 0x1, MPI_MODE_CREATE = 0x2, MPI_MODE_DELETE_ON_CLOSE = 0x4,
        MPI_MODE_EXCL = 0x8, MPI_MODE_RDONLY = 0x10, MPI_MODE_RDWR = 0x20,
        MPI_MODE_SEQUENTIAL = 0x40, MPI_MODE_UNIQUE_OPEN = 0x80, MPI_MODE_WRONLY = 0x100,
        MPI_MODE_NOCHECK = 0x400, MPI_MODE_NOPRECEDE = 0x800, MPI_MODE_NOPUT = 0x1000,
        MPI_MODE_NOSTORE = 0x2000, MPI_MODE_NOSUCCEED = 0x4000,
    }
    Form::Enum, "Files: where a seek starts" {
        MPI_SEEK_CUR = 401, MPI_SEEK_END = 402, MPI_SEEK_SET = 403,
    }
    Form::Enum, "Tools: errors" {
        MPI_T_ERR_CANNOT_INIT = 1001, MPI_T_ERR_NOT_ACCESSIBLE = 1002,
        MPI_T_ERR_NOT_INITIALIZED = 1003, MPI_T_ERR_NOT_SUPPORTED = 1004, MPI_T_ERR_MEMORY = 1005,
        MPI_T_ERR_INVALID = 1006, MPI_T_ERR_INVALID_INDEX = 1007, MPI_T_ERR_INVALID_ITEM = 1008,
        MPI_T_ERR_INVALID_SESSION = 1009, MPI_T_ERR_INVALID_HANDLE = 1010,
        MPI_T_ERR_INVALID_NAME = 1011, MPI_T_ERR_OUT_OF_HANDLES = 1012,
        MPI_T_ERR_OUT_OF_SESSIONS = 1013, MPI_T_ERR_CVAR_SET_NOT_NOW = 1014,
        MPI_T_ERR_CVAR_SET_NEVER = 1015, MPI_T_ERR_PVAR_NO_WRITE = 1016,
        MPI_T_ERR_PVAR_NO_STARTSTOP = 1017, MPI_T_ERR_PVAR_NO_ATOMIC = 1018,
    }
    Form::Typedef("MPI_T_cb_safety"), "Tools: what a callback must be safe against" {
        MPI_T_CB_REQUIRE_NONE = 0, MPI_T_CB_REQUIRE_MPI_RESTRICTED = 3,
        MPI_T_CB_REQUIRE_THREAD_SAFE = 15, MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE = 63,
    }
    Form::Typedef("MPI_T_source_order"), "Tools: the order of a source's events" {
        MPI_T_SOURCE_ORDERED = 1, MPI_T_SOURCE_UNORDERED = 2,
    }
    Form::Enum, "Tools: a variable's audience" {
        MPI_T_VERBOSITY_USER_BASIC = 0x09, MPI_T_VERBOSITY_USER_DETAIL = 0x0a,
        MPI_T_VERBOSITY_USER_ALL = 0x0c, MPI_T_VERBOSITY_TUNER_BASIC = 0x11,
        MPI_T_VERBOSITY_TUNER_DETAIL = 0x12, MPI_T_VERBOSITY_TUNER_ALL = 0x14,
        MPI_T_VERBOSITY_MPIDEV_BASIC = 0x21, MPI_T_VERBOSITY_MPIDEV_DETAIL = 0x22,
        MPI_T_VERBOSITY_MPIDEV_ALL = 0x24,
    }
    Form::Enum, "Tools: the object that a variable belongs to" {
        MPI_T_BIND_NO_OBJECT = 1, MPI_T_BIND_MPI_COMM = 2, MPI_T_BIND_MPI_DATATYPE = 3,
        MPI_T_BIND_MPI_ERRHANDLER = 4, MPI_T_BIND_MPI_FILE = 5, MPI_T_BIND_MPI_GROUP = 6,
        MPI_T_BIND_MPI_OP = 7, MPI_T_BIND_MPI_REQUEST = 8, MPI_T_BIND_MPI_WIN = 9,
        MPI_T_BIND_MPI_MESSAGE = 10, MPI_T_BIND_MPI_INFO = 11, MPI_T_BIND_MPI_SESSION = 12,
    }
    Form::Enum, "Tools: where a control variable may be set" {
        MPI_T_SCOPE_CONSTANT = 1, MPI_T_SCOPE_READONLY = 2, MPI_T_SCOPE_LOCAL = 3,
        MPI_T_SCOPE_GROUP = 4, MPI_T_SCOPE_GROUP_EQ = 5, MPI_T_SCOPE_ALL = 6,
        MPI_T_SCOPE_ALL_EQ = 7,
    }
    Form::Enum, "Tools: what a performance variable measures" {
        MPI_T_PVAR_CLASS_STATE = 1, MPI_T_PVAR_CLASS_LEVEL = 2, MPI_T_PVAR_CLASS_SIZE = 3,
        MPI_T_PVAR_CLASS_PERCENTAGE = 4, MPI_T_PVAR_CLASS_HIGHWATERMARK = 5,
        MPI_T_PVAR_CLASS_LOWWATERMARK = 6, MPI_T_PVAR_CLASS_COUNTER = 7,
        MPI_T_PVAR_CLASS_AGGREGATE = 8, MPI_T_PVAR_CLASS_TIMER = 9, MPI_T_PVAR_CLASS_GENERIC = 10,
    }
}
