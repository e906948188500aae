//! The error classes. Every error code that the library returns is a class.

/// An error class and what `MPI_Error_string` says of it.
#[derive(Debug)]
pub struct ErrorClass {
    pub name: &'static str,
    pub code: i32,
    pub meaning: &'static str,
}

macro_rules! error_classes {
    ($($name:ident = $code:literal: $meaning:literal,)*) => {
        $(pub const $name: i32 = $code;)*

        /// Every error class.
        pub const ERROR_CLASSES: &[ErrorClass] =
            &[$(ErrorClass { name: stringify!($name), code: $code, meaning: $meaning }),*];

        /// Whether `code` is an error class. Unlike a search of the table, it links no strings.
        pub const fn is_error_class(code: i32) -> bool {
            $(code == $code)||*
        }
    };
}

error_classes! {
    MPI_SUCCESS = 0: "no error",
    MPI_ERR_BUFFER = 1: "invalid buffer",
    MPI_ERR_COUNT = 2: "invalid count",
    MPI_ERR_TYPE = 3: "invalid datatype",
    MPI_ERR_TAG = 4: "invalid tag",
    MPI_ERR_COMM = 5: "invalid communicator",
    MPI_ERR_RANK = 6: "invalid rank",
    MPI_ERR_REQUEST = 7: "invalid request",
    MPI_ERR_ROOT = 8: "invalid root",
    MPI_ERR_GROUP = 9: "invalid group",
    MPI_ERR_OP = 10: "invalid operator",
    MPI_ERR_TOPOLOGY = 11: "invalid topology",
    MPI_ERR_DIMS = 12: "invalid dimensions",
    MPI_ERR_ARG = 13: "invalid argument",
    MPI_ERR_UNKNOWN = 14: "unknown error",
    MPI_ERR_TRUNCATE = 15: "message truncated: it is longer than the buffer",
    MPI_ERR_OTHER = 16: "an error of no other class",
    MPI_ERR_INTERN = 17: "a fault inside the library",
    MPI_ERR_PENDING = 18: "the request has not completed",
    MPI_ERR_IN_STATUS = 19: "the statuses hold the errors",
    MPI_ERR_ACCESS = 20: "access denied",
    MPI_ERR_AMODE = 21: "invalid file mode",
    MPI_ERR_ASSERT = 22: "invalid assertion",
    MPI_ERR_BAD_FILE = 23: "invalid file name",
    MPI_ERR_BASE = 24: "invalid base address",
    MPI_ERR_CONVERSION = 25: "a value could not be converted",
    MPI_ERR_DISP = 26: "invalid displacement",
    MPI_ERR_DUP_DATAREP = 27: "the data representation is already registered",
    MPI_ERR_FILE_EXISTS = 28: "the file exists",
    MPI_ERR_FILE_IN_USE = 29: "the file is in use",
    MPI_ERR_FILE = 30: "invalid file handle",
    MPI_ERR_INFO_KEY = 31: "the info key is too long",
    MPI_ERR_INFO_NOKEY = 32: "no such info key",
    MPI_ERR_INFO_VALUE = 33: "the info value is too long",
    MPI_ERR_INFO = 34: "invalid info",
    MPI_ERR_IO = 35: "input or output failed",
    MPI_ERR_KEYVAL = 36: "invalid attribute key",
    MPI_ERR_LOCKTYPE = 37: "invalid lock type",
    MPI_ERR_NAME = 38: "no such service name",
    MPI_ERR_NO_MEM = 39: "out of memory",
    MPI_ERR_NOT_SAME = 40: "the ranks disagree in a collective call",
    MPI_ERR_NO_SPACE = 41: "no space left",
    MPI_ERR_NO_SUCH_FILE = 42: "no such file",
    MPI_ERR_PORT = 43: "invalid port name",
    MPI_ERR_QUOTA = 44: "over quota",
    MPI_ERR_READ_ONLY = 45: "the file is read-only",
    MPI_ERR_RMA_ATTACH = 46: "the memory cannot be attached",
    MPI_ERR_RMA_CONFLICT = 47: "accesses to a window conflict",
    MPI_ERR_RMA_RANGE = 48: "the target lies outside the window",
    MPI_ERR_RMA_SHARED = 49: "the memory cannot be shared",
    MPI_ERR_RMA_SYNC = 50: "a window is wrongly synchronised",
    MPI_ERR_SERVICE = 51: "the service was not published",
    MPI_ERR_SIZE = 52: "invalid size",
    MPI_ERR_SPAWN = 53: "processes could not be started",
    MPI_ERR_UNSUPPORTED_DATAREP = 54: "unsupported data representation",
    MPI_ERR_UNSUPPORTED_OPERATION = 55: "unsupported operation",
    MPI_ERR_WIN = 56: "invalid window",
    MPI_ERR_RMA_FLAVOR = 57: "the window has the wrong flavour",
    MPI_ERR_PROC_ABORTED = 58: "a peer has aborted",
    MPI_ERR_VALUE_TOO_LARGE = 59: "a value is too large to store",
    MPI_ERR_SESSION = 60: "invalid session",
    MPI_ERR_ERRHANDLER = 61: "invalid error handler",
    MPI_ERR_ABI = 62: "ABI mismatch",
    // MOC's own class, clear of the numbers that later standards will take.
    MOC_ERR_MESSAGE_EXHAUSTED = 512: "every message ID is in use",
    MPI_ERR_LASTCODE = 16383: "the last error code",
}

/// The class with this code.
pub fn error_class(code: i32) -> Option<&'static ErrorClass> {
    ERROR_CLASSES.iter().find(|class| class.code == code)
}
