//! What the C++ bindings need, which MPI 3 has removed.
//!
//! A peer's own library of them calls MPI through its C functions, and so runs on MOC, given the few
//! private ones here. A program that only includes Open MPI's `mpi.h` needs no more than this.

use crate::abi::Kind;
use crate::argument::Slot;
use crate::conversion::{Conversion, Handles};
use crate::language::OpenMpi;
use crate::thunks::LATEST;
use crate::{Address, fail, standard};

/// An object of one of Open MPI's classes.
#[repr(C)]
struct Object {
    virtual_functions: Address,
    handle: usize,
}

/// It follows the call that has made the operator or the error handler.
#[unsafe(no_mangle)]
extern "C" fn moc_cxx_set_proxy(_handle: usize, proxy: usize) {
    moc_cxx_set_proxies(0, 0, proxy);
}

/// It follows the call that has made the key.
#[unsafe(no_mangle)]
extern "C" fn moc_cxx_set_proxies(_key: i32, copy: usize, delete: usize) {
    for (callee, proxy) in LATEST.get().into_iter().zip([copy, delete]) {
        if let Some(callee) = callee.filter(|_| proxy != 0) {
            _ = callee.proxy.set(proxy);
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn moc_cxx_unsupported() -> ! {
    fail("MOC has no attribute keys or error handlers for Open MPI's C++ bindings; use the C calls")
}

/// `MPI::Comm::Comm()`. The class is abstract, so another constructor follows.
#[unsafe(no_mangle)]
extern "C" fn moc_cxx_comm(this: &mut Object) {
    let comms = Handles::<OpenMpi, usize>::of(Kind::Comm);
    this.handle = comms.export(moc_calls::abi::MPI_COMM_NULL);
}

fn free(this: &mut Object, kind: Kind, call: unsafe fn(Address) -> i32) {
    let handles = Handles::<OpenMpi, usize>::of(kind);
    // SAFETY: the place holds a handle, which the call checks.
    unsafe {
        let mut room = std::mem::MaybeUninit::uninit();
        let mut handle = Slot::read(&mut room, handles, (&raw mut this.handle).cast());
        call(handle.pointer());
        handle.store();
    }
}

#[unsafe(no_mangle)]
extern "C" fn moc_cxx_type_free(this: &mut Object) {
    free(this, Kind::Datatype, standard::Type_free);
}

#[unsafe(no_mangle)]
extern "C" fn moc_cxx_win_free(this: &mut Object) {
    free(this, Kind::Win, standard::Win_free);
}

/// Calls an operator of Open MPI's C++ bindings.
#[unsafe(no_mangle)]
unsafe extern "C" fn moc_cxx_op_intercept(
    left: Address,
    right: Address,
    count: &i32,
    datatype: &usize,
    function: unsafe extern "C" fn(Address, Address, i32, &Object),
) {
    // SAFETY: the name is a C string. A table of virtual functions begins two words before them.
    let table = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"_ZTVN3MPI8DatatypeE".as_ptr()) };
    let datatype = Object {
        virtual_functions: table.cast::<usize>().wrapping_add(2).cast(),
        handle: *datatype,
    };
    // SAFETY: see the crate.
    unsafe { function(left, right, *count, &datatype) }
}
