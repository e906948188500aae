//! MPI's objects and rules.
//!
//! A [`Process`] holds what MPI offers at any time and, from `MPI_Init` on, an [`Mpi`], which is one
//! rank. Each call of the standard is a method of one of them, with the call's name. It takes checked
//! values and returns its results. Each module uses only those above it:
//!
//! | Module | Job |
//! |---|---|
//! | `base` | handles, errors, arguments, statuses, the program's callbacks, and the [`Machine`] |
//! | `object` | what handles stand for |
//! | `request` | the kinds of request |
//! | `rma`, `io` | the mechanisms of windows and of files |
//! | `state` | [`Mpi`], and finding its objects |
//! | `datatype`, `point_to_point`, `collective`, `communicator`, `window`, `file`, `session` | the calls, by subject |
//! | `process` | [`Process`]: start and end, error handlers and codes, info objects, and the tools interface |
//!
//! A program on an SPE links only what it calls. So common calls reach a rarer feature only through
//! a pointer that the feature's own calls install: an extension of a communicator, a request's
//! table of methods, or a hook of `MPI_Finalize`.

mod base;
mod collective;
mod communicator;
mod datatype;
mod dynamic;
mod file;
mod io;
mod object;
mod point_to_point;
mod process;
mod request;
pub mod rma;
mod session;
mod state;
#[cfg(test)]
mod tests;
mod window;

pub use base::argument::{At, Integer, Integers, OpenArray, Text, Value, Wide};
pub use base::error::{Details, Error, Outcome};
pub use base::file_system::{Descriptor, Errno, FileSystem, Io};
pub use base::handle::Handle;
pub use base::machine::{Engine, Machine, PairLayout};
pub use base::processes::{Alone, Command, Processes, Progress, Started};
pub use base::status::{Completion, Status};
pub use collective::buffers::{Even, Layout};
pub use collective::form::{Blocking, Form, Immediate, Persistent};
pub use collective::reductions::Op;
pub use datatype::structure::Typed;
pub use dynamic::Program;
pub use file::File;
pub use io::representation::{Converter, Direction};
pub use object::attribute::{AttributeFunctions, Owner};
pub use object::comm::{Comm, Source};
pub use object::datatype::{Type, plain_array};
pub use object::group::Group;
pub use object::info::Info;
pub use object::operator::UserFunction;
pub use point_to_point::completion::{Requests, Statuses};
pub use process::Process;
pub use process::errors::ErrorHandler;
pub use process::tools::events;
pub use request::generalised::RequestFunctions;
pub use rma::Window;
pub use session::Session;
pub use state::Mpi;
pub use window::fast_path::Place;
pub use window::operations::Items;
