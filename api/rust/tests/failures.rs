//! What becomes of a job whose program goes wrong.

use std::panic::{AssertUnwindSafe, catch_unwind};

use moc::{Any, Comm, Error, ErrorKind, Result, Sum};

/// Rank 0 does `work`, while rank 1 waits for a message that never comes.
fn while_another_waits(work: impl FnOnce(&Comm) -> Result) {
    moc::test(2, |world| match world.rank() {
        0 => work(world),
        _ => world.recv(&mut 0, 0, 77).map(drop),
    });
}

#[test]
#[should_panic = "[0] moc: rank 0: no such mesh"]
fn an_error_ends_the_job() {
    while_another_waits(|_| Err(Error::other("no such mesh")));
}

#[test]
#[should_panic = "[0] out of cheese"]
fn a_panic_ends_the_job() {
    while_another_waits(|_| panic!("out of cheese"));
}

#[test]
#[should_panic = "rank 0 called MPI_Abort with code 3"]
fn abort_ends_the_job() {
    while_another_waits(|world| world.abort(3));
}

#[test]
#[should_panic = "MPI_Recv(source=1, tag=5"]
fn a_deadlock_is_reported() {
    while_another_waits(|world| world.recv(&mut 0, 1, 5).map(drop));
}

#[test]
#[should_panic = "rank 0: no such mesh"]
fn an_unmatched_send_does_not_hide_an_error() {
    while_another_waits(|world| {
        let large = vec![0_u8; 1 << 20];
        world.scope(|scope| {
            scope
                .isend(&large, 1, 0)
                .and(Err(Error::other("no such mesh")))
        })
    });
}

#[test]
#[should_panic = "an operator panicked"]
fn a_panic_in_an_operator_cannot_be_caught() {
    moc::test(2, |world| {
        let reduce = || world.all_reduce(&mut 1, |_: i32, _: i32| -> i32 { panic!() });
        _ = catch_unwind(AssertUnwindSafe(reduce));
        Ok(())
    });
}

#[test]
#[should_panic = "sent MPI_FLOAT, which is received as MPI_INT"]
fn a_message_of_another_type_is_an_error() {
    moc::test(1, |world| {
        world.send_recv(&1.0_f32, 0, 0, &mut 0_i32, 0, 0).map(drop)
    });
}

#[test]
fn a_collective_of_another_type_is_an_error() {
    moc::test(2, |world| {
        for len in [1, 100, 4000] {
            let outcome = match world.rank() {
                0 => world.all_gather(&vec![1.0_f32; len], &mut vec![0.0; 2 * len]),
                _ => world.all_gather(&vec![1_i32; len], &mut vec![0; 2 * len]),
            };
            assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Type);
        }
        Ok(())
    });
}

#[test]
#[should_panic = "collectives disagree"]
fn collectives_that_disagree_are_an_error() {
    moc::test(2, |world| {
        world.all_reduce(&mut vec![1.0; 1 + world.rank()], Sum)
    });
}

#[test]
#[should_panic = "did not reach this call"]
fn a_job_that_never_ran_is_no_success() {
    let elsewhere = std::thread::Builder::new().name("not a test".into());
    let outcome = elsewhere.spawn(|| moc::test(2, |_| Ok(()))).unwrap().join();
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

#[test]
fn a_process_runs_one_job() {
    moc::test(1, |_| {
        assert!(std::thread::spawn(|| moc::run(|_| Ok(()))).join().is_err());
        Ok(())
    });
}

#[test]
fn a_panic_in_a_scope_ends_its_requests() {
    moc::test(2, |world| {
        if world.rank() == 1 {
            world.barrier()?;
            assert!(world.try_probe(0, 0)?.is_none());
            return world.send(&5, 0, 1);
        }
        let (mut large, mut room) = (vec![1_u8; 1 << 20], 0);
        let scope = || {
            world.scope::<()>(|scope| {
                scope.isend(&large, 1, 0)?;
                scope.irecv(&mut room, Any, 1)?;
                panic!()
            })
        };
        assert!(catch_unwind(AssertUnwindSafe(scope)).is_err());
        large.fill(2);
        world.barrier()?;
        assert_eq!((world.recv_vec::<i32>(1, 1)?.0, room), (vec![5], 0));
        Ok(())
    });
}

#[test]
fn a_failed_request_among_many_is_ended_once() {
    moc::test(1, |world| {
        let mut room = 0;
        world.scope(|scope| {
            let mut requests = vec![scope.irecv(&mut room, 0, 0)?];
            world.send(&[1, 2], 0, 0)?;
            assert!(requests[0].is_done());
            let (_, outcome) = moc::Request::wait_any(&mut requests).unwrap();
            assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Length);
            Ok(())
        })
    });
}

