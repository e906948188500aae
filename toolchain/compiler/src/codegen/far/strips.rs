//! Strip mining: a loop that walks arrays looks each up once for a line, and not for an element.
//!
//! A loop of one block whose far addresses all move by steady steps becomes these:
//!
//! ```text
//! head:   look up each stream; if one is missing or straddles two lines, go to `plain`
//! strip:  iterations without look-ups, until the loop ends or a stream reaches the end of its line
//! plain:  one iteration with look-ups, which bring the missing lines in
//! tail:   the loop's own branch, back to `head` or out
//! ```
//!
//! A strip calls nothing, so no line can leave the cache under it, and it can be pipelined.
//!
//! A column would need a line for each element. The head asks the kernel for a *tile* instead: a
//! narrow piece of each of the next rows, which serves the next columns too. If the kernel declines,
//! `plain` does many iterations.

use std::collections::{HashMap, HashSet};

use super::lookup::{Lookup, branch_on_hit, probe};
use super::streams::{Column, Stream, Walk};
use super::{Far, Mode, call, parameter};
use crate::codegen::flow::Flow;
use crate::codegen::prepare::{Extend, Linear, access_of};
use crate::ir::Table;
use crate::ir::legal::BinaryOp::*;
use crate::ir::legal::{Block, BlockId, Edge, Function, Goal, Op, Terminator, Ty, Value};
use crate::large::{LINE, LINE_BITS};

/// A loop with more far accesses than this calls for each, and so does such a function outside loops.
const MOST_INLINE_IN_LOOP: usize = 48;
const MOST_INLINE_ELSEWHERE: usize = 4;

/// How the addresses are still to be translated.
pub struct Plan {
    pub lookups: Table<BlockId, Lookup>,
    /// Loads whose line is about to be written.
    pub as_writes: HashSet<Value>,
}

pub fn split_loops(function: &mut Function, far: &Far) -> Plan {
    let mut plan = Plan {
        lookups: function.blocks.filled(Lookup::Called),
        as_writes: HashSet::new(),
    };
    if function.goal != Goal::Speed {
        return plan;
    }
    plan.lookups = choose_lookups(function, far);
    for block in function.blocks.ids() {
        if let Some(walk) = Walk::of(function, far, block) {
            let (plain, names) = split(function, far, block, &walk);
            let written = walk.streams.iter().filter(|it| it.mode == Mode::Write);
            (plan.as_writes).extend(written.flat_map(|it| &it.members).map(|it| names[&it.0]));
            while plan.lookups.len() < function.blocks.len() {
                plan.lookups.push(Lookup::None);
            }
            let usual = std::mem::replace(&mut plan.lookups[block], Lookup::None);
            plan.lookups[plain] = walk.column.map_or(Lookup::Called, |_| usual);
        }
    }
    plan
}

/// A look-up in line takes four times the space of a call, and half its time.
fn choose_lookups(function: &Function, far: &Far) -> Table<BlockId, Lookup> {
    let flow = Flow::of_legal(function);
    let mut counts = HashMap::<_, usize>::new();
    let mut calls = HashSet::new();
    for (id, block) in function.blocks.iter() {
        for &value in &block.body {
            *counts.entry(flow.header[id]).or_default() +=
                usize::from(far.access(function, value).is_some());
            if let Op::Call(_) = function.values[value].op {
                calls.insert(flow.header[id]);
            }
        }
    }
    let choice = |(id, block): (BlockId, &Block)| {
        let header = flow.header[id];
        let most = match header {
            _ if block.is_cold => 0,
            Some(_) if !calls.contains(&header) => MOST_INLINE_IN_LOOP,
            _ => MOST_INLINE_ELSEWHERE,
        };
        match counts.get(&header).is_some_and(|&count| count <= most) {
            true => Lookup::Inline,
            false => Lookup::Called,
        }
    };
    function.blocks.iter().map(choice).collect()
}

fn edge(block: BlockId, args: Vec<Value>) -> Edge {
    Edge { block, args }
}

