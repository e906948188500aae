//! Local variables that are too large for the stack of the local store.
//!
//! They go on a second stack, which the kernel keeps in main storage. So does whatever is allocated
//! as the function runs, since its size is not known.

use std::collections::HashSet;

use super::{call, parameter};
use crate::codegen::prepare::Extend;
use crate::ir::legal::{
    BinaryOp, BlockId, Constant, Function, Op, SlotId, SymbolId, Terminator, Ty, Value,
};

/// The most bytes of variables that a frame keeps in the local store.
const LARGEST_LOCAL_FRAME: u64 = 2048;

pub struct Routines {
    /// `(size)`: the address of so many bytes.
    push: SymbolId,
    /// `()`: the state of the stack, for `release`.
    mark: SymbolId,
    /// `(mark)`: frees all that was pushed since.
    release: SymbolId,
    setjmp: SymbolId,
}

impl Routines {
    pub fn new(mut named: impl FnMut(&str) -> SymbolId) -> Self {
        Self {
            push: named("__moc_frame_push"),
            mark: named("__moc_frame_mark"),
            release: named("__moc_frame_release"),
            setjmp: named("setjmp"),
        }
    }
}

/// Moves the largest variables, and those that are `unwanted`.
pub fn move_variables(function: &mut Function, routines: &Routines, unwanted: &HashSet<SlotId>) {
    let mut pushes = false;
    for block in function.blocks.ids() {
        for value in std::mem::take(&mut function.blocks[block].body) {
            pushes |= matches!(function.values[value].op, Op::StackAllocate(_));
            rewrite(function, routines, block, value);
        }
    }

    let mut slots: Vec<_> = function
        .slots
        .iter()
        .map(|(id, &size)| (size, id))
        .collect();
    slots.sort_unstable();
    let mut total = 0;
    slots.retain(|&(size, slot)| {
        total += u64::from(size);
        total > LARGEST_LOCAL_FRAME || unwanted.contains(&slot)
    });
    if slots.is_empty() && !pushes {
        return;
    }

    let entry = function.entry();
    let body = std::mem::take(&mut function.blocks[entry].body);
    let mark = ask(function, entry, routines.mark, &[]);
    let mut starts = function.slots.filled(None);
    for (size, slot) in slots {
        function.slots[slot] = 0;
        let size = function.word(size);
        let start = ask(function, entry, routines.push, &[size]);
        let mask = function.word(!15);
        starts[slot] = Some(function.append_binary(entry, BinaryOp::And, start, mask));
    }
    for value in function.values.ids() {
        if let Some(Constant::Slot(slot, offset)) = function.constant(value)
            && let Some(start) = starts[slot]
        {
            let offset = function.word(offset.cast_unsigned());
            function.values[value].op = Op::Binary(BinaryOp::Add, start, offset);
            function.blocks[entry].body.push(value);
        }
    }
    function.blocks[entry].body.extend(body);
    for block in function.blocks.ids() {
        if let Terminator::Return(_) = function.blocks[block].terminator {
            tell(function, block, routines.release, mark);
        }
    }
}

/// Adds `value` to `block`, or what takes its place.
fn rewrite(function: &mut Function, routines: &Routines, block: BlockId, value: Value) {
    let is_setjmp =
        |callee| function.constant(callee) == Some(Constant::Symbol(routines.setjmp, 0));
    match function.values[value].op {
        Op::StackAllocate(size) => {
            let (start, mask) = (
                ask(function, block, routines.push, &[size]),
                function.word(!15),
            );
            function.values[value].op = Op::Binary(BinaryOp::And, start, mask);
        }
        Op::StackSave => {
            function.values[value].op = Op::Reinterpret(ask(function, block, routines.mark, &[]));
        }
        Op::StackRestore(mark) => return tell(function, block, routines.release, mark),
        // The functions that `longjmp` leaves have not freed their variables.
        Op::Call(ref call) if is_setjmp(call.callee) => {
            let mark = ask(function, block, routines.mark, &[]);
            function.blocks[block].body.push(value);
            return tell(function, block, routines.release, mark);
        }
        _ => {}
    }
    function.blocks[block].body.push(value);
}

/// Adds a call that gives a word.
fn ask(function: &mut Function, block: BlockId, routine: SymbolId, args: &[Value]) -> Value {
    let result = parameter(function, Ty::Word);
    let call = call(function, routine, args, &[result]);
    function.blocks[block].body.push(call);
    result
}

/// Adds a call that gives nothing.
fn tell(function: &mut Function, block: BlockId, routine: SymbolId, argument: Value) {
    let call = call(function, routine, &[argument], &[]);
    function.blocks[block].body.push(call);
}
