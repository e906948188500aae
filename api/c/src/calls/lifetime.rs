//! Starting and ending the library.

use core::ffi::c_int;

use moc_calls::{Problem, abi};
use moc_runtime::datatype::Format;

use super::answer;
use crate::argument::Out;
use crate::error::{Error, Outcome};
use crate::handle::Handle;
use crate::object::comm;
use crate::request::background;
use crate::state::{FORMAT, HOOKS, HOSTS, Phase, THREAD_LEVEL};
use crate::{engine, threads};

pub fn init(_argc: *mut c_int, _argv: *mut u8) -> Outcome {
    if !Phase::Before.is_now() {
        return Err(Error::of(if Phase::After.is_now() {
            Problem::Finalised
        } else {
            Problem::AlreadyInitialised
        }));
    }
    let job = engine::join();
    comm::make_predefined(job.world);
    FORMAT.set(if job.converts {
        Format::Spe
    } else {
        Format::Native
    });
    HOSTS.set(job.hosts);
    threads::note_main_thread();
    Phase::Running.begin();
    if let Some(accept) = HOOKS.accept_recalls.get() {
        // SAFETY: the library is running.
        unsafe { accept() };
    }
    Ok(())
}

pub fn init_thread(
    argc: *mut c_int,
    argv: *mut u8,
    required: c_int,
    provided: Out<c_int>,
) -> Outcome {
    init(argc, argv)?;
    // The PPU rank runs the SPEs while it waits, and cannot take turns with that.
    let can_lock =
        threads::ARE_POSSIBLE && (FORMAT.get() == Format::Native || !HOSTS.get().is_empty());
    THREAD_LEVEL.set(if can_lock {
        required
    } else {
        required.min(abi::MPI_THREAD_SERIALIZED)
    });
    if can_lock && required == abi::MPI_THREAD_MULTIPLE {
        background::switch(true);
        // SAFETY: the library is running.
        threads::start_locking(unsafe { engine::admit_threads() });
    }
    query_thread(provided)
}

pub fn finalize() -> Outcome {
    let outcome = HOOKS
        .delete_attributes
        .get()
        .map_or(Ok(()), |delete| delete());
    if let Some(finish) = HOOKS.finish_background.get() {
        finish();
    }
    // SAFETY: the library is running.
    unsafe { engine::finalize(&crate::handle::held())? };
    Phase::After.begin();
    engine::leave();
    outcome
}

pub fn initialized(flag: Out<c_int>) -> Outcome {
    answer(flag, (!Phase::Before.is_now()).into())
}

pub fn finalized(flag: Out<c_int>) -> Outcome {
    answer(flag, Phase::After.is_now().into())
}

pub fn abort(_comm: Handle, code: c_int) -> Outcome {
    engine::abort(code)
}

pub fn query_thread(provided: Out<c_int>) -> Outcome {
    answer(provided, THREAD_LEVEL.get())
}

pub fn is_thread_main(flag: Out<c_int>) -> Outcome {
    answer(flag, threads::is_main_thread().into())
}
