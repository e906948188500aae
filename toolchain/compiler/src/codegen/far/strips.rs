//! Strip mining: a loop that walks arrays looks each up once for a line, and not for an element.
//!
//! A loop of one block whose far addresses all move by constant steps becomes four blocks:
//!
//! ```text
//! head:   look up each array; if one is missing or straddles two lines, go to `single`
//! strip:  iterations without look-ups, until the loop ends or an array reaches the end of its line
//! single: one iteration with look-ups, which bring the missing lines in
//! tail:   the loop's own branch, back to `head` or out
//! ```
//!
//! A strip calls nothing, so no line can leave the cache under it, and it can be pipelined.

use std::collections::{HashMap, HashSet};

use super::lookup::{Lookup, branch_on_hit, probe};
use super::{Far, Mode, parameter};
use crate::codegen::flow::Flow;
use crate::codegen::prepare::{Extend, Linear, Terms, access_of};
use crate::ir::Table;
use crate::ir::legal::BinaryOp::*;
use crate::ir::legal::{Block, BlockId, Edge, Function, Goal, Op, Terminator, Ty, Value};
use crate::large::{LINE, LINE_BITS};

/// The longest step of an array, and the greatest distance between its accesses in one iteration.
const REACH: u32 = LINE / 8;
/// With more arrays than this, one of them is nearly always at the end of a line.
const MOST_STREAMS: usize = 24;
/// A loop with more far accesses than this calls for each, and so does such a function outside loops.
const MOST_INLINE_IN_LOOP: usize = 48;
const MOST_INLINE_ELSEWHERE: usize = 4;

/// How each block's addresses are still to be translated.
pub type Plan = Table<BlockId, Lookup>;

/// Accesses that lie near each other, and move together.
struct Stream {
    /// Their addresses are this sum, plus numbers from `low` to `high`.
    terms: Terms,
    low: i32,
    high: i32,
    step: i32,
    mode: Mode,
    members: Vec<Value>,
}

pub fn split_loops(function: &mut Function, far: &Far) -> Plan {
    if function.goal != Goal::Speed {
        return function.blocks.filled(Lookup::Called);
    }
    let mut plan = choose_lookups(function, far);
    for block in function.blocks.ids() {
        if let Some(streams) = streams_of(function, far, block) {
            split(function, far, block, &streams);
            plan[block] = Lookup::None;
            // In the order in which `split` adds them: single, tail, the strip's start, the strip.
            for lookup in [Lookup::Called, Lookup::None, Lookup::None, Lookup::None] {
                plan.push(lookup);
            }
        }
    }
    plan
}

