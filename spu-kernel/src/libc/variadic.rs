//! The `printf` and `scanf` families. The host reads the format, and walks the arguments itself.

use core::ffi::c_int;

use moc_spe_abi::assist::C99;

use super::host::{Buffer, Stream, Text, ask};

/// What the compiler keeps in a `va_list`.
#[repr(C)]
struct Arguments {
    unused: u32,
    /// The address of the next argument's quadword.
    next: u32,
    /// The caller's stack pointer, where the saved registers end.
    caller_stack: u32,
}

/// Defines a function that takes a `va_list`, and its variadic twin.
macro_rules! formatted {
    ($($operation:path: $listed:ident, $variadic:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $listed($($argument: $type,)* list: *const Arguments) -> c_int {
            ask($operation, [$($argument as u32,)* (*list).next, (*list).caller_stack]) as c_int
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $variadic($($argument: $type,)* list: ...) -> c_int {
            $listed($($argument,)* (&raw const list).cast())
        }
    )*};
}

formatted! {
    C99::Vprintf: vprintf, printf(format: Text);
    C99::Vfprintf: vfprintf, fprintf(stream: Stream, format: Text);
    C99::Vsprintf: vsprintf, sprintf(buffer: Buffer, format: Text);
    C99::Vsnprintf: vsnprintf, snprintf(buffer: Buffer, size: usize, format: Text);
    C99::Vscanf: vscanf, scanf(format: Text);
    C99::Vfscanf: vfscanf, fscanf(stream: Stream, format: Text);
    C99::Vsscanf: vsscanf, sscanf(text: Text, format: Text);
}
