//! Rearranging bytes: the one mechanism behind packing, shuffles, lanes, byte swaps and bit casts.
//!
//! The caller says where each byte of a register comes from. Bytes of earlier arrangements are traced
//! to their origins, so that taking a value apart and putting it together again costs nothing.

use moc_isa::Op as Spu;

use super::builder::Builder;
use crate::ir::legal::{Constant, Op, Ty, Value};

/// Where one byte comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Byte {
    Any,
    Known(u8),
    /// The byte at this position of a register.
    Of(Value, u8),
}

type Arrangement = [Byte; 16];

/// The cheapest way to make an arrangement.
enum Plan {
    Constant,
    Same(Value),
    /// A rotation or shift by bytes, with its immediate.
    Slide(Value, Spu, i32),
    /// `shufb`s of these registers; `None` stands for one that holds the constant bytes.
    Shuffle(Vec<Option<Value>>),
}

/// The control byte with which `shufb` makes `byte` from nothing.
fn generated(byte: u8) -> Option<u8> {
    match byte {
        0x00 => Some(0x80),
        0xff => Some(0xc0),
        0x80 => Some(0xe0),
        _ => None,
    }
}

/// The register that `byte` needs, if it needs one.
fn source(byte: Byte) -> Option<Option<Value>> {
    match byte {
        Byte::Of(value, _) => Some(Some(value)),
        Byte::Known(known) if generated(known).is_none() => Some(None),
        _ => None,
    }
}

impl Plan {
    fn of(bytes: &Arrangement) -> Self {
        let moved = |(to, &byte)| match byte {
            Byte::Of(value, from) => Some((value, i32::from(from) - to)),
            _ => None,
        };
        let Some((value, distance)) = (0..).zip(bytes).find_map(moved) else {
            return Self::Constant;
        };
        let slides = |rotates: bool| {
            (distance..).zip(bytes).all(|(from, &byte)| match byte {
                Byte::Any => true,
                _ if rotates || (0..16).contains(&from) => byte == Byte::Of(value, from as u8 % 16),
                _ => byte == Byte::Known(0),
            })
        };
        match distance {
            0 if slides(true) => Self::Same(value),
            _ if slides(true) => Self::Slide(value, Spu::Rotqbyi, distance & 15),
            1.. if slides(false) => Self::Slide(value, Spu::Shlqbyi, distance),
            _ if slides(false) => Self::Slide(value, Spu::Rotqmbyi, distance),
            _ => {
                let mut sources = Vec::new();
                for source in bytes.iter().filter_map(|&byte| source(byte)) {
                    if !sources.contains(&source) {
                        sources.push(source);
                    }
                }
                Self::Shuffle(sources)
            }
        }
    }

    fn cost(&self) -> usize {
        match self {
            Self::Constant | Self::Same(_) => 0,
            Self::Slide(..) => 1,
            Self::Shuffle(sources) => 2 * (sources.len().max(2) - 1),
        }
    }
}

