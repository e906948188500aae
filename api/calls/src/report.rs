//! An error as four words, and its wording.
//!
//! A rank on an SPE has no room for messages. It reports which call met which [`Problem`] in which
//! argument, with two values, and the host words that. Native ranks go the same way, so the same
//! mistake reads the same on every machine.

use alloc::format;
use alloc::string::{String, ToString};
use core::fmt;

use crate::{CallId, Signature, abi};

macro_rules! problems {
    ($($name:ident: $class:ident, $wording:literal;)*) => {
        /// What went wrong in a call. SPE executables hold these numbers, so add only at the end.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Problem { $(#[doc = $wording] $name,)* }

        impl Problem {
            const ALL: &[Self] = &[$(Self::$name),*];
            /// A byte each, in which MOC's own class has the top bit.
            const CLASSES: &[u8] = &[$((abi::$class | abi::$class >> 2 & 0x80) as u8),*];
            const WORDINGS: &[&str] = &[$($wording),*];
        }
    };
}

// In a wording, `{name}` is the argument at fault. `{handle}` and `{datatype}` are `{value}` and
// `{limit}` read as handles, `{theirs}` and `{ours}` are the two read as signatures,
// and `{class}` is the meaning of the error code `{value}`.
problems! {
    Unknown: MPI_ERR_UNKNOWN, "failed in a way that only a later version can explain";
    NotInitialised: MPI_ERR_OTHER, "MPI_Init has not been called";
    AlreadyInitialised: MPI_ERR_OTHER, "MPI is already initialised";
    Finalised: MPI_ERR_OTHER, "MPI_Finalize has already been called";
    Unsupported: MPI_ERR_UNSUPPORTED_OPERATION, "the MOC that this SPE program was linked with lacks this call; relink it";
    OutOfMemory: MPI_ERR_NO_MEM, "out of memory";
    Raised: MPI_ERR_OTHER, "the program raised error {value}{class}";

    NullPointer: MPI_ERR_ARG, "{name} is a null pointer";
    BadValue: MPI_ERR_ARG, "{name} may not be {value}";
    OutOfRange: MPI_ERR_ARG, "{name} has the value {value}, which is outside 0..{limit}";
    TooShort: MPI_ERR_ARG, "{name} has room for {value}, but {limit} are needed";
    TooLarge: MPI_ERR_VALUE_TOO_LARGE, "the result is too large for its type";

    NullBuffer: MPI_ERR_BUFFER, "{name} is a null pointer, but the count is {value}";
    MisplacedInPlace: MPI_ERR_BUFFER, "{name} may not be MPI_IN_PLACE here";
    AliasedBuffers: MPI_ERR_BUFFER, "sendbuf and recvbuf are the same; pass MPI_IN_PLACE as sendbuf";
    BufferAttached: MPI_ERR_BUFFER, "a buffer is already attached";
    BufferFull: MPI_ERR_BUFFER, "the message needs {value} bytes of attached buffer, and {limit} are free";
    BadCount: MPI_ERR_COUNT, "{name} {value} is outside 0..{limit}";
    BadRank: MPI_ERR_RANK, "{name} {value} is outside 0..{limit}";
    RepeatedRank: MPI_ERR_RANK, "{name} has rank {value} twice";
    BadRoot: MPI_ERR_ROOT, "{name} {value} is outside 0..{limit}";
    BadTag: MPI_ERR_TAG, "{name} {value} is outside 0..{limit}";
    Truncated: MPI_ERR_TRUNCATE, "{value} bytes arrived, the buffer holds {limit}";
    PackedTooShort: MPI_ERR_TRUNCATE, "the data takes {value} bytes, and the packed buffer has {limit} left";
    Mismatch: MPI_ERR_NOT_SAME, "collectives disagree: rank {peer} calls {theirs}, this rank calls {ours}";
    SizeMismatch: MPI_ERR_TRUNCATE, "collectives disagree on size: rank {peer} gave {value} bytes, this rank expects {limit}";
    TypeMismatch: MPI_ERR_TYPE, "rank {peer} sent {handle}, which is received as {datatype}";
    OtherFields: MPI_ERR_TYPE, "rank {peer} sent a struct with other fields than it is received as";
    Overflow: MPI_ERR_CONVERSION, "a value is out of the range of its type on an SPE, or in packed data";
    BadDatarep: MPI_ERR_UNSUPPORTED_DATAREP, "{name} is not \"external32\"";
    MessageIdsExhausted: MOC_ERR_MESSAGE_EXHAUSTED, "every message ID is in use";

    BadComm: MPI_ERR_COMM, "{name} is {handle}, which is not a communicator";
    NotIntracomm: MPI_ERR_COMM, "{name} is an intercommunicator";
    NotIntercomm: MPI_ERR_COMM, "{name} is not an intercommunicator";
    PredefinedComm: MPI_ERR_COMM, "{handle} cannot be freed";
    ContextsExhausted: MPI_ERR_OTHER, "this rank has made as many communicators as it can";
    BadGroup: MPI_ERR_GROUP, "{name} is {handle}, which is not a group";
    NotSubgroup: MPI_ERR_GROUP, "{name} has a rank that the communicator lacks";
    OverlappingGroups: MPI_ERR_COMM, "rank {value} of the job is in both groups";
    BadTopology: MPI_ERR_TOPOLOGY, "the communicator has no topology of this kind";
    TopologyTooLarge: MPI_ERR_ARG, "the topology needs {value} ranks, and there are {limit}";
    BadDims: MPI_ERR_DIMS, "no grid of {value} ranks has these dimensions";

    BadDatatype: MPI_ERR_TYPE, "{name} is {handle}, which is not a supported datatype";
    Uncommitted: MPI_ERR_TYPE, "{name} has not been committed";
    PredefinedDatatype: MPI_ERR_TYPE, "{handle} is predefined";
    LargeDatatype: MPI_ERR_TYPE, "the datatype was made with large counts; use the _c form of this call";
    BadOperator: MPI_ERR_OP, "{name} is {handle}, which is not an operator for reductions";
    OperatorOnDatatype: MPI_ERR_OP, "{handle} is not defined on {datatype}";
    PredefinedOperator: MPI_ERR_OP, "{handle} is not an operator that the program has made";

    BadRequest: MPI_ERR_REQUEST, "{name} holds {handle}, which is not an active request";
    WrongRequest: MPI_ERR_REQUEST, "the request is not of the kind, or not in the state, that this call needs";
    BadMessage: MPI_ERR_REQUEST, "{name} is {handle}, which is not a matched message";
    BadErrhandler: MPI_ERR_ERRHANDLER, "{name} is {handle}, which is not an error handler";
    BadErrorCode: MPI_ERR_ARG, "{value} is not an error code that this call takes";
    BadKeyval: MPI_ERR_KEYVAL, "{value} is not a key of the program's for this kind of object";
    BadInfo: MPI_ERR_INFO, "{name} is {handle}, which is not an info object";
    BadInfoKey: MPI_ERR_INFO_KEY, "{name} has {value} characters, outside 1..{limit}";
    BadInfoValue: MPI_ERR_INFO_VALUE, "{name} has {value} characters, more than {limit}";
    NoSuchKey: MPI_ERR_INFO_NOKEY, "the info object has no such key";
    TooDeep: MPI_ERR_TYPE, "datatypes cannot be nested more than {limit} deep";
    FortranIsSet: MPI_ERR_ABI, "Fortran's types are already set, to those of gfortran";
    OtherErrhandler: MPI_ERR_ERRHANDLER, "{name} was made for another kind of object";
    BadName: MPI_ERR_ARG, "{name} has {value} characters, outside 1..{limit}";
    ArgumentsDiffer: MPI_ERR_NOT_SAME, "member {value} has passed other arguments than this rank";

    BadWindow: MPI_ERR_WIN, "{name} is {handle}, which is not a window";
    BadWindowSize: MPI_ERR_SIZE, "{name} may not be {value}";
    BadDisplacement: MPI_ERR_DISP, "{name} may not be {value}";
    BadAssertion: MPI_ERR_ASSERT, "{name} {value} has a bit that this call does not take";
    BadLockType: MPI_ERR_LOCKTYPE, "{name} {value} is neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE";
    WrongFlavor: MPI_ERR_RMA_FLAVOR, "the window was not made by a call that allows this one";
    PeerHasNoMemory: MPI_ERR_NO_MEM, "another rank has found no memory for its part of the window";
    NotShareable: MPI_ERR_RMA_SHARED, "the ranks cannot share memory; split the communicator by MPI_COMM_TYPE_SHARED";
    AlreadyAttached: MPI_ERR_RMA_ATTACH, "some of the memory is attached already";
    NeverAttached: MPI_ERR_BASE, "no memory is attached at {name}";
    NotAttached: MPI_ERR_RMA_RANGE, "an operation has named memory that its target has not attached";
    OutsideWindow: MPI_ERR_RMA_RANGE, "the operation reaches byte {value}, and the target's window has {limit} bytes";
    NoEpoch: MPI_ERR_RMA_SYNC, "no epoch is open for rank {value}; call MPI_Win_fence, MPI_Win_start or MPI_Win_lock first";
    FenceIsOpen: MPI_ERR_RMA_SYNC, "operations wait for MPI_Win_fence";
    StartIsOpen: MPI_ERR_RMA_SYNC, "MPI_Win_start waits for its MPI_Win_complete";
    PostIsOpen: MPI_ERR_RMA_SYNC, "MPI_Win_post waits for its MPI_Win_wait";
    LockIsOpen: MPI_ERR_RMA_SYNC, "this rank holds a lock of the window that this call does not allow";
    NotStarted: MPI_ERR_RMA_SYNC, "MPI_Win_start has not been called";
    NotPosted: MPI_ERR_RMA_SYNC, "MPI_Win_post has not been called";
    AlreadyLocked: MPI_ERR_RMA_SYNC, "this rank has locked rank {value} already";
    NotLocked: MPI_ERR_RMA_SYNC, "this rank has not locked rank {value}";
    NothingLocked: MPI_ERR_RMA_SYNC, "this rank does not hold the locks that this call needs";
    NotForWindows: MPI_ERR_OP, "{name} is {handle}, which this call does not take";
    MixedDatatype: MPI_ERR_TYPE, "{name} is not made of one predefined datatype";
    OtherUnit: MPI_ERR_TYPE, "{name} is made of another predefined datatype than the target's";
    NotPredefined: MPI_ERR_TYPE, "{name} is {handle}, which is not a predefined datatype";
    NotComparable: MPI_ERR_TYPE, "{name} is {handle}, which is not a predefined integer, logical or byte";
    NotPortable: MPI_ERR_TYPE, "the target's datatype counts in bytes, but has a type whose size differs on an SPE";

    BadFile: MPI_ERR_FILE, "{name} is {handle}, which is not an open file";
    BadFileMode: MPI_ERR_AMODE, "{name} {value} is not a mode in which a file can be opened";
    NoSuchFile: MPI_ERR_NO_SUCH_FILE, "the file or one of its folders does not exist";
    NoPermission: MPI_ERR_ACCESS, "there is no permission for that on the file or its folder";
    FileInUse: MPI_ERR_FILE_IN_USE, "the file is in use";
    FileExists: MPI_ERR_FILE_EXISTS, "the file exists, and the mode has MPI_MODE_EXCL";
    BadPath: MPI_ERR_BAD_FILE, "the path is too long, names a folder, or leads through a file";
    NoSpace: MPI_ERR_NO_SPACE, "the file system has no room for the file";
    ReadOnly: MPI_ERR_READ_ONLY, "the file system is read-only";
    OverQuota: MPI_ERR_QUOTA, "the user's quota has no room for the file";
    FileSystem: MPI_ERR_IO, "the file system has failed with errno {value}";
    ReadOnlyHandle: MPI_ERR_READ_ONLY, "the file was opened with MPI_MODE_RDONLY";
    WriteOnlyHandle: MPI_ERR_ACCESS, "the file was opened with MPI_MODE_WRONLY";
    Sequential: MPI_ERR_UNSUPPORTED_OPERATION, "a file that was opened with MPI_MODE_SEQUENTIAL has only its shared pointer";
    BadFiletype: MPI_ERR_TYPE, "the filetype must be whole etypes, which are not empty, at no negative displacement";
    PartialUnit: MPI_ERR_IO, "{value} bytes are not a number of etypes, of {limit} bytes each, that the view has";
    UnknownRepresentation: MPI_ERR_UNSUPPORTED_DATAREP, "{name} is neither predefined nor registered";
    RepresentationExists: MPI_ERR_DUP_DATAREP, "{name} is registered already";
    ConversionFailed: MPI_ERR_CONVERSION, "a function of the representation has returned {value}";
    SplitIsOpen: MPI_ERR_IO, "a split collective has begun on the file, and has not ended";
    NoSplit: MPI_ERR_IO, "no split collective has begun on the file";

    BadSession: MPI_ERR_SESSION, "{name} is {handle}, which is not an open session";
    NoSuchSet: MPI_ERR_ARG, "{name} is neither mpi://WORLD nor mpi://SELF";

    NotNative: MPI_ERR_UNSUPPORTED_OPERATION, "only a job of native ranks on one host can start processes or connect to them";
    NotSpawned: MPI_ERR_SPAWN, "the programs could not be started, or ended without calling MPI_Init";
    NoLauncher: MPI_ERR_SPAWN, "the command `moc` is neither beside the MPI library nor on the PATH";
    NotPpu: MPI_ERR_SPAWN, "only a job of one rank, below MPI_THREAD_MULTIPLE, can spawn SPEs";
    PpuBusy: MPI_ERR_SPAWN, "to begin or to end its work with SPEs, a rank must complete its requests, and free its windows, its files and its communicators with other processes";
    NoSuchPort: MPI_ERR_PORT, "no such port is open";
    NotAccepted: MPI_ERR_PORT, "the port has accepted no connection within the timeout";
    PeerLost: MPI_ERR_PORT, "the other side has ended, or is no rank of this user's on this host with this version of MOC";
    OtherTunables: MPI_ERR_PORT, "the two jobs differ in a tunable on which ranks must agree";
    TooManyPeers: MPI_ERR_OTHER, "a rank would be connected to too many processes; disconnect from those that have ended";
    NoResource: MPI_ERR_OTHER, "the system has refused a descriptor, a thread or memory";
    NoSuchName: MPI_ERR_NAME, "no such service is published";
    NameTaken: MPI_ERR_SERVICE, "the service is already published";
    NotPublished: MPI_ERR_SERVICE, "this process has not published the service with that port";
}

