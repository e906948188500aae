//! Checks every send and receive, and communicators, on any number of ranks of any kinds.

#![no_std]

extern crate alloc;

mod common;

use alloc::vec;
use alloc::vec::Vec;

use common::{Mixed, Pair, block, check, check_each, kind};
use moc::{Any, Comm, ErrorKind, Plain, Request, Result};

fn neighbours(world: &Comm) -> (usize, usize) {
    let (me, size) = (world.rank(), world.size());
    ((me + size - 1) % size, (me + 1) % size)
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
        scope.irecv(&mut room, left, 0).map(core::mem::forget)?;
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
    check!((start..).contains(&world.time()));
    Ok(())
}

fn errors(world: &Comm) -> Result {
    let (size, (left, right)) = (world.size(), neighbours(world));
    check!(kind(world.send(&0, size, 0)) == Some(ErrorKind::Rank));
    check!(kind(world.send(&0, usize::MAX - 2, 0)) == Some(ErrorKind::Rank));
    check!(kind(world.recv(&mut 0, 0, u32::MAX - 1)) == Some(ErrorKind::Tag));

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

/// Whether receiving `sent` into `room` is an error of type, in a blocking call and in a request.
fn is_refused<S: Plain, R: Plain>(world: &Comm, sent: S, room: R) -> Result<bool> {
    let ((left, right), mut room) = (neighbours(world), [room]);
    let blocking = world.send_recv(&[sent], right, 0, &mut room, left, 0);
    let posted = world.scope(|scope| {
        scope.irecv(&mut room, left, 0)?;
        world.send(&[sent], right, 0)
    });
    Ok([kind(blocking), kind(posted)] == [Some(ErrorKind::Type); 2])
}

fn types(world: &Comm) -> Result {
    check!(is_refused(world, 1.0_f32, 0_i32)?);
    check!(is_refused(world, 1_u64, [0_u8; 8])?);
    check!(is_refused(world, [1_u8; 8], 0_f64)?);
    check!(is_refused(world, Pair(1.0_f32, 1_i32), 0_u64)?);
    check!(is_refused(world, Pair(1.0_f32, 1_i32), Pair(0_i32, 0_f32))?);
    check!(!is_refused(
        world,
        [Pair(1.0_f32, 1_i32); 1],
        Pair(0_f32, 0_i32)
    )?);
    Ok(())
}

fn check_all(world: &Comm) -> Result {
    check_each(world, &[messages, requests, communicators, errors, types])
}

fn main() {
    moc::run(check_all);
}

#[test]
fn messages_work_on_native_ranks() {
    (1..=8).for_each(|ranks| moc::test(ranks, check_all));
}
