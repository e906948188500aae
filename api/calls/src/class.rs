//! What a call does and what its arguments are for, as tools want to know it.
//!
//! All of it follows from the table. The one thing that a prototype cannot say is whether a call
//! reads what it is about to overwrite, so [`Call::access`] lists those arguments.

use crate::{Argument, Call, abi};

/// What an argument is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Buffer,
    Count,
    Datatype,
    Operator,
    Communicator,
    Destination,
    Source,
    Root,
    Tag,
    Request,
    Message,
    Status,
    Other,
}

impl Role {
    /// The word that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Buffer => "buffer",
            Self::Count => "count",
            Self::Datatype => "datatype",
            Self::Operator => "operator",
            Self::Communicator => "communicator",
            Self::Destination => "destination",
            Self::Source => "source",
            Self::Root => "root",
            Self::Tag => "tag",
            Self::Request => "request",
            Self::Message => "message",
            Self::Status => "status",
            Self::Other => "other",
        }
    }
}

/// What a call does with an argument, or with what the argument points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

impl Access {
    pub fn reads(self) -> bool {
        self != Self::Write
    }

    pub fn writes(self) -> bool {
        self != Self::Read
    }
}

impl Argument {
    /// Its C type without `const`, stars and brackets.
    pub fn base_type(&self) -> &str {
        let mut words = self.declaration.split(' ');
        words.find(|&word| word != "const").unwrap_or("")
    }

    /// Whether C passes it as an address. Handles do not count.
    pub fn is_pointer(&self) -> bool {
        self.declaration.contains(['*', '['])
    }

    pub fn role(&self) -> Role {
        let is_data = ["buf", "buffer", "_addr"].map(|end| self.name.ends_with(end));
        let is_count = ["count", "counts"].map(|end| self.name.ends_with(end));
        match (self.base_type(), self.kind) {
            (_, "address_out") => Role::Other,
            ("void", _) if is_data.contains(&true) && self.name != "buffer_addr" => Role::Buffer,
            ("MPI_Datatype", _) => Role::Datatype,
            ("MPI_Op", _) => Role::Operator,
            ("MPI_Comm", _) => Role::Communicator,
            ("MPI_Request", _) => Role::Request,
            ("MPI_Message", _) => Role::Message,
            ("MPI_Status", _) => Role::Status,
            (_, "dest") => Role::Destination,
            (_, "source") => Role::Source,
            _ if self.name == "root" => Role::Root,
            _ if matches!(self.name, "tag" | "sendtag" | "recvtag") => Role::Tag,
            _ if is_count.contains(&true) => Role::Count,
            _ => Role::Other,
        }
    }

    /// The name that `mpi.h` has for this value of the argument.
    pub fn constant(&self, value: i64) -> Option<&'static str> {
        let c_type = self.base_type();
        if let Some(handles) = abi::HANDLE_TYPES.iter().find(|it| it.name == c_type)
            && !self.is_pointer()
        {
            return handles.name_of(usize::try_from(value).ok()?);
        }
        // Many constants share a value, so each kind of argument takes only some.
        let starts: &[&str] = match (self.role(), self.kind, self.name) {
            (_, _, "buffer") if self.kind == "plain" => &["MPI_BUFFER_AUTOMATIC"],
            (Role::Buffer, ..) => &["MPI_IN_PLACE", "MPI_BOTTOM"],
            (_, "statuses", _) => &["MPI_STATUSES_IGNORE"],
            (Role::Status, ..) => &["MPI_STATUS_IGNORE"],
            (Role::Source, ..) => &["MPI_ANY_SOURCE", "MPI_PROC_NULL"],
            (Role::Destination, ..) | (_, _, "target_rank") => &["MPI_PROC_NULL"],
            (Role::Root, ..) => &["MPI_ROOT", "MPI_PROC_NULL"],
            (_, "any_tag", _) => &["MPI_ANY_TAG"],
            (_, "weights" | "weights_out", _) => &["MPI_UNWEIGHTED", "MPI_WEIGHTS_EMPTY"],
            (_, _, "array_of_errcodes") => &["MPI_ERRCODES_IGNORE"],
            _ if self.is_pointer() => &[],
            (_, _, "required") => &["MPI_THREAD_"],
            (_, _, "color") => &["MPI_UNDEFINED"],
            (_, _, "split_type") => &["MPI_COMM_TYPE_", "MPI_UNDEFINED"],
            (_, _, "order") => &["MPI_ORDER_"],
            (_, _, "typeclass") => &["MPI_TYPECLASS_"],
            (_, _, "lock_type") => &["MPI_LOCK_"],
            (_, _, "whence") => &["MPI_SEEK_"],
            (_, _, "win_keyval") => &["MPI_KEYVAL_INVALID", "MPI_WIN_"],
            (_, _, "comm_keyval" | "keyval") => &[
                "MPI_KEYVAL_INVALID",
                "MPI_TAG_UB",
                "MPI_IO",
                "MPI_HOST",
                "MPI_WTIME_IS_GLOBAL",
                "MPI_APPNUM",
                "MPI_LASTUSEDCODE",
                "MPI_UNIVERSE_SIZE",
            ],
            _ => &[],
        };
        let integers = abi::CONSTANTS.iter().flat_map(|group| group.rows);
        let addresses = abi::SENTINELS.iter().map(|row| (row.0, row.2 as i64));
        let mut all = addresses.chain(integers.map(|row| (row.0, i64::from(row.1))));
        let fits = |name: &str| starts.iter().any(|start| name.starts_with(start));
        all.find(|row| row.1 == value && fits(row.0))
            .map(|row| row.0)
    }
}

