//! Among native ranks on several hosts: two levels, so that the same data enters a host only once.
//!
//! Reductions must keep the order of the ranks, so they treat each *run* of consecutive members on
//! one host as a host. Gathers, scatters and all-to-alls need nothing here, since each of their
//! blocks has one receiver; what follows a tree gets one that heeds the hosts.

use alloc::vec;
use alloc::vec::Vec;

use super::*;

/// Members that share a host, and how the others are grouped.
pub struct Groups {
    /// Each in order, and in the order of their first members.
    all: Vec<Vec<u32>>,
    /// This rank's.
    own: Vec<u32>,
}

impl Groups {
    /// One member of each group.
    fn pick(&self, one: impl Fn(&[u32]) -> u32) -> Vec<u32> {
        self.all.iter().map(|group| one(group)).collect()
    }
}

/// The member of a group that deals with `member`'s block: itself if it belongs to the group.
fn agent(group: &[u32], member: u32) -> u32 {
    match group.contains(&member) {
        true => member,
        false => group[member as usize % group.len()],
    }
}

impl<S: Steps> Round<'_, S> {
    /// The members by host or by run, unless they are all together or all apart.
    pub(crate) fn group(&self, in_runs: bool) -> Option<Groups> {
        let host = |member| self.steps.engine().nodes()[usize::from(self.team.at(member).rank)];
        let mut all: Vec<Vec<u32>> = Vec::new();
        for member in 0..self.team.size {
            let reach = if in_runs { 1 } else { all.len() };
            match (all.iter_mut().rev().take(reach)).find(|it| host(it[0]) == host(member)) {
                Some(group) => group.push(member),
                None => all.push(vec![member]),
            }
        }
        let own = all.iter().find(|it| it.contains(&self.team.me))?.clone();
        (all.len() != 1 && all.len() != self.team.size as usize).then_some(Groups { all, own })
    }

    /// A block goes to one member of each other host, which passes it on to its neighbours.
    #[cold]
    pub(crate) fn two_level_allgather(&mut self, hosts: &Groups, block: View, rooms: &Blocks) {
        let (me, own) = (self.team.me, &hosts.own);
        let neighbours = || own.iter().copied().filter(|&it| it != me);
        let strangers = (0..self.team.size).filter(|it| !own.contains(it));
        let (direct, relayed): (Vec<_>, Vec<_>) = strangers.partition(|&it| agent(own, it) == me);
        let others = hosts.all.iter().filter(|&host| host != own);
        for to in others.map(|host| agent(host, me)).chain(neighbours()) {
            self.send(block, to);
        }
        for from in direct.iter().copied().chain(neighbours()) {
            self.receive(rooms.of(from), from);
        }
        self.steps.wait();
        for owner in direct {
            neighbours().for_each(|to| self.send(rooms.of(owner), to));
        }
        for owner in relayed {
            self.receive(rooms.of(owner), agent(own, owner));
        }
        self.steps.copy(block, rooms.of(me));
    }

    /// Up each run's tree, and then up that of their first members.
    #[cold]
    pub(crate) fn two_level_reduce(
        &mut self,
        runs: &Groups,
        whole: Reduction,
        root: u32,
    ) -> Outcome {
        let mut partial = whole;
        for members in [&runs.own, &runs.pick(|run| run[0])] {
            if let Some(mut level) = self.among(members) {
                partial.operand = level.reduce_to_first(partial, false)?;
            }
        }
        self.pass_on(partial.operand, whole.result, root);
        Ok(())
    }

    #[cold]
    pub(crate) fn two_level_allreduce(&mut self, runs: &Groups, whole: Reduction) -> Outcome {
        self.two_level_reduce(runs, whole, 0)?;
        self.tree_broadcast(&self.best_tree(0), whole.result);
        Ok(())
    }

    /// One member of each run combines the run's blocks for a receiver, which combines those.
    #[cold]
    pub(crate) fn two_level_reduce_scatter(
        &mut self,
        runs: &Groups,
        blocks: &Blocks,
        (result, op): (View, Op),
    ) -> Outcome {
        let (me, own) = (self.team.me, &runs.own);
        let (kept, given): (Vec<_>, _) = (0..self.team.size).partition(|&it| agent(own, it) == me);
        for owner in given {
            self.send(blocks.typed(owner), agent(own, owner));
        }
        // All are received before the first wait, since the others wait for their sends too.
        let collect = |&owner| self.collect(own.iter().copied(), blocks.typed(owner));
        let all: Vec<_> = kept.iter().map(collect).collect::<Outcome<_>>()?;
        let total = |operands: &[_]| operands[operands.len() - 1];
        all.iter().for_each(|it| self.fold(it, op, total(it)));
        let mut own_total = View::EMPTY;
        for (owner, operands) in kept.into_iter().zip(&all) {
            match owner == me {
                true => own_total = total(operands),
                false => self.send(total(operands), owner),
            }
        }
        let totals = self.collect(runs.pick(|run| agent(run, me)).into_iter(), own_total)?;
        self.fold(&totals, op, result);
        Ok(())
    }

    /// Each run scans alone. Their last members then find what precedes each, and tell their runs.
    #[cold]
    pub(crate) fn two_level_scan(
        &mut self,
        runs: &Groups,
        whole: Reduction,
        is_exclusive: bool,
    ) -> Outcome {
        let mut of_runs = whole;
        of_runs.result = self.steps.scratch(whole.operand)?;
        if let Some(mut run) = self.among(&runs.own) {
            of_runs.operand = run.doubling_scan(whole, is_exclusive)?;
            run.steps.wait();
        }
        if let Some(mut lasts) = self.among(&runs.pick(|run| run[run.len() - 1])) {
            lasts.doubling_scan(of_runs, true)?;
        }
        if let Some(mut run) = self.among(&runs.own).filter(|_| runs.own[0] != 0) {
            let (before, result) = (of_runs.result, whole.result);
            run.tree_broadcast(&run.team.binomial(run.team.size - 1), before);
            run.steps.wait();
            match is_exclusive && run.team.me == 0 {
                true => run.steps.copy(before, result),
                false => run.steps.combine(whole.op, before, result, result),
            }
        }
        Ok(())
    }
}
