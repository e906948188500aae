//! Communicators, groups and topologies.

use super::*;
use crate::types::Context;

#[test]
fn a_split_orders_by_key_and_then_by_rank() {
    run(5, |mpi| {
        let (color, key) =
            [(0, 9), (1, 0), (0, -3), (abi::MPI_UNDEFINED, 0), (0, 9)][mpi.world().rank()];
        let part = mpi.comm_split(mpi.world(), at(color), key);
        match color {
            0 => assert_eq!(mpi.members(&mpi.made(part)), [2, 0, 4]),
            1 => assert_eq!(mpi.members(&mpi.made(part)), [1]),
            _ => assert_eq!(part.unwrap(), Handle::NO_COMM),
        }
    });
}

#[test]
fn a_duplicate_has_messages_of_its_own() {
    run(2, |mpi| {
        let (copy, request) = mpi.comm_idup(mpi.world()).unwrap();
        mpi.await_request(Ok(request)).outcome.unwrap();
        let (copy, other, data) = (
            mpi.made(Ok(copy)),
            1 - mpi.number() as u32,
            cells([1, 2, 0]),
        );
        assert_eq!(
            mpi.comm_compare(&copy, mpi.world()).unwrap(),
            abi::MPI_CONGRUENT
        );
        mpi.send(mpi.ints(&data[..1]), Some(other), 0, mpi.world())
            .unwrap();
        mpi.send(mpi.ints(&data[1..2]), Some(other), 0, &copy)
            .unwrap();
        for (comm, expected) in [(&*copy, 2), (mpi.world(), 1)] {
            mpi.recv(mpi.ints(&data[2..]), Source::Any, None, comm)
                .unwrap();
            assert_eq!(data[2].get(), expected);
        }
    });
}

#[test]
fn a_communicator_has_the_standards_hints() {
    run(1, |mpi| {
        let mut hints = Info::default();
        hints.set(b"mpi_assert_no_any_tag", b" true ");
        hints.set(b"unknown", b"true");
        let comm = mpi.made(mpi.comm_dup_with_info(mpi.world(), hints));
        let kept = mpi.comm_get_info(&comm).unwrap();
        assert_eq!(kept.get(b"mpi_assert_no_any_tag").unwrap(), b"true");
        assert_eq!(kept.get(b"mpi_memory_alloc_kinds").unwrap(), b"mpi,system");
        assert_eq!(kept.get(b"unknown"), None);
    });
}

#[test]
fn two_groups_are_joined_and_merged() {
    run(5, |mpi| {
        let side = mpi.number() % 2;
        let half = mpi.made(mpi.comm_split(mpi.world(), at(side), 0));
        let both =
            mpi.made(mpi.intercomm_create(&half, at(0), at(Handle::WORLD), at(1 - side), at(7)));
        assert_eq!((both.size(), both.peers()), [(3, 2), (2, 3)][side as usize]);
        let both = mpi.made(mpi.comm_dup(&both));
        assert!(both.is_inter());
        assert_eq!(
            mpi.members(&mpi.made(mpi.intercomm_merge(&both, 1 - side))),
            [1, 3, 0, 2, 4]
        );
    });
}

#[test]
fn only_a_groups_members_take_part_in_making_it_a_communicator() {
    run(4, |mpi| {
        let group = Group::new([3, 1].into());
        if group.contains(&(mpi.number() as u16)) {
            let comm = mpi.made(mpi.comm_create_group(mpi.world(), at(group), 5));
            assert_eq!(mpi.members(&comm), [3, 1]);
            assert_eq!(
                problem(mpi.comm_create(&comm, at(Group::new([0].into())))),
                Some(Problem::NotSubgroup)
            );
        }
    });
}

