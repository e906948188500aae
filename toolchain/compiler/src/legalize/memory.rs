//! Loads, stores and short block copies of any size and alignment.
//!
//! Each is cut into pieces that are aligned scalars, or lie at a known place in one quadword, or
//! else straddle two quadwords in a way that only the running program knows. A store rewrites no
//! quadword but those that hold its bytes. An aligned quadword is always one access.

use moc_isa::Op as Spu;

use super::builder::Builder;
use super::bytes::Byte;
use super::shape::{Held, stored_size};
use crate::ir::Type;
use crate::ir::legal::BinaryOp::*;
use crate::ir::legal::{Access, Aliasing, Op, Ty, Value};

/// The most instructions that replace a call of `memcpy` or `memset`, for speed and for size.
const INLINE_BUDGET: [usize; 2] = [40, 10];

/// A place in memory, which is `residue` modulo `modulus`.
#[derive(Clone, Copy)]
pub struct Address {
    base: Value,
    offset: i32,
    /// A power of two, at most 16.
    modulus: usize,
    residue: usize,
    volatile: bool,
    aliasing: Aliasing,
}

impl Address {
    pub fn with(self, aliasing: Aliasing) -> Self {
        Self { aliasing, ..self }
    }

    pub fn plus(self, bytes: i32) -> Self {
        let residue = self.residue.wrapping_add_signed(bytes as isize) % self.modulus;
        Self {
            offset: self.offset.wrapping_add(bytes),
            residue,
            ..self
        }
    }

    fn align(self) -> usize {
        1 << (self.residue | self.modulus).trailing_zeros()
    }

    fn position(self) -> Option<usize> {
        (self.modulus == 16).then_some(self.residue)
    }

    /// Whether `size` bytes here are a scalar or quadword with its natural alignment.
    fn is_natural(self, size: usize) -> bool {
        size.is_power_of_two() && size <= self.align()
    }

    /// The start and size of each piece of the next `length` bytes.
    fn pieces(self, length: usize) -> impl Iterator<Item = (Address, usize)> {
        let mut done = 0;
        std::iter::from_fn(move || {
            let (at, rest) = (self.plus(done as i32), length - done);
            let size = match at.position() {
                _ if rest == 0 => return None,
                Some(position) => rest.min(16 - position),
                None if rest <= 2 * at.align() => at.align().min(1 << rest.ilog2()),
                None => rest.min(16),
            };
            done += size;
            Some((at, size))
        })
    }

    /// Roughly how many instructions load, and how many store, `length` bytes.
    fn costs(self, length: usize) -> [usize; 2] {
        let cost = |(at, size): (Address, usize)| match (at.position(), at.is_natural(size)) {
            (Some(_), _) if size == 16 => [1, 1],
            (Some(_), _) | (_, true) => [2, 4],
            (None, false) => [6, 11],
        };
        self.pieces(length)
            .map(cost)
            .fold([0, 0], |[a, b], [c, d]| [a + c, b + d])
    }

    fn access(self, size: usize) -> Access {
        Access {
            base: self.base,
            offset: self.offset,
            size: size as u8,
            position: self.position().map(|position| position as u8),
            owns_quadword: false,
            volatile: self.volatile,
            aliasing: self.aliasing,
        }
    }
}

