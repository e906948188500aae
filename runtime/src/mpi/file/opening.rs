//! Opening, closing and sizing files, and asking about them.

use alloc::rc::Rc;
use alloc::string::ToString;
use core::cell::{Cell, RefCell};

use moc_calls::{Collective, Problem, abi};

use super::{File, Setting};
use crate::mpi::base::argument::{At, shorten};
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::file_system::{Descriptor, FileSystem, Io};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::io::aggregation::{AGGREGATORS, DOMAIN_BYTES, Plan};
use crate::mpi::io::representation::Representation;
use crate::mpi::io::view::View;
use crate::mpi::object::comm::Comm;
use crate::mpi::object::info::Info;
use crate::mpi::rma::Epoch;
use crate::mpi::state::Mpi;

use abi::{
    MPI_MODE_CREATE as CREATE, MPI_MODE_EXCL as EXCLUSIVE, MPI_MODE_RDONLY, MPI_MODE_RDWR,
    MPI_MODE_SEQUENTIAL, MPI_MODE_WRONLY,
};

/// The hints that are kept, with their defaults. Those of the last two are the plan's.
const HINTS: [(&[u8], &[u8]); 4] = [
    (b"access_style", b"random"),
    (b"collective_buffering", b"true"),
    (b"cb_buffer_size", b""),
    (b"cb_nodes", b""),
];

fn is_valid(mode: i32) -> bool {
    let others = abi::MPI_MODE_APPEND | abi::MPI_MODE_DELETE_ON_CLOSE | abi::MPI_MODE_UNIQUE_OPEN;
    let allowed = match mode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR) {
        MPI_MODE_RDONLY => MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL,
        MPI_MODE_WRONLY => MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL | CREATE | EXCLUSIVE,
        MPI_MODE_RDWR => MPI_MODE_RDWR | CREATE | EXCLUSIVE,
        _ => return false,
    };
    mode & !(allowed | others) == 0
}

/// A path without the prefix by which other libraries are told its file system.
fn plain(path: &[u8]) -> &[u8] {
    let prefixes: [&[u8]; 4] = [b"ufs:", b"nfs:", b"lustre:", b"gpfs:"];
    prefixes
        .iter()
        .find_map(|it| path.strip_prefix(*it))
        .unwrap_or(path)
}

impl File {
    /// How this rank would have short runs aggregated, if at all.
    pub(super) fn plan(&self) -> Plan {
        let hints = self.hints.borrow();
        let number = |key| {
            str::from_utf8(hints.get(key)?)
                .ok()?
                .trim_ascii()
                .parse::<usize>()
                .ok()
                .filter(|&it| it > 0)
        };
        let is_wanted = hints.flag(b"collective_buffering") != Some(false);
        Plan {
            domain_bytes: number(b"cb_buffer_size").map_or(DOMAIN_BYTES, |it| {
                it.min(DOMAIN_BYTES << if cfg!(spu) { 0 } else { 10 })
            }),
            aggregators: number(b"cb_nodes")
                .unwrap_or(AGGREGATORS)
                .min(self.comm().size())
                * usize::from(is_wanted),
        }
    }
}

impl<M: Machine> Mpi<M> {
    /// The first member opens it first, since it alone may create it.
    fn open_together(&self, comm: &Comm, path: &[u8], mode: i32) -> Outcome<Descriptor> {
        let mut own = None;
        for is_first in [true, false] {
            let opened = (is_first == (comm.rank() == 0))
                .then(|| M::Files::open(path, if is_first { mode } else { mode & !EXCLUSIVE }));
            own = own.or(opened.and_then(Result::ok));
            let outcome = opened.map_or(Ok(()), |it| it.map(drop));
            self.agree(Collective::FileOpen, comm, outcome, mode.into())
                .inspect_err(|_| _ = own.map(M::Files::close))?;
        }
        own.ok_or_else(|| Error::of(Problem::NoSuchFile))
    }

    pub fn file_open(
        &self,
        comm: &Comm,
        path: &[u8],
        mode: At<i32>,
        hints: Info,
    ) -> Outcome<Handle> {
        if !is_valid(mode.0) {
            return Err(mode.reject(Problem::BadFileMode));
        }
        let (path, mode) = (plain(path), mode.0);
        let descriptor = self.open_together(comm, path, mode)?;
        let start = match mode & abi::MPI_MODE_APPEND {
            0 => Ok(0),
            _ => M::Files::size(descriptor),
        };
        let window = self.allocate_window(comm, [if comm.rank() == 0 { 8 } else { 0 }, 1]);
        let window = window.inspect_err(|_| _ = M::Files::close(descriptor))?;
        window.targets[0].epoch.set(Epoch::Unchecked);
        let setting = Setting {
            view: View::whole(),
            datatypes: [Handle(abi::MPI_BYTE); 2],
            representation: Representation::Native,
            name: b"native".into(),
        };
        let (own_hints, is_atomic, is_locking, split) = Default::default();
        let file = Rc::new(File {
            descriptor,
            mode,
            path: path.into(),
            window_handle: window.comm.handle.get(),
            window,
            setting: RefCell::new(Rc::new(setting)),
            hints: own_hints,
            pointer: Cell::new(start.unwrap_or(0)),
            is_atomic,
            is_locking,
            split,
        });
        self.set_shared_pointer(Collective::FileOpen, &file, start)?;
        let files = self.files();
        file.comm()
            .handle
            .set(files.table.borrow_mut().insert(file.clone()));
        file.comm().set_errhandler(files.errhandler.get());
        self.file_set_info(file.clone(), hints)?;
        Ok(file.comm().handle.get())
    }

