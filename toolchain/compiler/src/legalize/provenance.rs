//! What each pointer is based on: a `restrict` parameter, a variable, or something unknown.

use crate::ir::Table;
use crate::ir::legal::SymbolId;
use crate::ir::llvm::{Flags, Function, Instruction, Label, Local, Op, Operand};

/// A set of a function's first 64 `restrict` parameters, a bit for each.
pub type Restricts = u64;

/// Where a pointer comes from, if not from a `restrict` parameter. Each variant includes those
/// before it, but no variable includes another.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Root {
    #[default]
    None,
    Global(SymbolId),
    /// An `alloca`, or a plain parameter.
    Local(Local),
    Several,
    /// It was loaded, returned or made from a number, so it may be a copy of any that escaped.
    Unknown,
}

/// All that a pointer may be based on.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Bases {
    pub restricts: Restricts,
    pub root: Root,
}

impl Bases {
    fn from(root: Root) -> Self {
        Self { restricts: 0, root }
    }

    fn or(self, other: Self) -> Self {
        let root = match (self.root, other.root) {
            (root, Root::None) | (Root::None, root) => root,
            (Root::Unknown, _) | (_, Root::Unknown) => Root::Unknown,
            (mine, theirs) if mine == theirs => mine,
            _ => Root::Several,
        };
        let restricts = self.restricts | other.restricts;
        Self { restricts, root }
    }
}

/// The bases of a function's pointers.
#[derive(Default)]
pub struct Provenance {
    bases: Table<Local, Bases>,
    /// The `restrict` parameters of which a copy is stored, passed on or turned into a number.
    escaped: Restricts,
}

impl Provenance {
    /// `order` has the reachable blocks, in reverse postorder.
    pub fn find(function: &Function, order: &[Label]) -> Self {
        let mut this = Self {
            bases: vec![Bases::default(); function.local_count].into(),
            escaped: 0,
        };
        let mut bits = (0..Restricts::BITS).map(|bit| 1 << bit);
        for param in &function.params {
            if let Operand::Local(local) = param.operand.value {
                let is_restrict = param.attributes.flags.contains(Flags::NO_ALIAS);
                this.bases[local] = match is_restrict.then(|| bits.next()).flatten() {
                    Some(restricts) => Bases {
                        restricts,
                        root: Root::None,
                    },
                    None => Bases::from(Root::Local(local)),
                };
            }
        }

        let blocks = || order.iter().map(|&label| &function.blocks[label]);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in blocks() {
                for phi in &block.phis {
                    let incoming = phi.incoming.iter().map(|(_, value)| this.of(value));
                    let bases = incoming.fold(Bases::default(), Bases::or);
                    changed |= this.add(phi.result, bases);
                }
                for instruction in &block.instructions {
                    if let Some(result) = instruction.result {
                        changed |= this.add(result, this.of_result(instruction));
                    }
                }
            }
        }
        for instruction in blocks().flat_map(|block| &block.instructions) {
            let copied = match &instruction.op {
                Op::Load(_) | Op::Compare(..) | Op::ElementAddress(..) | Op::Select(_) => continue,
                Op::Store(value, _) => vec![&value.value],
                op => op.operands(),
            };
            copied
                .into_iter()
                .for_each(|value| this.escaped |= this.of(value).restricts);
        }
        this
    }

    pub fn of(&self, pointer: &Operand) -> Bases {
        match pointer {
            &Operand::Local(local) if !self.bases.is_empty() => self.bases[local],
            &Operand::Global(symbol) => Bases::from(Root::Global(symbol)),
            Operand::Expression(expression) => self.of_result(expression),
            _ => Bases::from(Root::Unknown),
        }
    }

    /// The `restrict` parameters from which a pointer with these bases may be derived.
    pub fn restricts_behind(&self, bases: Bases) -> Restricts {
        bases.restricts
            | if bases.root == Root::Unknown {
                self.escaped
            } else {
                0
            }
    }

    fn of_result(&self, instruction: &Instruction) -> Bases {
        match (&instruction.op, instruction.result) {
            (Op::ElementAddress(_, base, _), _) => self.of(&base.value),
            (Op::Select(operands), _) => {
                self.of(&operands[1].value).or(self.of(&operands[2].value))
            }
            (Op::Allocate(..), Some(local)) => Bases::from(Root::Local(local)),
            _ => Bases::from(Root::Unknown),
        }
    }

    /// Says whether that is news.
    fn add(&mut self, local: Local, bases: Bases) -> bool {
        let old = self.bases[local];
        self.bases[local] = old.or(bases);
        self.bases[local] != old
    }
}