impl Builder<'_> {
    /// Where `pointer` points, given that it is a multiple of `align`.
    pub fn address(&self, pointer: Value, align: u32, volatile: bool) -> Address {
        let (base, offset) = self.split(Add, pointer).unwrap_or((pointer, 0));
        let (modulus, residue) = match (self.object_at(base), self.number(base)) {
            (Some((extent, start)), _) => (extent.align.min(16), start as u32),
            (_, Some(number)) => (16, number),
            _ => (1 << self.facts[base].zeros.trailing_ones().min(4), 0),
        };
        let (modulus, residue) = match align.min(16) {
            promised if promised > modulus => (promised, 0),
            _ => (modulus, residue.wrapping_add(offset) % modulus),
        };
        Address {
            base,
            offset: offset as i32,
            modulus: modulus as usize,
            residue: residue as usize,
            volatile,
            aliasing: Aliasing::UNKNOWN,
        }
    }

    pub fn load(&mut self, address: Address, ty: &Type) -> Held {
        let image = self.load_image(address, stored_size(ty));
        self.read_image(ty, &image)
    }

    pub fn store(&mut self, address: Address, value: &Held) {
        let image = self.image(value);
        self.store_image(address, &image);
    }

    pub fn load_image(&mut self, address: Address, length: usize) -> Vec<Byte> {
        let mut image = Vec::with_capacity(length);
        for (at, size) in address.pieces(length) {
            let (register, start) = match at.position() {
                _ if at.is_natural(size) && size <= 4 => {
                    (self.emit(Ty::Word, Op::Load(at.access(size))), 4 - size)
                }
                _ if at.is_natural(size) => (self.emit(Ty::Quad, Op::Load(at.access(size))), 0),
                Some(position) => (self.load_quadword(at.plus(-(position as i32))), position),
                None => (self.load_straddling(at), 0),
            };
            image.extend(&self.bytes(register)[start..][..size]);
        }
        image
    }

    pub fn store_image(&mut self, address: Address, mut image: &[Byte]) {
        for (at, size) in address.pieces(image.len()) {
            let bytes;
            (bytes, image) = image.split_at(size);
            let owns_quadword = at.position() == Some(0) && self.reaches_padding(at, size);
            match at.position() {
                _ if bytes.iter().all(|&byte| byte == Byte::Any) && !at.volatile => {}
                _ if at.is_natural(size) => {
                    let value = if size <= 4 {
                        self.word_of(bytes)
                    } else {
                        self.quad_of(bytes)
                    };
                    self.emit(
                        None,
                        Op::Store(
                            Access {
                                owns_quadword,
                                ..at.access(size)
                            },
                            value,
                        ),
                    );
                }
                Some(position) => {
                    let new = self.arrange(Ty::Quad, position, bytes);
                    let mask = if owns_quadword {
                        u128::MAX
                    } else {
                        leading_bytes(size) >> (8 * position)
                    };
                    let mask = self.quad(mask);
                    self.store_masked([(at.plus(-(position as i32)), mask)], new);
                }
                None => self.store_straddling(at, bytes),
            }
        }
    }

    /// Whether `size` bytes at `address` are the last of an object that is padded to a quadword.
    fn reaches_padding(&self, address: Address, size: usize) -> bool {
        self.object_at(address.base).is_some_and(|(extent, start)| {
            let end = i64::from(start) + i64::from(address.offset) + size as i64;
            extent.padded_from.map(i64::from) == Some(end)
        })
    }

    fn load_quadword(&mut self, address: Address) -> Value {
        self.emit(Ty::Quad, Op::Load(address.access(16)))
    }

    /// Stores the bytes of `new` that a mask selects, in each of some quadwords.
    fn store_masked<const N: usize>(&mut self, mut parts: [(Address, Value); N], new: Value) {
        for (address, _) in &mut parts {
            address.aliasing.rewrites = true;
        }
        let old = parts.map(|(address, _)| self.load_quadword(address));
        for ((address, mask), old) in parts.into_iter().zip(old) {
            let merged = self.select(mask, new, old);
            self.emit(None, Op::Store(address.access(16), merged));
        }
    }

    /// `address` modulo 16. Pieces a quadword apart get the same operations, which are then shared.
    fn position_at_run_time(&mut self, address: Address) -> Value {
        let sum = self.with(Add, address.base, address.offset as u32 % 16);
        self.with(And, sum, 15)
    }

    fn load_straddling(&mut self, address: Address) -> Value {
        let position = self.position_at_run_time(address);
        let first = self.load_quadword(address);
        let second = self.load_quadword(address.plus(16));
        let head = self.apply(Spu::Shlqby, [first, position]);
        let back = self.with(Sub, position, 16);
        let tail = self.apply(Spu::Rotqmby, [second, back]);
        self.binary(Or, head, tail)
    }

    fn store_straddling(&mut self, address: Address, bytes: &[Byte]) {
        let (value, position) = (self.quad_of(bytes), self.position_at_run_time(address));
        let (mask, sixteen) = (self.quad(leading_bytes(bytes.len())), self.word(16));
        let (back, rest) = (self.negate(position), self.binary(Sub, sixteen, position));
        let rotated = self.apply(Spu::Rotqby, [value, back]);
        let head = self.apply(Spu::Rotqmby, [mask, back]);
        let tail = self.apply(Spu::Shlqby, [mask, rest]);
        // If both are one quadword, the tail is empty, and so the head must be stored last.
        self.store_masked(
            [
                (address.plus(bytes.len() as i32 - 1), tail),
                (address, head),
            ],
            rotated,
        );
    }

    /// `length`, if it is a number of bytes that can be written without a call.
    fn inline_length(&self, to: Address, from: Option<Address>, length: Value) -> Option<usize> {
        let budget = INLINE_BUDGET[usize::from(!self.wants_speed())];
        let length = self
            .number(length)
            .filter(|&length| length as usize <= 16 * budget)? as usize;
        let loads = from.map_or(0, |from| from.costs(length)[0]);
        (loads + to.costs(length)[1] <= budget).then_some(length)
    }

    /// Copies a block if it is short, and says whether it was. The blocks may overlap.
    pub fn copy_inline(&mut self, to: Address, from: Address, length: Value) -> bool {
        let Some(length) = self.inline_length(to, Some(from), length) else {
            return false;
        };
        let image = self.load_image(from, length);
        self.store_image(to, &image);
        true
    }

    /// Fills a block with the low byte of a word if it is short, and says whether it was.
    pub fn fill_inline(&mut self, to: Address, word: Value, length: Value) -> bool {
        let Some(length) = self.inline_length(to, None, length) else {
            return false;
        };
        self.store_image(to, &vec![self.bytes(word)[3]; length]);
        true
    }
}

/// All ones in the first `count` bytes of a quadword.
fn leading_bytes(count: usize) -> u128 {
    !u128::MAX.unbounded_shr(8 * count as u32)
}