/// A look-up in line takes four times the space of a call, and half its time.
fn choose_lookups(function: &Function, far: &Far) -> Plan {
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

/// The edge by which `block` repeats, if it is a whole loop, and whether a condition that holds takes it.
fn back_edge(function: &Function, block: BlockId) -> Option<(&Edge, bool)> {
    let Terminator::Branch { nonzero, zero, .. } = &function.blocks[block].terminator else {
        return None;
    };
    match [nonzero, zero].map(|edge| edge.block == block) {
        [true, false] => Some((nonzero, true)),
        [false, true] => Some((zero, false)),
        _ => None,
    }
}

/// The streams of a loop that can be split.
fn streams_of(function: &Function, far: &Far, id: BlockId) -> Option<Vec<Stream>> {
    let (block, (back, _)) = (&function.blocks[id], back_edge(function, id)?);
    let inside: HashSet<_> = block.params.iter().chain(&block.body).copied().collect();
    let linear = |value| Linear::of(function, value, |part| inside.contains(&part));
    let step_of = |term: Value| {
        if !inside.contains(&term) {
            return Some(0);
        }
        let mut next = linear(back.args[block.params.iter().position(|&it| it == term)?]);
        next.add(term, u32::MAX);
        next.terms.is_empty().then_some(next.number)
    };

    let mut streams: Vec<Stream> = Vec::new();
    for &value in &block.body {
        if let Op::Call(_) = function.values[value].op {
            return None;
        }
        let Some((access, mode)) = far.access(function, value) else {
            continue;
        };
        let Linear { terms, number } = linear(access.base);
        let at = access.offset.wrapping_add_unsigned(number);
        let step = terms.iter().try_fold(0i32, |sum, (&term, &factor)| {
            Some(sum.wrapping_add_unsigned(step_of(term)?.wrapping_mul(factor)))
        })?;
        let is_near = |it: &&mut Stream| {
            it.terms == terms && it.high.max(at).abs_diff(it.low.min(at)) < REACH
        };
        if step.unsigned_abs() > REACH {
            return None;
        } else if let Some(stream) = streams.iter_mut().find(is_near) {
            (stream.low, stream.high) = (stream.low.min(at), stream.high.max(at));
            stream.mode = stream.mode.max(mode);
            stream.members.push(value);
        } else if streams.len() == MOST_STREAMS {
            return None;
        } else {
            streams.push(Stream {
                terms,
                low: at,
                high: at,
                step,
                mode,
                members: vec![value],
            });
        }
    }
    (!streams.is_empty()).then_some(streams)
}

/// Turns the loop `head` into the four blocks, and one that starts a strip.
fn split(function: &mut Function, far: &Far, head: BlockId, streams: &[Stream]) {
    let (back, repeats_if_nonzero) = back_edge(function, head).expect("it is a loop");
    let (next, original) = (back.args.clone(), function.blocks[head].clone());
    let Terminator::Branch { condition, .. } = original.terminator else {
        unreachable!("it has a back edge");
    };
    let [single, tail, start, strip] = [(); 4].map(|()| function.blocks.push(Block::default()));
    let edge = |block, args| Edge { block, args };

    function.blocks[head].body.clear();
    let firsts = new_parameters(function, head, &original.params);
    let (probed, moves, count) = survey(function, far, [head, start], streams, &firsts);
    let edges = [edge(start, Vec::new()), edge(single, Vec::new())];
    branch_on_hit(function, head, probed, edges, 20);

    // The rest of the function goes on using the loop's values, which are now the tail's parameters.
    let defined = original.params.iter().chain(&original.body).copied();
    let results: Vec<_> = defined
        .filter(|&it| function.values[it].ty.is_some())
        .collect();
    let renamed = |names: &Names, values: &[Value]| -> Vec<_> {
        values.iter().map(|&value| name(names, value)).collect()
    };

    let names = copy(
        function,
        single,
        &original.body,
        firsts.clone(),
        &HashMap::new(),
    );
    function.blocks[single].terminator = Terminator::Jump(edge(tail, renamed(&names, &results)));

    let args = [renamed(&firsts, &original.params), vec![count]].concat();
    function.blocks[start].terminator = Terminator::Jump(edge(strip, args));
    let names = new_parameters(function, strip, &original.params);
    let left = parameter(function, Ty::Word);
    function.blocks[strip].params.push(left);
    let names = copy(function, strip, &original.body, names, &moves);
    let mut ends = name(&names, condition);
    if repeats_if_nonzero {
        ends = function.append_number(strip, Eq, ends, 0);
    }
    let is_last = function.append_number(strip, Eq, left, 0);
    let left = function.append_number(strip, Add, left, u32::MAX);
    function.blocks[strip].terminator = Terminator::Branch {
        condition: function.append_binary(strip, Or, ends, is_last),
        nonzero: edge(tail, renamed(&names, &results)),
        zero: edge(strip, [renamed(&names, &next), vec![left]].concat()),
        percent_nonzero: Some(5),
    };

    for &value in &results {
        function.values[value].op = Op::Parameter;
    }
    function.blocks[tail].params = results;
    function.blocks[tail].terminator = original.terminator;
}

/// The values that stand for the loop's own in a copy of it.
type Names = HashMap<Value, Value>;

fn name(names: &Names, value: Value) -> Value {
    names.get(&value).copied().unwrap_or(value)
}

/// Gives `block` a parameter for each of `originals`.
fn new_parameters(function: &mut Function, block: BlockId, originals: &[Value]) -> Names {
    let like = |&it: &Value| parameter(function, function.values[it].ty.unwrap_or(Ty::Word));
    let params: Vec<_> = originals.iter().map(like).collect();
    function.blocks[block].params = params.clone();
    originals.iter().copied().zip(params).collect()
}

/// Looks the streams up in `head`. Gives a word that is a local address if a strip can start; and
/// from `start` on, what moves each access to its slot, and how many iterations may follow the first.
fn survey(
    function: &mut Function,
    far: &Far,
    [head, start]: [BlockId; 2],
    streams: &[Stream],
    firsts: &Names,
) -> (Value, HashMap<Value, Value>, Value) {
    let (mut all, mut count, mut moves) = (None, None, HashMap::new());
    for stream in streams {
        let terms = stream
            .terms
            .iter()
            .map(|(&term, &by)| (name(firsts, term), by));
        let lowest = Linear {
            terms: terms.collect(),
            number: stream.low.cast_unsigned(),
        };
        let pointer = lowest.append(function, head);
        let local = probe(function, far, head, pointer, stream.mode);
        let below = function.append_number(head, And, pointer, LINE - 1);
        let highest = function.word(LINE - 1 - stream.high.abs_diff(stream.low));
        // It is negative, and so no local address, if the stream straddles two lines.
        let above = function.append_binary(head, Sub, highest, below);
        let both = function.append_binary(head, Or, local, above);
        all = Some(all.map_or(both, |all| function.append_binary(head, Or, all, both)));

        let distance = function.append_binary(start, Sub, local, pointer);
        moves.extend(stream.members.iter().map(|&member| (member, distance)));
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
    (all.expect("there is a stream"), moves, count)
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

/// Copies `body` to the end of `block`, and adds to the address of each access that `moves` lists.
fn copy(
    function: &mut Function,
    block: BlockId,
    body: &[Value],
    mut names: Names,
    moves: &HashMap<Value, Value>,
) -> Names {
    let mut sums = HashMap::new();
    for &value in body {
        let mut definition = function.values[value].clone();
        (definition.op).for_each_operand_mut(|operand| *operand = name(&names, *operand));
        if let (Some(&distance), Some(access)) = (moves.get(&value), access_of(&mut definition.op))
        {
            let sum = || function.append_binary(block, Add, access.base, distance);
            access.base = *sums.entry((access.base, distance)).or_insert_with(sum);
        }
        let copy = function.values.push(definition);
        function.blocks[block].body.push(copy);
        names.insert(value, copy);
    }
    names
}