impl Call {
    /// The name without the `_c` of a large-count twin.
    fn stem(&self) -> &str {
        self.name.strip_suffix("_c").unwrap_or(&self.name)
    }

    fn has(&self, role: Role) -> bool {
        self.arguments.iter().any(|it| it.role() == role)
    }

    fn has_access(&self, role: Role, access: Access) -> bool {
        let mut arguments = self.arguments.iter();
        arguments.any(|it| it.role() == role && self.access(it) == access)
    }

    /// What the call does with one of its arguments. `MPI_IN_PLACE` is left aside.
    pub fn access(&self, argument: &Argument) -> Access {
        let (call, name) = (self.stem(), argument.name);
        let is_only_kept = matches!(name, "extra_state" | "user_data" | "obj_handle")
            || name == "attribute_val" && !call.contains("get")
            || argument.base_type().contains("_function");
        let is_constant = argument.declaration.starts_with("const ")
            || matches!(name, "ranges" | "array_of_commands" | "array_of_argv")
            || matches!(call, "Cancel" | "Free_mem" | "Abi_set_fortran_booleans")
            || name == "argv" && !call.starts_with("Init");
        if !argument.is_pointer() || is_only_kept || is_constant {
            return Access::Read;
        }
        let releases = [
            "_free",
            "_free_keyval",
            "_disconnect",
            "_close",
            "_finalize",
        ];
        let is_updated = releases.iter().any(|end| call.ends_with(end))
            || matches!(argument.kind, "request" | "requests" | "status_out")
            || matches!(name, "argc" | "argv" | "position" | "buflen" | "inoutbuf")
            || matches!(name, "base" | "num_elements")
            || name == "buffer" && !call.starts_with("T_")
            || name.ends_with("_len")
            || name == "buf" && call.ends_with("_replace")
            || name == "message" && self.has(Role::Buffer)
            || matches!(call, "Type_commit" | "Dims_create");
        match is_updated {
            true => Access::ReadWrite,
            false => Access::Write,
        }
    }

    /// Whether it is the sending end of a point-to-point message.
    pub fn sends(&self) -> bool {
        self.has(Role::Destination)
    }

    /// Whether it is the receiving end.
    pub fn receives(&self) -> bool {
        self.has(Role::Buffer) && (self.has(Role::Source) || self.has(Role::Message))
    }

    /// Whether it looks for a message and leaves its payload where it is.
    pub fn probes(&self) -> bool {
        self.has(Role::Source) && !self.has(Role::Buffer)
    }

    pub fn is_point_to_point(&self) -> bool {
        self.sends() || self.receives()
    }

    /// Whether it is one of the collective communications, from a barrier to a scan.
    pub fn is_collective(&self) -> bool {
        let is_family = self.area.ends_with("ollectives") || self.area == "Reductions";
        is_family && self.has(Role::Communicator)
    }

    /// Whether it prepares a request for `MPI_Start`.
    pub fn is_persistent(&self) -> bool {
        self.stem().ends_with("_init") && self.has(Role::Request)
    }

    /// Whether it starts or prepares an operation, or looks for a message, and does not wait.
    pub fn is_non_blocking(&self) -> bool {
        self.has_access(Role::Request, Access::Write)
            || self.probes() && self.arguments.iter().any(|it| it.name == "flag")
            || self.name.starts_with("Start")
    }

    pub fn is_reduction(&self) -> bool {
        self.has(Role::Operator) && self.has(Role::Buffer)
    }

    pub fn makes_communicator(&self) -> bool {
        self.has_access(Role::Communicator, Access::Write) && !self.name.contains("_get_")
    }

    pub fn frees_communicator(&self) -> bool {
        self.has_access(Role::Communicator, Access::ReadWrite)
    }
}
