//! Short operations on memory that the origin reaches only through the kernel.
//!
//! A system call takes as long as several round trips through shared memory, and as long again for each
//! row. So an origin gathers such steps in a batch, and [offers](super::mutex) that to the target. One
//! that is waiting in MPI performs it. For any other the origin does, and so never waits for it.
//!
//! ```text
//! batch:  length | step, operand, room for the result | step, ... | ...
//! ```

use core::cell::Cell;
use core::ptr::NonNull;

use super::access::{PART_BYTES, Performer, Step};
use super::direct::{Remote, Route};
use super::mutex::Answer;
use super::window::Window;
use crate::fabric::capability::{Reach, RemoteMemory};
use crate::mpi::base::error::Outcome;

pub const BYTES: usize = 64 * 1024;
/// The room of the length, and what each part is padded to.
const ALIGNMENT: usize = 16;
/// From this length on, the kernel's one copy of a row beats the two through a batch.
const LONG_ROW: usize = 8 * 1024;
/// How often an origin looks whether its offer has been taken: about as long as a system call lasts.
const LOOKS: u32 = 48;
const MOST_LOOKS: u32 = 1024;
/// The kernel takes several looks' time for each row. So for a batch of this many, the target is woken, and
/// the origin looks longer.
const MANY_ROWS: usize = 64;
/// After so many refusals in a row, offers get no rarer.
const MOST_REFUSALS: u8 = 6;

const _: () = assert!(ALIGNMENT + size_of::<Step>() + 3 * PART_BYTES <= BYTES);

/// The steps that this rank has gathered for one member.
pub struct Batch {
    start: NonNull<u8>,
    length: Cell<usize>,
    rows: Cell<usize>,
    member: Cell<u32>,
}

/// Where a step's operand and result are, from the step, and where the next step is.
fn offsets(step: &Step) -> [usize; 3] {
    let padded = |bytes: usize| bytes.next_multiple_of(ALIGNMENT);
    let operand = padded(size_of::<Step>());
    let result = operand + padded(step.action.operand_bytes(step.rows.total()));
    [
        operand,
        result,
        result
            + if step.result.is_null() {
                0
            } else {
                padded(step.rows.total())
            },
    ]
}

/// Each step of a batch, with its pointers leading into the batch, and where its origin wants the result.
///
/// # Safety
/// The batch has been submitted, and does not change meanwhile.
unsafe fn steps(batch: NonNull<u8>) -> impl Iterator<Item = (Step, *mut u8)> {
    // SAFETY: as the caller promises.
    let (mut next, end) = unsafe {
        (
            batch.as_ptr().add(ALIGNMENT),
            batch.as_ptr().add(ALIGNMENT + batch.cast::<usize>().read()),
        )
    };
    core::iter::from_fn(move || {
        // SAFETY: a step is there, as `perform` has written it.
        let step = (next < end).then(|| unsafe { next.cast::<Step>().read() })?;
        let [operand, room, after] = offsets(&step).map(|it| next.wrapping_add(it));
        next = after;
        let result = if step.result.is_null() {
            step.result
        } else {
            room
        };
        Some((
            Step {
                operand,
                result,
                ..step
            },
            step.result,
        ))
    })
}

impl Route {
    /// A target that keeps refusing is offered ever fewer batches.
    fn deserves_offer(&self) -> bool {
        let (refusals, skips) = self.refusals.get();
        self.refusals.set((refusals, skips.saturating_sub(1)));
        skips == 0
    }

    fn note_answer(&self, answer: Answer) {
        let refusals = match answer {
            Answer::Done => 0,
            _ => MOST_REFUSALS.min(self.refusals.get().0 + 1),
        };
        self.refusals.set((refusals, (1 << refusals) / 4));
    }
}

