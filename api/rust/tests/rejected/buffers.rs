use std::mem::forget;
use std::panic::{AssertUnwindSafe, catch_unwind};

use moc::adjoint::{Recorder, Tool};
use moc::{Comm, Result};

fn read_during_a_receive(world: &Comm, room: &mut [i32]) -> Result<i32> {
    world.scope(|scope| {
        forget(scope.irecv(room, 0, 0)?);
        Ok(room[0]) //~ E0503
    })
}

fn receive_twice(world: &Comm, room: &mut [i32]) -> Result {
    world.scope(|scope| {
        forget(scope.irecv(room, 0, 0)?);
        world.recv(room, 0, 0).map(drop) //~ E0499
    })
}

fn change_during_a_send(world: &Comm, mut data: Vec<i32>) -> Result {
    world.scope(|scope| {
        forget(scope.isend(&data, 0, 0)?);
        data.push(1); //~ E0502
        Ok(())
    })
}

fn free_during_a_send(world: &Comm, data: Vec<i32>) -> Result {
    world.scope(|scope| {
        forget(scope.isend(&data, 0, 0)?); //~ E0597
        drop(data); //~ E0505
        Ok(())
    })
}

fn free_by_a_panic(world: &Comm) -> Result {
    world.scope(|scope| {
        _ = catch_unwind(AssertUnwindSafe(|| {
            let mut room = vec![0; 4];
            forget(scope.irecv(&mut room, 0, 0)); //~ E0597
            panic!()
        }));
        Ok(())
    })
}

fn lend_an_inner_scopes_buffer_to_an_outer(world: &Comm) -> Result {
    world.scope(|outer| {
        let mut room = 0;
        world.scope(|_| outer.irecv(&mut room, 0, 0).map(forget)) //~ E0597
    })
}

fn keep_a_request(world: &Comm) -> Result {
    let mut kept = None;
    world.scope(|scope| {
        kept = Some(scope.isend(&1, 0, 0)?); //~ E0521
        Ok(())
    })
}

fn keep_the_scope(world: &Comm) {
    _ = world.scope(|scope| Ok(scope)); //~ lifetime may not live long enough
}

fn wait_twice(world: &Comm, room: &mut [i32]) -> Result {
    world.scope(|scope| {
        let request = scope.irecv(room, 0, 0)?;
        request.wait()?;
        request.wait().map(drop) //~ E0382
    })
}

fn send_from_the_room(world: &Comm, items: &mut [i32]) -> Result {
    world.all_to_all(items, items) //~ E0502
}

fn read_during_a_recorded_receive<T: Tool>(recorder: &Recorder<T>, room: &mut [T::Var]) -> Result {
    let request = recorder.irecv(room, 0, 0)?;
    recorder.send(room, 0, 0)?; //~ E0502
    request.wait().map(drop)
}