#[test]
fn padding_is_neither_sent_nor_needed() {
    #[derive(Clone, Copy, moc::Plain)]
    #[repr(C)]
    struct Gappy(u8, u32, u8);

    moc::test(1, |world| {
        world.send(&[Gappy(1, 0x0202_0202, 3); 2], 0, 0)?;
        assert_eq!(world.probe(0, 0)?.len, 12);
        let (items, _) = world.recv_vec::<Gappy>(0, 0)?;
        assert!(matches!(
            items[..],
            [Gappy(1, 0x0202_0202, 3), Gappy(1, 0x0202_0202, 3)]
        ));
        Ok(())
    });
}

#[test]
fn an_operator_sees_no_stale_memory_after_a_short_message() {
    moc::test(2, |world| {
        drop(std::hint::black_box(vec![vec![u64::MAX; 64]; 16]));
        let add = |a: u64, b: u64| {
            assert!(a <= 1 && b <= 1);
            a + b
        };
        let outcome = world.reduce(&mut vec![1; [64, 1][world.rank()]], add, 0);
        assert_eq!(outcome.is_err(), world.rank() == 0);
        Ok(())
    });
}

#[test]
fn an_operator_that_has_smuggled_a_communicator_in_can_reduce() {
    /// It stands for the crate `send_wrapper`, whose like type is safe.
    struct Smuggled<'a>(Comm<'a>);
    // SAFETY: it stays on this thread.
    unsafe impl Sync for Smuggled<'_> {}

    moc::test(4, |world| {
        let alone = Smuggled(world.split(world.rank(), 0)?);
        let (alone, mut total) = (&alone, 1);
        world.all_reduce(&mut total, |mut a: i32, b: i32| {
            alone.0.all_reduce(&mut a, |_: i32, _: i32| 0).unwrap();
            a + b
        })?;
        assert_eq!(total, 4);
        Ok(())
    });
}

#[test]
fn a_panic_in_a_scope_completes_a_large_receive_that_has_matched() {
    moc::test(2, |world| {
        let mut large = vec![world.rank() as u8; 1 << 22];
        if world.rank() == 1 {
            return world.send(&large, 0, 0);
        }
        world.probe(1, 0)?;
        let scope = || {
            world.scope::<()>(|scope| {
                scope.irecv(&mut large, 1, 0).map(std::mem::forget)?;
                panic!()
            })
        };
        assert!(catch_unwind(AssertUnwindSafe(scope)).is_err());
        assert!(large.iter().all(|&byte| byte == 1));
        Ok(())
    });
}

#[test]
fn packed_reordered_and_partly_empty_structs_travel() {
    #[derive(Clone, Copy, Debug, Default, PartialEq, moc::Plain)]
    #[repr(C, packed)]
    struct Packed(u8, f64, u16);
    #[derive(Clone, Copy, Debug, Default, PartialEq, moc::Plain)]
    struct Outer(u8, Packed, [u64; 0], u32);

    moc::test(3, |world| {
        let item = |n: u8| Outer(n, Packed(n, n.into(), n.into()), [], n.into());
        let mut items = [item(1), item(2), item(3)];
        world.all_reduce(&mut items, |a: Outer, b: Outer| {
            assert!(a == item(a.0) && b == item(b.0));
            item(a.0 + b.0)
        })?;
        assert_eq!(items, [item(3), item(6), item(9)]);
        Ok(())
    });
}

/// Rank 1 passes half as many items as rank 0.
#[test]
fn a_rank_with_a_short_buffer_is_not_overrun() {
    type Call = fn(&Comm, &[u32], &mut [u32]) -> Result;
    let calls: [Call; 6] = [
        |world, _, room| world.broadcast(room, 0),
        |world, _, room| world.all_reduce(room, Sum),
        |world, _, room| world.scan(room, |a: u32, b: u32| a | b),
        |world, data, room| world.all_to_all(data, room),
        |world, data, room| world.all_gather(&data[data.len() / 2..], room),
        |world, data, room| world.gather(&data[data.len() / 2..], room, 1),
    ];
    for (call, len) in calls.into_iter().flat_map(|it| [(it, 4), (it, 40_000)]) {
        let job = || {
            moc::test(2, |world| {
                let (data, mut room) = (vec![1; len], vec![7; len]);
                let own = len >> world.rank();
                let outcome = call(world, &data[..own], &mut room[..own]);
                if world.rank() == 1 {
                    let is_intact = room[own..].iter().all(|&item| item == 7);
                    eprintln!("intact: {is_intact}, refused: {}", outcome.is_err());
                    world.abort(3)
                }
                world.recv(&mut 0, 1, 0).map(drop)
            })
        };
        // In a rank, the calls that it passes over do not panic.
        if let Err(panic) = catch_unwind(job) {
            let report = panic.downcast::<String>().unwrap();
            assert!(report.contains("intact: true, refused: true"), "{report}");
        } else {
            assert!(std::env::var_os("MOC_RANK").is_some());
        }
    }
}
