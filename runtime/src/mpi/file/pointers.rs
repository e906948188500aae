//! The individual and the shared pointer. Both count in the units of the view.

use alloc::rc::Rc;
use core::cell::Cell;

use moc_calls::{Collective, Problem, abi};

use super::File;
use crate::datatype::{Buffer, Datatype, Operator};
use crate::mpi::base::argument::At;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::file_system::{FileSystem, Io};
use crate::mpi::base::machine::Machine;
use crate::mpi::rma::access::{Access, Action, Update};
use crate::mpi::state::Mpi;
use crate::types::Element;

impl<M: Machine> Mpi<M> {
    /// Changes the shared pointer, and returns what it was.
    #[inline(never)]
    fn update_shared_pointer(&self, file: &File, update: Update, operand: i64) -> Outcome<i64> {
        let (old, element) = ([Cell::new(0_i64)], Element::I64);
        // SAFETY: the first member's window holds the pointer, and the flush ends the use of both numbers.
        unsafe {
            let operand = [operand];
            let access = Access {
                action: Action {
                    update,
                    element,
                    is_atomic: true,
                },
                operand: &Buffer::of_slice(&operand, element),
                result: Some(&Buffer::of_slice(&old, element)),
                offset: 0,
                count: 1,
                datatype: &Datatype::Basic(element),
                bytes: element.size(),
                is_portable: true,
            };
            let started = file.window.access(&self.engine, 0, &access);
            started.and(file.window.flush(&self.engine, 0..1, false))?;
        }
        Ok(old[0].get())
    }

    pub(super) fn advance_shared_pointer(&self, file: &File, units: i64) -> Outcome<i64> {
        self.update_shared_pointer(file, Update::Combine(Operator::Sum), units)
    }

    /// Has the first member set it. All have finished with its old value, and wait for the new one.
    pub(super) fn set_shared_pointer(
        &self,
        call: Collective,
        file: &File,
        value: Io<i64>,
    ) -> Outcome {
        if let (0, Ok(value)) = (file.comm().rank(), value) {
            self.update_shared_pointer(file, Update::Replace, value)?;
        }
        self.agree(call, file.comm(), value.map(drop), 0)
    }

    /// Where each member's units begin, if they follow each other from the shared pointer on.
    pub(super) fn take_turns(&self, call: Collective, file: &File, units: i64) -> Outcome<i64> {
        let (comm, sum) = (file.comm(), |all: &[[i64; 1]]| {
            all.as_flattened().iter().sum::<i64>()
        });
        let all = self.share(call, comm, [units])?;
        let start = (comm.rank() == 0)
            .then(|| self.advance_shared_pointer(file, sum(&all)))
            .transpose()?;
        Ok(self.share(call, comm, [start.unwrap_or(0)])?[0][0] + sum(&all[..comm.rank()]))
    }

    /// Where a seek leads from a pointer.
    fn sought(
        &self,
        file: &File,
        offset: At<i64>,
        whence: At<i32>,
        pointer: &dyn Fn() -> Outcome<i64>,
    ) -> Outcome<i64> {
        file.require_seekable()?;
        let start = match whence.0 {
            abi::MPI_SEEK_SET => 0,
            abi::MPI_SEEK_CUR => pointer()?,
            abi::MPI_SEEK_END => file
                .setting()
                .view
                .units_in(M::Files::size(file.descriptor)?),
            _ => return Err(whence.reject(Problem::BadValue)),
        };
        start
            .checked_add(offset.0)
            .filter(|&it| it >= 0)
            .ok_or_else(|| offset.reject(Problem::BadValue))
    }

    pub fn file_seek(&self, file: Rc<File>, offset: At<i64>, whence: At<i32>) -> Outcome {
        self.sought(&file, offset, whence, &|| Ok(file.pointer.get()))
            .map(|it| file.pointer.set(it))
    }

    pub fn file_seek_shared(&self, file: Rc<File>, offset: At<i64>, whence: At<i32>) -> Outcome {
        let call = Collective::FileSeekShared;
        self.agree(call, file.comm(), Ok(()), offset.0)?;
        let sought = self.sought(&file, offset, whence, &|| {
            self.file_get_position_shared(file.clone())
        });
        self.agree(call, file.comm(), Ok(()), whence.0.into())?;
        self.set_shared_pointer(call, &file, Ok(sought?))
    }

    pub fn file_get_position(&self, file: Rc<File>) -> Outcome<i64> {
        file.require_seekable().map(|()| file.pointer.get())
    }

    pub fn file_get_position_shared(&self, file: Rc<File>) -> Outcome<i64> {
        self.update_shared_pointer(&file, Update::Keep, 0)
    }
}
