//! Requests of every kind.

use super::*;

/// The error code that a call has set in each status.
impl Statuses for &[Cell<i32>] {
    fn set(self, _: usize, _: &Status) {}

    fn set_error(self, index: usize, code: i32) {
        self[index].set(code);
    }
}

#[test]
fn a_handle_that_is_no_live_requests_is_an_error() {
    run(1, |mpi| {
        let stale = mpi
            .irecv(Buffer::EMPTY, Source::Any, None, mpi.world())
            .unwrap();
        mpi.cancel(at(&Cell::new(stale))).unwrap();
        assert!(mpi.await_request(Ok(stale)).status.is_cancelled);
        let comm = mpi.comm_dup(mpi.world()).unwrap();
        for handle in [
            stale,
            comm,
            Handle(0),
            Handle(0x1010_1010),
            Handle(usize::MAX),
        ] {
            let (cell, bad) = (Cell::new(handle), Some(Problem::BadRequest));
            assert_eq!(problem(mpi.wait(at(&cell)).unwrap().outcome), bad);
            assert_eq!(
                problem(mpi.test(at(&cell)).unwrap().1.unwrap().outcome),
                bad
            );
            assert_eq!(problem(mpi.cancel(at(&cell))), bad);
            assert_eq!(problem(mpi.request_free(at(&cell))), bad);
            assert_eq!(problem(mpi.requests(at(core::slice::from_ref(&cell)))), bad);
        }
    });
}

#[test]
fn statuses_get_error_codes_only_if_a_request_fails() {
    run(1, |mpi| {
        let (world, data) = (mpi.world(), cells([0; 4]));
        for (sent, expected) in [(1, [-1; 3]), (2, [0, abi::MPI_ERR_TRUNCATE, 0])] {
            let requests = [1, sent, 1].map(|count| {
                mpi.send(mpi.ints(&data[..count]), Some(0), 0, world)
                    .unwrap();
                Cell::new(
                    mpi.irecv(mpi.ints(&data[3..]), Source::Any, None, world)
                        .unwrap(),
                )
            });
            let (codes, outcome) = (cells([-1; 3]), [0, abi::MPI_ERR_IN_STATUS][sent - 1]);
            assert_eq!(
                mpi.waitall(at(&requests), &codes[..])
                    .map_or_else(|it| it.code(), |()| 0),
                outcome
            );
            assert_eq!(values(&codes), expected);
            assert_eq!(mpi.waitany(at(&requests)).unwrap().0, abi::MPI_UNDEFINED);
        }
    });
}

#[test]
fn a_persistent_request_outlives_its_completions_and_its_communicator() {
    run(2, |mpi| {
        let (comm, data) = (mpi.made(mpi.comm_dup(mpi.world())), cells([0]));
        let request = Cell::new(match mpi.number() {
            0 => mpi
                .recv_init(mpi.ints(&data), Source::Member(1), None, &comm)
                .unwrap(),
            _ => mpi.ssend_init(mpi.ints(&data), Some(0), 3, &comm).unwrap(),
        });
        mpi.free(comm);
        for round in 1..4 {
            assert!(mpi.wait(at(&request)).unwrap().status.is_inactive);
            data[0].set(round * mpi.number());
            mpi.start(at(&request)).unwrap();
            assert_eq!(
                problem(mpi.start(at(&request))),
                Some(Problem::WrongRequest)
            );
            assert!(!mpi.wait(at(&request)).unwrap().status.is_inactive);
            assert_eq!(data[0].get(), round);
        }
        mpi.request_free(at(&request)).unwrap();
        assert_eq!(mpi.requests.borrow().len(), 0);
    });
}

#[test]
fn the_error_of_a_freed_request_ends_the_job() {
    let data = cells([0; 3]);
    let words = last_words(|mpi| {
        let request = mpi.irecv(mpi.ints(&data[..1]), Source::Any, None, mpi.world());
        mpi.request_free(at(&Cell::new(request.unwrap()))).unwrap();
        mpi.send(mpi.ints(&data[1..]), Some(0), 0, mpi.world())
            .unwrap();
        mpi.engine.progress();
        mpi.0.finalize().unwrap();
    });
    assert_eq!(
        words,
        "MPI_Request_free: 8 bytes arrived, the buffer holds 4"
    );
}

