//! The adapters through which thunks call a program's functions. Each is named after a function
//! type of the standard, takes that type's arguments, and passes them as the language `L` has them.

use std::mem::transmute;

use crate::abi::{self, Class, Family, Kind};
use crate::argument::{read, write};
use crate::conversion::{Conversion, Handles};
use crate::language::Language;
use crate::thunks::{Callee, Words};
use crate::{Address, attributes};

/// Calls a function whose arguments are all integers or pointers.
unsafe fn call(function: usize, arguments: &[usize]) -> i32 {
    type Function =
        unsafe extern "C" fn(usize, usize, usize, usize, usize, usize, usize, usize) -> i32;
    let [a, b, c, d, e, f, g, h] = std::array::from_fn(|it| *arguments.get(it).unwrap_or(&0));
    // SAFETY: in each C calling convention of Linux the caller removes the arguments, so a function
    // may be given more than it takes.
    unsafe { transmute::<usize, Function>(function)(a, b, c, d, e, f, g, h) }
}

/// An argument that is passed by its address.
fn at<T>(value: &mut T) -> usize {
    std::ptr::from_mut(value).expose_provenance()
}

fn address(word: usize) -> Address {
    std::ptr::with_exposed_provenance_mut(word)
}

/// A handle of the language's. On a little-endian machine its address is also that of an `int`.
fn handle<L: Language>(kind: Kind, standard: usize) -> usize {
    let own = Handles::<L, usize>::of(kind).export(standard);
    if L::HAS_WIDE_HANDLES {
        own
    } else {
        own as i32 as usize
    }
}

/// Calls a function that returns an error code, which in Fortran is its last argument.
unsafe fn call_for_code<L: Language>(function: usize, arguments: &[usize]) -> i32 {
    let mut code = 0;
    // SAFETY: see the crate.
    unsafe {
        match L::IS_FORTRAN {
            true => _ = call(function, &[arguments, &[at(&mut code)]].concat()),
            false => code = call(function, arguments),
        }
    }
    Class::Error.import(code)
}

/// A value, or in Fortran its address.
fn by_value<L: Language>(word: &mut usize) -> usize {
    if L::IS_FORTRAN { at(word) } else { *word }
}

pub unsafe fn user_function<L: Language>(callee: &Callee, words: Words) -> i32 {
    let [left, right, count, datatype, ..] = words;
    let function = callee.function;
    // SAFETY: see the crate.
    unsafe {
        let mut datatype = handle::<L>(Kind::Datatype, read(address(datatype)));
        match callee.proxy.get() {
            Some(&proxy) if abi::current().family == Family::Mpich => {
                let count = read::<i32>(address(count)) as usize;
                call(proxy, &[left, right, count, datatype, function])
            }
            proxy => {
                let proxy = proxy.copied().unwrap_or_default();
                call(function, &[left, right, count, at(&mut datatype), proxy])
            }
        }
    }
}

unsafe fn error_handler<L: Language>(kind: Kind, callee: &Callee, words: Words) -> i32 {
    // SAFETY: see the crate.
    unsafe {
        let mut object = handle::<L>(kind, read(address(words[0])));
        let mut code = Class::Error.export(read(address(words[1])));
        let (object, code) = (at(&mut object), at(&mut code));
        // MPICH's C++ library numbers the kinds in this order.
        let number = [Kind::Comm, Kind::File, Kind::Win]
            .iter()
            .position(|it| *it == kind);
        match callee.proxy.get().zip(number) {
            Some((&proxy, number)) => call(proxy, &[number, object, code, callee.function]),
            None => call(callee.function, &[object, code]),
        }
    }
}

/// `is_short` says that Fortran has the values as default integers, as in MPI 1.
unsafe fn copy<L: Language>(kind: Kind, is_short: bool, callee: &Callee, words: Words) -> i32 {
    let [object, key, mut state, value, copy, flag] = words;
    let (mut object, mut key) = (handle::<L>(kind, object), key as i32);
    // SAFETY: see the crate.
    unsafe {
        if let Some(&proxy) = callee.proxy.get() {
            let arguments = [
                callee.function,
                object,
                key as usize,
                state,
                0,
                value,
                copy,
                flag,
            ];
            return call_for_code::<L>(proxy, &arguments);
        } else if !L::IS_FORTRAN {
            let arguments = [object, key as usize, state, value, copy, flag];
            return call_for_code::<L>(callee.function, &arguments);
        }
        let old = attributes::in_fortran(key, address(value));
        let (mut given, mut new) = (old, 0_isize);
        let arguments = [
            at(&mut object),
            at(&mut key),
            at(&mut state),
            at(&mut given),
            at(&mut new),
            flag,
        ];
        let code = call_for_code::<L>(callee.function, &arguments);
        let cut = |it: isize| if is_short { it as i32 as isize } else { it };
        // A value that is copied as it is stays a pointer, if C has set it.
        match cut(new) == cut(old) {
            true => write(address(copy), value),
            false => write(address(copy), attributes::cell(cut(new))),
        }
        code
    }
}

