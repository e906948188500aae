//! Reading and writing, in every way of finding the place and in every form.
//!
//! A host's cache takes a write at the speed of memory, so a non-blocking call does all its work at once.
//! A collective one then does it alone, since it may not wait for other ranks. A split collective is done
//! when it begins.

use alloc::rc::Rc;

use moc_calls::{Collective, Problem, abi};

use super::File;
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::base::status::{Completion, Status};
use crate::mpi::datatype::structure::Typed;
use crate::mpi::io::aggregation::{self, Plan, SHORT_RUN};
use crate::mpi::io::independent::Transfer;
use crate::mpi::io::representation::Direction::{self, Read, Write};
use crate::mpi::object::comm::Comm;
use crate::mpi::request::operation::{Operation, Phase, Request};
use crate::mpi::rma::lock::Mode;
use crate::mpi::state::Mpi;

/// Where an access starts.
#[derive(Clone, Copy)]
enum Place {
    Offset(At<i64>),
    Individual,
    Shared,
    Ordered,
}

/// Moves a transfer's bytes, and returns how many.
type Mover<M> = fn(&Mpi<M>, &File, &Transfer) -> Outcome<usize>;

/// The request of an access, which has ended.
struct Ended(Status);

impl<M: Machine> Operation<M> for Ended {
    fn comm(&self) -> Option<&Comm> {
        None
    }

    fn phase(&self, _engine: &Engine<M>) -> Phase {
        Phase::Done
    }

    fn report(&self, _engine: &Engine<M>) -> Completion {
        self.0.into()
    }
}

impl<M: Machine> Mpi<M> {
    /// Does some work under the file's lock, if the file is atomic.
    fn atomically(
        &self,
        file: &File,
        mode: Mode,
        work: &dyn Fn() -> Outcome<usize>,
    ) -> Outcome<usize> {
        if !file.is_atomic.get() {
            return work();
        }
        self.engine.wait_until(|| !file.is_locking.replace(true));
        let outcome = file.window.lock(&self.engine, 0, mode).and_then(|()| {
            let outcome = work();
            file.window.unlock(&self.engine, 0).and(outcome)
        });
        file.is_locking.set(false);
        outcome
    }

    fn read_alone(&self, file: &File, transfer: &Transfer) -> Outcome<usize> {
        match transfer.view.is_empty() {
            true => Ok(0),
            false => self.atomically(file, Mode::Shared, &|| Ok(transfer.read::<M::Files>()?)),
        }
    }

    fn write_alone(&self, file: &File, transfer: &Transfer) -> Outcome<usize> {
        self.atomically(file, Mode::Exclusive, &|| {
            Ok(transfer
                .write::<M::Files>()
                .map(|()| transfer.buffer.bytes())?)
        })
    }

    /// The members aggregate if one has short runs, and none has a reason not to.
    fn write_together(&self, file: &File, transfer: &Transfer) -> Outcome<usize> {
        let (call, comm, view, bytes) = (
            Collective::FileWriteAll,
            file.comm(),
            transfer.view,
            transfer.buffer.bytes(),
        );
        let (run, own) = (view.grain().0, file.plan());
        let has_short_runs = !view.is_contiguous() && run < SHORT_RUN && bytes > run;
        let may = (view.is_ordered || bytes == 0) && !file.is_atomic.get() && comm.size() > 1;
        let all = self.share(
            call,
            comm,
            [
                (!has_short_runs).into(),
                own.domain_bytes as i64,
                own.aggregators as i64 * i64::from(may),
            ],
        )?;
        let least = |index: usize| all.iter().map(|it| it[index]).min().unwrap_or(0) as usize;
        let plan = Plan {
            domain_bytes: least(1),
            aggregators: least(2),
        };
        if least(0) != 0 || plan.aggregators == 0 {
            return self.write_alone(file, transfer);
        }
        let least = |own| {
            Ok(self
                .share(call, comm, [own])?
                .as_flattened()
                .iter()
                .fold(own, |least, &it| least.min(it)))
        };
        let outcome = aggregation::write::<M::Files>(
            &self.engine,
            &comm.communicator,
            plan,
            transfer,
            &least,
        )?;
        self.agree(call, comm, outcome, 0).map(|()| bytes)
    }