#[test]
fn finalizing_waits_for_a_freed_send_and_not_for_a_freed_receive() {
    static DATA: [i32; 50_000] = [7; 50_000];
    run(2, |mpi| {
        let (comm, room) = (mpi.made(mpi.comm_dup(mpi.world())), cells([0; DATA.len()]));
        let free =
            |request: Outcome<Handle>| mpi.request_free(at(&Cell::new(request.unwrap()))).unwrap();
        free(mpi.irecv(Buffer::EMPTY, Source::Any, Some(9), &comm));
        if mpi.number() == 0 {
            // SAFETY: it is a static, and is only read.
            let data =
                unsafe { mpi.buffer(at(DATA.as_ptr().cast_mut().cast()), at(50_000), at(INT)) };
            return free(mpi.isend(data.unwrap(), Some(1), 0, &comm));
        }
        mpi.recv(mpi.ints(&room), Source::Any, Some(0), &comm)
            .unwrap();
        assert_eq!(values(&room), DATA);
    });
}

#[test]
fn partitioned_requests_match_by_tag_and_by_the_order_of_their_making() {
    let tags = [40_503, 65_536, i32::MAX, 0, 0, i32::MAX, 0];
    let tags: Vec<_> = tags.into_iter().chain(1..40).collect();
    run(2, |mpi| {
        let (data, is_sender) = (cells(tags.iter().flat_map(|_| [0, 0])), mpi.number() == 0);
        let make = |(index, &tag): (usize, &i32)| {
            let first = mpi.ints(&data[2 * index..][..1]);
            // SAFETY: a second partition follows the first.
            let made = unsafe {
                match is_sender {
                    true => mpi.psend_init(first, at(2), Some(1), tag, mpi.world()),
                    false => mpi.precv_init(first, at(2), at(Source::Member(0)), tag, mpi.world()),
                }
            };
            Cell::new(made.unwrap())
        };
        let mut requests: Vec<_> = tags.iter().enumerate().map(make).collect();
        if is_sender {
            requests.reverse();
        }
        for round in [100, 200] {
            data.iter()
                .zip(round..)
                .for_each(|(cell, value)| cell.set(if is_sender { value } else { 0 }));
            mpi.startall(at(&requests)).unwrap();
            for request in requests.iter().filter(|_| is_sender) {
                mpi.pready_list(at(&[1, 0]), at(request.get())).unwrap();
            }
            for (request, &tag) in requests.iter().zip(&tags) {
                let status = mpi.wait(at(request)).unwrap().status;
                assert!(is_sender || (status.tag, status.bytes) == (tag, 8));
            }
            assert!(
                data.iter()
                    .zip(round..)
                    .all(|(cell, value)| cell.get() == value)
            );
        }
    });
}

#[test]
fn a_buffered_send_needs_a_buffer_that_holds_it() {
    run(1, |mpi| {
        let data = cells([5; 3]);
        let send = |count| mpi.bsend(mpi.ints(&data[..count]), Some(0), 0, mpi.world());
        assert_eq!(problem(send(1)), Some(Problem::BufferFull));
        mpi.buffer_attach(address(&data).0, Wide::Int(8)).unwrap();
        assert_eq!(
            [send(3), send(2)].map(problem),
            [Some(Problem::BufferFull), None]
        );
        assert_eq!(mpi.buffer_detach().unwrap(), (address(&data).0, 8));
        assert_eq!(
            mpi.recv(mpi.ints(&data), Source::Any, None, mpi.world())
                .unwrap()
                .status
                .bytes,
            8
        );
    });
}

#[test]
fn a_status_counts_whole_items() {
    run(1, |mpi| {
        let count = |bytes, ints| {
            let datatype = mpi.type_contiguous(Wide::Int(ints), mpi.oldtype(at(INT)).unwrap());
            Status {
                bytes,
                ..Status::EMPTY
            }
            .count(
                &mpi.datatype(at(datatype.unwrap())).unwrap(),
                mpi.engine.format(),
            )
        };
        let undefined = abi::MPI_UNDEFINED.into();
        assert_eq!(
            [count(0, 0), count(4, 0), count(16, 3)],
            [0, undefined, undefined]
        );
        assert_eq!(count(12_000_000_000, 3), 1_000_000_000);
        assert_eq!(mpi.type_size(at(Handle(0x2ca))).unwrap() as i64, undefined);
    });
}