impl Builder<'_> {
    /// The bytes of a register. Of a word, only the first four mean anything.
    pub fn bytes(&self, value: Value) -> Arrangement {
        match (self.quad_number(value), self.op(value)) {
            (Some(quad), _) => quad.to_be_bytes().map(Byte::Known),
            (_, Op::Constant(Constant::Undefined)) => [Byte::Any; 16],
            (_, &Op::Reinterpret(source)) => self.bytes(source),
            _ => std::array::from_fn(|index| Byte::Of(value, index as u8)),
        }
    }

    /// A word that ends with these bytes, at most 4.
    pub fn word_of(&mut self, bytes: &[Byte]) -> Value {
        self.arrange(Ty::Word, 4 - bytes.len(), bytes)
    }

    /// A quad that starts with these bytes, at most 16.
    pub fn quad_of(&mut self, bytes: &[Byte]) -> Value {
        self.arrange(Ty::Quad, 0, bytes)
    }

    /// A quad that starts with these words.
    pub fn pack(&mut self, words: &[Value]) -> Value {
        let first_four = |&word: &Value| self.bytes(word).into_iter().take(4);
        let bytes: Vec<Byte> = words.iter().flat_map(first_four).collect();
        self.quad_of(&bytes)
    }

    /// One word of a quad, counted from the left.
    pub fn lane(&mut self, quad: Value, index: usize) -> Value {
        self.word_of(&self.bytes(quad)[4 * index..][..4])
    }

    /// A register with `wanted` from the position `start` on.
    pub fn arrange(&mut self, ty: Ty, start: usize, wanted: &[Byte]) -> Value {
        let mut bytes = [Byte::Any; 16];
        bytes[start..][..wanted.len()].copy_from_slice(wanted);
        let mut plan = Plan::of(&bytes);
        loop {
            let traced = bytes.map(|byte| self.trace(byte));
            let other = Plan::of(&traced);
            if traced == bytes || other.cost() > plan.cost() {
                break;
            }
            (bytes, plan) = (traced, other);
        }
        let value = match plan {
            Plan::Constant => return self.constant_of(ty, &bytes),
            Plan::Same(value) => return self.reinterpret(ty, value),
            Plan::Slide(value, op, count) => self.spu_immediate(ty, op, value, count),
            Plan::Shuffle(sources) => self.shuffle(ty, bytes, &sources),
        };
        self.arrangements.insert(value, bytes);
        value
    }

    fn trace(&self, byte: Byte) -> Byte {
        let Byte::Of(value, index) = byte else {
            return byte;
        };
        self.arrangements
            .get(&value)
            .map_or(byte, |bytes| bytes[usize::from(index)])
    }

    /// A constant with the known bytes, and a short period if the others allow that.
    fn constant_of(&mut self, ty: Ty, bytes: &Arrangement) -> Value {
        if bytes.iter().all(|&byte| byte == Byte::Any) {
            return self.undefined(ty);
        }
        let known = |byte: &Byte| match *byte {
            Byte::Known(known) => Some(known),
            _ => None,
        };
        let repeating = |period: usize| -> [u8; 16] {
            let first = |at| bytes[at % period..].iter().step_by(period).find_map(known);
            std::array::from_fn(|at| first(at).unwrap_or(0))
        };
        let agrees =
            |all: &[u8; 16]| (0..16).all(|at| known(&bytes[at]).is_none_or(|k| k == all[at]));
        let filled = [4, 8].into_iter().map(repeating).find(agrees);
        let quad = u128::from_be_bytes(filled.unwrap_or_else(|| repeating(16)));
        match ty {
            Ty::Word => self.word((quad >> 96) as u32),
            Ty::Quad => self.quad(quad),
        }
    }

    /// Combines the sources two at a time, as a balanced tree.
    fn shuffle(&mut self, ty: Ty, mut bytes: Arrangement, sources: &[Option<Value>]) -> Value {
        let (pair, rest) = sources.split_at(sources.len().min(2));
        let control = std::array::from_fn(|at| {
            let side = pair.iter().position(|&own| source(bytes[at]) == Some(own));
            match (bytes[at], side) {
                (Byte::Of(_, from), Some(side)) => Byte::Known(16 * side as u8 + from),
                (Byte::Known(_), Some(side)) => Byte::Known((16 * side + at) as u8),
                (Byte::Known(known), None) => generated(known).map_or(Byte::Any, Byte::Known),
                _ => Byte::Any,
            }
        });
        let [first, second] = [pair[0], pair[pair.len() - 1]]
            .map(|source| source.unwrap_or_else(|| self.constant_of(Ty::Quad, &bytes)));
        let pattern = self.constant_of(Ty::Quad, &control);
        if rest.is_empty() {
            return self.spu(ty, Spu::Shufb, &[first, second, pattern]);
        }
        let merged = self.spu(Ty::Quad, Spu::Shufb, &[first, second, pattern]);
        for at in (0..16).filter(|&at| control[at] != Byte::Any) {
            bytes[at] = Byte::Of(merged, at as u8);
        }
        self.shuffle(ty, bytes, &[rest, &[Some(merged)]].concat())
    }
}