impl Problem {
    /// The problem that `as u8` has given a number for.
    pub fn numbered(number: usize) -> Self {
        Self::ALL.get(number).copied().unwrap_or(Self::Unknown)
    }

    /// The error class that the call returns.
    #[inline]
    pub const fn class(self) -> i32 {
        let byte = Self::CLASSES[self as usize] as i32;
        byte & 0x7f | (byte & 0x80) << 2
    }
}

/// A fatal error of an `MPI_` call. Its `Display` is the message, without the rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Report {
    pub call: CallId,
    pub problem: Problem,
    /// The position of the argument at fault, for a problem that has one.
    pub argument: u8,
    /// The other rank, for a problem that has one.
    pub peer: u16,
    /// The value at fault.
    pub value: isize,
    /// What the value was held against.
    pub limit: isize,
}

impl Report {
    /// The report as one quadword. It is exact on an SPE, whose values have 32 bits.
    pub const fn to_words(&self) -> [u32; 4] {
        let what = (self.peer as u32) << 16 | (self.problem as u32) << 8 | self.argument as u32;
        [self.call.0, what, self.value as u32, self.limit as u32]
    }

    /// Reads what an SPE made with [`to_words`](Self::to_words).
    pub fn from_words([call, what, value, limit]: [u32; 4]) -> Self {
        Self {
            call: CallId(call),
            problem: *Problem::ALL
                .get(usize::from((what >> 8) as u8))
                .unwrap_or(&Problem::Unknown),
            argument: what as u8,
            peer: (what >> 16) as u16,
            value: value as i32 as isize,
            limit: limit as i32 as isize,
        }
    }

