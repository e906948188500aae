//! Publishing, duplicating and freeing datatypes.
//!
//! A transfer holds only a layout. The handle lasts while the program, the contents of another
//! datatype or a reduction with a program's operator can still use it.

use alloc::rc::Rc;
use alloc::vec;
use core::cell::Cell;

use moc_calls::{Problem, abi};

use crate::datatype::{Block, Datatype};
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::datatype::{Contents, Type};
use crate::mpi::state::Mpi;

/// Walking and freeing a datatype take stack for each level.
const DEEPEST: usize = 4096;

impl<M: Machine> Mpi<M> {
    pub(super) fn add_type(&self, layout: Datatype, contents: Contents) -> Handle {
        let mut types = self.types.borrow_mut();
        let datatype = Type::new(types.next_handle(), layout, contents);
        types.insert(datatype)
    }

    /// Publishes a constructor's result, which is `None` if it is too large.
    pub(super) fn derive(&self, layout: Option<Datatype>, contents: Contents) -> Outcome<Handle> {
        let layout = layout.ok_or_else(|| Error::of(Problem::TooLarge))?;
        if layout.measures().depth > DEEPEST {
            return Err(Error::with(Problem::TooDeep, 0, DEEPEST as isize));
        }
        self.engine.enable_derived_datatypes();
        self.retain_types(&contents.datatypes);
        Ok(self.add_type(layout, contents))
    }

    /// Notes that something more holds these handles.
    pub(in crate::mpi) fn retain_types(&self, handles: &[Handle]) {
        let types = self.types.borrow();
        handles
            .iter()
            .filter_map(|&it| types.get(it))
            .for_each(|it| it.uses.update(|uses| uses + 1));
    }

    /// Notes that something has let go of a handle, and frees the datatype if that was the last.
    pub(in crate::mpi) fn release_type(&self, handle: Handle) -> Outcome {
        let mut released = vec![handle];
        while let Some(handle) = released.pop() {
            let datatype = self.types.borrow().get(handle).cloned();
            match datatype.filter(|it| !it.contents.is_predefined()) {
                Some(it) if it.uses.get() > 1 => it.uses.update(|uses| uses - 1),
                Some(it) if Rc::strong_count(&it.reductions) > 1 => {
                    self.hooks
                        .release_datatypes
                        .set(Some(Self::release_freed_types));
                    self.rare().freed_types.borrow_mut().push(handle);
                }
                Some(it) => {
                    it.attributes.clear(&self.engine, handle)?;
                    self.types.borrow_mut().remove(handle);
                    released.extend(&it.contents.datatypes);
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Tries again with the datatypes that reductions held when they were freed.
    fn release_freed_types(&self) -> Outcome {
        for handle in self.rare().freed_types.take() {
            // The call that freed it has returned, and so cannot return an attribute's error.
            _ = self.release_type(handle);
        }
        Ok(())
    }

    pub fn type_dup(&self, old: Type) -> Outcome<Handle> {
        let layout = match old.layout.clone() {
            basic @ Datatype::Basic(_) => Datatype::of(vec![Block::row(0, 1, basic)]),
            derived => Some(derived),
        };
        let contents = Contents {
            datatypes: vec![old.handle],
            ..Contents::new(abi::MPI_COMBINER_DUP)
        };
        let duplicate = self.oldtype(At(self.derive(layout, contents)?, 1))?;
        duplicate.is_committed.set(old.is_committed.get());
        let copied = old
            .attributes
            .copy_to(&self.engine, old.handle, &duplicate.attributes);
        copied.inspect_err(|_| _ = self.release_type(duplicate.handle))?;
        Ok(duplicate.handle)
    }

    pub fn type_commit(&self, handle: At<&Cell<Handle>>) -> Outcome {
        self.oldtype(handle.get())
            .map(|datatype| datatype.is_committed.set(true))
    }

    pub fn type_free(&self, handle: At<&Cell<Handle>>) -> Outcome {
        if self.oldtype(handle.get())?.contents.is_predefined() {
            return Err(handle.get().reject(Problem::PredefinedDatatype));
        }
        self.release_freed_types()?;
        self.release_type(handle.0.get())?;
        handle.0.set(Handle::NO_DATATYPE);
        Ok(())
    }
}
