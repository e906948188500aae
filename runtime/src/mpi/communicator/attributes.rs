//! Attributes of communicators and of datatypes.

use alloc::boxed::Box;
use alloc::rc::Rc;
use core::cell::Cell;

use moc_calls::{Problem, abi};

use crate::mpi::base::callback::Callback;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::attribute::{AttributeFunctions, Attributes, Key, Owner};
use crate::mpi::object::comm::Comm;
use crate::mpi::object::datatype::Type;
use crate::mpi::state::Mpi;

/// An attribute's value if there is one, and whether there is.
pub type Found = (Option<*mut u8>, bool);

pub fn found(value: Option<*mut u8>) -> Outcome<Found> {
    Ok((value, value.is_some()))
}

/// Whether the program has freed a key that is in the table, and no attribute has it.
fn is_gone(key: &Rc<Key>) -> bool {
    key.is_freed.get() && Rc::strong_count(key) == 1
}

impl<M: Machine> Mpi<M> {
    pub fn create_keyval(
        &self,
        owner: Owner,
        functions: Box<dyn AttributeFunctions>,
    ) -> Outcome<i32> {
        self.hooks
            .delete_attributes
            .set(Some(Self::delete_predefined_attributes));
        let (rare, functions) = (self.rare(), Callback::new(functions));
        let mut keys = rare.keys.borrow_mut();
        rare.freed_keys
            .borrow_mut()
            .retain(|&it| !keys.get(it).is_some_and(is_gone) || keys.remove(it).is_none());
        let number = keys.next_handle().0 as i32;
        keys.insert(Rc::new(Key {
            number,
            owner,
            functions,
            is_freed: Cell::new(false),
        }));
        Ok(number)
    }

    pub(in crate::mpi) fn key(&self, number: i32, owner: Owner) -> Outcome<Rc<Key>> {
        let keys = self.rare().keys.borrow();
        let key = keys
            .get(Handle(number as usize))
            .filter(|it| it.owner == owner && !is_gone(it));
        key.cloned()
            .ok_or_else(|| Error::with(Problem::BadKeyval, number as isize, 0))
    }

    pub(in crate::mpi) fn free_keyval(&self, number: &Cell<i32>, owner: Owner) -> Outcome {
        if !self.key(number.get(), owner)?.is_freed.replace(true) {
            self.rare()
                .freed_keys
                .borrow_mut()
                .push(Handle(number.get() as usize));
        }
        number.set(abi::MPI_KEYVAL_INVALID);
        Ok(())
    }

    pub(in crate::mpi) fn delete_attributes(&self, comm: &Comm) -> Outcome {
        comm.extension::<Attributes>()
            .map_or(Ok(()), |it| it.clear(&self.engine, comm.handle.get()))
    }

    /// The standard lets a library learn of `MPI_Finalize` by an attribute of `MPI_COMM_SELF`.
    fn delete_predefined_attributes(&self) -> Outcome {
        self.predefined
            .iter()
            .rev()
            .try_for_each(|comm| self.delete_attributes(comm))
    }

    /// The attributes that every communicator has, each a pointer to an `int`.
    fn predefined_attribute(&self, key: i32) -> Option<*const i32> {
        let stored = |place: &Cell<i32>, value| {
            place.set(value);
            place.as_ptr().cast_const()
        };
        Some(match key {
            abi::MPI_TAG_UB => &i32::MAX,
            abi::MPI_HOST => &abi::MPI_PROC_NULL,
            abi::MPI_IO => &abi::MPI_ANY_SOURCE,
            abi::MPI_WTIME_IS_GLOBAL if !self.engine.nodes().is_empty() => &0,
            // Native ranks read the host's monotonic clock, and a Cell has one timebase.
            abi::MPI_WTIME_IS_GLOBAL => &1,
            abi::MPI_UNIVERSE_SIZE => {
                stored(&self.rare().universe_size, self.universe_size() as i32)
            }
            abi::MPI_APPNUM => stored(&self.rare().application, M::application()),
            _ => return None,
        })
    }

    pub fn comm_free_keyval(&self, key: &Cell<i32>) -> Outcome {
        self.free_keyval(key, Owner::Comm)
    }

    pub fn comm_set_attr(&self, comm: &Comm, key: i32, value: *mut u8) -> Outcome {
        let key = self.key(key, Owner::Comm)?;
        comm.extension_or_default::<Attributes>()
            .set(&self.engine, comm.handle.get(), key, value)
    }

    /// `MPI_LASTUSEDCODE` is the [`Process`](crate::mpi::Process)'s to give.
    pub fn comm_get_attr(&self, comm: &Comm, key: i32) -> Outcome<Found> {
        if let Some(value) = self.predefined_attribute(key) {
            return found(Some(value.cast_mut().cast()));
        }
        let key = self.key(key, Owner::Comm)?;
        found(comm.extension::<Attributes>().and_then(|it| it.get(&key)))
    }

    pub fn comm_delete_attr(&self, comm: &Comm, key: i32) -> Outcome {
        let key = self.key(key, Owner::Comm)?;
        comm.extension_or_default::<Attributes>()
            .delete(&self.engine, comm.handle.get(), &key)
    }

    pub fn type_free_keyval(&self, key: &Cell<i32>) -> Outcome {
        self.free_keyval(key, Owner::Datatype)
    }

    pub fn type_set_attr(&self, datatype: Type, key: i32, value: *mut u8) -> Outcome {
        let key = self.key(key, Owner::Datatype)?;
        datatype
            .attributes
            .set(&self.engine, datatype.handle, key, value)
    }

    pub fn type_get_attr(&self, datatype: Type, key: i32) -> Outcome<Found> {
        found(datatype.attributes.get(&*self.key(key, Owner::Datatype)?))
    }

    pub fn type_delete_attr(&self, datatype: Type, key: i32) -> Outcome {
        let key = self.key(key, Owner::Datatype)?;
        datatype
            .attributes
            .delete(&self.engine, datatype.handle, &key)
    }
}
