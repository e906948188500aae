//! The translation of one address.
//!
//! The kernel has a table for reading and one for writing, each with a quadword for every line's
//! worth of the local store's addresses. An entry is the exclusive or of a line's pointer and its
//! slot's address, or zero. So the exclusive or of a pointer and its entry is an address in the
//! local store if, and only if, it is the right one; for a local pointer too. On a miss the kernel's
//! routine is called, which keeps all other registers. Where time matters less than space, it is
//! simply called every time.
//!
//! A translation holds until the next call.

use super::strips::Plan;
use super::{Far, Mode, call, parameter, quadword_at};
use crate::codegen::prepare::{Extend, access_of};
use crate::ir::legal::BinaryOp::*;
use crate::ir::legal::{
    Access, Aliasing, Block, BlockId, Constant, Edge, Function, Op, Terminator, Ty, Value,
};
use crate::large::{LINE_BITS, LOCAL_BITS, LOCAL_END};

/// How the addresses of a block are translated.
#[derive(Clone, Copy, PartialEq)]
pub enum Lookup {
    /// They have been.
    None,
    Inline,
    Called,
}

pub fn insert_lookups(function: &mut Function, far: &Far, plan: &Plan) {
    for (start, &lookup) in plan.lookups.iter().filter(|(_, it)| **it != Lookup::None) {
        let body = std::mem::take(&mut function.blocks[start].body);
        let (mut block, mut rest) = (start, &body[..]);
        while let Some(&value) = rest.first() {
            let Some((first, _)) = far.access(function, value) else {
                function.blocks[block].body.push(value);
                rest = &rest[1..];
                continue;
            };
            let (run, mode) = run_in_quadword(function, far, &first, rest);
            let mode = if plan.as_writes.contains(&value) {
                Mode::Write
            } else {
                mode
            };
            let pointer = function.append_number(block, Add, first.base, first.offset as u32);
            let local = match lookup {
                Lookup::Inline => translate_inline(function, far, &mut block, pointer, mode),
                _ => translate_by_call(function, far, block, pointer, mode),
            };
            for &value in run {
                if far.access(function, value).is_some()
                    && let Some(access) = access_of(&mut function.values[value].op)
                {
                    access.base = local;
                    access.offset = access.offset.wrapping_sub(first.offset);
                }
            }
            function.blocks[block].body.extend(run);
            rest = &rest[run.len()..];
        }
    }
}

/// The operations from the access `first` on that one translation serves, and its mode.
fn run_in_quadword<'a>(
    function: &Function,
    far: &Far,
    first: &Access,
    values: &'a [Value],
) -> (&'a [Value], Mode) {
    let quadword = |it: &Access| Some(it.offset.wrapping_sub(it.position?.into()));
    let (mut length, mut strongest) = (0, Mode::Read);
    for (index, &value) in values.iter().enumerate() {
        if let Some((access, mode)) = far.access(function, value) {
            let is_near = access.offset == first.offset
                || quadword(first).is_some() && quadword(&access) == quadword(first);
            if access.base != first.base || !is_near {
                break;
            }
            (length, strongest) = (index + 1, strongest.max(mode));
        } else if matches!(function.values[value].op, Op::Call(_)) {
            break;
        }
    }
    (&values[..length], strongest)
}

/// Adds to `block` the look-up of `pointer`. The result is its local address, or none at all.
pub(super) fn probe(
    function: &mut Function,
    far: &Far,
    block: BlockId,
    pointer: Value,
    mode: Mode,
) -> Value {
    // The high bits are mixed in, or arrays whose size is a power of two would share their entries.
    let line = function.append_number(block, LShr, pointer, LINE_BITS - 4);
    let high = function.append_number(block, LShr, pointer, LOCAL_BITS - 4);
    let mixed = function.append_binary(block, Xor, line, high);
    let offset = function.append_number(block, And, mixed, (LOCAL_END - 1) >> LINE_BITS << 4);
    let table = function.detached(Op::Constant(Constant::Symbol(far.tables[mode as usize], 0)));
    let place = function.append_binary(block, Add, offset, table);
    let entry = Access {
        size: 4,
        position: Some(0),
        aliasing: Aliasing {
            object: Some(table),
            ..Aliasing::UNKNOWN
        },
        ..quadword_at(place)
    };
    let entry = function.append(block, Ty::Word, Op::Load(entry));
    function.append_binary(block, Xor, pointer, entry)
}

/// Ends `block` with a branch on whether `probed` is a local address.
pub(super) fn branch_on_hit(
    function: &mut Function,
    block: BlockId,
    probed: Value,
    [hit, miss]: [Edge; 2],
    percent_of_misses: u8,
) {
    function.blocks[block].terminator = Terminator::Branch {
        condition: function.append_number(block, Ugt, probed, LOCAL_END - 1),
        nonzero: miss,
        zero: hit,
        percent_nonzero: Some(percent_of_misses),
    };
}

fn translate_by_call(
    function: &mut Function,
    far: &Far,
    block: BlockId,
    pointer: Value,
    mode: Mode,
) -> Value {
    let local = parameter(function, Ty::Word);
    let call = call(function, far.routines[mode as usize], &[pointer], &[local]);
    function.blocks[block].body.push(call);
    local
}

/// The code goes on in a new block, which takes the place of `block`.
fn translate_inline(
    function: &mut Function,
    far: &Far,
    block: &mut BlockId,
    pointer: Value,
    mode: Mode,
) -> Value {
    let local = parameter(function, Ty::Word);
    let terminator = std::mem::take(&mut function.blocks[*block].terminator);
    let rest = function.blocks.push(Block {
        params: vec![local],
        terminator,
        ..Block::default()
    });
    let edge = |block, args: &[Value]| Edge {
        block,
        args: args.into(),
    };
    let miss = function.blocks.push(Block::default());
    let fetched = translate_by_call(function, far, miss, pointer, mode);
    function.blocks[miss].terminator = Terminator::Jump(edge(rest, &[fetched]));
    let probed = probe(function, far, *block, pointer, mode);
    let edges = [edge(rest, &[probed]), edge(miss, &[])];
    branch_on_hit(function, *block, probed, edges, 0);
    *block = rest;
    local
}
