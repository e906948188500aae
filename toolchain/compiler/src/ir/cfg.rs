//! Orders and dominators of a control-flow graph whose entry is block 0.

use super::index::{Id, Table};

/// The blocks that the entry reaches, each before its successors except along back edges. Where
/// there is a choice, a block's first successor comes first.
pub fn reverse_postorder<B: Id>(successors: &Table<B, Vec<B>>) -> Vec<B> {
    let entry = B::new(0);
    let mut seen = successors.filled(false);
    let mut order = Vec::new();
    let mut path = vec![(entry, successors[entry].iter())];
    seen[entry] = true;
    while let Some((block, rest)) = path.last_mut() {
        match rest.next_back() {
            Some(&next) if seen[next] => {}
            Some(&next) => {
                seen[next] = true;
                path.push((next, successors[next].iter()));
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The edges of a graph, reversed.
pub fn predecessors<B: Id>(successors: &Table<B, Vec<B>>) -> Table<B, Vec<B>> {
    let mut predecessors = successors.filled(Vec::new());
    for (block, targets) in successors.iter() {
        for &target in targets {
            predecessors[target].push(block);
        }
    }
    predecessors
}

/// The dominator tree, by the iteration of Cooper, Harvey and Kennedy.
pub struct Dominators<B> {
    parent: Table<B, B>,
    /// The places that each block's subtree takes in a preorder walk.
    subtree: Table<B, std::ops::Range<usize>>,
}

impl<B: Id + Ord> Dominators<B> {
    /// The blocks must all be reachable, and numbered in reverse postorder.
    pub fn new(predecessors: &Table<B, Vec<B>>) -> Self {
        let mut parent = predecessors.filled(B::new(0));
        let mut first_pass = true;
        loop {
            let mut changed = false;
            for (block, sources) in predecessors.iter().skip(1) {
                let visited = sources
                    .iter()
                    .rev()
                    .filter(|&&source| !first_pass || source < block);
                let common = visited.copied().reduce(|mut a, mut b| {
                    while a != b {
                        (a, b) = (parent[a.max(b)], a.min(b));
                    }
                    a
                });
                if let Some(common) = common {
                    changed |= std::mem::replace(&mut parent[block], common) != common;
                }
            }
            if !changed && !first_pass {
                break;
            }
            first_pass = false;
        }

        let mut size = parent.filled(1);
        for block in parent.ids().rev().filter(|block| block.index() > 0) {
            size[parent[block]] += size[block];
        }
        let mut subtree = parent.filled(0..parent.len());
        let mut next_free = parent.filled(1);
        for block in parent.ids().skip(1) {
            let start = next_free[parent[block]];
            next_free[parent[block]] += size[block];
            next_free[block] = start + 1;
            subtree[block] = start..start + size[block];
        }
        Self { parent, subtree }
    }

    /// The immediate dominator; for the entry, the entry.
    pub fn parent(&self, block: B) -> B {
        self.parent[block]
    }

    /// Whether every path to `block` passes through `dominator`, which may be the same.
    pub fn dominates(&self, dominator: B, block: B) -> bool {
        self.subtree[dominator].contains(&self.subtree[block].start)
    }
}
