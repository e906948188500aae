//! The line that this thread runs, if the process is a Python interpreter.
//!
//! It takes functions of Python's stable ABI alone, and finds them at run time.

use std::ffi::{CStr, OsStr, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;

type Object = *mut c_void;

/// Calls one of the interpreter's functions, or gives up if there is none of that name.
macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*) -> $result:ty) => {{
        let name = concat!(stringify!($name), "\0").as_ptr().cast();
        let function: Option<unsafe extern "C" fn($($type),*) -> $result> =
            std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, name));
        function?($($argument),*)
    }};
}

/// The file and the line of the innermost frame. It waits for the interpreter's lock.
#[allow(
    clippy::missing_transmute_annotations,
    reason = "the variable has them"
)]
pub fn current_line() -> Option<(OsString, usize)> {
    let present = |object: Object| (!object.is_null()).then_some(object);
    // SAFETY: each function is called as Python declares it, and with the lock if it needs that.
    // Two references are never released, since the job is about to end.
    unsafe {
        (call!(Py_IsInitialized() -> c_int) != 0).then_some(())?;
        present(call!(PyGILState_GetThisThreadState() -> Object))?;
        let state = call!(PyGILState_Ensure() -> c_int);
        let find = || {
            let frame = present(call!(PyEval_GetFrame() -> Object))?;
            let line = call!(PyFrame_GetLineNumber(frame => Object) -> c_int);
            let code = call!(PyFrame_GetCode(frame => Object) -> Object);
            let key = c"co_filename".as_ptr();
            let name =
                call!(PyObject_GetAttrString(code => Object, key => *const c_char) -> Object);
            let name = call!(PyUnicode_EncodeFSDefault(present(name)? => Object) -> Object);
            let name = call!(PyBytes_AsString(present(name)? => Object) -> *const c_char);
            let name = OsStr::from_bytes(CStr::from_ptr(name).to_bytes());
            Some((name.into(), line as usize))
        };
        let found = find();
        call!(PyGILState_Release(state => c_int) -> ());
        found
    }
}
