//! Checks windows on any number of ranks of any kinds. An SPE has no room for more, so files and the requests
//! that outlast their calls are checked on native ranks.

#![no_std]

extern crate alloc;
#[cfg(test)]
extern crate std;

#[expect(dead_code, reason = "it has more than these checks need")]
mod common;

#[cfg(test)]
use common::Pair;
use common::{check, check_each, kind};
use moc::{Comm, ErrorKind, Result, Sum};

fn windows(world: &Comm) -> Result {
    let (me, size) = (world.rank(), world.size());
    let (left, right) = ((me + size - 1) % size, (me + 1) % size);
    world.window::<u32, _>(4, |window| {
        let mut own = [9; 4];
        window.fence(|epoch| epoch.put(&[me as u32, 7], right, 2))?;
        let is_first = window.lock_all(|epoch| {
            epoch.accumulate(&1_u32, Sum, 0, 0)?;
            Ok(epoch.compare_and_swap(0, 1, 0, 1)? == 0)
        })?;
        let mut firsts = usize::from(is_first);
        world.all_reduce(&mut firsts, Sum)?;
        window.lock_shared(me, |epoch| epoch.get(&mut own, me, 0))?;
        check!(firsts == 1 && own[2..] == [left as u32, 7]);
        check!(own[..2] == if me == 0 { [size as u32, 1] } else { [0, 0] });
        let unlocked = window.lock(me, |epoch| epoch.put(&0_u32, right, 0));
        check!(size == 1 || kind(unlocked) == Some(ErrorKind::Window));
        #[cfg(test)]
        check!(kind(window.lock(me, |epoch| epoch.put(&0_u32, me, usize::MAX))).is_some());
        Ok(())
    })
}

#[cfg(test)]
fn requests(world: &Comm) -> Result {
    let (me, size) = (world.rank(), world.size());
    let mut unmatched = world.recv_init([Pair(0_u8, 0.0_f64)], moc::Any, 1)?;
    unmatched.start()?;
    check!(!unmatched.is_done());
    drop(unmatched);
    let mut sum = world.all_reduce_init([0], Sum)?;
    for step in 0..3 {
        sum.wait()?[0] = step + me;
        sum.start()?;
        check!(sum.wait()? == [size * step + size * (size - 1) / 2]);
    }
    Ok(())
}

fn check_all(world: &Comm) -> Result {
    check_each(world, &[windows])
}

fn main() {
    moc::run(check_all);
}

#[test]
fn windows_and_persistent_requests_work_on_native_ranks() {
    (1..=4).for_each(|ranks| {
        moc::test(ranks, |world| {
            check_all(world).and_then(|()| requests(world))
        })
    });
}

#[test]
fn the_other_collectives_work_without_blocking() {
    moc::test(3, |world| {
        let (me, mut gathered, mut swapped) = (world.rank(), [0_usize; 3], [0_usize; 3]);
        let (mut part, mut total, mut prefix, mine) = (0_usize, me, me, [me; 3]);
        world.scope(|scope| {
            scope.igather(&me, &mut gathered, 1)?;
            scope.iscatter(&[4_usize, 5, 6], &mut part, 2)?;
            scope.iall_to_all(&mine, &mut swapped)?;
            scope.ireduce(&mut total, Sum, 0)?;
            scope.iscan(&mut prefix, Sum).map(drop)
        })?;
        check!((part, total, prefix) == [(4, 3, 0), (5, 1, 1), (6, 2, 3)][me]);
        check!(swapped == [0, 1, 2] && (me != 1 || gathered == swapped));

        let (mut all, mut each) = (world.all_gather_init(mine)?, world.all_to_all_init(mine)?);
        let mut roots = world.broadcast_init(mine, 2)?;
        for (request, expected) in [
            (&mut all, swapped),
            (&mut each, swapped),
            (&mut roots, [2; 3]),
        ] {
            request.start()?;
            check!(request.wait()? == expected);
        }
        Ok(())
    });
}

#[test]
fn structs_go_to_files_without_their_padding() {
    moc::test(3, |world| {
        let mut job = std::process::id();
        world.broadcast(&mut job, 0)?;
        let path = &alloc::format!("{}/moc-structs-{job}", std::env::temp_dir().display());
        let missing = world.open::<u8, _>(path, moc::Access::Read, |_| Ok(()));
        check!(kind(missing) == Some(ErrorKind::File));
        let (item, mut found) = (|rank| Pair(rank as u8, 0.5), [Pair(9, 0.0); 3]);
        world.open(path, moc::Access::Create, |file| {
            file.write_in_turn_all(&item(world.rank()))?;
            world.barrier()?;
            check!(file.bytes()? == 27 && file.read_at_all(1, &mut found)? == 2);
            check!(found == [item(1), item(2), Pair(9, 0.0)]);
            Ok(())
        })?;
        _ = std::fs::remove_file(path);
        Ok(())
    });
}