/// Turns the loop `head` into its several blocks, and gives `plain` with its names.
fn split(function: &mut Function, far: &Far, head: BlockId, walk: &Walk) -> (BlockId, Names) {
    let original = std::mem::take(&mut function.blocks[head]);
    let [plain, tail, start, strip] = [(); 4].map(|()| function.blocks.push(Block::default()));
    // The rest of the function goes on using the loop's values, which become the tail's parameters.
    let defined = original.params.iter().chain(&original.body).copied();
    let results: Vec<_> = defined
        .filter(|&it| function.values[it].ty.is_some())
        .collect();
    let copier = Copier {
        original: &original,
        walk,
        tail,
        results: &results,
    };

    let firsts = new_parameters(function, head, &original.params);
    let first_values = renamed(&firsts, &original.params);
    let tile =
        (walk.column.as_ref()).map(|column| ask_for_tile(function, far, head, column, &firsts));
    let (probed, mut cursors, count) =
        survey(function, far, [head, start], &walk.streams, &firsts, tile);

    let mut args = first_values.clone();
    let names = match tile {
        Some(tile) => {
            args.push(tile.declined_for);
            new_parameters(function, plain, &original.params)
        }
        None => firsts.clone(),
    };
    let plain_names = copier.copy(function, plain, names, &Moves::new());
    if tile.is_some() {
        copier.repeat(function, plain, &plain_names, &[]);
    } else {
        args.clear();
        function.blocks[plain].terminator =
            Terminator::Jump(edge(tail, renamed(&plain_names, &results)));
    }
    branch_on_hit(
        function,
        head,
        probed,
        [edge(start, Vec::new()), edge(plain, args)],
        20,
    );

    let mut names = new_parameters(function, strip, &original.params);
    for (value, address) in &walk.positions {
        let address = at_start(address, &firsts).append(function, start);
        names.insert(*value, function.append_number(start, And, address, 15));
    }
    cursors.extend(walk.column.as_ref().zip(tile).map(|(column, tile)| Cursor {
        first: tile.first,
        step: tile.step,
        members: vec![(column.load, 0)],
        counter: None,
    }));
    let (mut args, mut moves, mut next) = (first_values, Moves::new(), Vec::new());
    for cursor in cursors {
        let local = parameter(function, Ty::Word);
        function.blocks[strip].params.push(local);
        args.push(cursor.first);
        next.push(function.append_binary(strip, Add, local, cursor.step));
        moves.extend(
            cursor
                .members
                .iter()
                .map(|&(access, offset)| (access, (local, offset))),
        );
        // The loop then needs no counter of its own for the far address.
        if let Some(counter) = cursor.counter.filter(|it| firsts.contains_key(it)) {
            let distance = function.append_binary(start, Sub, firsts[&counter], cursor.first);
            names.insert(counter, function.append_binary(strip, Add, local, distance));
        }
    }
    args.push(count);
    function.blocks[start].terminator = Terminator::Jump(edge(strip, args));
    let names = copier.copy(function, strip, names, &moves);
    copier.repeat(function, strip, &names, &next);

    for &value in &results {
        function.values[value].op = Op::Parameter;
    }
    function.blocks[tail].params = results;
    function.blocks[tail].terminator = original.terminator;
    (plain, plain_names)
}

/// The kernel's answer about a column.
#[derive(Clone, Copy)]
struct Tile {
    /// The local address of the present element. It is not one if the kernel has declined.
    first: Value,
    step: Value,
    /// How many elements follow in the tile.
    rest: Value,
    /// How many more iterations go without a tile after this one.
    declined_for: Value,
}

fn ask_for_tile(
    function: &mut Function,
    far: &Far,
    head: BlockId,
    column: &Column,
    firsts: &Names,
) -> Tile {
    let args = [&column.address, &column.step, &column.rest]
        .map(|it| at_start(it, firsts).append(function, head));
    let answer = parameter(function, Ty::Quad);
    let call = call(function, far.tile, &args, &[answer]);
    function.blocks[head].body.push(call);
    let [first, step, rest, declined_for] = [0, 4, 8, 12].map(|bytes| {
        let op = match bytes {
            0 => Op::Reinterpret(answer),
            _ => Op::Spu("rotqbyi".into(), vec![answer, function.word(bytes)]),
        };
        function.append(head, Ty::Word, op)
    });
    Tile {
        first,
        step,
        rest,
        declined_for,
    }
}

/// A local address that moves with a strip's iterations.
struct Cursor {
    first: Value,
    step: Value,
    /// The accesses that it serves, each with its offset.
    members: Vec<(Value, i32)>,
    /// A value from which it always has the same distance.
    counter: Option<Value>,
}

/// The base and the offset that each access has in a strip.
type Moves = HashMap<Value, (Value, i32)>;

/// The values that stand for the loop's own in a copy of it.
type Names = HashMap<Value, Value>;

fn name(names: &Names, value: Value) -> Value {
    names.get(&value).copied().unwrap_or(value)
}

fn renamed(names: &Names, values: &[Value]) -> Vec<Value> {
    values.iter().map(|&value| name(names, value)).collect()
}

/// A sum of the loop's parameters, as one of the head's.
fn at_start(sum: &Linear, firsts: &Names) -> Linear {
    let terms = sum
        .terms
        .iter()
        .map(|(&term, &by)| (name(firsts, term), by));
    Linear {
        terms: terms.collect(),
        number: sum.number,
    }
}

