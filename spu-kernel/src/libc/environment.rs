//! The environment. It stays on the host, and only the variables that a program reads or sets
//! take room in the local store.

use core::ffi::c_int;
use core::ptr::{null, null_mut};

use moc_spe_abi::assist::Moc;

use super::errno;
use super::host::ask;
use super::search::{strchr, strcmp, strlen};
use crate::heap;

/// The loader copies the whole environment for a program that names this.
#[unsafe(export_name = "environ")]
static mut ENVIRON: *const *const u8 = null();

/// A variable that has been read or set. Its name follows it, and then its value. None is ever
/// freed, since the program may hold the value; a newer one hides an older.
struct Variable {
    older: *const Variable,
    /// Null if the variable has been removed.
    value: *mut u8,
}

static mut NEWEST: *const Variable = null();

/// Adds a variable with room for a value of `size` bytes, or a removed one for zero.
unsafe fn add(name: *const u8, size: usize) -> Option<*mut u8> {
    let name_size = strlen(name) + 1;
    let bytes = size_of::<Variable>() + name_size + size;
    let variable = heap::allocate(bytes, heap::GRAIN).cast::<Variable>();
    if variable.is_null() {
        errno::set(errno::ENOMEM);
        return None;
    }
    let text = variable.add(1).cast::<u8>();
    text.copy_from_nonoverlapping(name, name_size);
    let value = if size == 0 {
        null_mut()
    } else {
        text.add(name_size)
    };
    variable.write(Variable {
        older: NEWEST,
        value,
    });
    NEWEST = variable;
    Some(value)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const u8) -> *mut u8 {
    let mut variable = NEWEST;
    while !variable.is_null() {
        if strcmp(variable.add(1).cast(), name) == 0 {
            return (*variable).value;
        }
        variable = (*variable).older;
    }
    // An absent variable has the length -1.
    let size = ask(Moc::Getenv, [name as u32]).wrapping_add(1);
    if size != 0
        && let Some(value) = add(name, size as usize)
    {
        ask(Moc::Getenv, [name as u32, value as u32, size]);
        return value;
    }
    null_mut()
}

/// Gives a variable the first `size` bytes of `value`.
unsafe fn change(name: *const u8, value: *const u8, size: usize) -> c_int {
    if name.is_null() || *name == 0 || !strchr(name, b'='.into()).is_null() {
        errno::set(errno::EINVAL);
        return -1;
    }
    let Some(room) = add(name, size) else {
        return -1;
    };
    room.copy_from_nonoverlapping(value, size);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setenv(name: *const u8, value: *const u8, overwrite: c_int) -> c_int {
    if overwrite == 0 && !name.is_null() && !getenv(name).is_null() {
        return 0;
    }
    change(name, value, strlen(value) + 1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn unsetenv(name: *const u8) -> c_int {
    change(name, null(), 0)
}

/// An SPE has no command processor.
#[unsafe(no_mangle)]
extern "C" fn system(command: *const u8) -> c_int {
    if command.is_null() {
        return 0;
    }
    errno::set(errno::ENOSYS);
    -1
}