#[test]
fn groups_are_ordered_sets() {
    run(1, |mpi| {
        let [one, other] = [[4, 1, 7], [7, 9, 4]].map(|it| Group::new(it.into()));
        let ranks = |handle: Outcome<Handle>| mpi.group(at(handle.unwrap())).unwrap().to_vec();
        assert_eq!(
            ranks(mpi.group_union(one.clone(), other.clone())),
            [4, 1, 7, 9]
        );
        assert_eq!(
            ranks(mpi.group_intersection(other.clone(), one.clone())),
            [7, 4]
        );
        assert_eq!(ranks(mpi.group_difference(one.clone(), other.clone())), [1]);
        assert_eq!(
            ranks(mpi.group_range_incl(one.clone(), at(&[[2, 0, -2]]))),
            [7, 4]
        );
        assert_eq!(ranks(mpi.group_excl(one.clone(), at(&[2, 0, 1]))), []);
        assert_eq!(
            problem(mpi.group_incl(one.clone(), at(&[1, 1]))),
            Some(Problem::RepeatedRank)
        );
        assert_eq!(one.compare(&Group::new([1, 4, 7].into())), abi::MPI_SIMILAR);
        assert_eq!(one.compare(&other), abi::MPI_UNEQUAL);
        let numbers = cells([0; 3]);
        mpi.group_translate_ranks(one, at(&[0, 1, abi::MPI_PROC_NULL]), other, &numbers)
            .unwrap();
        assert_eq!(
            values(&numbers),
            [2, abi::MPI_UNDEFINED, abi::MPI_PROC_NULL]
        );
    });
}

#[test]
fn a_duplicate_keeps_its_grid() {
    run(4, |mpi| {
        let grid = mpi.made(mpi.cart_create(mpi.world(), at(&[2, 2]), &[0, 1], 0));
        let (copy, me) = (mpi.made(mpi.comm_dup(&grid)), mpi.number());
        assert_eq!(mpi.topo_test(&copy).unwrap(), abi::MPI_CART);
        let (own, neighbours) = (cells([me]), cells([-1; 4]));
        let form = Blocking(Collective::NeighborAllgather);
        mpi.neighbor_allgather(form, even(&own, 1, INT), even(&neighbours, 1, INT), &copy)
            .unwrap();
        let [above, below] = if me < 2 { [-1, me + 2] } else { [me - 2, -1] };
        assert_eq!(values(&neighbours), [above, below, me ^ 1, me ^ 1]);
    });
}

#[test]
fn whatever_is_pending_keeps_its_context() {
    type Start = fn(&Rank, &Comm, Buffer) -> Outcome<Handle>;
    let starts: [Start; 3] = [
        |mpi, comm, room| mpi.irecv(room, Source::Any, None, comm),
        |mpi, comm, room| mpi.recv_init(room, Source::Any, None, comm),
        |mpi, comm, data| {
            mpi.send(data, Some(0), 0, comm)?;
            Ok(mpi.mprobe(Source::Any, None, comm)?.0)
        },
    ];
    run(1, |mpi| {
        let data = cells([0]);
        let held = starts.map(|start| {
            let comm = mpi.made(mpi.comm_dup(mpi.world()));
            let context = comm.communicator.context();
            start(mpi, &comm, mpi.ints(&data)).unwrap();
            mpi.free(comm);
            context
        });
        for _ in 0..Context::COUNT {
            let context = mpi.rare().contexts.clone().reserve().unwrap().context();
            assert!(!held.contains(&context));
        }
    });
}

#[test]
fn a_communicator_is_dropped_with_its_last_request() {
    run(1, |mpi| {
        let (comm, data) = (mpi.made(mpi.comm_dup(mpi.world())), cells([0]));
        let (weak, request) = (
            Rc::downgrade(&comm),
            mpi.irecv(mpi.ints(&data), Source::Any, None, &comm),
        );
        mpi.send(mpi.ints(&cells([8])), Some(0), 0, &comm).unwrap();
        mpi.free(comm);
        assert_eq!(weak.strong_count(), 1);
        mpi.await_request(request).outcome.unwrap();
        assert_eq!((weak.strong_count(), data[0].get()), (0, 8));
    });
}

#[test]
fn disconnecting_waits_for_freed_requests() {
    run(2, |mpi| {
        let (comm, data) = (
            mpi.made(mpi.comm_dup(mpi.world())),
            cells([mpi.number(); 50_000]),
        );
        let request = match mpi.number() {
            0 => mpi.irecv(mpi.ints(&data), Source::Member(1), None, &comm),
            _ => mpi.isend(mpi.ints(&data), Some(0), 0, &comm),
        };
        mpi.request_free(at(&Cell::new(request.unwrap()))).unwrap();
        mpi.comm_disconnect(at(&Cell::new(comm.handle.get())))
            .unwrap();
        assert!(data.iter().all(|it| it.replace(-1) == 1));
        assert_eq!(Rc::strong_count(&comm), 1);
    });
}
