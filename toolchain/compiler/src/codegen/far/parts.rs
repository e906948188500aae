//! Cutting a long function into parts, each of which can be an overlay.
//!
//! A branch to another part goes to a *veneer* at the end of its own, which has the kernel load that
//! part and go on there. The kernel may use the scratch registers and the stack below the frame, so
//! a part ends only before a block or after a call.

use crate::codegen::abi;
use crate::codegen::layout::Line;
use crate::codegen::mir::{Function, Opcode};

/// A function with more instructions than this before they are laid out is cut,
const LONGEST_WHOLE: usize = 10_000;
/// into parts of about so many.
const PART: usize = 4096;

pub fn is_long(function: &Function) -> bool {
    function
        .blocks
        .values()
        .map(|it| it.body.len() + 1)
        .sum::<usize>()
        > LONGEST_WHOLE
}

pub fn cut(lines: &[Line]) -> Vec<&[Line]> {
    let mut length = 0;
    let goes_on = |line: &Line, next: &Line| {
        length += usize::from(line.inst.class().is_some());
        let may_end = next.inst.opcode == Opcode::Label
            || line.is_call() && line.inst.results[..] == [abi::LINK];
        // Pairs stay aligned.
        let ends = may_end && length >= PART && length.is_multiple_of(2);
        length *= usize::from(!ends);
        !ends
    };
    lines.chunk_by(goes_on).collect()
}
