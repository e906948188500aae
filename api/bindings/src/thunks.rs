//! A program's functions, as the standard ABI calls them.
//!
//! An operator or an error handler is called with nothing that could tell which it is. So each
//! function of the program's is given a *thunk* of its own, which calls it through an adapter.

use std::cell::Cell;
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::abi::{self, Family};
use crate::{Address, fail};

/// The arguments of any callback, each in a word. Those that it does not have are arbitrary, as are
/// the upper bits of an `int`.
pub type Words = [usize; 6];
pub type Adapter = unsafe fn(&Callee, Words) -> i32;
type Thunk = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize) -> i32;

pub struct Callee {
    pub function: usize,
    adapter: Adapter,
    /// What a peer's C++ library has added for its own calling convention.
    pub proxy: OnceLock<usize>,
}

include!(concat!(env!("OUT_DIR"), "/thunks.rs"));

static CALLEES: [OnceLock<Callee>; THUNKS.len()] = [const { OnceLock::new() }; THUNKS.len()];

thread_local! {
    /// The callees of the last two functions that this thread has passed, the earlier first.
    pub static LATEST: Cell<[Option<&'static Callee>; 2]> = const { Cell::new([None; 2]) };
}

unsafe extern "C" fn thunk<const N: usize>(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> i32 {
    // SAFETY: the library calls it with the arguments of the type that it was passed as.
    unsafe { dispatch([a, b, c, d, e, f], N) }
}

#[inline(never)]
unsafe fn dispatch(words: Words, number: usize) -> i32 {
    // SAFETY: as in `thunk`.
    (CALLEES[number].get()).map_or(0, |callee| unsafe { (callee.adapter)(callee, words) })
}

/// The thunk of a function, which is the same each time. Null stays null.
pub fn of(function: Address, adapter: Adapter) -> Address {
    static CHOOSING: Mutex<()> = Mutex::new(());
    let remember = |callee| LATEST.set([LATEST.get()[1], callee]);
    if function.is_null() {
        remember(None);
        return function;
    }
    let _choosing = CHOOSING.lock().unwrap_or_else(PoisonError::into_inner);
    let function = function.expose_provenance();
    for (place, thunk) in CALLEES.iter().zip(&THUNKS) {
        let callee = place.get_or_init(|| Callee {
            function,
            adapter,
            proxy: OnceLock::new(),
        });
        let is_same = callee.function == function && std::ptr::fn_addr_eq(callee.adapter, adapter);
        // Open MPI's C++ bindings pass one function for all operators, and tell them by the proxy.
        let is_taken = callee.proxy.get().is_some() && abi::current().family == Family::OpenMpi;
        if is_same && !is_taken {
            remember(Some(callee));
            return *thunk as Address;
        }
    }
    fail(format_args!(
        "it hands more than {} different functions to MPI",
        THUNKS.len()
    ))
}