unsafe fn delete<L: Language>(kind: Kind, callee: &Callee, words: Words) -> i32 {
    let [object, key, mut value, state, ..] = words;
    let (object, key) = (handle::<L>(kind, object), key as i32 as usize);
    // SAFETY: see the crate.
    unsafe {
        if let Some(&proxy) = callee.proxy.get() {
            return call_for_code::<L>(proxy, &[callee.function, object, key, 0, value, state]);
        } else if L::IS_FORTRAN {
            value = attributes::in_fortran(key as i32, address(value)) as usize;
        }
        let mut arguments = [object, key, value, state];
        call_for_code::<L>(callee.function, &arguments.each_mut().map(by_value::<L>))
    }
}

macro_rules! adapters {
    ($($name:ident = $general:ident($($argument:expr),*);)*) => {$(
        pub unsafe fn $name<L: Language>(callee: &Callee, words: Words) -> i32 {
            // SAFETY: see the crate.
            unsafe { $general::<L>($($argument,)* callee, words) }
        }
    )*};
}

adapters! {
    user_function_c = user_function();
    comm_errhandler_function = error_handler(Kind::Comm);
    file_errhandler_function = error_handler(Kind::File);
    session_errhandler_function = error_handler(Kind::Session);
    win_errhandler_function = error_handler(Kind::Win);
    copy_function = copy(Kind::Comm, true);
    comm_copy_attr_function = copy(Kind::Comm, false);
    type_copy_attr_function = copy(Kind::Datatype, false);
    win_copy_attr_function = copy(Kind::Win, false);
    delete_function = delete(Kind::Comm);
    comm_delete_attr_function = delete(Kind::Comm);
    type_delete_attr_function = delete(Kind::Datatype);
    win_delete_attr_function = delete(Kind::Win);
    datarep_conversion_function_c = datarep_conversion_function();
    t_event_free_cb_function = event(1);
    t_event_cb_function = event(2);
    t_event_dropped_cb_function = event(3);
}

pub unsafe fn grequest_query_function<L: Language>(callee: &Callee, words: Words) -> i32 {
    let [state, status, ..] = words;
    // Open MPI aligns a status as a word.
    let mut own = [0_u64; 4];
    // SAFETY: see the crate. No ABI's status is larger than the standard's.
    unsafe {
        L::status().export(&read(address(status)), address(at(&mut own)));
        let code = call_for_code::<L>(callee.function, &[state, at(&mut own)]);
        write(address(status), L::status().import(address(at(&mut own))));
        code
    }
}

pub unsafe fn grequest_free_function<L: Language>(callee: &Callee, words: Words) -> i32 {
    // SAFETY: see the crate.
    unsafe { call_for_code::<L>(callee.function, &words[..1]) }
}

pub unsafe fn grequest_cancel_function<L: Language>(callee: &Callee, words: Words) -> i32 {
    let mut is_complete = usize::from(words[1] as i32 != 0);
    // SAFETY: see the crate.
    unsafe {
        call_for_code::<L>(
            callee.function,
            &[words[0], by_value::<L>(&mut is_complete)],
        )
    }
}

pub unsafe fn datarep_extent_function<L: Language>(callee: &Callee, words: Words) -> i32 {
    let mut values = [handle::<L>(Kind::Datatype, words[0]), words[2]];
    let [datatype, state] = values.each_mut().map(by_value::<L>);
    // SAFETY: see the crate.
    unsafe { call_for_code::<L>(callee.function, &[datatype, words[1], state]) }
}

pub unsafe fn datarep_conversion_function<L: Language>(callee: &Callee, words: Words) -> i32 {
    let [buffer, datatype, count, file_buffer, position, state] = words;
    let mut values = [
        handle::<L>(Kind::Datatype, datatype),
        count,
        position,
        state,
    ];
    let [datatype, count, position, state] = values.each_mut().map(by_value::<L>);
    let arguments = [buffer, datatype, count, file_buffer, position, state];
    // SAFETY: see the crate.
    unsafe { call_for_code::<L>(callee.function, &arguments) }
}

/// A callback of the tools interface, whose level of safety is at this place among its arguments.
#[expect(
    clippy::extra_unused_type_parameters,
    reason = "each adapter takes a language"
)]
unsafe fn event<L>(safety: usize, callee: &Callee, mut words: Words) -> i32 {
    words[safety] = Class::Safety.export(words[safety] as i32) as usize;
    // SAFETY: see the crate.
    unsafe { call(callee.function, &words) }
}
