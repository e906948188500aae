//! Work that goes on in every call that waits or tests, such as a non-blocking collective.

use alloc::collections::VecDeque;
use alloc::rc::Rc;
use core::cell::{Cell, RefCell};

use super::{Engine, Transport};

/// What a turn of a [`Task`] has come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Idle,
    Moved,
    Done,
}

pub trait Task<T> {
    /// Does what needs no waiting. It may release the lock, but is never entered twice at once.
    fn advance(&self, engine: &Engine<T>) -> Progress;

    /// The same for its first turn.
    fn begin(&self, engine: &Engine<T>) -> Progress {
        self.advance(engine)
    }

    /// The same for a caller that will wait for it, and so may spin for a moment.
    fn hasten(&self, engine: &Engine<T>) -> Progress {
        self.advance(engine)
    }
}

pub(super) struct Tasks<T: 'static> {
    /// All but those that a thread is advancing just now.
    queue: RefCell<VecDeque<Rc<dyn Task<T>>>>,
    /// All of them.
    count: Cell<usize>,
    /// Set while there are any. An SPE links the code only if its program can spawn one.
    turn: Cell<Option<Turn<T>>>,
}

type Turn<T> = fn(&Engine<T>) -> bool;

impl<T> Tasks<T> {
    pub const fn new() -> Self {
        Self {
            queue: RefCell::new(VecDeque::new()),
            count: Cell::new(0),
            turn: Cell::new(None),
        }
    }
}

impl<T: Transport> Engine<T> {
    /// Advances a task now, and in every wait and test until it is done.
    pub fn spawn(&self, task: Rc<dyn Task<T>>) {
        self.tasks.count.update(|count| count + 1);
        self.tasks.turn.set(Some(Self::advance_each));
        let progress = task.begin(self);
        self.requeue(task, progress);
    }

    /// Gives a task that is about to be waited for a turn of its own, if it is the oldest or the newest.
    pub(crate) fn hasten<U>(&self, task: &Rc<U>) {
        let is_it = |it: &mut Rc<dyn Task<T>>| core::ptr::addr_eq(Rc::as_ptr(it), Rc::as_ptr(task));
        let mut queue = self.tasks.queue.borrow_mut();
        let found = queue
            .pop_front_if(is_it)
            .or_else(|| queue.pop_back_if(is_it));
        drop(queue);
        if let Some(task) = found {
            let progress = task.hasten(self);
            self.requeue(task, progress);
        }
    }

    pub(crate) fn has_tasks(&self) -> bool {
        self.tasks.turn.get().is_some()
    }

    /// Gives each task a turn, and returns whether any got anywhere.
    #[inline(always)]
    pub(super) fn advance_tasks(&self) -> bool {
        self.tasks.turn.get().is_some_and(|turn| turn(self))
    }

    fn advance_each(&self) -> bool {
        let (mut has_moved, waiting) = (false, self.tasks.queue.borrow().len());
        for _ in 0..waiting {
            let task = self.tasks.queue.borrow_mut().pop_front();
            has_moved |= task.is_some_and(|task| {
                let progress = task.advance(self);
                self.requeue(task, progress)
            });
        }
        has_moved
    }

    /// Puts a task back unless it is done, and returns whether it has got anywhere.
    #[inline(never)]
    fn requeue(&self, task: Rc<dyn Task<T>>, progress: Progress) -> bool {
        let Tasks { queue, count, turn } = &self.tasks;
        if progress != Progress::Done {
            queue.borrow_mut().push_back(task);
        } else if count.replace(count.get() - 1) == 1 {
            turn.set(None);
        }
        progress != Progress::Idle
    }
}
