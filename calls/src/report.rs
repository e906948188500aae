//! An error as four words, and its wording.
//!
//! A rank on an SPE has no room for messages. It reports which call met which [`Problem`] in which
//! argument, with two values, and the host words that. Native ranks go the same way, so the same
//! mistake reads the same on every machine.

use core::fmt;

use crate::abi::{self, HandleType};
use crate::call::{Argument, CallId, Kind};

macro_rules! problems {
    ($($(#[$doc:meta])* $name:ident = $number:literal => $class:ident,)*) => {
        /// What went wrong in a call. SPE executables hold these numbers, so they never change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Problem {
            $($(#[$doc])* $name = $number,)*
        }

        impl Problem {
            /// The error class that the call returns.
            pub const fn class(self) -> i32 {
                match self {
                    $(Self::$name => abi::$class,)*
                }
            }

            const fn from_number(number: u8) -> Self {
                match number {
                    $($number => Self::$name,)*
                    _ => Self::Unknown,
                }
            }
        }
    };
}

problems! {
    /// A problem that only a later version knows.
    Unknown = 1 => MPI_ERR_UNKNOWN,
    NotInitialised = 2 => MPI_ERR_OTHER,
    AlreadyInitialised = 3 => MPI_ERR_OTHER,
    Finalised = 4 => MPI_ERR_OTHER,
    NullPointer = 5 => MPI_ERR_ARG,
    /// The buffer is null although it should hold `value` elements.
    NullBuffer = 6 => MPI_ERR_BUFFER,
    MisplacedInPlace = 7 => MPI_ERR_BUFFER,
    /// The operand of a reduction is also its result.
    AliasedBuffers = 8 => MPI_ERR_BUFFER,
    /// The count `value` is negative or above `limit`.
    BadCount = 9 => MPI_ERR_COUNT,
    /// The rank `value` is negative or above `limit`.
    BadRank = 10 => MPI_ERR_RANK,
    /// The root `value` is negative or above `limit`.
    BadRoot = 11 => MPI_ERR_ROOT,
    /// The tag `value` is negative; `limit` is the greatest tag.
    BadTag = 12 => MPI_ERR_TAG,
    BadComm = 13 => MPI_ERR_COMM,
    BadDatatype = 14 => MPI_ERR_TYPE,
    BadOperator = 15 => MPI_ERR_OP,
    /// The operator `value` is not defined on the datatype `limit`.
    OperatorOnDatatype = 16 => MPI_ERR_OP,
    BadRequest = 17 => MPI_ERR_REQUEST,
    BadErrhandler = 18 => MPI_ERR_ERRHANDLER,
    BadErrorCode = 19 => MPI_ERR_ARG,
    BadThreadLevel = 20 => MPI_ERR_ARG,
    /// A message of `value` bytes met a buffer of `limit` bytes.
    Truncated = 21 => MPI_ERR_TRUNCATE,
    /// An integer from an unlike rank does not fit the receiver's narrower type.
    Overflow = 22 => MPI_ERR_CONVERSION,
    MessageIdsExhausted = 23 => MOC_ERR_MESSAGE_EXHAUSTED,
    OutOfMemory = 24 => MPI_ERR_NO_MEM,
}

/// A fatal error of an `MPI_` call. Its `Display` is the message, without the rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Report {
    pub call: CallId,
    pub problem: Problem,
    /// The position of the argument at fault, for a problem that has one.
    pub argument: u8,
    /// The value at fault.
    pub value: isize,
    /// What the value was held against.
    pub limit: isize,
}

impl Report {
    /// The report as one quadword. It is exact on an SPE, whose values have 32 bits.
    pub const fn to_words(&self) -> [u32; 4] {
        let what = (self.problem as u32) << 8 | self.argument as u32;
        [self.call.0, what, self.value as u32, self.limit as u32]
    }

    /// Reads what an SPE made with [`to_words`](Self::to_words).
    pub const fn from_words([call, what, value, limit]: [u32; 4]) -> Self {
        Self {
            call: CallId(call),
            problem: Problem::from_number((what >> 8) as u8),
            argument: what as u8,
            value: value as i32 as isize,
            limit: limit as i32 as isize,
        }
    }

    /// The status that the rank exits with: the error class, if it fits.
    pub fn exit_status(&self) -> i32 {
        self.problem.class().min(i32::from(u8::MAX))
    }

    fn explain(&self, argument: Option<&Argument>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { value, limit, .. } = *self;
        let name = argument.map_or("an argument", |argument| argument.name);
        let mut bad_handle = |of: &HandleType, wanted| {
            write!(f, "{name} is {}, which is not {wanted}", Handle(of, value))
        };
        match self.problem {
            Problem::BadComm => bad_handle(&abi::COMM, "a communicator"),
            Problem::BadDatatype => bad_handle(&abi::DATATYPE, "a supported datatype"),
            Problem::BadOperator => bad_handle(&abi::OP, "an operator for reductions"),
            Problem::BadErrhandler => bad_handle(&abi::ERRHANDLER, "an error handler"),
            Problem::BadRequest => {
                let is_array = argument.is_some_and(|it| matches!(it.kind, Kind::Requests { .. }));
                let verb = if is_array { "holds" } else { "is" };
                let handle = Handle(&abi::REQUEST, value);
                write!(f, "{name} {verb} {handle}, which is not an active request")
            }
            Problem::Unknown => write!(f, "failed in a way that only a later version can explain"),
            Problem::NotInitialised => write!(f, "MPI_Init has not been called"),
            Problem::AlreadyInitialised => write!(f, "MPI is already initialised"),
            Problem::Finalised => write!(f, "MPI_Finalize has already been called"),
            Problem::NullPointer => write!(f, "{name} is a null pointer"),
            Problem::NullBuffer => write!(f, "{name} is a null pointer, but the count is {value}"),
            Problem::MisplacedInPlace => write!(f, "{name} may not be MPI_IN_PLACE here"),
            Problem::AliasedBuffers => {
                write!(
                    f,
                    "sendbuf and recvbuf are the same; pass MPI_IN_PLACE as sendbuf"
                )
            }
            Problem::BadCount | Problem::BadRank | Problem::BadRoot | Problem::BadTag => {
                write!(f, "{name} {value} is outside 0..{limit}")
            }
            Problem::OperatorOnDatatype => {
                let (operator, datatype) = (Handle(&abi::OP, value), Handle(&abi::DATATYPE, limit));
                write!(f, "{operator} is not defined on {datatype}")
            }
            Problem::BadErrorCode => write!(f, "{name} {value} is not an error code"),
            Problem::BadThreadLevel => write!(f, "{name} {value} is not one of MPI_THREAD_*"),
            Problem::Truncated => write!(f, "{value} bytes arrived, the buffer holds {limit}"),
            Problem::Overflow => write!(f, "an integer arrived that is too wide for its type here"),
            Problem::MessageIdsExhausted | Problem::OutOfMemory => {
                f.write_str(abi::error_class(self.problem.class()).map_or("", |it| it.meaning))
            }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let call = self.call.call();
        match call {
            Some(call) => write!(f, "MPI_{}: ", call.name)?,
            None => write!(f, "an MPI call: ")?,
        }
        self.explain(
            call.and_then(|call| call.arguments.get(usize::from(self.argument))),
            f,
        )
    }
}

/// A handle that was passed as a given type. Shows its name, even if it has another type.
struct Handle<'a>(&'a HandleType, isize);

impl fmt::Display for Handle<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(expected, handle) = *self;
        let mistaken = [&abi::COMM, &abi::DATATYPE, &abi::OP];
        let mut types = core::iter::once(expected).chain(mistaken);
        match types.find_map(|of| of.name_of(handle as usize)) {
            Some(name) => f.write_str(name),
            None => write!(f, "{handle:#x}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn a_report_survives_the_trip_from_an_spe() {
        let recv = crate::CALLS
            .iter()
            .find(|call| call.name == "Recv")
            .unwrap();
        let (call, problem) = (CallId::of(recv), Problem::BadRank);
        let report = Report {
            call,
            problem,
            argument: 3,
            value: -9,
            limit: 3,
        };
        assert_eq!(Report::from_words(report.to_words()), report);
        assert_eq!(report.to_string(), "MPI_Recv: source -9 is outside 0..3");
        assert_eq!(report.exit_status(), abi::MPI_ERR_RANK);
    }

    #[test]
    fn any_four_words_can_be_worded() {
        for what in 0..=u32::from(u16::MAX) {
            let report = Report::from_words([7, what, u32::MAX, 0]);
            assert!(report.to_string().starts_with("an MPI call: "));
            assert_ne!(report.exit_status(), 0);
        }
    }
}
