//! Finds a modulo schedule, after Rau, "Iterative Modulo Scheduling", but from the bottom up. Each
//! instruction then issues as late as it can, so values spend little time in registers.

use std::collections::BTreeSet;

use moc_isa::Pipe;

use super::graph::{Dependence, Graph, Node, NodeId};

/// No iteration spans more intervals than this.
pub const MOST_STAGES: u32 = 12;
/// How many stages are tried beyond those that the latencies need.
const SPARE_STAGES: u32 = 2;
/// How often each instruction may be placed, on average, before an attempt is given up.
const BUDGET: usize = 8;
/// If the earliest times still grow after this many rounds, a recurrence exceeds the interval.
const MOST_ROUNDS: usize = 12;

/// When each node issues, in cycles from the start of its iteration.
#[derive(Clone)]
pub struct Schedule {
    pub interval: u32,
    pub times: Vec<u32>,
    /// The node that has each pipe, in each cycle of the interval.
    slots: Vec<[Option<NodeId>; 2]>,
}

impl Schedule {
    pub fn stage(&self, node: NodeId) -> u32 {
        self.times[node] / self.interval
    }

    pub fn stages(&self) -> u32 {
        1 + self
            .times
            .iter()
            .max()
            .map_or(0, |last| last / self.interval)
    }

    /// The cycles of the interval, and the pipes, that `node` takes if it issues at `time`.
    fn claims(&self, node: &Node, time: u32) -> impl Iterator<Item = (usize, usize)> + use<> {
        let (interval, own) = (self.interval, usize::from(node.pipe() == Pipe::Odd));
        let pipes = if node.blocking() > 0 {
            0..2
        } else {
            own..own + 1
        };
        (time..time + node.blocking().max(1)).flat_map(move |cycle| {
            pipes
                .clone()
                .map(move |pipe| ((cycle % interval) as usize, pipe))
        })
    }

    /// The nodes that are in the way of `node` at `time`.
    pub fn rivals(&self, node: &Node, time: u32) -> impl Iterator<Item = NodeId> {
        self.claims(node, time)
            .filter_map(|(cycle, pipe)| self.slots[cycle][pipe])
    }

    pub fn place(&mut self, id: NodeId, node: &Node, time: u32) {
        self.times.resize(self.times.len().max(id + 1), 0);
        self.times[id] = time;
        self.claims(node, time)
            .for_each(|(cycle, pipe)| self.slots[cycle][pipe] = Some(id));
    }

    fn remove(&mut self, id: NodeId, node: &Node) {
        self.claims(node, self.times[id])
            .for_each(|(cycle, pipe)| self.slots[cycle][pipe] = None);
    }
}

/// A schedule with this interval, whose branch issues in the last cycle of the first stage.
pub fn schedule(graph: &Graph, interval: u32) -> Option<Schedule> {
    let depths = earliest_times(graph, interval)?;
    if depths[graph.branch] >= interval {
        return None;
    }
    let mut touching = vec![Vec::new(); graph.nodes.len()];
    for &dependence in graph.dependences.iter().filter(|it| it.from != it.to) {
        touching[dependence.from].push(dependence);
        touching[dependence.to].push(dependence);
    }
    let fewest = 1 + depths.iter().max()? / interval;
    (fewest..=MOST_STAGES.min(fewest + SPARE_STAGES))
        .find_map(|stages| attempt(graph, &touching, &depths, interval, stages))
}

/// The cycles by which the end of a dependence must follow its start, each counted in its own iteration.
fn lead(dependence: &Dependence, interval: u32) -> i64 {
    i64::from(dependence.delay) - i64::from(dependence.distance * interval)
}

/// When each node could issue if the pipes were unlimited.
fn earliest_times(graph: &Graph, interval: u32) -> Option<Vec<u32>> {
    let mut dependences = graph.dependences.clone();
    dependences.sort_by_key(|dependence| dependence.to);
    let mut times = vec![0; graph.nodes.len()];
    for _ in 0..MOST_ROUNDS {
        let mut has_grown = false;
        for dependence in &dependences {
            let time = i64::from(times[dependence.from]) + lead(dependence, interval);
            if time > i64::from(times[dependence.to]) {
                (times[dependence.to], has_grown) = (time as u32, true);
            }
        }
        if !has_grown {
            return Some(times);
        }
    }
    None
}

/// Places the deepest node first. One that finds no free slot takes another's, and one that comes
/// before what it depends on pushes that out; these are placed again, earlier than they were.
fn attempt(
    graph: &Graph,
    touching: &[Vec<Dependence>],
    depths: &[u32],
    interval: u32,
    stages: u32,
) -> Option<Schedule> {
    let (nodes, branch) = (&graph.nodes, graph.branch);
    let mut schedule = Schedule {
        interval,
        times: vec![stages * interval; nodes.len()],
        slots: vec![[None; 2]; interval as usize],
    };
    schedule.place(branch, &nodes[branch], interval - 1);
    let mut waiting: BTreeSet<_> = (0..nodes.len())
        .filter(|&id| id != branch)
        .map(|id| (depths[id], id))
        .collect();

    for _ in 0..BUDGET * nodes.len() {
        let Some((depth, id)) = waiting.pop_last() else {
            return Some(schedule);
        };
        let node = &nodes[id];
        let is_placed = |other: NodeId| !waiting.contains(&(depths[other], other));
        let successors = touching[id]
            .iter()
            .filter(|it| it.from == id && is_placed(it.to));
        let limits = successors.map(|it| i64::from(schedule.times[it.to]) - lead(it, interval));
        let latest = u32::try_from(limits.fold(i64::from(stages * interval - 1), i64::min)).ok()?;

        let window = || (depth..=latest).rev().take(interval as usize);
        let time = window()
            .find(|&time| schedule.rivals(node, time).next().is_none())
            .or_else(|| {
                let spares_branch =
                    |&time: &u32| schedule.rivals(node, time).all(|rival| rival != branch);
                let before_last_try = window()
                    .filter(spares_branch)
                    .find(|&time| time < schedule.times[id]);
                before_last_try.or(window().find(spares_branch))
            })?;

        let too_late = |it: &&Dependence| {
            it.to == id
                && is_placed(it.from)
                && i64::from(schedule.times[it.from]) + lead(it, interval) > i64::from(time)
        };
        let predecessors = touching[id].iter().filter(too_late).map(|it| it.from);
        for evicted in predecessors
            .chain(schedule.rivals(node, time))
            .collect::<BTreeSet<_>>()
        {
            schedule.remove(evicted, &nodes[evicted]);
            waiting.insert((depths[evicted], evicted));
        }
        schedule.place(id, node, time);
    }
    None
}