    /// The status that the rank exits with: the error class, if it fits.
    pub fn exit_status(&self) -> u8 {
        self.problem.class().try_into().unwrap_or(u8::MAX)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let call = self.call.call();
        let argument = call
            .as_ref()
            .and_then(|it| it.arguments.get(usize::from(self.argument)));
        let class = abi::error_class(self.value as i32).map(|it| format!(" ({})", it.meaning));
        let wording = Problem::WORDINGS[self.problem as usize]
            .replace("{name}", argument.map_or("an argument", |it| it.name))
            .replace("{value}", &self.value.to_string())
            .replace("{limit}", &self.limit.to_string())
            .replace("{handle}", &handle_name(self.value))
            .replace("{datatype}", &handle_name(self.limit))
            .replace("{peer}", &self.peer.to_string())
            .replace("{theirs}", &Signature(self.value as u32).to_string())
            .replace("{ours}", &Signature(self.limit as u32).to_string())
            .replace("{class}", &class.unwrap_or_default());
        match call {
            Some(call) => write!(f, "MPI_{}: {wording}", call.name),
            None if self.call == CallId::SERVING_WINDOW => write!(
                f,
                "another rank's operation on this rank's window: {wording}"
            ),
            None => write!(f, "an MPI call: {wording}"),
        }
    }
}

/// The name of a predefined handle of any type, or else its number.
fn handle_name(handle: isize) -> String {
    let mut types = abi::HANDLE_TYPES
        .iter()
        .filter(|it| !it.name.starts_with("MPI_T_"));
    let name = types.find_map(|it| it.name_of(handle as usize));
    name.map_or_else(|| format!("{handle:#x}"), String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_survives_the_trip_from_an_spe() {
        let (call, problem) = (CallId::of("Recv"), Problem::BadRank);
        let report = Report {
            call,
            problem,
            argument: 3,
            peer: 7,
            value: -9,
            limit: 3,
        };
        assert_eq!(Report::from_words(report.to_words()), report);
        assert_eq!(report.to_string(), "MPI_Recv: source -9 is outside 0..3");
        assert_eq!(i32::from(report.exit_status()), abi::MPI_ERR_RANK);
    }

    #[test]
    fn every_problem_is_worded_in_full() {
        for number in 0..=Problem::ALL.len() as u32 {
            let report = Report::from_words([CallId::of("Init").0, number << 8 | 9, u32::MAX, 0]);
            assert!(!report.to_string().contains('{'), "{report}");
            assert_ne!(report.exit_status(), 0);
        }
    }
}
