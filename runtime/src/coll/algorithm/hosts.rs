//! Among native ranks on several hosts: two levels, so that the same data enters a host only once.
//!
//! Reductions must keep the order of the ranks, so they treat each *run* of consecutive members on
//! one host as a host. Gathers, scatters and all-to-alls need nothing here, since each of their
//! blocks has one receiver; what follows a tree gets one that heeds the hosts.

use alloc::vec;
use alloc::vec::Vec;

use super::linear::{fold, receive_each, rooms_like};
use super::{prefix, tree};
use crate::coll::operands::Reduction;
use crate::coll::steps::Outcome;
use crate::coll::{Blocks, Op, Steps, Team};
use crate::datatype::View;
use crate::types::Tree;

/// Members that share a host, and how the others are grouped.
pub struct Groups {
    /// Each in order, and in the order of their first members.
    all: Vec<Vec<u32>>,
    /// The index of this rank's.
    own: usize,
}

impl Groups {
    /// The members by host or by run, unless they are all together or all apart. Rank i of the job is
    /// on host `nodes[i]`.
    pub fn of(team: &Team, nodes: &[u32], in_runs: bool) -> Option<Self> {
        let host = |member: u32| nodes[usize::from(team.at(member).rank)];
        let mut all: Vec<Vec<u32>> = Vec::new();
        for member in 0..team.size {
            let reach = if in_runs { 1 } else { all.len() };
            match (all.iter_mut().rev().take(reach)).find(|group| host(group[0]) == host(member)) {
                Some(group) => group.push(member),
                None => all.push(vec![member]),
            }
        }
        let own = all.iter().position(|group| group.contains(&team.me))?;
        (all.len() != 1 && all.len() != team.size as usize).then_some(Self { all, own })
    }

    fn own(&self) -> &[u32] {
        &self.all[self.own]
    }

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

/// A block goes to one member of each other host, which passes it on to its neighbours.
#[cold]
pub fn all_gather(
    steps: &mut impl Steps,
    team: &Team,
    hosts: &Groups,
    block: View,
    rooms: &Blocks,
) {
    let (me, own) = (team.me, hosts.own());
    let neighbours = || own.iter().copied().filter(|&it| it != me);
    let strangers = (0..team.size).filter(|it| !own.contains(it));
    let (direct, relayed): (Vec<_>, Vec<_>) = strangers.partition(|&it| agent(own, it) == me);
    let others = hosts.all.iter().filter(|&host| host != own);
    for to in others.map(|host| agent(host, me)).chain(neighbours()) {
        steps.send(block, team.at(to));
    }
    for from in direct.iter().copied().chain(neighbours()) {
        steps.receive(rooms.of(from), team.at(from));
    }
    steps.wait();
    for owner in direct {
        neighbours().for_each(|to| steps.send(rooms.of(owner), team.at(to)));
    }
    for owner in relayed {
        steps.receive(rooms.of(owner), team.at(agent(own, owner)));
    }
    steps.copy(block, rooms.of(me));
}

/// Up each run's tree, and then up that of their first members. Returns the total on rank 0.
fn climb<'a>(
    steps: &mut impl Steps,
    team: &Team,
    runs: &Groups,
    whole: Reduction<'a>,
) -> Outcome<Option<View<'a>>> {
    let mut partial = Some(whole.operand);
    for members in [runs.own(), &runs.pick(|run| run[0])] {
        if let (Some(operand), Some(team)) = (partial, team.among(members)) {
            partial = tree::reduce_to_first(steps, &team, Reduction { operand, ..whole }, None)?;
        }
    }
    Ok(partial)
}

#[cold]
pub fn reduce(
    steps: &mut impl Steps,
    team: &Team,
    runs: &Groups,
    whole: Reduction,
    root: u32,
) -> Outcome {
    let total = climb(steps, team, runs, whole)?;
    tree::pass_on(
        steps,
        team,
        total,
        (team.me == root).then_some(whole.result),
        root,
    );
    Ok(())
}

#[cold]
pub fn all_reduce(steps: &mut impl Steps, team: &Team, runs: &Groups, whole: Reduction) -> Outcome {
    reduce(steps, team, runs, whole, 0)?;
    let nodes = steps.engine().nodes();
    let hosts: Vec<_> = (0..team.size)
        .map(|it| nodes[usize::from(team.at(it).rank)])
        .collect();
    let down =
        Tree::across(&hosts, team.me, 0).unwrap_or_else(|| Tree::binomial(team.size, team.me, 0));
    tree::broadcast(steps, team, &down, whole.result);
    Ok(())
}

/// One member of each run combines the run's blocks for a receiver, which combines those.
#[cold]
pub fn reduce_scatter(
    steps: &mut impl Steps,
    team: &Team,
    runs: &Groups,
    blocks: &Blocks,
    result: View,
    op: Op,
) -> Outcome {
    let (me, own) = (team.me, runs.own());
    let (kept, given): (Vec<_>, Vec<_>) = (0..team.size).partition(|&it| agent(own, it) == me);
    for owner in given {
        steps.send(blocks.typed(owner), team.at(agent(own, owner)));
    }
    // All are received before the first wait, since the others wait for their sends too.
    let mut operands = Vec::new();
    for &owner in &kept {
        let rooms = rooms_like(steps, blocks.typed(owner), own.len() as u32)?;
        receive_each(
            steps,
            team,
            &rooms,
            own.iter().copied(),
            blocks.typed(owner),
        );
        operands.push(rooms);
    }
    let mut own_total = View::EMPTY;
    let totals: Vec<_> = (operands.iter())
        .map(|rooms| fold(steps, rooms, op))
        .collect();
    for (owner, total) in kept.into_iter().zip(totals) {
        match owner == me {
            true => own_total = total,
            false => steps.send(total, team.at(owner)),
        }
    }
    let agents = runs.pick(|run| agent(run, me));
    let rooms = rooms_like(steps, result, agents.len() as u32)?;
    receive_each(steps, team, &rooms, agents.into_iter(), own_total);
    let total = fold(steps, &rooms, op);
    steps.copy(total, result);
    Ok(())
}

/// Each run scans alone. Their last members then find what precedes each, and tell their runs.
#[cold]
pub fn scan(
    steps: &mut impl Steps,
    team: &Team,
    runs: &Groups,
    whole: Reduction,
    is_exclusive: bool,
) -> Outcome {
    let (lasts, before) = (
        runs.pick(|run| run[run.len() - 1]),
        steps.scratch(whole.operand)?,
    );
    let Some(run) = team.among(runs.own()) else {
        return Ok(());
    };
    let operand = prefix::scan(steps, &run, whole, is_exclusive)?;
    steps.wait();
    if let Some(lasts) = team.among(&lasts) {
        prefix::scan(
            steps,
            &lasts,
            Reduction {
                operand,
                result: before,
                ..whole
            },
            true,
        )?;
    }
    if runs.own > 0 {
        tree::broadcast(
            steps,
            &run,
            &Tree::binomial(run.size, run.me, run.size - 1),
            before,
        );
        steps.wait();
        match is_exclusive && run.me == 0 {
            true => steps.copy(before, whole.result),
            false => steps.combine(whole.op, before, whole.result, whole.result),
        }
    }
    Ok(())
}
