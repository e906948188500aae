//! The common cases of operations and flushes: arrays of a predefined type, on a direct window.
//!
//! Each does nothing and returns `None` for anything else, an error too.

use core::ptr::{null, null_mut};

use moc_calls::abi;

use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::base::predefined;
use crate::mpi::object::operator;
use crate::mpi::rma::access::{Action, PART_BYTES, Step, Update};
use crate::mpi::rma::{Epoch, Window};
use crate::mpi::state::Mpi;
use crate::types::{Data, Rows};

/// Where an operation goes.
#[derive(Clone, Copy)]
pub struct Place {
    pub rank: i32,
    pub displacement: isize,
    pub window: Handle,
}

impl<M: Machine> Mpi<M> {
    /// # Safety
    /// The program does not free the window while the reference is used.
    #[inline(always)]
    unsafe fn find_window(&self, handle: Handle) -> Option<&Window> {
        // SAFETY: the table does not change during the look, and the window is in an `Rc` of its own.
        unsafe { self.windows.get()?.table.try_borrow_unguarded() }
            .ok()?
            .get(handle)
            .map(|it| &**it)
    }

    /// # Safety
    /// The pointers are valid for the bytes until the operation has ended.
    #[inline(always)]
    unsafe fn try_operate(
        &self,
        action: Action,
        operand: *const u8,
        result: *mut u8,
        bytes: usize,
        at: Place,
    ) -> Option<Outcome> {
        let step = Step {
            action,
            rows: Rows::one(null_mut(), bytes),
            operand,
            result,
        };
        // SAFETY: as the caller promises. The operation waits for no other thread.
        unsafe {
            self.find_window(at.window)?.try_step(
                &self.engine,
                at.rank as usize,
                at.displacement as usize,
                step,
            )
        }
    }

    /// # Safety
    /// As the standard asks of the origin's buffer.
    #[inline(always)]
    pub unsafe fn try_put(&self, origin: Data, at: Place) -> Option<Outcome> {
        // SAFETY: as the caller promises.
        unsafe { self.try_operate(Action::PUT, origin.address, null_mut(), origin.bytes, at) }
    }

    /// # Safety
    /// As the standard asks of the origin's buffer.
    #[inline(always)]
    pub unsafe fn try_get(&self, origin: Data, at: Place) -> Option<Outcome> {
        // SAFETY: as the caller promises.
        unsafe { self.try_operate(Action::GET, null(), origin.address, origin.bytes, at) }
    }

    /// An SPE has no room for it. `result` is null unless it fetches.
    ///
    /// # Safety
    /// As the standard asks of the buffers.
    #[inline(always)]
    pub unsafe fn try_accumulate(
        &self,
        origin: Data,
        result: *mut u8,
        (datatype, op): (Handle, Handle),
        at: Place,
    ) -> Option<Outcome> {
        let (element, family) =
            predefined::find(datatype).filter(|_| cfg!(not(spu)) && origin.bytes <= PART_BYTES)?;
        let update = match op.0 {
            abi::MPI_REPLACE => Update::Replace,
            _ => Update::Combine(operator::predefined(op).filter(|_| family.takes(op.0))?),
        };
        // SAFETY: as the caller promises.
        unsafe {
            self.try_operate(
                Action {
                    update,
                    element,
                    is_atomic: true,
                },
                origin.address,
                result,
                origin.bytes,
                at,
            )
        }
    }

    #[inline(always)]
    pub fn try_flush(&self, rank: i32, window: Handle) -> Option<Outcome> {
        // SAFETY: a program may not free a window in which it holds a lock.
        let window = unsafe { self.find_window(window)? };
        let is_locked = matches!(
            window.targets.get(rank as usize)?.epoch.get(),
            Epoch::Locked | Epoch::Unchecked
        );
        (is_locked & window.is_direct()).then(
            #[inline(always)]
            || {
                window.keep_up(&self.engine);
                window.complete(&self.engine)
            },
        )
    }
}
