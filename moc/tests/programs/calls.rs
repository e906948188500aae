//! Checks every call of `Comm`, on any number of ranks of any kinds.

#![no_std]

extern crate alloc;

use alloc::vec;
use alloc::vec::Vec;

use moc::{Any, Comm, ErrorKind, Max, Min, Plain, Product, Request, Result, Sum};

/// An assertion that says what failed on an SPE too, where a panic has no message.
macro_rules! check {
    ($condition:expr) => {
        if !$condition {
            return Err(moc::Error::other(concat!(
                file!(),
                ":",
                line!(),
                ": ",
                stringify!($condition)
            )));
        }
    };
}

/// It has padding, nesting, and a field whose size differs between the PPU and an SPE.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
struct Mixed {
    small: u8,
    inner: Pair<i16, f64>,
    index: usize,
    row: [u32; 3],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
struct Pair<A, B>(A, B);

fn mixed(rank: usize, index: usize) -> Mixed {
    Mixed {
        small: rank as u8,
        inner: Pair(-300 - index as i16, 0.1 * rank as f64),
        index: 70_000 + index,
        row: [0x0102_0304, rank as u32, index as u32],
    }
}

fn block(rank: usize, len: usize) -> Vec<Mixed> {
    (0..len).map(|index| mixed(rank, index)).collect()
}

fn neighbours(world: &Comm) -> (usize, usize) {
    let (me, size) = (world.rank(), world.size());
    ((me + size - 1) % size, (me + 1) % size)
}

fn kind<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

fn messages(world: &Comm) -> Result {
    let (me, (left, right)) = (world.rank(), neighbours(world));
    let mut room = [Mixed::default(); 4];
    let status = world.send_recv(&block(me, 3), right, 5, &mut room, Any, Any)?;
    check!((status.source, status.tag, status.len) == (left, 5, 3));
    check!(room[..3] == block(left, 3) && room[3] == Mixed::default());

    world.send(&block(me, 9), right, 6)?;
    check!(world.recv_vec::<Mixed>(left, 6)?.0 == block(left, 9));

    world.send(&[me, 70_000, 3], right, 6)?;
    check!(world.recv_vec::<usize>(left, 6)?.0 == [left, 70_000, 3]);

    world.send(&[0x0102_u16; 5], right, 7)?;
    check!(world.probe(left, 7)?.len == 10 && world.try_probe(left, 7)?.is_some());
    check!(world.recv_vec::<u16>(left, 7)?.0 == [0x0102; 5]);
    check!(world.try_probe(left, 7)?.is_none());

    world.send(&[0_u8; 0], right, 8)?;
    check!(world.recv(&mut Vec::<u8>::new(), left, 8)?.len == 0);

    let mut kept = 4_i64;
    check!(world.send_recv(&1, None, 0, &mut kept, None, 0)?.len == 0 && kept == 4);
    check!(world.recv_vec::<f32>(None, Any)?.0.is_empty());
    Ok(())
}

fn requests(world: &Comm) -> Result {
    let (me, (left, right)) = (world.rank(), neighbours(world));
    let (large, mut room) = (vec![me as u32; 4200], vec![u32::MAX; 4200]);
    world.scope(|scope| {
        core::mem::forget(scope.irecv(&mut room, left, 0)?);
        scope.isend(&large, right, 0).map(core::mem::forget)
    })?;
    check!(room.iter().all(|&item| item as usize == left));

    let (mut rooms, mut never) = ([0_isize; 20], 0_u8);
    world.scope(|scope| {
        let mut requests = Vec::new();
        for (tag, room) in (1..).zip(&mut rooms) {
            requests.push(scope.irecv(room, left, tag)?);
        }
        let unmatched = scope.irecv(&mut never, Any, 99)?;
        check!(!unmatched.is_done() && unmatched.cancel()?.is_none());
        world.barrier()?;
        (1..=20)
            .rev()
            .try_for_each(|tag| world.ssend(&-(tag as isize), right, tag))?;
        while let Some((_, outcome)) = Request::wait_any(&mut requests) {
            let (items, status) = outcome?;
            check!(items == [-(status.tag as isize)]);
        }
        Ok(())
    })?;
    check!(rooms.iter().sum::<isize>() == -210);
    Ok(())
}

fn collectives(world: &Comm) -> Result {
    let (me, size) = (world.rank(), world.size());
    let root = size / 2;
    let mut shared = block(me, 2);
    world.broadcast(&mut shared, root)?;
    check!(shared == block(root, 2));

    let expected: Vec<_> = (0..size).flat_map(|rank| block(rank, 2)).collect();
    let mut all = vec![Mixed::default(); if me == root { 2 * size } else { 0 }];
    world.gather(&block(me, 2), &mut all, root)?;
    check!(me != root || all == expected);
    world.scatter(&all, &mut shared, root)?;
    check!(shared == block(me, 2));
    all = vec![Mixed::default(); 2 * size];
    world.all_gather(&shared, &mut all)?;
    check!(all == expected);
    all.truncate(size);
    world.all_to_all(&block(me, size), &mut all)?;
    check!((0..size).all(|rank| all[rank] == mixed(rank, me)));

    // Bytes, since an empty slice of them has an address that means something else to C.
    let counts: Vec<_> = (0..size).map(|rank| rank % 3).collect();
    let expected: Vec<_> = (0..size)
        .flat_map(|rank| vec![rank as u8; rank % 3])
        .collect();
    let (mine, mut all) = (vec![me as u8; me % 3], vec![99; expected.len()]);
    world.gather_v(&mine, &mut all, &counts, root)?;
    check!(me != root || all == expected);
    let mut back = vec![99; mine.len()];
    world.scatter_v(&all, &counts, &mut back, root)?;
    check!(back == mine);
    all.fill(99);
    world.all_gather_v(&mine, &mut all, &counts)?;
    check!(all == expected);
    all.fill(99);
    world.all_to_all_v(
        &mine.repeat(size),
        &vec![mine.len(); size],
        &mut all,
        &counts,
    )?;
    check!(all == expected);
    Ok(())
}

fn reductions(world: &Comm) -> Result {
    let (me, size) = (world.rank(), world.size());
    let (mut sum, mut product, mut least, mut greatest) = (me, 2.0, [me as i8 - 3], me as u64);
    world.reduce(&mut sum, Sum, size - 1)?;
    check!(
        sum == if me == size - 1 {
            size * (size - 1) / 2
        } else {
            me
        }
    );
    world.scan(&mut product, Product)?;
    check!(product == f64::from(2 << me));
    world.all_reduce(&mut least, Min)?;
    world.exclusive_scan(&mut greatest, Max)?;
    check!(least == [-3] && greatest == me.saturating_sub(1) as u64);

    // Joining digits does not commute. Each is a number and the power of the base above it.
    let base = 9;
    let join = |a: Pair<u64, u32>, b: Pair<u64, u32>| Pair(a.0 * u64::from(b.1) + b.0, a.1 * b.1);
    let joined = |ranks| (0..ranks).fold(0, |number, rank| number * u64::from(base) + rank as u64);
    let (mut all, mut prefix) = ([Pair(me as u64, base); 3], Pair(me as u64, base));
    world.all_reduce(&mut all, join)?;
    world.scan(&mut prefix, join)?;
    check!(all.iter().all(|it| it.0 == joined(size)) && prefix.0 == joined(me + 1));

    #[derive(Clone, Copy, Plain)]
    #[repr(align(64))]
    struct Wide(u16);
    let mut wide = [Wide(1); 3];
    world.all_reduce(&mut wide, |a: Wide, b: Wide| Wide(a.0 + b.0))?;
    check!(wide.iter().all(|it| usize::from(it.0) == size));
    Ok(())
}

fn communicators(world: &Comm) -> Result {
    let (me, size) = (world.rank(), world.size());
    let half = world.split(me % 2, size - me)?;
    check!(half.size() == (size + 1 - me % 2) / 2 && half.rank() == half.size() - 1 - me / 2);
    let copy = world.duplicate()?;
    copy.send(&1, me, 0)?;
    world.send(&2, me, 0)?;
    check!(world.recv_vec::<i32>(me, 0)?.0 == [2] && copy.recv_vec::<i32>(me, 0)?.0 == [1]);
    let start = world.time();
    half.barrier()?;
    check!(world.time() >= start);
    Ok(())
}

fn errors(world: &Comm) -> Result {
    let (size, (left, right)) = (world.size(), neighbours(world));
    check!(kind(world.send(&0, size, 0)) == Some(ErrorKind::Rank));
    check!(kind(world.send(&0, usize::MAX - 2, 0)) == Some(ErrorKind::Rank));
    check!(kind(world.recv(&mut 0, 0, u32::MAX - 1)) == Some(ErrorKind::Tag));
    check!(kind(world.reduce(&mut 0, Sum, size)) == Some(ErrorKind::Rank));
    check!(kind(world.all_gather(&[0; 2], &mut vec![0; size])) == Some(ErrorKind::Length));
    check!(kind(world.all_gather_v(&0, &mut 0, &vec![2; size])) == Some(ErrorKind::Length));
    check!(kind(world.all_gather_v(&0, &mut 0, &[])) == Some(ErrorKind::Length));

    let mut room = [0_u32; 3];
    let long = world.send_recv(&[7_u32; 3], right, 0, &mut room[..2], left, 0);
    check!(kind(long) == Some(ErrorKind::Length) && room[2] == 0);
    let ragged = world.send_recv(&[7_u8; 5], right, 0, &mut room, left, 0);
    check!(kind(ragged) == Some(ErrorKind::Type));
    let unwatched = world.scope(|scope| {
        scope.irecv(&mut room, left, 0)?;
        world.send(&[7_u8; 5], right, 0)
    });
    check!(kind(unwatched) == Some(ErrorKind::Type));
    Ok(())
}

fn check_all(world: &Comm) -> Result {
    for part in [
        messages,
        requests,
        collectives,
        reductions,
        communicators,
        errors,
    ] {
        part(world)?;
        world.barrier()?;
    }
    if world.rank() == 0 {
        moc::println!("passed");
    }
    Ok(())
}

fn main() {
    moc::run(check_all);
}

#[test]
fn every_call_works_on_native_ranks() {
    (1..=8).for_each(|ranks| moc::test(ranks, check_all));
}
