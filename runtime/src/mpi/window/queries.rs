//! Asking about windows, and their names, hints and attributes.

use alloc::rc::Rc;
use core::cell::{Cell, RefCell};
use core::ptr::{from_ref, null_mut};

use moc_calls::{Problem, abi};

use crate::mpi::base::argument::{At, Text};
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::communicator::attributes::{Found, found};
use crate::mpi::object::attribute::{Attributes, Owner};
use crate::mpi::object::info::Info;
use crate::mpi::object::name::Name;
use crate::mpi::rma::{Flavor, Window};
use crate::mpi::state::Mpi;

/// The standard's hints, with their defaults. They are kept, though only the last has an effect.
const HINTS: [(&[u8], &[u8]); 7] = [
    (b"no_locks", b"false"),
    (b"accumulate_ordering", b"rar,raw,war,waw"),
    (b"accumulate_ops", b"same_op_no_op"),
    (b"mpi_accumulate_granularity", b"0"),
    (b"same_size", b"false"),
    (b"same_disp_unit", b"false"),
    (b"alloc_shared_noncontig", b"false"),
];

impl<M: Machine> Mpi<M> {
    /// A part that this rank cannot load and store has the size zero.
    pub fn win_shared_query(
        &self,
        window: Rc<Window>,
        rank: At<i32>,
    ) -> Outcome<(i64, i64, *mut u8)> {
        window.require_flavor(window.flavor != Flavor::Dynamic)?;
        let member = match rank.0 {
            abi::MPI_PROC_NULL => window
                .targets
                .iter()
                .position(|it| it.bytes > 0)
                .unwrap_or(0),
            _ => rank.below(window.targets.len(), Problem::BadRank)?,
        };
        let (target, base) = (&window.targets[member], window.mapping_of(member as u32));
        Ok((
            base.map_or(0, |_| target.bytes),
            target.unit,
            base.filter(|_| target.bytes > 0).unwrap_or(null_mut()),
        ))
    }

    pub fn win_get_group(&self, window: Rc<Window>) -> Outcome<Handle> {
        self.comm_group(&window.comm)
    }

    pub fn win_set_name(&self, window: Rc<Window>, name: &[u8]) -> Outcome {
        self.comm_set_name(&window.comm, name)
    }

    pub fn win_get_name(&self, handle: At<Handle>) -> Outcome<Text> {
        let window = (handle.0 != Handle::NO_WINDOW)
            .then(|| self.window(handle))
            .transpose()?;
        Ok(Name::or(
            window.and_then(|it| it.comm.extension()).as_deref(),
            abi::WIN.name_of(handle.0.0),
        ))
    }

    pub fn win_set_info(&self, window: Rc<Window>, hints: Info) -> Outcome {
        if !hints.0.is_empty() {
            window
                .comm
                .extension_or_default::<RefCell<Info>>()
                .borrow_mut()
                .take_known(&hints, &HINTS);
        }
        Ok(())
    }

    pub fn win_get_info(&self, window: Rc<Window>) -> Outcome<Info> {
        Ok(window
            .comm
            .extension_or_default::<RefCell<Info>>()
            .borrow()
            .with_defaults(&HINTS))
    }

    pub fn win_set_errhandler(&self, window: Rc<Window>, errhandler: Handle) -> Outcome {
        self.comm_set_errhandler(&window.comm, errhandler)
    }

    pub fn win_get_errhandler(&self, window: Rc<Window>) -> Outcome<Handle> {
        Ok(window.comm.errhandler())
    }

    pub fn win_free_keyval(&self, key: &Cell<i32>) -> Outcome {
        self.free_keyval(key, Owner::Window)
    }

    pub fn win_set_attr(&self, window: Rc<Window>, key: i32, value: *mut u8) -> Outcome {
        let (comm, key) = (&window.comm, self.key(key, Owner::Window)?);
        comm.extension_or_default::<Attributes>()
            .set(&self.engine, comm.handle.get(), key, value)
    }

    pub fn win_get_attr(&self, window: Rc<Window>, key: i32) -> Outcome<Found> {
        let value: *const u8 = match key {
            abi::MPI_WIN_BASE => window.base,
            abi::MPI_WIN_SIZE => from_ref(&window.size).cast(),
            abi::MPI_WIN_DISP_UNIT => from_ref(&window.unit).cast(),
            abi::MPI_WIN_CREATE_FLAVOR => from_ref(&window.flavor).cast(),
            abi::MPI_WIN_MODEL => from_ref(&window.model).cast(),
            _ => {
                let key = self.key(key, Owner::Window)?;
                return found(
                    window
                        .comm
                        .extension::<Attributes>()
                        .and_then(|it| it.get(&key)),
                );
            }
        };
        found(Some(value.cast_mut()))
    }

    pub fn win_delete_attr(&self, window: Rc<Window>, key: i32) -> Outcome {
        let (comm, key) = (&window.comm, self.key(key, Owner::Window)?);
        comm.extension_or_default::<Attributes>()
            .delete(&self.engine, comm.handle.get(), &key)
    }
}
