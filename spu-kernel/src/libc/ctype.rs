//! `<ctype.h>`, in the "C" locale.

use core::ffi::c_int;

macro_rules! classes {
    ($($name:ident: $members:pat,)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(character: c_int) -> c_int {
            matches!(u8::try_from(character), Ok($members)).into()
        }
    )*};
}

classes! {
    isalnum: b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z',
    isalpha: b'A'..=b'Z' | b'a'..=b'z',
    isascii: 0..=0x7f,
    isblank: b' ' | b'\t',
    iscntrl: 0..=0x1f | 0x7f,
    isdigit: b'0'..=b'9',
    isgraph: b'!'..=b'~',
    islower: b'a'..=b'z',
    isprint: b' '..=b'~',
    ispunct: b'!'..=b'/' | b':'..=b'@' | b'['..=b'`' | b'{'..=b'~',
    isspace: b' ' | b'\t'..=b'\r',
    isupper: b'A'..=b'Z',
    isxdigit: b'0'..=b'9' | b'A'..=b'F' | b'a'..=b'f',
}

/// The bit in which a capital differs from its small letter.
const CASE_BIT: c_int = 0x20;

#[unsafe(no_mangle)]
extern "C" fn tolower(character: c_int) -> c_int {
    character + CASE_BIT * isupper(character)
}

#[unsafe(no_mangle)]
extern "C" fn toupper(character: c_int) -> c_int {
    character - CASE_BIT * islower(character)
}
