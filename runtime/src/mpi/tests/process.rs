//! Error handlers, and what is available at any time.

use alloc::boxed::Box;
use std::sync::Mutex;

use moc_calls::CallId;

use super::*;

/// What is shared between threads only as the C interface shares it.
struct Shared<T>(T);

// SAFETY: each test uses it from several threads only in calls that are always thread-safe.
unsafe impl<T> Sync for Shared<T> {}

struct Handler(Shared<Rank>, &'static Mutex<Vec<(Handle, i32)>>);

impl ErrorHandler for Handler {
    fn handle(&self, comm: Handle, code: i32) {
        self.0.0.reenter(|mpi| mpi.0.error_class(code)).unwrap();
        self.1.lock().unwrap().push((comm, code));
    }
}

#[test]
fn an_error_goes_to_the_handler_of_its_communicator() {
    static CALLS: Mutex<Vec<(Handle, i32)>> = Mutex::new(Vec::new());
    run(1, |mpi| {
        let handler = mpi
            .0
            .create_errhandler(
                Handle::NO_COMM,
                1,
                Box::new(Handler(Shared(mpi.clone()), &CALLS)),
            )
            .unwrap();
        let (comm, data) = (mpi.made(mpi.comm_dup(mpi.world())), cells([0]));
        let raise = |error, comm| mpi.0.handle_error(error, CallId(0), comm);
        let truncation = || {
            mpi.send(mpi.ints(&data), Some(0), 0, &comm).unwrap();
            mpi.irecv(Buffer::EMPTY, Source::Any, None, &comm)
        };
        let (handle, [first, second]) = (comm.handle.get(), [truncation(), truncation()]);
        comm.set_errhandler(handler);
        raise(Error::of(Problem::BadTag), handle);
        raise(
            mpi.await_request(first).outcome.unwrap_err(),
            Handle::NO_COMM,
        );
        for predefined in &mpi.predefined {
            predefined.set_errhandler(handler);
            raise(Error::of(Problem::BadGroup), Handle::NO_COMM);
        }
        // A freed communicator's error is only returned.
        mpi.free(comm);
        assert_eq!(
            raise(
                mpi.await_request(second).outcome.unwrap_err(),
                Handle::NO_COMM
            ),
            abi::MPI_ERR_TRUNCATE
        );
        let expected = [
            (handle, abi::MPI_ERR_TAG),
            (handle, abi::MPI_ERR_TRUNCATE),
            (Handle::WORLD, abi::MPI_ERR_GROUP),
            (Handle::SELF, abi::MPI_ERR_GROUP),
        ];
        assert_eq!(*CALLS.lock().unwrap(), expected);
    });
}

#[test]
fn a_fatal_error_has_its_own_details_even_after_a_later_one() {
    let words = last_words(|mpi| {
        let first = mpi.world().dest(At(9, 3)).unwrap_err();
        mpi.world().dest(At(5, 0)).unwrap_err();
        mpi.0.handle_error(first, CallId::of("Send"), Handle::WORLD);
    });
    assert_eq!(words, "MPI_Send: dest 9 is outside 0..0");
}

#[test]
fn a_process_starts_and_ends_once() {
    let process = Process::<TestMachine>::new();
    let start = || {
        process.init_thread(
            || Endpoint::new(memory::job(1).remove(0)),
            abi::MPI_THREAD_FUNNELED,
        )
    };
    assert_eq!(
        problem(process.enter(CallId(0))),
        Some(Problem::NotInitialised)
    );
    assert_eq!(start().unwrap(), abi::MPI_THREAD_FUNNELED);
    assert_eq!(problem(start()), Some(Problem::AlreadyInitialised));
    let shared = &Shared(&process);
    let elsewhere = std::thread::scope(|it| {
        it.spawn(|| { shared }.0.is_thread_main().unwrap())
            .join()
            .unwrap()
    });
    assert_eq!(
        [process.is_thread_main().unwrap(), elsewhere],
        [true, false]
    );
    process.finalize().unwrap();
    assert_eq!(
        [problem(start()), problem(process.enter(CallId(0)))],
        [Some(Problem::Finalised); 2]
    );
}

#[test]
fn infos_and_error_codes_work_from_any_thread_before_the_start() {
    let shared = &Shared(Process::<TestMachine>::new());
    let work = move |name: &[u8]| {
        let process = &{ shared }.0;
        for _ in 0..500 {
            let (info, class) = (
                process.add_info(Info::default()),
                process.add_error_class().unwrap(),
            );
            process.info_set(at(info), b"owner", at(name)).unwrap();
            process.add_error_string(class, name).unwrap();
            assert_eq!(
                process.info_value(at(info), b"owner").unwrap().unwrap(),
                name
            );
            assert_eq!(process.error_string(class).unwrap(), name);
            process.info_free(at(&Cell::new(info))).unwrap();
            process.remove_error_string(class).unwrap();
            process.remove_error_code(class).unwrap();
        }
    };
    std::thread::scope(|scope| _ = [b"a", b"b", b"c"].map(|name| scope.spawn(move || work(name))));
}
