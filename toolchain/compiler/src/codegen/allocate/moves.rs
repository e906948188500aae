//! Moves between homes, one at a time or many at once.

use std::collections::HashMap;

use super::Home;
use super::live::Lives;
use crate::codegen::abi::{CYCLE_SCRATCH, OPERAND_SCRATCH};
use crate::codegen::mir::Reg;
use crate::codegen::writer::Writer;

/// `to = from`.
#[derive(Clone, Copy)]
pub struct Move {
    pub to: Home,
    pub from: Home,
}

impl Move {
    /// Whether it needs an instruction.
    pub fn is_needed(&self) -> bool {
        self.to != self.from && !matches!(self.to, Home::Remade(_))
    }
}

/// Puts the value at `from` in the register `to`.
pub fn fetch(out: &mut Writer, lives: &Lives, to: Reg, from: Home) {
    match from {
        Home::Register(from) => out.copy(to, from),
        Home::Frame(offset) => out.reload(to, offset),
        Home::Remade(reg) => {
            if let Some(constant) = &lives.of[reg].constant {
                out.push(constant.clone().defining(to));
            }
        }
    }
}

fn perform(out: &mut Writer, lives: &Lives, Move { to, from }: Move) {
    match (to, from) {
        (Home::Register(to), _) => fetch(out, lives, to, from),
        (Home::Frame(offset), Home::Register(from)) => out.spill(from, offset),
        (Home::Frame(offset), _) => {
            fetch(out, lives, OPERAND_SCRATCH[0], from);
            out.spill(OPERAND_SCRATCH[0], offset);
        }
        (Home::Remade(_), _) => {}
    }
}

/// Performs `moves`, whose destinations differ, as if all at once.
pub fn perform_all(out: &mut Writer, lives: &Lives, mut moves: Vec<Move>) {
    moves.retain(Move::is_needed);
    let writers: HashMap<Home, usize> = (moves.iter().map(|step| step.to)).zip(0..).collect();
    // How many of the remaining moves read each move's destination.
    let mut readers = vec![0; moves.len()];
    for step in &moves {
        writers.get(&step.from).inspect(|&&at| readers[at] += 1);
    }
    let mut done = vec![false; moves.len()];

    // A move is safe once nothing reads its destination, and may make the writer of its source safe.
    for start in 0..moves.len() {
        let mut next = Some(start);
        while let Some(at) = next.filter(|&at| !done[at] && readers[at] == 0) {
            perform(out, lives, moves[at]);
            done[at] = true;
            next = writers.get(&moves[at].from).copied();
            next.inspect(|&writer| readers[writer] -= 1);
        }
    }
    // What remains are cycles.
    for start in 0..moves.len() {
        if done[start] {
            continue;
        }
        fetch(out, lives, CYCLE_SCRATCH, moves[start].to);
        let mut at = start;
        while !std::mem::replace(&mut done[at], true) {
            let Move { to, mut from } = moves[at];
            at = writers[&from];
            if at == start {
                from = Home::Register(CYCLE_SCRATCH);
            }
            perform(out, lives, Move { to, from });
        }
    }
}
