//! Checks every collective, on any number of ranks of any kinds.

#![no_std]

extern crate alloc;

mod common;

use alloc::vec;
use alloc::vec::Vec;

use common::{Mixed, Pair, block, check, check_each, kind, mixed};
use moc::{Comm, ErrorKind, Max, Min, Plain, Product, Result, Sum};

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

fn errors(world: &Comm) -> Result {
    let size = world.size();
    check!(kind(world.reduce(&mut 0, Sum, size)) == Some(ErrorKind::Rank));
    check!(kind(world.all_gather(&[0; 2], &mut vec![0; size])) == Some(ErrorKind::Length));
    check!(kind(world.all_gather_v(&0, &mut 0, &vec![2; size])) == Some(ErrorKind::Length));
    check!(kind(world.all_gather_v(&0, &mut 0, &[])) == Some(ErrorKind::Length));
    Ok(())
}

fn check_all(world: &Comm) -> Result {
    check_each(world, &[collectives, reductions, errors])
}

fn main() {
    moc::run(check_all);
}

#[test]
fn collectives_work_on_native_ranks() {
    (1..=8).for_each(|ranks| moc::test(ranks, check_all));
}
