//! Checks the adjoint of every call that moves data, on any number of ranks of any kinds.

#![no_std]

extern crate alloc;

mod adjoint;

use alloc::vec;
use alloc::vec::Vec;

use adjoint::{Program, input, verify};
use moc::{Any, Comm, Result};

/// This rank's outputs are the inputs with these ranks and indices.
fn moves(
    world: &Comm,
    name: &str,
    origins: &mut dyn Iterator<Item = (usize, usize)>,
    program: Program,
) -> Result {
    let inputs: Vec<_> = (0..2 * world.size() + 2)
        .map(|index| input(world.rank(), index))
        .collect();
    let expected: Vec<_> = origins.map(|(rank, index)| input(rank, index)).collect();
    verify(world, name, &inputs, &expected, true, program)
}

fn of(rank: usize, indices: core::ops::Range<usize>) -> impl Iterator<Item = (usize, usize)> {
    indices.map(move |index| (rank, index))
}

fn point_to_point(world: &Comm) -> Result {
    let (me, size) = (world.rank(), world.size());
    let (left, right) = ((me + size - 1) % size, (me + 1) % size);

    // The message is short, so the last output stays this rank's own.
    moves(
        world,
        "send, recv",
        &mut of(left, 0..2).chain([(me, 2)]),
        &|recorder, x| {
            let mut y = x[..3].to_vec();
            recorder.send(&x[..2], right, 1)?;
            recorder.recv(&mut y, left, 1).map(|_| y)
        },
    )?;
    let (below, above) = (me.checked_sub(1), Some(me + 1).filter(|&it| it < size));
    moves(
        world,
        "send_recv",
        &mut of(below.unwrap_or(0), 0..2),
        &|recorder, x| {
            let mut y = x[..2].to_vec();
            recorder
                .send_recv(&x[..2], above, 0, &mut y, below, 0)
                .map(|_| y)
        },
    )?;
    moves(
        world,
        "requests that end out of order",
        &mut of(left, 0..3),
        &|recorder, x| {
            let (mut a, mut b, mut c, mut never) = ([x[3]], [x[3]], [x[3]], [x[3]]);
            let first = recorder.irecv(&mut a, left, 0)?;
            let second = recorder.irecv(&mut b, left, 0)?;
            let third = recorder.irecv(&mut c, Any, 0)?;
            drop(recorder.irecv(&mut never, Any, 9)?);
            (0..3).try_for_each(|index| recorder.isend(&x[index..=index], right, 0))?;
            second.wait()?;
            while !third.is_done() {}
            drop(third);
            first.wait()?;
            Ok([a, b, c].concat())
        },
    )?;
    let mut origins = (0..size).flat_map(|rank| of(rank, 2 * me..2 * me + 2));
    moves(world, "wildcards", &mut origins, &|recorder, x| {
        let mut y = vec![x[0]; 2 * size];
        for index in 0..2 * size {
            recorder.isend(&x[index..=index], index / 2, index as u32 % 2)?;
        }
        for _ in 0..2 * size {
            let mut one = [x[0]];
            let status = recorder.recv(&mut one, Any, Any)?;
            y[2 * status.source + status.tag as usize] = one[0];
        }
        Ok(y)
    })
}

fn collectives(world: &Comm, root: usize) -> Result {
    let (me, size) = (world.rank(), world.size());
    let at_root = if me == root { size } else { 0 };
    let pairs = |ranks| (0..ranks).flat_map(|rank| of(rank, 0..2));

    moves(world, "broadcast", &mut of(root, 0..3), &|recorder, x| {
        let mut y = x[..3].to_vec();
        recorder.broadcast(&mut y, root).map(|()| y)
    })?;
    moves(world, "gather", &mut pairs(at_root), &|recorder, x| {
        let mut y = vec![x[0]; 2 * at_root];
        recorder.gather(&x[..2], &mut y, root).map(|()| y)
    })?;
    moves(
        world,
        "scatter",
        &mut of(root, 2 * me..2 * me + 2),
        &|recorder, x| {
            let mut y = vec![x[0]; 2];
            recorder.scatter(&x[..2 * size], &mut y, root).map(|()| y)
        },
    )?;
    moves(world, "all_gather", &mut pairs(size), &|recorder, x| {
        let mut y = vec![x[0]; 2 * size];
        recorder.all_gather(&x[..2], &mut y).map(|()| y)
    })?;
    moves(
        world,
        "all_to_all",
        &mut (0..size).flat_map(|rank| of(rank, 2 * me..2 * me + 2)),
        &|recorder, x| {
            let mut y = vec![x[0]; 2 * size];
            recorder.all_to_all(&x[..2 * size], &mut y).map(|()| y)
        },
    )?;

    let count = |from: usize, to: usize| (2 * from + to + 1) % 3;
    let counts_of = |from| (0..size).map(|to| count(from, to)).collect::<Vec<_>>();
    let block = |from, to| {
        let start = counts_of(from)[..to].iter().sum();
        of(from, start..start + count(from, to))
    };
    let counts = &counts_of(root);
    let (own, total) = (counts[me], counts.iter().sum());
    let starts = |ranks| (0..ranks).flat_map(|rank| of(rank, 0..counts[rank]));

    moves(world, "gather_v", &mut starts(at_root), &|recorder, x| {
        let mut y = vec![x[0]; if me == root { total } else { 0 }];
        recorder
            .gather_v(&x[..own], &mut y, counts, root)
            .map(|()| y)
    })?;
    moves(world, "scatter_v", &mut block(root, me), &|recorder, x| {
        let mut y = vec![x[0]; own];
        recorder
            .scatter_v(&x[..total], counts, &mut y, root)
            .map(|()| y)
    })?;
    moves(world, "all_gather_v", &mut starts(size), &|recorder, x| {
        let mut y = vec![x[0]; total];
        recorder.all_gather_v(&x[..own], &mut y, counts).map(|()| y)
    })?;
    moves(
        world,
        "all_to_all_v",
        &mut (0..size).flat_map(|from| block(from, me)),
        &|recorder, x| {
            let (sent, received) = (
                counts_of(me),
                (0..size).map(|from| count(from, me)).collect::<Vec<_>>(),
            );
            let mut y = vec![x[0]; received.iter().sum()];
            let data = &x[..sent.iter().sum()];
            recorder
                .all_to_all_v(data, &sent, &mut y, &received)
                .map(|()| y)
        },
    )
}

/// Rank 0's inputs go to rank 1, and from those two to the other even ranks and odd ranks.
fn two_communicators(world: &Comm) -> Result {
    let (me, parity) = (world.rank(), world.split(world.rank() % 2, 0)?);
    let origins = &mut of(0, me % 2..me % 2 + 1);
    moves(world, "two communicators", origins, &|recorder, x| {
        let mut y = x[..2].to_vec();
        recorder.broadcast(&mut y, 0)?;
        let mut y = vec![if me < 2 { y[me] } else { x[0] }];
        recorder.on(&parity)?.broadcast(&mut y, 0).map(|()| y)
    })
}

fn check_all(world: &Comm) -> Result {
    point_to_point(world)?;
    collectives(world, world.size() / 2)?;
    two_communicators(world)?;
    if world.rank() == 0 {
        moc::println!("passed");
    }
    Ok(())
}

fn main() {
    moc::run(check_all);
}

#[test]
fn every_move_differentiates_on_native_ranks() {
    (1..=8).for_each(|ranks| moc::test(ranks, check_all));
}