impl Batch {
    pub fn new(start: NonNull<u8>) -> Self {
        Self {
            start,
            length: Cell::new(0),
            rows: Cell::new(0),
            member: Cell::new(0),
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.length.get() == 0
    }

    /// Has its steps performed, and hands out their results.
    #[inline(never)]
    pub fn submit(
        &self,
        window: &Window,
        memory: &mut dyn RemoteMemory,
        may_offer: bool,
    ) -> Outcome {
        let route = window.targets[self.member.get() as usize].route.as_ref();
        let Some(
            route @ &Route {
                memory: Reach::Remote(base),
                owner,
                mutex,
                ..
            },
        ) = route
        else {
            return Ok(());
        };
        // SAFETY: the batch is this rank's but while it is offered. The program has vouched for the steps.
        unsafe {
            self.start.cast().write(self.length.take());
            let (mut answer, mut outcome) = (Answer::Withdrawn, Ok(()));
            let rows = self.rows.take();
            if may_offer && (rows >= MANY_ROWS || route.deserves_offer()) {
                mutex.offer(memory, window.own_number());
                if rows >= MANY_ROWS {
                    memory.wake(owner);
                }
                for looks in 0.. {
                    answer = mutex.poll(
                        memory,
                        window.own_number(),
                        looks >= LOOKS + (rows as u32 / 2).min(MOST_LOOKS),
                    );
                    if answer != Answer::Pending {
                        break;
                    }
                    // The target may be making an offer to this rank.
                    window.serve_batch(memory).unwrap_or_else(|error| {
                        outcome = Err(error);
                        true
                    });
                    memory.back_off(looks);
                }
                route.note_answer(answer);
            } else {
                mutex.lock(memory);
            }
            if answer == Answer::Withdrawn {
                let mut remote = Remote {
                    memory,
                    owner,
                    base,
                };
                outcome = outcome
                    .and(steps(self.start).try_for_each(|it| remote.perform(it.0)))
                    .and(remote.settle());
                mutex.unlock(memory);
            }
            for (step, place) in steps(self.start).filter(|it| !it.1.is_null()) {
                place.copy_from_nonoverlapping(step.result, step.rows.total());
            }
            outcome
        }
    }
}

impl Window {
    /// Performs a batch that is offered to this rank, and returns whether there was one.
    #[inline]
    pub(super) fn serve_batch(&self, memory: &mut dyn RemoteMemory) -> Outcome<bool> {
        let route = |member: u32| self.targets.get(member as usize)?.route.as_ref();
        let Some(mutex) = route(self.own_number()).map(|it| it.mutex) else {
            return Ok(false);
        };
        let Some(origin) = mutex.take(memory) else {
            return Ok(false);
        };
        // SAFETY: the origin waits until the mutex is unlocked, and each step's rows are checked.
        unsafe {
            let outcome = route(origin)
                .and_then(|it| it.batch)
                .into_iter()
                .flat_map(|it| steps(it))
                .try_for_each(|(step, _)| {
                    let [first, last] =
                        [0, step.rows.count - 1].map(|it| step.rows.row(it).addr() as i64);
                    self.require_own(first..first + step.rows.bytes as i64)?;
                    self.require_own(last..last + step.rows.bytes as i64)?;
                    step.apply(self.base);
                    Ok(())
                });
            mutex.unlock(memory);
            outcome.map(|()| true)
        }
    }
}

/// Takes steps by adding them to a batch.
pub struct Batcher<'a> {
    pub window: &'a Window,
    pub batch: &'a Batch,
    pub memory: &'a mut dyn RemoteMemory,
    pub member: u32,
    pub may_offer: bool,
}

impl Batcher<'_> {
    fn submit(&mut self) -> Outcome {
        match self.batch.is_empty() {
            true => Ok(()),
            false => self.batch.submit(self.window, self.memory, self.may_offer),
        }
    }

    fn remote(&mut self) -> Option<Remote<'_>> {
        match *self.window.targets[self.member as usize].route.as_ref()? {
            Route {
                memory: Reach::Remote(base),
                owner,
                ..
            } => Some(Remote {
                memory: self.memory,
                owner,
                base,
            }),
            _ => None,
        }
    }
}

impl Performer for Batcher<'_> {
    unsafe fn perform(&mut self, step: Step) -> Outcome {
        if !step.action.is_atomic && step.rows.bytes >= LONG_ROW {
            // SAFETY: as the caller promises.
            return self
                .remote()
                .map_or(Ok(()), |mut it| unsafe { it.perform(step) });
        }
        let (batch, [operand, _, bytes]) = (self.batch, offsets(&step));
        if batch.member.get() != self.member || ALIGNMENT + batch.length.get() + bytes > BYTES {
            self.submit()?;
            batch.member.set(self.member);
        }
        // SAFETY: as the caller promises, and the batch has room for a step of a part.
        unsafe {
            let place = batch.start.add(ALIGNMENT + batch.length.get()).as_ptr();
            place.cast::<Step>().write(step);
            place.add(operand).copy_from_nonoverlapping(
                step.operand,
                step.action.operand_bytes(step.rows.total()),
            );
        }
        batch.length.update(|length| length + bytes);
        batch.rows.update(|rows| rows + step.rows.count);
        Ok(())
    }

    fn settle(&mut self) -> Outcome {
        self.submit()
            .and(self.remote().map_or(Ok(()), |mut it| it.settle()))
    }
}
