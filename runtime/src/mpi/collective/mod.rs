//! Collectives. Each body checks what this rank uses, describes the collective to `coll`, and hands
//! that to a [`Form`](form::Form), which runs it, starts it or keeps it.

pub mod buffers;
pub mod form;
mod movement;
pub mod reductions;