    #[inline(never)]
    fn access(
        &self,
        file: &File,
        direction: Direction,
        place: Place,
        typed: &Typed,
        mover: Mover<M>,
    ) -> Outcome<Completion> {
        match direction {
            Read => file.forbid(abi::MPI_MODE_WRONLY, Problem::WriteOnlyHandle)?,
            Write => file.forbid(abi::MPI_MODE_RDONLY, Problem::ReadOnlyHandle)?,
        }
        let setting = file.setting();
        let (view, converted) = (
            &setting.view,
            self.converted(&setting.representation, direction, typed)?,
        );
        let bytes = converted.buffer.bytes() as i64;
        if bytes % view.unit != 0 || view.is_empty() && bytes > 0 && direction == Write {
            return Err(Error::with(
                Problem::PartialUnit,
                bytes as isize,
                view.unit as isize,
            ));
        }
        let units = bytes / view.unit;
        let offset = match place {
            Place::Offset(offset @ At(..0, _)) => return Err(offset.reject(Problem::BadValue)),
            Place::Offset(offset) => file.require_seekable().map(|()| offset.0)?,
            Place::Individual => file.require_seekable().map(|()| {
                file.pointer
                    .replace(file.pointer.get().saturating_add(units))
            })?,
            Place::Shared => self.advance_shared_pointer(file, units)?,
            Place::Ordered if direction == Read => {
                self.take_turns(Collective::FileReadOrdered, file, units)?
            }
            Place::Ordered => self.take_turns(Collective::FileWriteOrdered, file, units)?,
        };
        let position = offset
            .checked_mul(view.unit)
            .filter(|it| it.checked_add(bytes).is_some());
        let position = position.ok_or_else(|| Error::of(Problem::TooLarge))?;
        let moved = mover(
            self,
            file,
            &Transfer {
                file: file.descriptor,
                view,
                position,
                buffer: &converted.buffer,
            },
        );
        if moved.is_err() && matches!(place, Place::Individual) {
            file.pointer.set(offset);
        }
        let moved = moved?;
        let bytes = match direction {
            Read => self.deliver(&setting.representation, &converted, moved, typed)?,
            Write => typed.buffer.bytes(),
        };
        Ok(Status {
            bytes: bytes as u64,
            ..Status::EMPTY
        }
        .into())
    }

    fn blocking(
        &self,
        _file: &File,
        access: &dyn Fn() -> Outcome<Completion>,
    ) -> Outcome<Completion> {
        access()
    }

    fn immediate(&self, _file: &File, access: &dyn Fn() -> Outcome<Completion>) -> Outcome<Handle> {
        self.publish(|| Ok(Request::of(Ended(access()?.status))))
    }

    fn begin(&self, file: &File, access: &dyn Fn() -> Outcome<Completion>) -> Outcome {
        if file.split.borrow().is_some() {
            return Err(Error::of(Problem::SplitIsOpen));
        }
        file.split.replace(Some(access()?));
        Ok(())
    }

    pub fn file_end(&self, file: Rc<File>, _buffer: *mut u8) -> Outcome<Completion> {
        file.split.take().ok_or_else(|| Error::of(Problem::NoSplit))
    }
}

macro_rules! accesses {
    ($($form:ident -> $output:ty { $($name:ident($($offset:ident)?): $direction:ident, $place:expr, $mover:ident;)* })*) => {
        impl<M: Machine> Mpi<M> {$($(
            pub fn $name(&self, file: Rc<File>, $($offset: At<i64>,)? buffer: Typed) -> Outcome<$output> {
                self.$form(&file, &|| self.access(&file, $direction, $place, &buffer, Self::$mover))
            }
        )*)*}
    };
}

accesses! {
    blocking -> Completion {
        file_read_at(offset): Read, Place::Offset(offset), read_alone;
        file_read(): Read, Place::Individual, read_alone;
        file_read_shared(): Read, Place::Shared, read_alone;
        file_read_ordered(): Read, Place::Ordered, read_alone;
        file_write_at(offset): Write, Place::Offset(offset), write_alone;
        file_write_at_all(offset): Write, Place::Offset(offset), write_together;
        file_write(): Write, Place::Individual, write_alone;
        file_write_all(): Write, Place::Individual, write_together;
        file_write_shared(): Write, Place::Shared, write_alone;
        file_write_ordered(): Write, Place::Ordered, write_together;
    }
    immediate -> Handle {
        file_iread_at(offset): Read, Place::Offset(offset), read_alone;
        file_iread(): Read, Place::Individual, read_alone;
        file_iread_shared(): Read, Place::Shared, read_alone;
        file_iwrite_at(offset): Write, Place::Offset(offset), write_alone;
        file_iwrite(): Write, Place::Individual, write_alone;
        file_iwrite_shared(): Write, Place::Shared, write_alone;
    }
    begin -> () {
        file_read_at_all_begin(offset): Read, Place::Offset(offset), read_alone;
        file_read_all_begin(): Read, Place::Individual, read_alone;
        file_read_ordered_begin(): Read, Place::Ordered, read_alone;
        file_write_at_all_begin(offset): Write, Place::Offset(offset), write_together;
        file_write_all_begin(): Write, Place::Individual, write_together;
        file_write_ordered_begin(): Write, Place::Ordered, write_together;
    }
}