/// Gives `block` a parameter for each of `originals`.
fn new_parameters(function: &mut Function, block: BlockId, originals: &[Value]) -> Names {
    let like = |&it: &Value| parameter(function, function.values[it].ty.unwrap_or(Ty::Word));
    let params: Vec<_> = originals.iter().map(like).collect();
    function.blocks[block].params = params.clone();
    originals.iter().copied().zip(params).collect()
}

/// Looks the streams up in `head`. Gives a word that is a local address if a strip can start; and
/// from `start` on, their cursors, and how many iterations may follow the first.
fn survey(
    function: &mut Function,
    far: &Far,
    [head, start]: [BlockId; 2],
    streams: &[Stream],
    firsts: &Names,
    tile: Option<Tile>,
) -> (Value, Vec<Cursor>, Value) {
    let (mut all, mut count) = tile.map(|it| (it.first, it.rest)).unzip();
    let mut cursors = Vec::new();
    for stream in streams {
        let lowest = Linear {
            terms: stream.terms.clone(),
            number: stream.low.cast_unsigned(),
        };
        let pointer = at_start(&lowest, firsts).append(function, head);
        let local = probe(function, far, head, pointer, stream.mode);
        let below = function.append_number(head, And, pointer, LINE - 1);
        let highest = function.word(LINE - 1 - stream.high.abs_diff(stream.low));
        // It is negative, and so no local address, if the stream straddles two lines.
        let above = function.append_binary(head, Sub, highest, below);
        let both = function.append_binary(head, Or, local, above);
        all = Some(all.map_or(both, |all| function.append_binary(head, Or, all, both)));

        let members = stream.members.iter();
        let only_term = stream
            .terms
            .iter()
            .next()
            .filter(|_| stream.terms.len() == 1);
        cursors.push(Cursor {
            first: local,
            step: function.word(stream.step.cast_unsigned()),
            members: members
                .map(|&(it, at)| (it, at.wrapping_sub(stream.low)))
                .collect(),
            counter: only_term.filter(|it| *it.1 == 1).map(|it| *it.0),
        });
        if stream.step != 0 {
            let room = if stream.step > 0 { above } else { below };
            let steps = divide(function, start, room, stream.step.unsigned_abs());
            count = Some(count.map_or(steps, |zeros| {
                let mask = function.append_binary(start, Ugt, zeros, steps);
                let ones = steps;
                function.append(start, Ty::Word, Op::Select { mask, ones, zeros })
            }));
        }
    }
    let count = count.unwrap_or_else(|| function.word(u32::MAX));
    (all.expect("there is a stream or a column"), cursors, count)
}

/// `bytes / step` or a little less, for fewer bytes than a line has.
fn divide(function: &mut Function, block: BlockId, bytes: Value, step: u32) -> Value {
    const SCALE: u32 = LINE_BITS + 4;
    if step.is_power_of_two() {
        return function.append_number(block, LShr, bytes, step.ilog2());
    }
    let scaled = function.append_number(block, Mul, bytes, (1 << SCALE) / step);
    function.append_number(block, LShr, scaled, SCALE)
}

/// Makes copies of a loop.
struct Copier<'a> {
    original: &'a Block,
    walk: &'a Walk,
    tail: BlockId,
    results: &'a [Value],
}

impl Copier<'_> {
    /// Copies the operations that `names` does not have yet to the end of `block`.
    fn copy(
        &self,
        function: &mut Function,
        block: BlockId,
        mut names: Names,
        moves: &Moves,
    ) -> Names {
        for &value in &self.original.body {
            if names.contains_key(&value) {
                continue;
            }
            let mut definition = function.values[value].clone();
            (definition.op).for_each_operand_mut(|operand| *operand = name(&names, *operand));
            if let (Some(&moved), Some(access)) = (moves.get(&value), access_of(&mut definition.op))
            {
                (access.base, access.offset) = moved;
            }
            let copy = function.values.push(definition);
            function.blocks[block].body.push(copy);
            names.insert(value, copy);
        }
        names
    }

    /// Makes a copy a loop of its own. Its last parameter is how often it may still repeat, and
    /// `extra` are the next values of some before that.
    fn repeat(&self, function: &mut Function, block: BlockId, names: &Names, extra: &[Value]) {
        let left = parameter(function, Ty::Word);
        function.blocks[block].params.push(left);
        let mut ends = name(names, self.walk.condition);
        if self.walk.repeats_if_nonzero {
            ends = function.append_number(block, Eq, ends, 0);
        }
        let is_last = function.append_number(block, Eq, left, 0);
        let mut next = renamed(names, &self.walk.next);
        next.extend(extra);
        next.push(function.append_number(block, Add, left, u32::MAX));
        function.blocks[block].terminator = Terminator::Branch {
            condition: function.append_binary(block, Or, ends, is_last),
            nonzero: edge(self.tail, renamed(names, self.results)),
            zero: edge(block, next),
            percent_nonzero: Some(5),
        };
    }
}
