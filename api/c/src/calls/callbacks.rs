//! A program's C functions as the runtime's trait objects.
//!
//! Each call here is safe if its pointers are null, where that is allowed, or functions of the
//! standard's types. The functions are then safe to call with the standard's arguments.

use alloc::boxed::Box;
use core::ffi::c_int;
use core::mem::transmute;
use core::ptr::null_mut;

use moc_calls::{Problem, abi};
use moc_runtime::mpi::{
    self, At, AttributeFunctions, Completion, Converter, Direction, Error, ErrorHandler, Handle,
    Integer, Outcome, Owner, RequestFunctions, UserFunction,
};

use crate::library::{Anytime, PROCESS, Running};
use crate::status::Status;

#[repr(transparent)]
struct Handler(unsafe extern "C" fn(*mut Handle, *mut c_int, ...));

impl ErrorHandler for Handler {
    fn handle(&self, mut comm: Handle, mut code: c_int) {
        // SAFETY: see the module.
        unsafe { self.0(&mut comm, &mut code) }
    }
}

#[repr(transparent)]
struct Operator<Count>(unsafe extern "C" fn(*mut u8, *mut u8, *mut Count, *mut Handle));

impl<Count: Integer + TryFrom<usize>> UserFunction for Operator<Count> {
    fn limit(&self) -> usize {
        Count::GREATEST.nearest() as usize
    }

    unsafe fn apply(&self, left: *mut u8, right: *mut u8, count: usize, mut datatype: Handle) {
        let mut count = count.try_into().unwrap_or(Count::GREATEST);
        // SAFETY: see the module.
        unsafe { self.0(left, right, &mut count, &mut datatype) }
    }
}

type CopyFunction =
    unsafe extern "C" fn(Handle, c_int, *mut u8, *mut u8, *mut *mut u8, *mut c_int) -> c_int;

#[repr(C)]
struct Key {
    /// Null copies nothing, 1 copies the value as it is, and any other is a [`CopyFunction`].
    copy: *mut u8,
    delete: Option<unsafe extern "C" fn(Handle, c_int, *mut u8, *mut u8) -> c_int>,
    state: *mut u8,
}

impl AttributeFunctions for Key {
    fn copy(&self, object: Handle, key: c_int, value: *mut u8) -> Outcome<Option<*mut u8>> {
        if self.copy.addr() <= 1 {
            return Ok((self.copy.addr() == 1).then_some(value));
        }
        let (mut copy, mut flag) = (null_mut(), 0);
        // SAFETY: see the module.
        let code = unsafe {
            transmute::<*mut u8, CopyFunction>(self.copy)(
                object, key, self.state, value, &mut copy, &mut flag,
            )
        };
        Error::raised(code).map(|()| (flag != 0).then_some(copy))
    }

    fn delete(&self, object: Handle, key: c_int, value: *mut u8) -> Outcome {
        // SAFETY: see the module.
        Error::raised(
            self.delete
                .map_or(0, |it| unsafe { it(object, key, value, self.state) }),
        )
    }
}

#[repr(C)]
struct Generalised {
    query: Option<unsafe extern "C" fn(*mut u8, *const Status) -> c_int>,
    free: Option<unsafe extern "C" fn(*mut u8) -> c_int>,
    cancel: Option<unsafe extern "C" fn(*mut u8, c_int) -> c_int>,
    state: *mut u8,
}

impl RequestFunctions for Generalised {
    fn query(&self) -> Completion {
        let status = Status::default();
        status.set(&mpi::Status::EMPTY);
        // SAFETY: see the module.
        let outcome = Error::raised(
            self.query
                .map_or(0, |it| unsafe { it(self.state, &status) }),
        );
        Completion {
            status: status.get(),
            outcome,
        }
    }

    fn free(&self) -> Outcome {
        // SAFETY: see the module.
        Error::raised(self.free.map_or(0, |it| unsafe { it(self.state) }))
    }

    fn cancel(&self, is_complete: bool) -> Outcome {
        // SAFETY: see the module.
        Error::raised(
            self.cancel
                .map_or(0, |it| unsafe { it(self.state, is_complete.into()) }),
        )
    }
}

type Conversion<Count> =
    unsafe extern "C" fn(*mut u8, Handle, Count, *mut u8, i64, *mut u8) -> c_int;

#[repr(C)]
struct Datarep<Count> {
    /// In the order of [`Direction`].
    conversions: [Option<Conversion<Count>>; 2],
    extent: unsafe extern "C" fn(Handle, *mut isize, *mut u8) -> c_int,
    state: *mut u8,
}

fn converted(code: c_int) -> Outcome {
    match code {
        abi::MPI_SUCCESS => Ok(()),
        _ => Err(Error::with(Problem::ConversionFailed, code as isize, 0)),
    }
}

impl<Count: TryFrom<usize>> Converter for Datarep<Count> {
    fn extent(&self, datatype: Handle) -> Outcome<usize> {
        let mut extent = 0;
        // SAFETY: see the module.
        converted(unsafe { (self.extent)(datatype, &mut extent, self.state) })?;
        extent.try_into().map_err(|_| Error::of(Problem::TooLarge))
    }

