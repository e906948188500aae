//! The calls on files. [`io`](super::io) has the mechanism.
//!
//! A file has a window, whose first member holds the shared pointer. That member's lock makes accesses
//! atomic.

mod access;
mod conversion;
mod opening;
mod pointers;
mod views;

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use moc_calls::{Collective, Problem, abi};

use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Origin, Outcome};
use crate::mpi::base::file_system::{Descriptor, Errno, Io};
use crate::mpi::base::handle::{Handle, Handled, Kind, Table};
use crate::mpi::base::machine::Machine;
use crate::mpi::base::status::Completion;
use crate::mpi::io::representation::{Representation, Representations};
use crate::mpi::io::view::View;
use crate::mpi::object::comm::Comm;
use crate::mpi::object::info::Info;
use crate::mpi::rma::Window;
use crate::mpi::state::Mpi;

/// A view, and what the program made it of.
struct Setting {
    view: View,
    /// The etype and the filetype.
    datatypes: [Handle; 2],
    representation: Representation,
    name: Vec<u8>,
}

pub struct File {
    descriptor: Descriptor,
    path: Vec<u8>,
    mode: i32,
    window: Rc<Window>,
    /// That of the window, whose communicator has the file's.
    window_handle: Handle,
    setting: RefCell<Rc<Setting>>,
    hints: RefCell<Info>,
    /// The individual pointer, in the view's units.
    pointer: Cell<i64>,
    is_atomic: Cell<bool>,
    /// Whether one of this rank's threads has the lock, or waits for it.
    is_locking: Cell<bool>,
    /// How the split collective that has begun has ended.
    split: RefCell<Option<Completion>>,
}

impl Handled for Rc<File> {
    const KIND: Kind = Kind::File;
}

/// A rank's files, as an extension of `MPI_COMM_SELF`.
struct Files {
    table: RefCell<Table<Rc<File>>>,
    /// That of `MPI_FILE_NULL`.
    errhandler: Cell<Handle>,
    representations: RefCell<Representations>,
}

impl File {
    fn comm(&self) -> &Comm {
        &self.window.comm
    }

    fn setting(&self) -> Rc<Setting> {
        self.setting.borrow().clone()
    }

    fn forbid(&self, mode: i32, problem: Problem) -> Outcome {
        match self.mode & mode {
            0 => Ok(()),
            _ => Err(Error::of(problem)),
        }
    }

    fn require_seekable(&self) -> Outcome {
        self.forbid(abi::MPI_MODE_SEQUENTIAL, Problem::Sequential)
    }
}

impl<M: Machine> Mpi<M> {
    pub(super) fn has_files(&self) -> bool {
        self.files().table.borrow().len() > 0
    }

    #[inline(never)]
    fn files(&self) -> Rc<Files> {
        self.predefined[1].extension_or(|| {
            let (table, representations) = Default::default();
            Files {
                table,
                errhandler: Cell::new(Handle(abi::MPI_ERRORS_RETURN)),
                representations,
            }
        })
    }

    #[inline(never)]
    pub fn file(&self, handle: At<Handle>) -> Outcome<Rc<File>> {
        let found = self.files().table.borrow().get(handle.0).cloned();
        found.ok_or_else(|| handle.reject(Problem::BadFile))
    }

    /// Whose handler is a file's. That of anything else is `MPI_FILE_NULL`'s.
    pub(in crate::mpi) fn origin_of_file(&self, handle: Handle) -> Origin {
        let files = self.files();
        let own = files
            .table
            .borrow()
            .get(handle)
            .map(|it| it.comm().origin());
        own.unwrap_or(Origin {
            comm: Handle::NO_FILE,
            errhandler: files.errhandler.get(),
        })
    }

    /// The same error for that handler.
    #[cold]
    #[inline(never)]
    pub fn blame_file(&self, error: Error, handle: Handle) -> Error {
        error.or_arising_in(self.origin_of_file(handle))
    }

    /// Fails on every member if one has failed, or if they differ in a number.
    #[inline(never)]
    fn agree(&self, call: Collective, comm: &Comm, outcome: Io, number: i64) -> Outcome {
        let all = self.share(
            call,
            comm,
            [outcome.err().map_or(0, |it| it.0.into()), number],
        )?;
        outcome?;
        match (
            all.iter().find(|it| it[0] != 0),
            all.iter().position(|it| it[1] != number),
        ) {
            (_, Some(member)) => Err(Error::with(Problem::ArgumentsDiffer, member as isize, 0)),
            (Some(&[errno, _]), _) => Err(Errno(errno as i32).into()),
            (None, None) => Ok(()),
        }
    }
}
