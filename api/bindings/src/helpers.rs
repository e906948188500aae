//! The small functions that programs import beside the calls. The generator names them.

use crate::Address;
use crate::argument::{read, write};
use crate::language::{Fortran, Language};

macro_rules! helpers {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident),*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name($($argument: Address),*) $(-> $result)? {
            // SAFETY: see the crate.
            unsafe { $body }
        }
    )*};
}

helpers! {
    /// Whatever does nothing, and succeeds or says no.
    fn moc_zero() -> i32 { 0 }

    fn moc_c_dup(_object, _key, _state, value, copy, flag) -> i32 {
        write(copy, value);
        write(flag, 1);
        0
    }

    fn moc_c_null_copy(_object, _key, _state, _value, _copy, flag) -> i32 {
        write(flag, 0);
        0
    }

    fn moc_fortran_dup(_object, _key, _state, value, copy, flag, code) {
        write(copy, read::<isize>(value));
        write(flag, 1);
        write(code, 0);
    }

    fn moc_fortran_short_dup(_object, _key, _state, value, copy, flag, code) {
        write(copy, read::<i32>(value));
        write(flag, 1);
        write(code, 0);
    }

    fn moc_fortran_null_copy(_object, _key, _state, _value, _copy, flag, code) {
        write(flag, 0);
        write(code, 0);
    }

    fn moc_fortran_null_delete(_object, _key, _value, _state, code) {
        write(code, 0);
    }

    /// It is known by its address, and never called by the library.
    fn moc_fortran_null_conversion(_buffer, _datatype, _count, _file, _position, _state, code) {
        write(code, moc_calls::abi::MPI_ERR_CONVERSION);
    }

    /// Each ABI's status is the same in C and in Fortran.
    fn moc_copy_status(from, to) {
        to.copy_from(from, Fortran::status().size * size_of::<i32>());
    }

    fn moc_c_copy_status(from, to) -> i32 {
        moc_copy_status(from, to);
        0
    }

    fn moc_fortran_copy_status(from, to, code) {
        moc_copy_status(from, to);
        write(code, 0);
    }

    fn moc_copy_handle(from, to) { write(to, read::<i32>(from)) }
    fn moc_same_handle(handle) -> i32 { read(handle) }
    fn moc_equal(a, b) -> i32 { (read::<i32>(a) == read::<i32>(b)).into() }
    fn moc_unequal(a, b) -> i32 { (read::<i32>(a) != read::<i32>(b)).into() }

    fn moc_sizeof_1(_value, size, code) { answer(1, size, code) }
    fn moc_sizeof_2(_value, size, code) { answer(2, size, code) }
    fn moc_sizeof_4(_value, size, code) { answer(4, size, code) }
    fn moc_sizeof_8(_value, size, code) { answer(8, size, code) }
    fn moc_sizeof_16(_value, size, code) { answer(16, size, code) }
    fn moc_sizeof_32(_value, size, code) { answer(32, size, code) }
}

unsafe fn answer(value: i32, place: Address, code: Address) {
    // SAFETY: see the crate.
    unsafe {
        write(place, value);
        write(code, 0);
    }
}
