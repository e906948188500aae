//! The three kinds of epoch: fences; post, start, complete and wait; and locks.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ops::Range;

use moc_calls::{Collective, Problem, abi};

use crate::datatype::Buffer;
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::machine::Machine;
use crate::mpi::collective::form::{Blocking, Immediate};
use crate::mpi::object::group::Group;
use crate::mpi::rma::lock::Mode;
use crate::mpi::rma::{Epoch, Note, Window};
use crate::mpi::state::Mpi;

use abi::{
    MPI_MODE_NOCHECK as NO_CHECK, MPI_MODE_NOPRECEDE, MPI_MODE_NOPUT, MPI_MODE_NOSTORE,
    MPI_MODE_NOSUCCEED,
};

fn require(condition: bool, problem: Problem) -> Outcome {
    match condition {
        true => Ok(()),
        false => Err(Error::of(problem)),
    }
}

/// Checks that an assertion has only these bits, and returns whether it has `MPI_MODE_NOCHECK`.
fn skips_check(assertion: At<i32>, allowed: i32) -> Outcome<bool> {
    match assertion.0 & !allowed {
        0 => Ok(assertion.0 & NO_CHECK != 0),
        _ => Err(assertion.reject(Problem::BadAssertion)),
    }
}

impl Window {
    fn all(&self) -> Range<u32> {
        0..self.targets.len() as u32
    }

    pub(super) fn require_flavor(&self, is_right: bool) -> Outcome {
        require(is_right, Problem::WrongFlavor)
    }

    fn is_passive(&self) -> bool {
        self.locks.get() > 0 || self.is_all_locked.get()
    }

    /// Fails if an epoch of another kind than a single lock's is open.
    fn require_only_locks(&self) -> Outcome {
        require(!self.has_accessed.get(), Problem::FenceIsOpen)?;
        require(self.started.borrow().is_none(), Problem::StartIsOpen)?;
        require(!self.is_all_locked.get(), Problem::LockIsOpen)
    }

    /// Fails if an access epoch is open, or, if that counts, an exposure epoch.
    pub(super) fn require_no_epoch(&self, counts_exposure: bool) -> Outcome {
        self.require_only_locks()?;
        require(self.locks.get() == 0, Problem::LockIsOpen)?;
        require(
            !counts_exposure || self.posted.borrow().is_none(),
            Problem::PostIsOpen,
        )
    }

    /// The numbers that a group's ranks have in the window.
    fn members(&self, group: &At<Group>) -> Outcome<Vec<u32>> {
        let index = self
            .comm
            .extension_or(|| self.comm.groups().local_group().index());
        let number = |&rank| {
            index
                .number_of(rank)
                .map(|it| it as u32)
                .ok_or_else(|| group.part(0).reject(Problem::NotSubgroup))
        };
        group.0.iter().map(number).collect()
    }

    /// Checks the rank of a call that needs its lock. `None` is `MPI_PROC_NULL`.
    #[inline(always)]
    fn locked(&self, rank: At<i32>) -> Outcome<Option<u32>> {
        let member = self.comm.dest(rank)?;
        match member.map(|it| self.targets[it as usize].epoch.get()) {
            Some(Epoch::None | Epoch::Started) => Err(rank.reject(Problem::NotLocked)),
            _ => Ok(member),
        }
    }
}

impl<M: Machine> Mpi<M> {
    pub fn win_fence(&self, assertion: At<i32>, window: Rc<Window>) -> Outcome {
        skips_check(
            assertion,
            MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED,
        )?;
        window.has_accessed.set(false);
        window.require_no_epoch(true)?;
        let outcome = window.flush(&self.engine, window.all(), false);
        // A blocking barrier would spin for a while without taking a batch.
        if cfg!(not(spu)) && window.takes_batches() {
            let barrier = self.barrier(Immediate(Collective::WinFence), &window.comm)?;
            self.wait(At(&barrier.into(), u8::MAX))?.outcome?;
        } else {
            self.barrier(Blocking(Collective::WinFence), &window.comm)?;
        }
        window.is_fenced.set(assertion.0 & MPI_MODE_NOSUCCEED == 0);
        outcome
    }

    pub fn win_post(&self, group: At<Group>, assertion: At<i32>, window: Rc<Window>) -> Outcome {
        let is_silent = skips_check(assertion, NO_CHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT)?;
        require(window.posted.borrow().is_none(), Problem::PostIsOpen)?;
        require(!window.has_accessed.get(), Problem::FenceIsOpen)?;
        let mut receives = Vec::new();
        for origin in window.members(&group)? {
            if !is_silent {
                window.notify(&self.engine, origin, Note::Post)?;
            }
            receives.push(
                self.engine
                    .start_receive(&Buffer::EMPTY, window.from(Some(origin), Note::Complete))?,
            );
        }
        window.posted.replace(Some(receives));
        Ok(())
    }

    /// It waits until the targets have posted.
    pub fn win_start(&self, group: At<Group>, assertion: At<i32>, window: Rc<Window>) -> Outcome {
        let is_silent = skips_check(assertion, NO_CHECK)?;
        window.require_no_epoch(false)?;
        let members = window.members(&group)?;
        for &member in &members {
            if !is_silent {
                self.engine
                    .receive(&Buffer::EMPTY, window.from(Some(member), Note::Post));
            }
            window.targets[member as usize].epoch.set(Epoch::Started);
        }
        window.is_fenced.set(false);
        window.started.replace(Some(members));
        Ok(())
    }