    fn converts(&self, direction: Direction) -> bool {
        self.conversions[direction as usize].is_some()
    }

    unsafe fn convert(
        &self,
        direction: Direction,
        buffer: *mut u8,
        datatype: Handle,
        count: usize,
        packed: *mut u8,
    ) -> Outcome {
        let count = count.try_into().map_err(|_| Error::of(Problem::TooLarge))?;
        // SAFETY: see the module.
        converted(self.conversions[direction as usize].map_or(0, |it| unsafe {
            it(buffer, datatype, count, packed, 0, self.state)
        }))
    }
}

/// Makes a handler for the objects that have this null handle.
unsafe fn create_errhandler(objects: Handle, function: At<*mut u8>) -> Outcome<Handle> {
    // SAFETY: see the module. The functions for all objects differ only in the type of a handle.
    let handler = unsafe { transmute::<*mut u8, Handler>(function.not_null()?) };
    PROCESS.create_errhandler(objects, function.0.addr(), Box::new(handler))
}

impl Anytime {
    pub unsafe fn session_create_errhandler(&self, function: At<*mut u8>) -> Outcome<Handle> {
        // SAFETY: see the module.
        unsafe { create_errhandler(Handle::NO_SESSION, function) }
    }
}

impl Running {
    pub unsafe fn comm_create_errhandler(&self, function: At<*mut u8>) -> Outcome<Handle> {
        // SAFETY: see the module.
        unsafe { create_errhandler(Handle::NO_COMM, function) }
    }

    pub unsafe fn win_create_errhandler(&self, function: At<*mut u8>) -> Outcome<Handle> {
        // SAFETY: see the module.
        unsafe { create_errhandler(Handle::NO_WINDOW, function) }
    }

    pub unsafe fn file_create_errhandler(&self, function: At<*mut u8>) -> Outcome<Handle> {
        // SAFETY: see the module.
        unsafe { create_errhandler(Handle::NO_FILE, function) }
    }

    pub unsafe fn register_datarep(
        &self,
        name: At<&[u8]>,
        read: *mut u8,
        write: *mut u8,
        extent: At<*mut u8>,
        state: *mut u8,
    ) -> Outcome {
        // SAFETY: see the module.
        let functions = unsafe {
            transmute::<[*mut u8; 4], Datarep<c_int>>([read, write, extent.not_null()?, state])
        };
        self.0.register_datarep(name, Box::new(functions))
    }

    pub unsafe fn register_datarep_c(
        &self,
        name: At<&[u8]>,
        read: *mut u8,
        write: *mut u8,
        extent: At<*mut u8>,
        state: *mut u8,
    ) -> Outcome {
        // SAFETY: see the module.
        let functions = unsafe {
            transmute::<[*mut u8; 4], Datarep<i64>>([read, write, extent.not_null()?, state])
        };
        self.0.register_datarep(name, Box::new(functions))
    }

    pub unsafe fn win_create_keyval(
        &self,
        copy: *mut u8,
        delete: *mut u8,
        state: *mut u8,
    ) -> Outcome<c_int> {
        // SAFETY: see the module.
        let key = unsafe { transmute::<[*mut u8; 3], Key>([copy, delete, state]) };
        self.create_keyval(Owner::Window, Box::new(key))
    }

    pub unsafe fn op_create(&self, function: At<*mut u8>, commutes: c_int) -> Outcome<Handle> {
        // SAFETY: see the module.
        let operator = unsafe { transmute::<*mut u8, Operator<c_int>>(function.not_null()?) };
        self.0.op_create(operator, commutes != 0)
    }

    pub unsafe fn op_create_c(&self, function: At<*mut u8>, commutes: c_int) -> Outcome<Handle> {
        // SAFETY: see the module.
        let operator = unsafe { transmute::<*mut u8, Operator<i64>>(function.not_null()?) };
        self.0.op_create(operator, commutes != 0)
    }

    pub unsafe fn comm_create_keyval(
        &self,
        copy: *mut u8,
        delete: *mut u8,
        state: *mut u8,
    ) -> Outcome<c_int> {
        // SAFETY: see the module.
        let key = unsafe { transmute::<[*mut u8; 3], Key>([copy, delete, state]) };
        self.create_keyval(Owner::Comm, Box::new(key))
    }

    pub unsafe fn type_create_keyval(
        &self,
        copy: *mut u8,
        delete: *mut u8,
        state: *mut u8,
    ) -> Outcome<c_int> {
        // SAFETY: see the module.
        let key = unsafe { transmute::<[*mut u8; 3], Key>([copy, delete, state]) };
        self.create_keyval(Owner::Datatype, Box::new(key))
    }

    pub unsafe fn grequest_start(
        &self,
        query: *mut u8,
        free: *mut u8,
        cancel: *mut u8,
        state: *mut u8,
    ) -> Outcome<Handle> {
        // SAFETY: see the module.
        let functions =
            unsafe { transmute::<[*mut u8; 4], Generalised>([query, free, cancel, state]) };
        self.0.grequest_start(Box::new(functions))
    }
}
