//! The remembered timing: a graph whose nodes are states of the SPU, and whose edges are the ways
//! through a block from one state to the next.
//!
//! Following an edge only adds to the time and to the edge's own count. The pipeline's counts and the
//! profile are brought up to date from those when the run ends.

use rustc_hash::FxHashMap;

use super::Thresholds;
use super::block::{Block, Exit, Recorded, Way};
use super::native::{Translation, Translator};
use crate::Cycles;
use crate::spu::pipeline::{Pipeline, State, Tally};
use crate::spu::store::LocalStore;
use crate::spu::{Charge, Observer, Spu};

/// The most blocks that a node keeps, for code that takes turns at the same addresses.
const MOST_VERSIONS: usize = 16;

#[derive(Clone, Copy)]
struct NodeId(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PathId(u32);

#[derive(Clone, Copy)]
struct EdgeId(u32);

/// An address, and a state of the pipeline there.
struct Node {
    pc: u32,
    state: State,
    /// The latest is last.
    paths: Vec<PathId>,
    vain_visits: u32,
}

/// A block that starts at a node.
struct Path {
    block: Block,
    start: NodeId,
    /// The [`LocalStore::code_version`] at which the block last matched the local store.
    matched: u64,
    /// How many more times it is interpreted before it is translated.
    countdown: u32,
    translation: Option<Translation>,
    /// For each instruction, the edge by which a run last left there.
    latest_edges: Box<[Option<EdgeId>]>,
}

/// A block's run up to one of its exits.
struct Edge {
    way: Way,
    /// How often it has been followed in the present run.
    times: u64,
    cycles: u64,
    end: NodeId,
    /// The path that goes on from its end. This is known only while `times` is not zero.
    next: Option<PathId>,
    /// Its last instruction, if that is a watched branch, and the cycles from when that is due to
    /// the edge's end.
    watched: Option<((u32, u32), u64)>,
    tally: Tally,
    charges: Box<[Charge]>,
}

pub struct Graph {
    thresholds: Thresholds,
    nodes: Vec<Node>,
    paths: Vec<Path>,
    edges: Vec<Edge>,
    node_ids: FxHashMap<(u32, State), NodeId>,
    edge_ids: FxHashMap<(PathId, Exit), EdgeId>,
    /// The edges that the present run has followed.
    followed: Vec<EdgeId>,
    translator: Translator,
    bytes: usize,
}

impl Graph {
    pub fn new(thresholds: Thresholds) -> Graph {
        Graph {
            thresholds,
            nodes: Vec::new(),
            paths: Vec::new(),
            edges: Vec::new(),
            node_ids: FxHashMap::default(),
            edge_ids: FxHashMap::default(),
            followed: Vec::new(),
            translator: Translator::new(thresholds.allows_avx512),
            bytes: 0,
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.bytes + self.translator.bytes()
    }

    /// Runs the blocks that are known and end before `horizon`, and then perhaps records another.
    /// The observer must have been told of every cycle so far.
    pub fn run(&mut self, spu: &mut Spu, horizon: Cycles, observer: &mut dyn Observer) {
        let mut node = self.node(spu.pc, spu.pipeline.state());
        let first = self.path_from(node, &spu.store);
        let followed = match observer.awaits_return() {
            true => self.follow::<true>(first, spu, horizon, observer),
            false => self.follow::<false>(first, spu, horizon, observer),
        };
        if let Some((last, now)) = followed {
            let Edge { end, watched, .. } = self.edges[last.0 as usize];
            self.account(end, now, spu, observer);
            if let Some((branch, ago)) = watched {
                observer.branched(branch, Cycles(now - ago), &spu.registers, &spu.store);
            }
            observer.moved(spu.pc, &spu.pipeline);
            if watched.is_some() {
                return;
            }
            node = end;
        }
        let vain_visits = &mut self.nodes[node.0 as usize].vain_visits;
        if *vain_visits >= self.thresholds.visits {
            *vain_visits = 0;
            if let Some(block) = Block::record(spu, horizon, observer) {
                self.add_path(node, block, spu.store.code_version());
            }
        }
    }

    /// Runs one block after another. If any has run, gives the last edge and the pipeline's time.
    #[inline(never)]
    fn follow<const AWAITS_RETURN: bool>(
        &mut self,
        mut next: Option<PathId>,
        spu: &mut Spu,
        horizon: Cycles,
        observer: &dyn Observer,
    ) -> Option<(EdgeId, u64)> {
        let (mut now, mut last) = (spu.pipeline.next(), None);
        while let Some(id) = next {
            let path = &mut self.paths[id.0 as usize];
            if now + path.block.span >= horizon.0 || AWAITS_RETURN && path.block.has_indirect_branch
            {
                break;
            }
            let translated = (path.translation).and_then(|code| self.translator.run(code, spu));
            let exit = translated.unwrap_or_else(|| path.interpret(spu, &mut self.translator));
            let is_ready = |edge: &Edge| edge.way == exit.way && edge.times > 0;
            let taken = match path.latest_edges[exit.index] {
                Some(latest) if is_ready(&self.edges[latest.0 as usize]) => latest,
                _ => self.ready_edge(id, exit, spu, observer),
            };
            let edge = &mut self.edges[taken.0 as usize];
            edge.times += 1;
            (now, next, last) = (now + edge.cycles, edge.next, Some(taken));
        }
        Some((last?, now))
    }

    /// Does to the SPU's pipeline what the edges that have been followed to `end` stand for.
    fn account(&mut self, end: NodeId, now: u64, spu: &mut Spu, observer: &mut dyn Observer) {
        for id in &self.followed {
            let edge = &self.edges[id.0 as usize];
            spu.pipeline.add(&edge.tally, edge.times);
        }
        let end = &self.nodes[end.0 as usize];
        spu.pipeline.resume(&end.state, now);
        spu.pc = end.pc;
        for id in self.followed.drain(..) {
            let edge = &mut self.edges[id.0 as usize];
            let times = std::mem::take(&mut edge.times);
            observer.repeated(&edge.charges, times);
        }
    }

    /// Finds or makes the edge of an exit, and makes it ready to be followed in this run.
    #[inline(never)]
    fn ready_edge(
        &mut self,
        path: PathId,
        exit: Exit,
        spu: &Spu,
        observer: &dyn Observer,
    ) -> EdgeId {
        let latest = self.paths[path.0 as usize].latest_edges[exit.index];
        let latest = latest.filter(|id| self.edges[id.0 as usize].way == exit.way);
        let known = latest.or_else(|| self.edge_ids.get(&(path, exit)).copied());
        let id = known.unwrap_or_else(|| self.add_edge(path, exit, &spu.pipeline, observer));
        self.paths[path.0 as usize].latest_edges[exit.index] = Some(id);
        let Edge {
            times,
            end,
            watched,
            ..
        } = self.edges[id.0 as usize];
        if times == 0 {
            self.followed.push(id);
            if exit.way != Way::DECLINED && watched.is_none() {
                self.edges[id.0 as usize].next = self.path_from(end, &spu.store);
            }
        }
        id
    }

    /// The path from a node whose block is what the local store now holds.
    fn path_from(&mut self, node: NodeId, store: &LocalStore) -> Option<PathId> {
        let (node, version) = (&mut self.nodes[node.0 as usize], store.code_version());
        for &id in node.paths.iter().rev() {
            let path = &mut self.paths[id.0 as usize];
            if path.matched == version || path.block.matches(store) {
                (path.matched, node.vain_visits) = (version, 0);
                return Some(id);
            }
        }
        node.vain_visits += 1;
        None
    }

    fn node(&mut self, pc: u32, state: State) -> NodeId {
        let entry = self.node_ids.entry((pc, state));
        *entry.or_insert_with_key(|(_, state)| {
            self.bytes += 2 * size_of::<Node>();
            self.nodes.push(Node {
                pc,
                state: state.clone(),
                paths: Vec::new(),
                vain_visits: 0,
            });
            NodeId(self.nodes.len() as u32 - 1)
        })
    }

    fn add_path(&mut self, start: NodeId, block: Block, matched: u64) {
        let paths = &mut self.nodes[start.0 as usize].paths;
        if paths.len() == MOST_VERSIONS {
            paths.remove(0);
        }
        paths.push(PathId(self.paths.len() as u32));
        let latest_edges: Box<[_]> = block.instructions.iter().map(|_| None).collect();
        self.bytes +=
            size_of::<Path>() + size_of_val(&*block.instructions) + size_of_val(&*latest_edges);
        self.paths.push(Path {
            block,
            start,
            matched,
            countdown: self.thresholds.runs,
            translation: None,
            latest_edges,
        });
    }

    /// Works out the timing of an exit, on a fork of the SPU's pipeline.
    #[cold]
    fn add_edge(
        &mut self,
        path: PathId,
        exit: Exit,
        pipeline: &Pipeline,
        observer: &dyn Observer,
    ) -> EdgeId {
        let Path { block, start, .. } = &self.paths[path.0 as usize];
        let start = &self.nodes[start.0 as usize];
        let mut pipeline = pipeline.fork(&start.state);

        let last = Recorded {
            way: exit.way,
            ..block.instructions[exit.index]
        };
        let last = Some(&last).filter(|last| last.way != Way::DECLINED);
        let (mut pc, mut due, mut charges) = (start.pc, 0, Vec::<Charge>::new());
        for recorded in block.instructions[..exit.index].iter().chain(last) {
            let frontier = pipeline.frontier();
            due = pipeline.earliest(&recorded.slot);
            pc = recorded.time(&mut pipeline);
            let cycles = (pipeline.frontier() - frontier).0 as u32;
            match charges.last_mut() {
                Some(charge) if observer.counts_together(charge.pc, recorded.pc) => {
                    charge.instructions += 1;
                    charge.cycles += cycles;
                }
                _ => charges.push(Charge {
                    pc: recorded.pc,
                    instructions: 1,
                    cycles,
                }),
            }
        }

        let watched = last.and_then(|last| last.watched_branch(observer));
        let (id, end) = (
            EdgeId(self.edges.len() as u32),
            self.node(pc, pipeline.state()),
        );
        self.bytes += size_of::<Edge>() + size_of_val(&*charges);
        self.edge_ids.insert((path, exit), id);
        self.edges.push(Edge {
            way: exit.way,
            times: 0,
            cycles: pipeline.next(),
            end,
            next: None,
            watched: watched.map(|branch| (branch, pipeline.next() - due)),
            tally: pipeline.tally(),
            charges: charges.into(),
        });
        id
    }
}

impl Path {
    #[inline(never)]
    fn interpret(&mut self, spu: &mut Spu, translator: &mut Translator) -> Exit {
        if self.countdown == 1 {
            self.translation = translator.translate(&self.block);
        }
        self.countdown = self.countdown.saturating_sub(1);
        self.block.run(spu)
    }
}
