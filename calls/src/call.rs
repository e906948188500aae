//! What a row of the table says about a call and its arguments.

use alloc::format;
use alloc::string::String;

use crate::abi::HandleType;

/// One call of the C interface.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// The name without its prefix, such as `Comm_rank`.
    pub name: &'static str,
    pub class: Class,
    pub arguments: &'static [Argument],
    pub faces: Faces,
    pub returns: Returns,
    /// Whether the call is also allowed before `MPI_Init` and after `MPI_Finalize`.
    pub any_time: bool,
}

impl Call {
    /// The prefixes of the symbols that the library exports for this call.
    pub fn prefixes(&self) -> &'static [&'static str] {
        match self.faces {
            Faces::Mpi => &["MPI_", "PMPI_"],
            Faces::Moc => &["MOC_"],
            Faces::Both => &["MPI_", "PMPI_", "MOC_"],
        }
    }

    /// The call's C prototype under one of its prefixes, without the semicolon.
    pub fn prototype(&self, prefix: &str) -> String {
        let arguments: alloc::vec::Vec<_> =
            self.arguments.iter().map(Argument::declaration).collect();
        let list = if arguments.is_empty() {
            "void".into()
        } else {
            arguments.join(", ")
        };
        format!("{} {prefix}{}({list})", self.returns.c_type(), self.name)
    }
}

/// What a call does, for tools that treat calls by kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Starts or ends the library, or asks about its state.
    Lifetime,
    /// Asks about the library or the machine.
    Environment,
    /// Sets how errors are handled, or explains one.
    Error,
    Communicator,
    Datatype,
    Send,
    Receive,
    SendReceive,
    Probe,
    /// Completes or frees requests.
    Completion,
    /// A collective that combines no values.
    Collective,
    Reduction,
    /// Turns a handle into an integer, or back.
    Conversion,
}

/// Which of the two interfaces have a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Faces {
    Mpi,
    Moc,
    Both,
}

/// What a call returns.
#[derive(Clone, Copy, Debug)]
pub enum Returns {
    /// An error code. Calls that return anything else cannot fail.
    Code,
    Int,
    Seconds,
    Handle(&'static HandleType),
}

impl Returns {
    fn c_type(self) -> &'static str {
        match self {
            Self::Code | Self::Int => "int",
            Self::Seconds => "double",
            Self::Handle(handle) => handle.name,
        }
    }
}

/// One argument of a call.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// Its name in the MPI standard.
    pub name: &'static str,
    pub kind: Kind,
    pub direction: Direction,
}

/// Whether a call reads an argument, writes it, or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

/// What an argument means, which decides its C type and how it is checked.
///
/// A kind that depends on other arguments of the call names them.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Buffer {
        count: &'static str,
        datatype: &'static str,
        rule: BufferRule,
    },
    /// A number of elements or of requests.
    Count,
    Datatype,
    /// A rank to send to, or `MPI_PROC_NULL`.
    Destination,
    /// A rank to receive from, `MPI_ANY_SOURCE` or `MPI_PROC_NULL`.
    Source,
    Root,
    SendTag,
    /// A tag or `MPI_ANY_TAG`.
    ReceiveTag,
    Comm,
    Operator {
        datatype: &'static str,
    },
    Errhandler,
    Request,
    Requests {
        count: &'static str,
    },
    /// A status; one that is written may be `MPI_STATUS_IGNORE`.
    Status,
    /// An array of statuses, or `MPI_STATUSES_IGNORE`.
    Statuses {
        count: &'static str,
    },
    /// An integer that may have any value.
    Int,
    Ints {
        count: &'static str,
    },
    ErrorCode,
    ThreadLevel,
    /// Room for a string of up to `capacity` bytes, its terminator included.
    Text {
        capacity: i32,
    },
    /// The address of `main`'s `argc`, or null.
    Argc,
    /// The address of `main`'s `argv`, or null.
    Argv,
    /// A handle that the call does not look behind.
    Handle(&'static HandleType),
}

/// When a buffer argument need not be a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferRule {
    Required,
    /// It may be `MPI_IN_PLACE`.
    OrInPlace,
    /// Only the root looks at it.
    AtRoot,
}

impl Argument {
    /// The argument as it stands in a C prototype.
    pub fn declaration(&self) -> String {
        let name = self.name;
        let read_only = self.direction == Direction::In;
        let constant = if read_only { "const " } else { "" };
        let value = |c_type| format!("{c_type} {}{name}", if read_only { "" } else { "*" });
        match self.kind {
            Kind::Buffer { .. } => format!("{constant}void *{name}"),
            Kind::Text { .. } => format!("{constant}char *{name}"),
            // Not an array, or GCC would warn that `MPI_STATUSES_IGNORE` is too short.
            Kind::Status | Kind::Statuses { .. } => format!("{constant}MPI_Status *{name}"),
            Kind::Requests { .. } => format!("{constant}MPI_Request {name}[]"),
            Kind::Ints { .. } => format!("{constant}int {name}[]"),
            Kind::Argv => format!("char ***{name}"),
            Kind::Datatype => value("MPI_Datatype"),
            Kind::Comm => value("MPI_Comm"),
            Kind::Operator { .. } => value("MPI_Op"),
            Kind::Errhandler => value("MPI_Errhandler"),
            Kind::Request => value("MPI_Request"),
            Kind::Handle(handle) => value(handle.name),
            Kind::Count
            | Kind::Destination
            | Kind::Source
            | Kind::Root
            | Kind::SendTag
            | Kind::ReceiveTag
            | Kind::Int
            | Kind::ErrorCode
            | Kind::ThreadLevel
            | Kind::Argc => value("int"),
        }
    }
}

/// Names a call in four bytes, for a rank that has no room for strings.
///
/// It is a hash of the name and not a row number, so a program that was linked before the table
/// grew is still understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct CallId(pub u32);

impl CallId {
    /// The 32-bit FNV-1a hash of a call's name without its prefix.
    pub fn of(call: &Call) -> Self {
        let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        Self(call.name.bytes().fold(0x811c_9dc5, mix))
    }

    /// The `MPI_` call that has this ID.
    pub fn call(self) -> Option<&'static Call> {
        crate::CALLS
            .iter()
            .find(|call| call.faces != Faces::Moc && Self::of(call) == self)
    }
}
