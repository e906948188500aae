//! Loads and stores.
//!
//! Memory is reached by quadwords only. A scalar is loaded by rotating its quadword, and stored by
//! loading that, inserting the scalar, and storing it back. To do so seldom, the selector remembers
//! the quadwords that it has in registers, and holds back stores to a known position until
//! something could see them, so that neighbours share one load and one store. It goes by addresses
//! alone; what the program says about aliasing is passed on to the scheduler.

use moc_isa::{Immediate, Op as Spu};
use smallvec::SmallVec;

use super::Selector;
use super::merge::{Piece, insertion_control};
use crate::codegen::alias::{Object, Origin, Place};
use crate::codegen::mir::{Address, Effect, Imm, Reg};
use crate::ir::legal::{Access, Aliasing, BinaryOp, Op, Value};

/// How many quadwords are remembered. Each may occupy a register.
const CACHE_SIZE: usize = 12;
/// How far `lqd` and `stqd` reach from their register, either way.
const REACH: i32 = 0x2000;

/// A quadword that has been loaded or stored lately.
#[derive(Clone)]
struct Line {
    place: Place,
    /// One access to it, from which its address is made.
    access: Access,
    /// What holds for all the accesses to it so far.
    aliasing: Aliasing,
    /// The result of the instruction that loaded it.
    loaded: Option<Reg>,
    /// Its value before `pieces`, if that is in a register.
    contents: Option<Reg>,
    /// Stores that are not yet part of `contents`, oldest first.
    pieces: SmallVec<[Piece; 2]>,
    /// Memory is behind. No other line can overlap one that is dirty.
    dirty: bool,
}

/// The quadwords that have been loaded or stored lately, oldest first.
#[derive(Clone, Default)]
pub struct Cache(Vec<Line>);

