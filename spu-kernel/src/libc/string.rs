//! The functions of `<string.h>` and `<strings.h>` that are built from the others.

use core::ffi::c_int;
use core::ptr::{null, null_mut};

use super::allocation::malloc;
use super::search::{memchr, strchr, strcmp, strlen, strncmp, strnlen};

/// Copies `length` bytes and a terminator, and returns the terminator's address.
unsafe fn copy_text(to: *mut u8, from: *const u8, length: usize) -> *mut u8 {
    to.copy_from_nonoverlapping(from, length);
    *to.add(length) = 0;
    to.add(length)
}

/// The length of the start of `text` whose bytes are all in `set`, or all outside it.
unsafe fn span(text: *const u8, set: *const u8, inside: bool) -> usize {
    let mut length = 0;
    while *text.add(length) != 0 && strchr(set, (*text.add(length)).into()).is_null() != inside {
        length += 1;
    }
    length
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcpy(to: *mut u8, from: *const u8) -> *mut u8 {
    to.copy_from_nonoverlapping(from, strlen(from) + 1);
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stpcpy(to: *mut u8, from: *const u8) -> *mut u8 {
    copy_text(to, from, strlen(from))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncpy(to: *mut u8, from: *const u8, size: usize) -> *mut u8 {
    let length = strnlen(from, size);
    to.copy_from_nonoverlapping(from, length);
    to.add(length).write_bytes(0, size - length);
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcat(to: *mut u8, from: *const u8) -> *mut u8 {
    strcpy(to.add(strlen(to)), from);
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncat(to: *mut u8, from: *const u8, limit: usize) -> *mut u8 {
    copy_text(to.add(strlen(to)), from, strnlen(from, limit));
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memccpy(to: *mut u8, from: *const u8, last: c_int, size: usize) -> *mut u8 {
    let found = memchr(from, last, size);
    let length = if found.is_null() {
        size
    } else {
        found.offset_from_unsigned(from) + 1
    };
    to.copy_from_nonoverlapping(from, length);
    if found.is_null() {
        null_mut()
    } else {
        to.add(length)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strndup(text: *const u8, limit: usize) -> *mut u8 {
    let length = strnlen(text, limit);
    let copy = malloc(length + 1);
    if !copy.is_null() {
        copy_text(copy, text, length);
    }
    copy
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strdup(text: *const u8) -> *mut u8 {
    strndup(text, usize::MAX)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcoll(a: *const u8, b: *const u8) -> c_int {
    strcmp(a, b)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strxfrm(to: *mut u8, from: *const u8, size: usize) -> usize {
    let length = strlen(from);
    if length < size {
        copy_text(to, from, length);
    }
    length
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncasecmp(a: *const u8, b: *const u8, limit: usize) -> c_int {
    for index in 0..limit {
        let [left, right] = [a, b].map(|text| c_int::from((*text.add(index)).to_ascii_lowercase()));
        if left != right || left == 0 {
            return left - right;
        }
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcasecmp(a: *const u8, b: *const u8) -> c_int {
    strncasecmp(a, b, usize::MAX)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strrchr(text: *const u8, byte: c_int) -> *const u8 {
    let mut places = (0..=strlen(text)).rev().map(|index| text.add(index));
    places.find(|&place| *place == byte as u8).unwrap_or(null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strstr(mut text: *const u8, wanted: *const u8) -> *const u8 {
    let length = strlen(wanted);
    while !text.is_null() && strncmp(text, wanted, length) != 0 {
        text = if *text == 0 {
            null()
        } else {
            strchr(text.add(1), (*wanted).into())
        };
    }
    text
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strspn(text: *const u8, set: *const u8) -> usize {
    span(text, set, true)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcspn(text: *const u8, set: *const u8) -> usize {
    span(text, set, false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strpbrk(text: *const u8, set: *const u8) -> *const u8 {
    let found = text.add(span(text, set, false));
    if *found == 0 { null() } else { found }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strsep(rest: *mut *mut u8, separators: *const u8) -> *mut u8 {
    let token = *rest;
    if !token.is_null() {
        let end = token.add(span(token, separators, false));
        *rest = if end.replace(0) == 0 {
            null_mut()
        } else {
            end.add(1)
        };
    }
    token
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtok_r(text: *mut u8, separators: *const u8, rest: *mut *mut u8) -> *mut u8 {
    let text = if text.is_null() { *rest } else { text };
    if text.is_null() {
        return null_mut();
    }
    *rest = text.add(span(text, separators, true));
    if **rest == 0 {
        null_mut()
    } else {
        strsep(rest, separators)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtok(text: *mut u8, separators: *const u8) -> *mut u8 {
    static mut REST: *mut u8 = null_mut();
    strtok_r(text, separators, &raw mut REST)
}

#[unsafe(no_mangle)]
extern "C" fn ffs(bits: c_int) -> c_int {
    if bits == 0 {
        0
    } else {
        bits.trailing_zeros().cast_signed() + 1
    }
}
