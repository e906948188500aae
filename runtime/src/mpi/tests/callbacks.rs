//! Attributes and generalised requests. Each callback takes the lock, which fails if it is held.

use alloc::boxed::Box;
use core::cell::RefCell;
use core::ptr::without_provenance_mut;

use super::*;

impl Rank {
    /// Makes a call from a callback.
    pub(super) fn reenter<R>(&self, call: impl FnOnce(&Self) -> R) -> R {
        self.engine.lock();
        let result = call(self);
        // SAFETY: it has just been taken.
        unsafe { self.engine.unlock() };
        result
    }
}

/// Callbacks that note what they are called for. Those of an attribute fail for the value 13.
#[derive(Clone)]
struct Log(Rank, Rc<RefCell<Vec<(&'static str, usize)>>>);

impl Log {
    fn note(&self, what: &'static str, value: usize) -> Outcome {
        // It changes the tables, which the caller must not have borrowed.
        self.0.reenter(|mpi| {
            mpi.free(mpi.made(mpi.comm_split(mpi.world(), at(0), 0)));
            mpi.cancel(at(&Cell::new(
                mpi.irecv(Buffer::EMPTY, Source::Any, Some(99), mpi.world())
                    .unwrap(),
            )))
        })?;
        self.1.borrow_mut().push((what, value));
        Error::raised(if value == 13 { abi::MPI_ERR_SIZE } else { 0 })
    }
}

impl AttributeFunctions for Log {
    fn copy(&self, _: Handle, _: i32, value: *mut u8) -> Outcome<Option<*mut u8>> {
        self.note("copy", value.addr())
            .map(|()| Some(value.wrapping_add(100)))
    }

    fn delete(&self, _: Handle, _: i32, value: *mut u8) -> Outcome {
        self.note("delete", value.addr())
    }
}

impl RequestFunctions for Log {
    fn query(&self) -> Completion {
        Completion {
            status: Status::CANCELLED,
            outcome: self.note("query", 0),
        }
    }

    fn free(&self) -> Outcome {
        self.note("free", 0)
    }

    fn cancel(&self, is_complete: bool) -> Outcome {
        self.note("cancel", is_complete.into())
    }
}

fn with_log(test: impl Fn(&Rank, &Log) + Sync) {
    run(1, |mpi| test(mpi, &Log(mpi.clone(), Rc::default())));
}

fn attach(log: &Log, comm: &Comm, value: usize) -> i32 {
    let key = log
        .0
        .create_keyval(Owner::Comm, Box::new(log.clone()))
        .unwrap();
    log.0
        .comm_set_attr(comm, key, without_provenance_mut(value))
        .unwrap();
    key
}

#[test]
fn attributes_are_copied_in_order_and_deleted_in_reverse() {
    with_log(|mpi, log| {
        let comm = mpi.made(mpi.comm_dup(mpi.world()));
        let keys = [1, 2].map(|value| attach(log, &comm, value));
        mpi.comm_free_keyval(&Cell::new(keys[0])).unwrap();
        let copy = mpi.made(mpi.comm_dup(&comm));
        assert_eq!(
            mpi.comm_get_attr(&copy, keys[0]).unwrap().0.unwrap().addr(),
            101
        );
        assert_eq!(
            problem(mpi.type_free_keyval(&Cell::new(keys[1]))),
            Some(Problem::BadKeyval)
        );
        mpi.free(copy);
        assert_eq!(
            log.1.take(),
            [("copy", 1), ("copy", 2), ("delete", 102), ("delete", 101)]
        );
        mpi.free(comm);
        assert_eq!(
            problem(mpi.comm_get_attr(mpi.world(), keys[0])),
            Some(Problem::BadKeyval)
        );
    });
}

#[test]
fn a_failed_copy_undoes_the_duplicate() {
    with_log(|mpi, log| {
        let comm = mpi.made(mpi.comm_dup(mpi.world()));
        _ = [1, 13].map(|value| attach(log, &comm, value));
        assert_eq!(mpi.comm_dup(&comm).unwrap_err().code(), abi::MPI_ERR_SIZE);
        assert_eq!(log.1.take(), [("copy", 1), ("copy", 13), ("delete", 101)]);
        assert_eq!(mpi.comms.borrow().len(), 1);
    });
}

#[test]
fn finalizing_deletes_the_attributes_of_the_rank_alone_first() {
    let mpi = Rank::start(memory::job(1).remove(0));
    let log = Log(mpi.clone(), Rc::default());
    attach(&log, &mpi.predefined[1], 1);
    attach(&log, mpi.world(), 2);
    mpi.0.finalize().unwrap();
    assert_eq!(log.1.take(), [("delete", 1), ("delete", 2)]);
}

#[test]
fn a_generalised_request_is_queried_and_then_freed() {
    with_log(|mpi, log| {
        let request = Cell::new(mpi.grequest_start(Box::new(log.clone())).unwrap());
        assert!(!mpi.test(at(&request)).unwrap().0);
        mpi.cancel(at(&request)).unwrap();
        mpi.grequest_complete(at(request.get())).unwrap();
        assert!(mpi.request_get_status(at(request.get())).unwrap().0);
        assert!(mpi.wait(at(&request)).unwrap().status.is_cancelled);
        assert_eq!(
            log.1.take(),
            [("cancel", 0), ("query", 0), ("query", 0), ("free", 0)]
        );
    });
}

#[test]
fn a_freed_generalised_request_lasts_until_it_is_completed() {
    with_log(|mpi, log| {
        let handle = mpi.grequest_start(Box::new(log.clone())).unwrap();
        mpi.request_free(at(&Cell::new(handle))).unwrap();
        assert_eq!(log.1.take(), []);
        mpi.grequest_complete(at(handle)).unwrap();
        assert_eq!(log.1.take(), [("free", 0)]);
        assert_eq!(
            problem(mpi.grequest_complete(at(handle))),
            Some(Problem::BadRequest)
        );
    });
}
