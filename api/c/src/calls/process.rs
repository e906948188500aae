//! The calls on the process that need more than a conversion.

use alloc::rc::Rc;
use core::ffi::c_int;

use moc_calls::abi;
use moc_runtime::mpi::{At, Comm, Handle, Info, Outcome, Window};

use crate::check;
use crate::library::{Anytime, Machine, PROCESS, Running};
use crate::results::Out;

impl Anytime {
    pub fn init(&self, argc: *mut c_int, argv: *mut u8) -> Outcome {
        self.init_thread(argc, argv, abi::MPI_THREAD_SINGLE)
            .map(drop)
    }

    #[inline(never)]
    #[cold]
    pub fn init_thread(
        &self,
        _argc: *mut c_int,
        _argv: *mut u8,
        required: c_int,
    ) -> Outcome<c_int> {
        #[cfg(not(spu))]
        let _alone = PROCESS.starting.lock();
        let provided = PROCESS.init_thread(Machine::join, required)?;
        #[cfg(not(spu))]
        crate::host::joined();
        Ok(provided)
    }

    /// The standard gives it a meaning only in a profiling tool.
    pub fn pcontrol(&self, _level: c_int) -> Outcome {
        Ok(())
    }

    pub fn info_create_env(&self, _argc: c_int, _argv: *mut u8) -> Outcome<Info> {
        PROCESS.environment()
    }

    pub fn info_get_string(
        &self,
        info: At<Handle>,
        key: &[u8],
        capacity: At<Out<c_int>>,
        room: At<*mut u8>,
    ) -> Outcome<bool> {
        let Some(value) = PROCESS.info_value(info, key)? else {
            return Ok(false);
        };
        if let Some(longest) = capacity.get().natural()?.checked_sub(1) {
            // SAFETY: the program has said how much room there is.
            unsafe { check::text(room)? }.write(&value[..value.len().min(longest)]);
        }
        capacity.0.set(value.len() as c_int + 1);
        Ok(true)
    }

    pub fn handle_to_int(&self, handle: Handle) -> c_int {
        handle.0 as c_int
    }

    pub fn handle_from_int(&self, value: c_int) -> Handle {
        Handle(value as usize)
    }
}

impl Running {
    #[cold]
    pub fn finalize(&self) -> Outcome {
        PROCESS.finalize()
    }

    pub fn comm_call_errhandler(&self, comm: &Comm, code: c_int) -> Outcome {
        PROCESS.comm_call_errhandler(comm, code)
    }

    pub fn win_call_errhandler(&self, window: Rc<Window>, code: c_int) -> Outcome {
        PROCESS.win_call_errhandler(&window, code)
    }

    pub fn file_call_errhandler(&self, file: At<Handle>, code: c_int) -> Outcome {
        PROCESS.file_call_errhandler(self, file, code)
    }

    pub fn comm_get_attr(&self, comm: &Comm, key: c_int) -> Outcome<(Option<*mut u8>, bool)> {
        match key {
            abi::MPI_LASTUSEDCODE => Ok((Some(PROCESS.last_used_code().cast()), true)),
            _ => self.0.comm_get_attr(comm, key),
        }
    }
}