    /// What was written is then visible to every reader on the host. Only `MPI_File_sync` waits for the disk.
    pub fn file_close(&self, handle: At<&Cell<Handle>>) -> Outcome {
        let file = self.file(handle.get())?;
        let close = || {
            if file.split.borrow().is_some() {
                return Err(Error::of(Problem::SplitIsOpen));
            }
            let mut outcome = M::Files::close(file.descriptor);
            self.files()
                .table
                .borrow_mut()
                .remove(handle.0.replace(Handle::NO_FILE));
            if file.mode & abi::MPI_MODE_DELETE_ON_CLOSE != 0 {
                self.agree(Collective::FileClose, file.comm(), Ok(()), 0)?;
                outcome = outcome.and_then(|()| {
                    if file.comm().rank() == 0 {
                        M::Files::delete(&file.path)
                    } else {
                        Ok(())
                    }
                });
            }
            self.destroy_window(Collective::FileClose, &file.window, file.window_handle)?;
            file.setting()
                .datatypes
                .into_iter()
                .try_for_each(|it| self.release_type(it))?;
            Ok(outcome?)
        };
        close().map_err(|it| file.comm().claim(it))
    }

    pub fn file_delete(&self, path: &[u8]) -> Outcome {
        Ok(M::Files::delete(plain(path))?)
    }

    /// Has the first member change the size, between the others' earlier and later accesses.
    fn change_size(
        &self,
        call: Collective,
        file: &File,
        size: At<i64>,
        change: fn(Descriptor, i64) -> Io,
    ) -> Outcome {
        file.require_seekable()?;
        file.forbid(MPI_MODE_RDONLY, Problem::ReadOnlyHandle)?;
        if size.0 < 0 {
            return Err(size.reject(Problem::BadValue));
        }
        self.agree(call, file.comm(), Ok(()), size.0)?;
        let outcome = if file.comm().rank() == 0 {
            change(file.descriptor, size.0)
        } else {
            Ok(())
        };
        self.agree(call, file.comm(), outcome, 0)
    }

    pub fn file_set_size(&self, file: Rc<File>, size: At<i64>) -> Outcome {
        self.change_size(Collective::FileSetSize, &file, size, M::Files::resize)
    }

    pub fn file_preallocate(&self, file: Rc<File>, size: At<i64>) -> Outcome {
        self.change_size(Collective::FilePreallocate, &file, size, M::Files::allocate)
    }

    pub fn file_get_size(&self, file: Rc<File>) -> Outcome<i64> {
        Ok(M::Files::size(file.descriptor)?)
    }

    pub fn file_sync(&self, file: Rc<File>) -> Outcome {
        match file.mode & MPI_MODE_RDONLY {
            0 => Ok(M::Files::sync(file.descriptor)?),
            _ => Ok(()),
        }
    }

    pub fn file_get_group(&self, file: Rc<File>) -> Outcome<Handle> {
        self.comm_group(file.comm())
    }

    pub fn file_get_amode(&self, file: Rc<File>) -> Outcome<i32> {
        Ok(file.mode)
    }

    pub fn file_set_atomicity(&self, file: Rc<File>, flag: i32) -> Outcome {
        self.agree(
            Collective::FileSetAtomicity,
            file.comm(),
            Ok(()),
            (flag != 0).into(),
        )?;
        file.is_atomic.set(flag != 0);
        Ok(())
    }

    pub fn file_get_atomicity(&self, file: Rc<File>) -> Outcome<bool> {
        Ok(file.is_atomic.get())
    }

    pub fn file_set_info(&self, file: Rc<File>, hints: Info) -> Outcome {
        file.hints.borrow_mut().take_known(&hints, &HINTS);
        Ok(())
    }

    pub fn file_get_info(&self, file: Rc<File>) -> Outcome<Info> {
        let (mut info, plan) = (file.hints.borrow().with_defaults(&HINTS), file.plan());
        info.set(b"cb_buffer_size", plan.domain_bytes.to_string().as_bytes());
        info.set(b"cb_nodes", plan.aggregators.max(1).to_string().as_bytes());
        info.set(b"filename", shorten(&file.path, abi::MPI_MAX_INFO_VAL));
        Ok(info)
    }

    pub fn file_set_errhandler(&self, handle: At<Handle>, errhandler: Handle) -> Outcome {
        match handle.0 {
            Handle::NO_FILE => self.files().errhandler.set(errhandler),
            _ => self.file(handle)?.comm().set_errhandler(errhandler),
        }
        Ok(())
    }

    pub fn file_get_errhandler(&self, handle: At<Handle>) -> Outcome<Handle> {
        (handle.0 != Handle::NO_FILE)
            .then(|| self.file(handle))
            .transpose()?;
        Ok(self.origin_of_file(handle.0).errhandler)
    }
}