impl Selector<'_> {
    pub(super) fn load(&mut self, access: &Access) -> Reg {
        let mut line = self.take_line(access, false);
        let size = access.size;
        let last_stored = access.position.and_then(|position| {
            let mut pieces = line.pieces.iter().rev();
            pieces.find(|piece| piece.overlaps(position, size)).copied()
        });
        let result = match last_stored {
            Some(piece) if (Some(piece.position), piece.size) == (access.position, size) => {
                self.reg(piece.value)
            }
            _ => {
                let quad = match (line.contents, last_stored, access.position) {
                    (Some(contents), None, Some(_)) => contents,
                    _ => self.contents(&mut line),
                };
                self.extract(quad, access)
            }
        };
        self.keep_line(line);
        result
    }

    pub(super) fn store(&mut self, access: &Access, value: Value) {
        let mut line = self.take_line(access, true);
        let others = &mut self.cache.0;
        others.retain(|other| !other.place.may_overlap(&line.place));
        line.dirty = true;
        match (access.size, access.position) {
            (16, _) => {
                line.contents = Some(self.reg(value));
                line.pieces.clear();
            }
            (size, Some(position)) => {
                if access.owns_quadword {
                    line.contents = None;
                    line.pieces.clear();
                }
                line.pieces.push(Piece {
                    position,
                    size,
                    value,
                    owns_quadword: access.owns_quadword,
                });
            }
            (size, None) => {
                let (base, offset) = self.low_bits(access);
                let control = self.spu_imm(insertion_control(size), base, offset);
                let sources = [self.reg(value), self.contents(&mut line), control];
                line.contents = Some(self.spu(Spu::Shufb, &sources));
            }
        }
        self.keep_line(line);
    }

    /// Performs the stores that have been held back.
    pub(super) fn write_back(&mut self) {
        self.clean_where(|_| true);
    }

    /// Performs the stores that have been held back, and assumes nothing more about memory.
    pub(super) fn forget_memory(&mut self) {
        self.write_back();
        self.cache.0.clear();
    }

    /// Takes the line for `access` out of the cache, after the stores that it might depend on.
    fn take_line(&mut self, access: &Access, stores: bool) -> Line {
        let place = self.globals.place(self.source, access);
        if access.volatile {
            self.forget_memory();
        }
        let lines = &mut self.cache.0;
        let found = lines.iter().position(|line| line.place.is_same(&place));
        let found = found.map(|index| lines.remove(index));
        self.clean_where(|line| line.place.may_overlap(&place));
        let mut line = found.unwrap_or(Line {
            place,
            access: *access,
            aliasing: access.aliasing,
            loaded: None,
            contents: None,
            pieces: SmallVec::new(),
            dirty: false,
        });
        line.aliasing = line.aliasing.and(access.aliasing);
        line.aliasing.rewrites |= stores && access.size < 16;
        if let Some(served) = line.loaded.and_then(|reg| self.loads.get_mut(&reg)) {
            *served = served.and(line.aliasing);
        }
        line
    }

    /// Gives each load what holds for all the accesses that it has come to serve.
    pub(super) fn describe_loads(&mut self) {
        for inst in (self.function.blocks.values_mut()).flat_map(|block| &mut block.body) {
            if let Effect::Load(place) = &mut inst.effect
                && let Some(&aliasing) = self.loads.get(&inst.results[0])
            {
                *place = self.globals.refine(self.source, *place, aliasing);
            }
        }
    }

    fn keep_line(&mut self, mut line: Line) {
        if line.place.volatile || !self.optimises() {
            return self.clean(&mut line);
        }
        if self.cache.0.len() == CACHE_SIZE {
            let mut oldest = self.cache.0.remove(0);
            self.clean(&mut oldest);
        }
        self.cache.0.push(line);
    }

    fn clean_where(&mut self, wanted: impl Fn(&Line) -> bool) {
        let mut cache = std::mem::take(&mut self.cache);
        for line in cache.0.iter_mut().filter(|line| wanted(line)) {
            self.clean(line);
        }
        self.cache = cache;
    }

    fn clean(&mut self, line: &mut Line) {
        if std::mem::take(&mut line.dirty) {
            let contents = self.contents(line);
            let store = self.address(line).store(contents);
            let place = self.globals.refine(self.source, line.place, line.aliasing);
            self.body.push(store.with_effect(Effect::Store(place)));
        }
    }

    /// The quadword as the program would see it now.
    fn contents(&mut self, line: &mut Line) -> Reg {
        let pieces = std::mem::take(&mut line.pieces);
        let contents = self.merge(&pieces, |selector| {
            line.contents.unwrap_or_else(|| {
                let effect = match line.place.object {
                    Object::ReadOnly(_) if !line.place.volatile => Effect::Pure,
                    _ => Effect::Load(line.place),
                };
                let load = selector.address(line).load();
                let result = selector.define(load.with_effect(effect));
                selector.loads.insert(result, line.aliasing);
                *line.loaded.insert(result)
            })
        });
        *line.contents.insert(contents)
    }

    /// Brings the bytes of `access` from their quadword to where a register holds such a scalar.
    fn extract(&mut self, quad: Reg, access: &Access) -> Reg {
        let lead = i32::from(access.size.min(4)) - 4;
        match access.position {
            _ if access.size == 16 => quad,
            Some(position) => self.rotate(quad, i32::from(position) + lead),
            None => {
                let (base, offset) = self.low_bits(access);
                let count = self.add_if_nonzero(base, (offset + lead) & 15);
                self.spu(Spu::Rotqby, &[quad, count])
            }
        }
    }

    /// A register, and a number below 16, whose sum is the address of `access` modulo 16.
    fn low_bits(&mut self, access: &Access) -> (Reg, i32) {
        let (base, offset) = match *self.op(access.base) {
            Op::Binary(BinaryOp::Add, a, b) => match [a, b].map(|v| self.position_of(v)) {
                [_, Some(position)] => (a, position),
                [Some(position), _] => (b, position),
                _ => (access.base, 0),
            },
            _ => (access.base, 0),
        };
        (self.reg(base), offset.wrapping_add(access.offset) & 15)
    }

    /// The constant `value` modulo 16, if that is known before linking.
    fn position_of(&self, value: Value) -> Option<i32> {
        self.globals.position(self.source.constant(value)?)
    }

    fn address(&mut self, line: &Line) -> Address {
        let Access { base, position, .. } = line.access;
        // Any byte of the quadword will do, so a known position lets the offset be rounded.
        let round = |offset: i32| match position {
            Some(_) => offset.wrapping_add(15) & !15,
            None => offset,
        };
        let offset = line.place.offset;
        match line.place.origin {
            Origin::Symbol(symbol) if (0..0x4000).contains(&offset) => {
                Address::Absolute(Imm::Symbol(symbol, offset))
            }
            Origin::Symbol(symbol) => {
                let base = self.address_of(symbol, 0);
                self.address_from(base, round(offset))
            }
            Origin::Slot(slot) => {
                let offset = self.slots[slot].wrapping_add(offset) & !15;
                self.address_from(self.function.frame.base(), offset)
            }
            _ => match *self.op(base) {
                Op::Binary(BinaryOp::Add, a, b)
                    if round(offset) == 0 && self.indexes(line, a, b) =>
                {
                    Address::Indexed(self.reg(a), self.reg(b))
                }
                _ => {
                    let base = self.reg(base);
                    self.address_from(base, round(offset))
                }
            },
        }
    }

    /// Whether an access to `a + b` can do without that sum.
    fn indexes(&self, line: &Line, a: Value, b: Value) -> bool {
        let aligned = line.access.position.is_some() || line.access.size == 16;
        let has_fixed_part = self.position_of(a).or(self.position_of(b)).is_some();
        (aligned || has_fixed_part) && self.source.number(b).is_none()
    }

    /// The quadword that holds the byte at `base + offset`.
    pub(super) fn address_from(&mut self, base: Reg, offset: i32) -> Address {
        if Immediate::Quadwords.fits(offset & !15) {
            Address::Displaced(self.add_if_nonzero(base, offset & 15), offset & !15)
        } else {
            // One far access takes its offset in a register. Several near each other share a sum.
            let anchor = offset.wrapping_add(REACH) & -(2 * REACH);
            if base.is_virtual() && !self.anchors.insert((base, anchor)) {
                let near = self.add_number(base, anchor);
                return self.address_from(near, offset.wrapping_sub(anchor));
            }
            Address::Indexed(base, self.word(offset as u32))
        }
    }

    fn add_if_nonzero(&mut self, reg: Reg, number: i32) -> Reg {
        match number {
            0 => reg,
            _ => self.add_number(reg, number),
        }
    }
}
