//! `twin CASE ITERATIONS` prints the nanoseconds of one iteration, on one rank or two. `twin.c` does
//! the same through the C API.

use std::hint::black_box;

use moc::{Comm, Error, Result, Sum};

const WINDOW: usize = 8;

#[derive(Clone, Copy, Default, moc::Plain)]
#[repr(C)]
struct Particle {
    position: [f64; 3],
    kind: i32,
}

fn time(world: &Comm, iterations: u32, mut step: impl FnMut() -> Result) -> Result<f64> {
    let mut start = 0.0;
    for count in [iterations / 10, iterations] {
        world.barrier()?;
        start = world.time();
        for _ in 0..count {
            step()?;
        }
    }
    Ok((world.time() - start) * 1e9 / f64::from(iterations))
}

#[inline(always)]
fn ping_pong<T: moc::Plain>(world: &Comm, peer: usize, items: &mut [T]) -> Result<usize> {
    if world.rank() == 0 {
        world.send(items, peer, 0)?;
    }
    let status = world.recv(items, peer, 0)?;
    if world.rank() == 1 {
        world.send(items, peer, 0)?;
    }
    Ok(black_box(status.len))
}

fn measure(world: &Comm, case: &str, n: u32) -> Result<f64> {
    let peer = world.size() - 1 - world.rank();
    let (mut data, mut room) = (vec![0.0; 8192], vec![0.0; 8192]);
    let mut particles = [Particle::default(); 4];
    match case {
        "pingpong-8" => time(world, n, || {
            ping_pong(world, peer, &mut data[..1]).map(drop)
        }),
        "pingpong-1k" => time(world, n, || {
            ping_pong(world, peer, &mut data[..128]).map(drop)
        }),
        "structs" => time(world, n, || {
            ping_pong(world, peer, &mut particles).map(drop)
        }),
        "sendrecv-64k" => time(world, n, || {
            world
                .send_recv(&data, peer, 0, &mut room, peer, 0)
                .map(drop)
        }),
        "requests" => time(world, n, || {
            world.scope(|scope| {
                for item in &mut room[..WINDOW] {
                    scope.irecv(item, peer, 0)?;
                }
                for item in &data[..WINDOW] {
                    scope.isend(item, peer, 0)?;
                }
                Ok(())
            })
        }),
        "barrier" => time(world, n, || world.barrier()),
        "broadcast" => time(world, n, || world.broadcast(&mut data[0], 0)),
        "allgather" => time(world, n, || {
            world.all_gather(&data[0], &mut room[..world.size()])
        }),
        "allreduce" => time(world, n, || world.all_reduce(&mut data[0], Sum)),
        "closure" => time(world, n, || {
            world.all_reduce(&mut data[..128], |a: f64, b: f64| a + b)
        }),
        _ => Err(Error::other(format_args!("no case is called {case}"))),
    }
}

fn main() {
    moc::run(|world| {
        let [_, case, iterations] = &std::env::args().collect::<Vec<_>>()[..] else {
            return Err(Error::other("usage: twin CASE ITERATIONS"));
        };
        let nanoseconds = measure(world, case, iterations.parse().map_err(Error::other)?)?;
        if world.rank() == 0 {
            println!("{nanoseconds:.1}");
        }
        Ok(())
    });
}
