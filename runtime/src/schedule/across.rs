//! Schedules on several hosts, in which the same data enters a host only once.
//!
//! Reductions must keep the order of the ranks, so they treat each *run* of consecutive members on
//! one host as a host. Gathers, scatters and all-to-alls need nothing here: each of their blocks
//! has one receiver. An SPE has no room for this code, so a job with SPEs does not use it.

use alloc::vec::Vec;
use core::mem::take;

use super::Planner;
use crate::datatype::Buffer;
use crate::{Error, Tree};

/// Members that share a host, and how the others are grouped.
pub(super) struct Groups {
    /// Each in order, and in the order of their first members.
    all: Vec<Vec<u32>>,
    /// The index of this rank's.
    own: usize,
}

impl Groups {
    fn own(&self) -> &[u32] {
        &self.all[self.own]
    }

    /// One member of each group.
    fn pick(&self, one: impl Fn(&[u32]) -> u32) -> Vec<u32> {
        self.all.iter().map(|group| one(group)).collect()
    }
}

impl Planner<'_> {
    /// Plans for a job in which rank *i* runs on `hosts[i]`. They are empty if it has one host.
    #[must_use]
    pub fn on_hosts(self, hosts: &'static [u32]) -> Self {
        Self { hosts, ..self }
    }

    fn host_of(&self, place: u32) -> u32 {
        self.hosts[self.communicator.peer(self.member(place)).0 as usize]
    }

    #[inline]
    pub(super) fn tree(&self, root: u32) -> Option<Tree> {
        let me = self.me.filter(|_| !self.hosts.is_empty())?;
        let hosts: Vec<_> = (0..self.size).map(|place| self.host_of(place)).collect();
        Tree::across(&hosts, me, root)
    }

    /// The members by host or, if `in_runs`, by run; unless they are all together or all apart.
    #[inline]
    pub(super) fn groups(&self, in_runs: bool) -> Option<Groups> {
        let me = self.me.filter(|_| !self.hosts.is_empty())?;
        let mut all: Vec<Vec<u32>> = Vec::new();
        for place in 0..self.size {
            let reach = if in_runs { 1 } else { all.len() };
            let mut candidates = all.iter_mut().rev().take(reach);
            match candidates.find(|group| self.host_of(group[0]) == self.host_of(place)) {
                Some(group) => group.push(place),
                None => all.push(alloc::vec![place]),
            }
        }
        let own = all.iter().position(|group| group.contains(&me))?;
        (all.len() != 1 && all.len() != self.size()).then_some(Groups { all, own })
    }

    /// Adds a collective of some members, if this rank is one, which takes no notice of hosts.
    fn within<R>(&mut self, places: &[u32], plan: impl FnOnce(&mut Planner) -> R) -> Option<R> {
        let members: Vec<_> = places.iter().map(|&place| self.member(place)).collect();
        let mut inner = Planner::among(self.communicator, &members, self.tag);
        inner.me?;
        inner.schedule = take(&mut self.schedule);
        let result = plan(&mut inner);
        self.schedule = inner.schedule;
        self.wait();
        Some(result)
    }

    pub(super) fn barrier_along(&mut self, tree: &Tree) {
        for &child in tree.children() {
            self.receive(&Buffer::EMPTY, child);
        }
        self.wait();
        if self.me != Some(tree.parent) {
            self.send(&Buffer::EMPTY, tree.parent);
        }
        self.broadcast_along(tree, &Buffer::EMPTY);
    }

    pub(super) fn broadcast_along(&mut self, tree: &Tree, buffer: &Buffer) {
        if self.me != Some(tree.parent) {
            self.receive(buffer, tree.parent);
            self.wait();
        }
        for &child in tree.children().iter().rev() {
            self.send(buffer, child);
        }
    }

    /// A block goes to one member of each other host, which passes it on to its neighbours.
    pub(super) fn spread_blocks(&mut self, hosts: &Groups, block: &Buffer, rooms: &[Buffer]) {
        let (me, own) = (self.me.unwrap_or(0), hosts.own());
        let neighbours = || own.iter().copied().filter(|&it| it != me);
        let strangers = (0..self.size).filter(|it| !own.contains(it));
        let (direct, relayed): (Vec<_>, Vec<_>) = strangers.partition(|&it| agent(own, it) == me);
        let others = hosts.all.iter().filter(|&host| host != own);
        for to in others.map(|host| agent(host, me)).chain(neighbours()) {
            self.send(block, to);
        }
        for from in direct.iter().copied().chain(neighbours()) {
            self.receive(&rooms[from as usize], from);
        }
        self.wait();
        for owner in direct {
            neighbours().for_each(|to| self.send(&rooms[owner as usize], to));
        }
        for owner in relayed {
            self.receive(&rooms[owner as usize], agent(own, owner));
        }
    }

    /// Up each run's tree, and then up that of their first members. Rank 0 is left with the total.
    pub(super) fn climb_runs(
        &mut self,
        runs: &Groups,
        operand: &Buffer,
    ) -> Result<Option<Buffer>, Error> {
        let mut partial = Some(operand.clone());
        for members in [runs.own(), &runs.pick(|run| run[0])] {
            let Some(operand) = partial else { break };
            let climb = |it: &mut Planner| it.climb(it.me.unwrap_or(0), &operand, None);
            partial = self.within(members, climb).transpose()?.flatten();
        }
        Ok(partial)
    }

    /// One member of each run combines the run's blocks for a receiver, which combines those.
    pub(super) fn reduce_scatter_runs(
        &mut self,
        runs: &Groups,
        blocks: &[Buffer],
        result: &Buffer,
    ) -> Result<(), Error> {
        let (me, own) = (self.me.unwrap_or(0), runs.own());
        let (kept, given): (Vec<_>, Vec<_>) = (0..self.size).partition(|&it| agent(own, it) == me);
        for owner in given {
            self.send(&blocks[owner as usize], agent(own, owner));
        }
        let mut totals = Vec::new();
        for &owner in &kept {
            let block = &blocks[owner as usize];
            let total = self.room_like(block)?;
            self.collect(own, block, &total)?;
            totals.push((owner, total));
        }
        let mut own_total = Buffer::EMPTY;
        for (owner, total) in totals {
            match owner == me {
                true => own_total = total,
                false => self.send(&total, owner),
            }
        }
        self.collect(&runs.pick(|run| agent(run, me)), &own_total, result)
    }

    /// Combines an operand from each of these members, this rank's own being `own`.
    fn collect(&mut self, members: &[u32], own: &Buffer, result: &Buffer) -> Result<(), Error> {
        let mut operands = Vec::new();
        for &member in members {
            let room = self.room_like(own)?;
            match Some(member) == self.me {
                true => self.copy(own, &room),
                false => self.receive(&room, member),
            }
            operands.push(room);
        }
        self.fold(&operands, result);
        Ok(())
    }

    /// Each run scans alone. Their last members then find what precedes each, and tell their runs.
    pub(super) fn scan_runs(
        &mut self,
        runs: &Groups,
        run: &Buffer,
        exclusive: Option<&Buffer>,
    ) -> Result<(), Error> {
        let (own, before) = (runs.own(), self.room_like(run)?);
        self.within(own, |it| it.extend_runs(run, exclusive))
            .transpose()?;
        let lasts = runs.pick(|run| run[run.len() - 1]);
        self.within(&lasts, |it| it.exclusive_scan(run, &before))
            .transpose()?;
        if runs.own == 0 {
            return Ok(());
        }
        let last = super::Root::Member(own.len() as u32 - 1);
        self.within(own, |it| it.broadcast(&before, last));
        match exclusive {
            Some(result) if self.me == Some(own[0]) => self.copy(&before, result),
            result => self.combine(&before, result.unwrap_or(run)),
        }
        Ok(())
    }
}

/// The member of a group that deals with `member`'s block: itself if it belongs to the group.
fn agent(group: &[u32], member: u32) -> u32 {
    match group.contains(&member) {
        true => member,
        false => group[member as usize % group.len()],
    }
}
