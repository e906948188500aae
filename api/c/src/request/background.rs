//! The work that goes on in every call that waits or tests: non-blocking collectives, operations
//! that the program has freed, and giving other threads their turn.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use moc_calls::abi;

use super::Operation;
use crate::state::{Global, HOOKS, THREAD_LEVEL};
use crate::status::StatusOut;
use crate::{engine, threads};

/// An operation, and whether it is to be finished here.
type Task = (Rc<dyn Operation>, bool);

static TASKS: Global<RefCell<Vec<Task>>> = Global(RefCell::new(Vec::new()));
/// Whether a task has got anywhere in this turn, so that the rank should not go to sleep yet.
static HAS_MOVED: Global<Cell<bool>> = Global(Cell::new(false));

/// Moves an operation on until it is done.
pub fn drive(operation: Rc<dyn Operation>) {
    add((operation, false));
}

/// The same for one that nobody else will finish.
pub fn adopt(operation: Rc<dyn Operation>) {
    add((operation, true));
}

pub fn note_movement() {
    HAS_MOVED.set(true);
}

fn add(task: Task) {
    if !step(&task) {
        TASKS.borrow_mut().push(task);
        HOOKS.finish_background.set(Some(finish));
        switch(true);
    }
}

/// Returns whether the task is over.
fn step((operation, is_adopted): &Task) -> bool {
    let is_done = operation.is_done();
    if is_done && *is_adopted {
        // The standard leaves no way to report the error of a freed request.
        _ = operation.finish(StatusOut::IGNORE);
    }
    is_done
}

pub fn switch(is_on: bool) {
    // SAFETY: there are tasks, and threads, only while the library runs.
    unsafe { engine::set_background(is_on || THREAD_LEVEL.get() == abi::MPI_THREAD_MULTIPLE) }
}

/// Returns whether the rank must stay awake.
pub fn turn() -> bool {
    // A step may call a program's operator, which may call the library.
    let mut tasks = TASKS.take();
    if !tasks.is_empty() {
        let before = tasks.len();
        tasks.retain(|task| !step(task));
        HAS_MOVED.set(HAS_MOVED.get() || tasks.len() < before);
        tasks.append(&mut TASKS.borrow_mut());
        switch(!tasks.is_empty());
    }
    TASKS.replace(tasks);
    HAS_MOVED.take() | threads::take_turns()
}

fn finish() {
    super::wait_until(|| {
        !TASKS
            .borrow()
            .iter()
            .any(|(operation, _)| operation.is_owed())
    });
}
