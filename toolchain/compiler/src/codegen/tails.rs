//! Tail merging: blocks that end with the same instructions, and go the same way, share them.

use std::collections::BTreeMap;

use super::alias::{Object, Place};
use super::flow::Flow;
use super::hints::MISS;
use super::mir::{Block, BlockId, Effect, Function, Inst, Opcode};

/// A block is compared with this many others at most.
const MOST_RIVALS: usize = 32;

/// Works on finished blocks. The most frequent of a kind keeps its code, and the others jump into it.
pub fn merge_tails(function: &mut Function) {
    let flow = Flow::of(function);
    let mut blocks = flow.order.clone();
    blocks.retain(|&id| {
        !function.blocks[id].is_pipelined
            && !matches!(
                function.blocks[id].exit.opcode,
                Opcode::Branch | Opcode::Table
            )
    });
    blocks.sort_by(|&a, &b| flow.frequency[b].total_cmp(&flow.frequency[a]));

    let target =
        |function: &Function, id| function.blocks[id].edges.first().map(|edge| edge.target);
    let mut keepers: BTreeMap<Option<BlockId>, Vec<BlockId>> = BTreeMap::new();
    for id in blocks {
        let worth = MISS * flow.frequency[id] / function.exchange_rate();
        while let Some(rivals) = keepers.get_mut(&target(function, id)) {
            let length =
                |&rival: &BlockId| common_tail(&function.blocks[rival], &function.blocks[id]);
            let lengths = (rivals.iter().enumerate().take(MOST_RIVALS))
                .map(|(at, rival)| (length(rival), at));
            let Some((length, at)) = lengths
                .rev()
                .max_by_key(|&(length, _)| length)
                .filter(|best| best.0 as f32 > worth.max(1.0))
            else {
                break;
            };
            let keeper = rivals[at];
            let shared = share(function, keeper, id, length);
            if shared != keeper {
                rivals[at] = shared;
                keepers.entry(Some(shared)).or_default().push(keeper);
            }
        }
        keepers.entry(target(function, id)).or_default().push(id);
    }
}

/// Lets the failed checks of a function share one trap.
pub fn merge_traps(function: &mut Function) {
    let flow = Flow::of(function);
    let mut first = None;
    for &id in &flow.order {
        let block = &mut function.blocks[id];
        if block.exit.opcode == Opcode::Trap && block.body.is_empty() {
            let shared = *first.get_or_insert(id);
            if shared != id {
                *block = Block::jumping(shared, Vec::new());
            }
        }
    }
}

/// How many instructions at the ends of two blocks' bodies are the same, if their exits are.
fn common_tail(a: &Block, b: &Block) -> usize {
    let is_private = |inst: &Inst| {
        inst.place()
            .is_some_and(|place| place.object == Object::Private)
    };
    let is_same = |(a, b): &(&Inst, &Inst)| {
        (a.opcode, a.imm, &a.sources, &a.results) == (b.opcode, b.imm, &b.sources, &b.results)
            && (a.effect == b.effect
                || a.place().and(b.place()).is_some() && !is_private(a) && !is_private(b))
    };
    let pairs = a.insts().rev().zip(b.insts().rev());
    pairs.take_while(is_same).count().saturating_sub(1)
}

/// Gives the last `length` instructions of both blocks a block of their own.
fn share(function: &mut Function, keeper: BlockId, other: BlockId, length: usize) -> BlockId {
    let cut = |function: &mut Function, id: BlockId, to: BlockId| {
        let mut tail = std::mem::replace(&mut function.blocks[id], Block::jumping(to, Vec::new()));
        function.blocks[id].body = tail.body.drain(..tail.body.len() - length).collect();
        tail
    };
    let mut shared = keeper;
    if function.blocks[keeper].body.len() > length || keeper == function.entry {
        shared = function.blocks.push(Block::ending(Opcode::Trap));
        function.blocks[shared] = cut(function, keeper, shared);
    }
    let dropped = cut(function, other, shared);
    for (kept, dropped) in function.blocks[shared].body.iter_mut().zip(dropped.body) {
        if let (Effect::Load(place) | Effect::Store(place), Some(other)) =
            (&mut kept.effect, dropped.place())
            && *place != other
        {
            *place = Place {
                volatile: place.volatile || other.volatile,
                ..Place::ANYWHERE
            };
        }
    }
    shared
}
