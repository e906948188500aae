//! Spawning and connecting, where most arguments count only at the root.

use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::{Collective, Problem, abi};
use moc_runtime::mpi::{At, Comm, Handle, Outcome, Program};

use crate::check;
use crate::library::{PROCESS, Running};

/// # Safety
/// `array` has more than `index` items, unless it is null.
unsafe fn nth<T: Copy>(array: At<*mut T>, index: usize) -> Outcome<At<T>> {
    // SAFETY: as the caller promises.
    Ok(array.part(unsafe { array.not_null()?.add(index).read() }))
}

fn strings(list: At<*mut u8>) -> At<*mut *mut u8> {
    list.part(list.0.cast())
}

/// # Safety
/// `command` is a string, and `argv` is null or a list of strings that ends with null.
unsafe fn program(
    command: At<*mut u8>,
    argv: At<*mut u8>,
    ranks: At<c_int>,
    hints: At<Handle>,
) -> Outcome<Program<'static>> {
    // SAFETY: as the caller promises.
    unsafe {
        let words =
            (0..).map_while(|index| nth(strings(argv), index).ok().filter(|it| !it.0.is_null()));
        Ok(Program {
            words: core::iter::once(command)
                .chain(words)
                .map(|it| check::string(it))
                .collect::<Outcome<_>>()?,
            ranks: ranks.natural()?,
            hints: PROCESS.hints(hints)?,
        })
    }
}

impl Running {
    /// # Safety
    /// `codes` is null, or has room for each process that the root asks for.
    unsafe fn spawn_and_tell(
        &self,
        comm: &Comm,
        root: At<c_int>,
        programs: &dyn Fn() -> Outcome<Vec<Program<'static>>>,
        codes: *mut c_int,
    ) -> Outcome<Handle> {
        let wanted = Cell::new(0);
        let outcome = self.spawn(comm, root, programs, &wanted);
        if !codes.is_null() {
            let code = if outcome.is_ok() {
                abi::MPI_SUCCESS
            } else {
                abi::MPI_ERR_SPAWN
            };
            // SAFETY: as the caller promises.
            (0..wanted.get()).for_each(|index| unsafe { codes.add(index).write(code) });
        }
        outcome
    }

    #[expect(clippy::too_many_arguments, reason = "they are the call's")]
    pub unsafe fn comm_spawn(
        &self,
        command: At<*mut u8>,
        argv: At<*mut u8>,
        ranks: At<c_int>,
        hints: At<Handle>,
        root: At<c_int>,
        comm: &Comm,
        codes: *mut c_int,
    ) -> Outcome<Handle> {
        // SAFETY: the standard asks that of the root's arguments, and of each rank's codes.
        unsafe {
            self.spawn_and_tell(
                comm,
                root,
                &|| Ok(alloc::vec![program(command, argv, ranks, hints)?]),
                codes,
            )
        }
    }

    #[expect(clippy::too_many_arguments, reason = "they are the call's")]
    pub unsafe fn comm_spawn_multiple(
        &self,
        count: At<c_int>,
        commands: At<*mut u8>,
        argvs: At<*mut u8>,
        ranks: At<*mut c_int>,
        hints: At<*mut Handle>,
        root: At<c_int>,
        comm: &Comm,
        codes: *mut c_int,
    ) -> Outcome<Handle> {
        // SAFETY: as in `comm_spawn`. Each array has `count` items, and `MPI_ARGVS_NULL` is null.
        unsafe {
            let each = |index| {
                let argv = nth(strings(argvs), index).unwrap_or(argvs);
                program(
                    nth(strings(commands), index)?,
                    argv,
                    nth(ranks, index)?,
                    nth(hints, index)?,
                )
            };
            let programs = || match count.0 {
                1.. => (0..count.0 as usize).map(each).collect(),
                _ => Err(count.reject(Problem::BadValue)),
            };
            self.spawn_and_tell(comm, root, &programs, codes)
        }
    }

    /// # Safety
    /// At the root, the port is a string.
    unsafe fn meet(
        &self,
        call: Collective,
        port: At<*mut u8>,
        hints: At<Handle>,
        root: At<c_int>,
        comm: &Comm,
    ) -> Outcome<Handle> {
        // SAFETY: as the caller promises.
        let port = || unsafe { check::string(port) };
        self.meet_at_port(call, comm, root, &|| Ok((port()?, PROCESS.hints(hints)?)))
    }

    pub unsafe fn comm_accept(
        &self,
        port: At<*mut u8>,
        hints: At<Handle>,
        root: At<c_int>,
        comm: &Comm,
    ) -> Outcome<Handle> {
        // SAFETY: the standard asks that.
        unsafe { self.meet(Collective::CommAccept, port, hints, root, comm) }
    }

    pub unsafe fn comm_connect(
        &self,
        port: At<*mut u8>,
        hints: At<Handle>,
        root: At<c_int>,
        comm: &Comm,
    ) -> Outcome<Handle> {
        // SAFETY: the standard asks that.
        unsafe { self.meet(Collective::CommConnect, port, hints, root, comm) }
    }
}
