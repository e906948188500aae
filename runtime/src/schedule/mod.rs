//! Collective operations as lists of steps.
//!
//! A [`Planner`] works out one rank's part before anything is sent. Running the steps at once, in
//! the background, or again and again gives the blocking, non-blocking and persistent forms from
//! one source. No step depends on timing, so the same inputs always give the same bits, and none
//! on a size in bytes, which may differ between a PPU and an SPE.
//!
//! A rank sends all that it can before it receives. So if no send waits for its receive, the steps
//! may also be taken one at a time, each to its end.

#[cfg(not(spu))]
mod across;
mod exchange;
mod reduce;

use alloc::vec::Vec;

use crate::datatype::{Buffer, Scratch};
use crate::{Communicator, Destination, Error, Pattern};

/// One thing that a rank does for a collective.
#[derive(Debug)]
pub enum Step {
    /// Starts a send.
    Send(Buffer, Destination),
    /// Starts a receive.
    Receive(Buffer, Pattern),
    /// Waits for everything that was started. So does the end of the schedule.
    Wait,
    Copy {
        from: Buffer,
        to: Buffer,
    },
    /// `right = left ∘ right`, with the collective's operator.
    Combine {
        left: Buffer,
        right: Buffer,
    },
}

/// One rank's part in a collective.
#[derive(Debug, Default)]
pub struct Schedule {
    pub steps: Vec<Step>,
    /// The memory of the steps' intermediate results.
    scratch: Vec<Scratch>,
}

/// The root of a collective, as one rank sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    /// A member; between two groups, one of the other group.
    Member(u32),
    /// Between two groups: this rank.
    Me,
    /// Between two groups: another rank of this group, so that this one has nothing to do.
    Neighbour,
}

/// Makes a [`Schedule`].
pub struct Planner<'a> {
    communicator: Communicator,
    /// The members that take part, if not all do. The algorithms number them by their places here.
    subset: Option<&'a [u32]>,
    tag: i32,
    /// This rank's number, unless it exchanges data with another group than its own.
    me: Option<u32>,
    /// The number of ranks that it exchanges data with.
    size: u32,
    /// The host of each of the job's ranks, if they are to be heeded.
    #[cfg(not(spu))]
    hosts: &'static [u32],
    schedule: Schedule,
}

impl<'a> Planner<'a> {
    /// For a collective of all members. No other that is under way may have the same tag.
    pub fn new(communicator: Communicator, tag: i32) -> Self {
        let (me, size) = (Some(communicator.rank()), communicator.size());
        Self {
            communicator,
            subset: None,
            tag,
            me,
            size,
            #[cfg(not(spu))]
            hosts: &[],
            schedule: Schedule::default(),
        }
    }

    /// For a collective with the members, which are another group than this rank's.
    pub fn between(communicator: Communicator, tag: i32) -> Self {
        Self {
            me: None,
            ..Self::new(communicator, tag)
        }
    }

    /// For a collective of some members, this rank among them.
    pub fn among(communicator: Communicator, subset: &'a [u32], tag: i32) -> Self {
        let me = subset
            .iter()
            .position(|&it| it == communicator.rank())
            .map(|it| it as u32);
        Self {
            subset: Some(subset),
            me,
            size: subset.len() as u32,
            ..Self::new(communicator, tag)
        }
    }

    /// The number of ranks that this one exchanges data with.
    pub fn size(&self) -> usize {
        self.size as usize
    }

    pub fn finish(self) -> Schedule {
        self.schedule
    }

    pub fn send(&mut self, buffer: &Buffer, to: u32) {
        let to = self.communicator.to(self.member(to), self.tag);
        self.push(Step::Send(buffer.clone(), to));
    }

    pub fn receive(&mut self, buffer: &Buffer, from: u32) {
        let from = self
            .communicator
            .from(Some(self.member(from)), Some(self.tag));
        self.push(Step::Receive(buffer.clone(), from));
    }

    fn wait(&mut self) {
        self.push(Step::Wait);
    }

    fn copy(&mut self, from: &Buffer, to: &Buffer) {
        if from.address() != to.address() || !from.is_like(to) {
            self.push(Step::Copy {
                from: from.clone(),
                to: to.clone(),
            });
        }
    }

    fn combine(&mut self, left: &Buffer, right: &Buffer) {
        self.push(Step::Combine {
            left: left.clone(),
            right: right.clone(),
        });
    }

    /// Room for items like a buffer's, which lasts as long as the schedule.
    fn room_like(&mut self, model: &Buffer) -> Result<Buffer, Error> {
        let (scratch, buffer) = Scratch::like(model)?;
        self.schedule.scratch.push(scratch);
        Ok(buffer)
    }

    #[inline(never)]
    fn push(&mut self, step: Step) {
        if self.schedule.steps.is_empty() {
            self.schedule.steps.reserve(2 * self.size as usize + 2);
        }
        self.schedule.steps.push(step);
    }

    fn member(&self, place: u32) -> u32 {
        self.subset.map_or(place, |subset| subset[place as usize])
    }

    /// The rank that is `distance` places after another, round the group.
    fn after(&self, rank: u32, distance: u32) -> u32 {
        let sum = rank + distance;
        sum.checked_sub(self.size).unwrap_or(sum)
    }

    /// The ranks to exchange data with. Each rank starts at its successor, to spread the load.
    fn others(&self) -> impl DoubleEndedIterator<Item = u32> + use<> {
        let (first, end) = self.me.map_or((0, 0), |me| (me + 1, me));
        (first..self.size).chain(0..end)
    }

    /// Whether this rank is the root.
    fn is_root(&self, root: Root) -> bool {
        root == self.me.map_or(Root::Me, Root::Member)
    }
}
