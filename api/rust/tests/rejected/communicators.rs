use std::cell::Cell;
use std::thread;

use moc::adjoint::{Recorder, Tool};
use moc::{Comm, Result};

fn after_the_job() {
    _ = moc::run(|world| world.duplicate()); //~ lifetime may not live long enough
}

fn in_a_static() {
    thread_local!(static KEPT: Cell<Option<Comm<'static>>> = Cell::new(None));
    moc::run(|world| Ok(KEPT.set(world.duplicate().ok()))); //~ E0521
}

fn a_recorder_after_the_job(tool: impl Tool) {
    _ = moc::run(|world| Recorder::new(world, tool)); //~ lifetime may not live long enough
}

fn free_during_a_request(comm: Comm) -> Result {
    comm.scope(|_| Ok(drop(comm))) //~ E0505
}

fn share_with_a_thread(world: &Comm) {
    thread::scope(|threads| _ = threads.spawn(|| world.barrier())); //~ cannot be shared
}

fn give_to_a_thread(comm: Comm) {
    thread::scope(|threads| _ = threads.spawn(move || drop(comm))); //~ cannot be sent
}

fn wait_on_a_thread(request: moc::Request<()>) {
    thread::scope(|threads| _ = threads.spawn(|| request.wait())); //~ E0277
}

fn communicate_in_an_operator(world: &Comm) -> Result {
    world.all_reduce(&mut 1, |a: i32, b: i32| world.barrier().map_or(a, |()| b)) //~ E0277
}