    pub fn win_complete(&self, window: Rc<Window>) -> Outcome {
        let members = window
            .started
            .take()
            .ok_or_else(|| Error::of(Problem::NotStarted))?;
        let outcome = window.flush(&self.engine, window.all(), false);
        for member in members {
            window.targets[member as usize].epoch.set(Epoch::None);
            window.notify(&self.engine, member, Note::Complete)?;
        }
        outcome
    }

    pub fn win_wait(&self, window: Rc<Window>) -> Outcome {
        for receive in window
            .posted
            .take()
            .ok_or_else(|| Error::of(Problem::NotPosted))?
        {
            self.engine.finish(receive);
        }
        Ok(())
    }

    pub fn win_test(&self, window: Rc<Window>) -> Outcome<bool> {
        self.engine.progress();
        let is_over = window
            .posted
            .borrow()
            .iter()
            .flatten()
            .all(|it| self.engine.is_done(it));
        if is_over {
            self.win_wait(window)?;
        }
        Ok(is_over)
    }

    pub(in crate::mpi) fn acquire(
        &self,
        window: &Window,
        member: u32,
        mode: Option<Mode>,
    ) -> Outcome {
        window.is_fenced.set(false);
        window.targets[member as usize]
            .epoch
            .set(mode.map_or(Epoch::Unchecked, |_| Epoch::Locked));
        mode.map_or(Ok(()), |mode| window.lock(&self.engine, member, mode))
    }

    pub(in crate::mpi) fn release(&self, window: &Window, member: u32) -> Outcome {
        let outcome = match window.targets[member as usize].epoch.get() {
            Epoch::Locked => window.unlock(&self.engine, member),
            _ => window.flush(&self.engine, member..member + 1, false),
        };
        window.targets[member as usize].epoch.set(Epoch::None);
        outcome
    }

    pub fn win_lock(
        &self,
        kind: At<i32>,
        rank: At<i32>,
        assertion: At<i32>,
        window: Rc<Window>,
    ) -> Outcome {
        let mode = match kind.0 {
            abi::MPI_LOCK_SHARED => Mode::Shared,
            abi::MPI_LOCK_EXCLUSIVE => Mode::Exclusive,
            _ => return Err(kind.reject(Problem::BadLockType)),
        };
        let is_silent = skips_check(assertion, NO_CHECK)?;
        window.require_only_locks()?;
        let Some(member) = window.comm.dest(rank)? else {
            return Ok(());
        };
        if window.targets[member as usize].epoch.get() != Epoch::None {
            return Err(rank.reject(Problem::AlreadyLocked));
        }
        window.locks.update(|locks| locks + 1);
        self.acquire(&window, member, (!is_silent).then_some(mode))
    }

    pub fn win_unlock(&self, rank: At<i32>, window: Rc<Window>) -> Outcome {
        let Some(member) = window.locked(rank)? else {
            return Ok(());
        };
        require(!window.is_all_locked.get(), Problem::LockIsOpen)?;
        window.locks.update(|locks| locks - 1);
        window.keep_up(&self.engine);
        self.release(&window, member)
    }

    pub fn win_lock_all(&self, assertion: At<i32>, window: Rc<Window>) -> Outcome {
        let mode = (!skips_check(assertion, NO_CHECK)?).then_some(Mode::Shared);
        window.require_no_epoch(false)?;
        window.is_all_locked.set(true);
        window
            .all()
            .try_for_each(|member| self.acquire(&window, member, mode))
    }

    pub fn win_unlock_all(&self, window: Rc<Window>) -> Outcome {
        require(window.is_all_locked.replace(false), Problem::NothingLocked)?;
        window.keep_up(&self.engine);
        let outcomes = window.all().map(|member| self.release(&window, member));
        outcomes.reduce(Result::and).unwrap_or(Ok(()))
    }

    #[inline(always)]
    fn flush_one(&self, rank: At<i32>, window: &Window, is_local: bool) -> Outcome {
        let Some(member) = window.locked(rank)? else {
            return Ok(());
        };
        window
            .flush(&self.engine, member..member + 1, is_local)
            .map(|()| window.keep_up(&self.engine))
    }

    fn flush_each(&self, window: &Window, is_local: bool) -> Outcome {
        require(window.is_passive(), Problem::NothingLocked)?;
        window
            .flush(&self.engine, window.all(), is_local)
            .map(|()| window.keep_up(&self.engine))
    }

    #[inline(always)]
    pub fn win_flush(&self, rank: At<i32>, window: Rc<Window>) -> Outcome {
        self.flush_one(rank, &window, false)
    }

    pub fn win_flush_local(&self, rank: At<i32>, window: Rc<Window>) -> Outcome {
        self.flush_one(rank, &window, true)
    }

    pub fn win_flush_all(&self, window: Rc<Window>) -> Outcome {
        self.flush_each(&window, false)
    }

    pub fn win_flush_local_all(&self, window: Rc<Window>) -> Outcome {
        self.flush_each(&window, true)
    }

    pub fn win_sync(&self, window: Rc<Window>) -> Outcome {
        window.keep_up(&self.engine);
        window.flush(&self.engine, 0..0, true)
    }
}
