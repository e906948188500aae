//! Error handlers, classes and codes.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ffi::c_int;

use moc_calls::{CallId, Problem, abi};

use super::answer;
use crate::argument::{At, Out, Text};
use crate::check;
use crate::error::{self, Errhandler, Error, HandlerFunction, Outcome};
use crate::handle::{Handle, Kind, Table};
use crate::object::comm::Comm;
use crate::state::Global;

/// A function keeps its handle for ever, so nothing has to count who uses it.
static HANDLERS: Table<HandlerFunction> = Table::new(Kind::Errhandler);

pub fn find_errhandler(handle: Handle) -> Option<Errhandler> {
    let function = match handle.0 {
        abi::MPI_ERRORS_ARE_FATAL | abi::MPI_ERRORS_ABORT | abi::MPI_ERRORS_RETURN => None,
        _ => Some(HANDLERS.get(handle)?),
    };
    Some(Errhandler { handle, function })
}

pub fn comm_create_errhandler(function: At<*mut u8>, handler: Out<Handle>) -> Outcome {
    let address = check::not_null(function)?;
    // SAFETY: the program has passed a function of this type.
    let function = unsafe { core::mem::transmute::<*mut u8, HandlerFunction>(address) };
    let known = HANDLERS.find(|&known| known as usize == address.addr());
    answer(handler, known.unwrap_or_else(|| HANDLERS.insert(function)))
}

pub fn comm_set_errhandler(comm: &Comm, handler: Errhandler) -> Outcome {
    comm.errhandler.set(handler);
    Ok(())
}

pub fn comm_get_errhandler(comm: &Comm, handler: Out<Handle>) -> Outcome {
    answer(handler, comm.errhandler.get().handle)
}

pub fn comm_call_errhandler(comm: &Comm, code: c_int) -> Outcome {
    match Error::raised(code) {
        Err(error) => _ = error::handle(error, CallId::of("Comm_call_errhandler"), comm.handle),
        Ok(()) => comm.errhandler.get().call(comm.handle, code),
    }
    Ok(())
}

pub fn errhandler_free(handler: At<Out<Handle>>) -> Outcome {
    check::errhandler(handler.part(handler.0.get()))?;
    answer(handler.0, Handle(abi::MPI_ERRHANDLER_NULL))
}

/// An error code that the program has added. A class is its own class.
struct Added {
    class: c_int,
    meaning: Vec<u8>,
}

/// The codes that follow `MPI_ERR_LASTCODE`.
static ADDED: Global<RefCell<Vec<Option<Added>>>> = Global(RefCell::new(Vec::new()));
/// The value of the attribute `MPI_LASTUSEDCODE`.
pub static LAST_CLASS: Global<Cell<c_int>> = Global(Cell::new(abi::MPI_ERR_LASTCODE));

fn code_at(index: usize) -> c_int {
    abi::MPI_ERR_LASTCODE + 1 + index as c_int
}

fn bad_code(code: c_int) -> Error {
    Error::with(Problem::BadErrorCode, code as isize, 0)
}

fn with_added<R>(code: c_int, work: impl FnOnce(&mut Added) -> R) -> Outcome<R> {
    let mut all = ADDED.borrow_mut();
    let added = all
        .get_mut(code.wrapping_sub(code_at(0)) as usize)
        .and_then(Option::as_mut);
    added.map(work).ok_or_else(|| bad_code(code))
}

fn class_of(code: c_int) -> Outcome<c_int> {
    if abi::is_error_class(code) {
        Ok(code)
    } else {
        with_added(code, |added| added.class)
    }
}

pub fn error_class(code: c_int, class: Out<c_int>) -> Outcome {
    answer(class, class_of(code)?)
}

pub fn error_string(code: c_int, text: Text, length: Out<c_int>) -> Outcome {
    let store = |meaning: &[u8]| text.store(meaning, abi::MPI_MAX_ERROR_STRING);
    match abi::error_class(code) {
        Some(class)
            if code == abi::MPI_ERR_UNSUPPORTED_OPERATION
                && let Some(call) = error::LATEST_UNSUPPORTED.get() =>
        {
            answer(
                length,
                store([class.meaning, ": ", call].concat().as_bytes()),
            )
        }
        Some(class) => answer(length, store(class.meaning.as_bytes())),
        None => answer(length, with_added(code, |added| store(&added.meaning))?),
    }
}

fn add(class: Option<c_int>) -> c_int {
    let code = code_at(ADDED.borrow().len());
    ADDED.borrow_mut().push(Some(Added {
        class: class.unwrap_or(code),
        meaning: Vec::new(),
    }));
    code
}

pub fn add_error_class(class: Out<c_int>) -> Outcome {
    LAST_CLASS.set(add(None));
    answer(class, LAST_CLASS.get())
}

pub fn add_error_code(class: c_int, code: Out<c_int>) -> Outcome {
    if class_of(class)? == class {
        answer(code, add(Some(class)))
    } else {
        Err(bad_code(class))
    }
}

pub fn add_error_string(code: c_int, meaning: &[u8]) -> Outcome {
    with_added(code, |added| added.meaning = meaning.to_vec())
}

pub fn remove_error_string(code: c_int) -> Outcome {
    add_error_string(code, b"")
}

/// Also removes a class. Its string, and a class's codes, must have been removed first.
pub fn remove_error_code(code: c_int) -> Outcome {
    let has_string = with_added(code, |added| !added.meaning.is_empty())?;
    let mut all = ADDED.borrow_mut();
    if has_string
        || all
            .iter()
            .flatten()
            .filter(|added| added.class == code)
            .count()
            > 1
    {
        return Err(bad_code(code));
    }
    all[(code - code_at(0)) as usize] = None;
    while all.pop_if(|last| last.is_none()).is_some() {}
    let classes = all.iter().flatten().map(|added| added.class);
    LAST_CLASS.set(classes.fold(abi::MPI_ERR_LASTCODE, c_int::max));
    Ok(())
}
