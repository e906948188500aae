//! How a value of each LLVM type is held in registers.

use smallvec::{SmallVec, smallvec};

use super::builder::Builder;
use super::bytes::Byte;
use super::words::Facts;
use crate::ir::legal::{Constant, Ty, Value};
use crate::ir::{Error, Result, Type};

/// The most elements and fields in one value. Each is compiled on its own.
const MOST_MEMBERS: u32 = 4096;

pub type Registers = SmallVec<[Value; 4]>;

/// An LLVM value in registers.
#[derive(Clone, Debug)]
pub struct Held {
    pub ty: Type,
    pub registers: Registers,
}

impl Held {
    pub fn new(ty: &Type, register: Value) -> Self {
        Self {
            ty: ty.clone(),
            registers: smallvec![register],
        }
    }

    pub fn void() -> Self {
        Self {
            ty: Type::Void,
            registers: Registers::new(),
        }
    }

    /// The only register of a value whose type must be `ty`.
    pub fn expect(&self, ty: &Type) -> Result<Value> {
        check_type(ty, &self.ty)?;
        Ok(self.registers[0])
    }
}

pub fn check_type(wanted: &Type, found: &Type) -> Result<()> {
    if wanted == found {
        Ok(())
    } else {
        Err(Error::new(format!(
            "expected a value of type {wanted}, found {found}"
        )))
    }
}

/// The ways in which values are held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// In a word, with arbitrary bits to the left of a narrow integer; an `i1` is a mask.
    Word,
    /// In this many quads, as in memory. The last may end in arbitrary bytes.
    Quads(usize),
    /// A vector of `i1`, in a quad whose lanes have this many bytes, all ones or all zeros.
    Masks(usize),
    /// An integer in this many words, the least significant first.
    Limbs(usize),
    /// Member by member.
    Members,
}

impl Shape {
    pub fn of(ty: &Type) -> Self {
        match ty {
            Type::Int(..=32) | Type::Float => Self::Word,
            Type::Int(128) | Type::Double => Self::Quads(1),
            Type::Int(bits) => Self::Limbs(bits.div_ceil(32) as usize),
            Type::Vector(count @ (2 | 4 | 8 | 16), lane) if **lane == Type::BOOL => {
                Self::Masks(16 / *count as usize)
            }
            Type::Vector(2.., lane) if matches!(lane.bits(), 8 | 16 | 32 | 64) => {
                Self::Quads(ty.bits().div_ceil(128) as usize)
            }
            _ => Self::Members,
        }
    }
}

/// Refuses a type that cannot be held. All other functions here rely on this check.
pub fn check_holdable(ty: &Type) -> Result<()> {
    fn visit(ty: &Type, budget: &mut u32) -> Result<()> {
        let too_large = || Error::unsupported("so large an aggregate or vector as one value");
        *budget = budget.checked_sub(1).ok_or_else(too_large)?;
        match ty {
            Type::Foreign(..) => Err(Error::unsupported(format_args!("the type `{ty}`"))),
            _ => ty
                .members()
                .try_for_each(|(_, member)| visit(member, budget)),
        }
    }
    visit(ty, &mut { MOST_MEMBERS })
}

pub fn register_types(ty: &Type) -> SmallVec<[Ty; 4]> {
    match Shape::of(ty) {
        Shape::Word => smallvec![Ty::Word],
        Shape::Quads(count) => smallvec![Ty::Quad; count],
        Shape::Masks(_) => smallvec![Ty::Quad],
        Shape::Limbs(count) => smallvec![Ty::Word; count],
        Shape::Members => ty
            .members()
            .flat_map(|(_, member)| register_types(member))
            .collect(),
    }
}

/// The bytes that a load or store of `ty` touches.
pub fn stored_size(ty: &Type) -> usize {
    if ty.is_aggregate() {
        ty.size() as usize
    } else {
        ty.bits().div_ceil(8) as usize
    }
}

/// The offsets in memory of the members of `ty`. Vectors have no padding.
pub fn member_offsets(ty: &Type) -> impl Iterator<Item = (usize, &Type)> {
    ty.members()
        .enumerate()
        .map(move |(index, (offset, member))| match ty {
            Type::Vector(..) => (index * stored_size(member), member),
            _ => (offset as usize, member),
        })
}

impl Builder<'_> {
    /// A value of type `ty` whose registers `make` supplies. Its masks must be valid.
    pub fn fill(&mut self, ty: &Type, make: &mut impl FnMut(&mut Self, Ty) -> Value) -> Held {
        let registers: Registers = if Shape::of(ty) == Shape::Members {
            ty.members()
                .flat_map(|(_, member)| self.fill(member, make).registers)
                .collect()
        } else {
            register_types(ty)
                .into_iter()
                .map(|ty| make(self, ty))
                .collect()
        };
        if *ty == Type::BOOL {
            self.assume(registers[0], Facts::MASK);
        }
        Held {
            ty: ty.clone(),
            registers,
        }
    }

    /// The elements of a vector, or the members of an aggregate.
    pub fn members(&mut self, whole: &Held) -> Vec<Held> {
        let members = member_offsets(&whole.ty);
        match Shape::of(&whole.ty) {
            Shape::Quads(_) => {
                let bytes = self.image(whole);
                members
                    .map(|(offset, ty)| self.read_image(ty, &bytes[offset..]))
                    .collect()
            }
            Shape::Masks(width) => {
                let bytes = self.bytes(whole.registers[0]);
                let widen = |lane: &[Byte]| {
                    let mask = self.word_of(&[0, 1, 2, 3].map(|at| lane[at % width]));
                    self.assume(mask, Facts::MASK);
                    Held::new(&Type::BOOL, mask)
                };
                bytes.chunks(width).map(widen).collect()
            }
            _ => {
                let mut rest = whole.registers.iter().copied();
                let take = |(_, ty): (_, &Type)| Held {
                    ty: ty.clone(),
                    registers: rest.by_ref().take(register_types(ty).len()).collect(),
                };
                members.map(take).collect()
            }
        }
    }

    /// The vector or aggregate of these members, if they are the right ones.
    pub fn join(&mut self, ty: &Type, members: &[Held]) -> Result<Held> {
        let is_compound = ty.is_aggregate() || matches!(ty, Type::Vector(..));
        if !is_compound
            || !ty
                .members()
                .map(|(_, ty)| ty)
                .eq(members.iter().map(|held| &held.ty))
        {
            return Err(Error::new(format!(
                "the members do not match the type {ty}"
            )));
        }
        Ok(self.join_unchecked(ty, members))
    }

    pub fn join_unchecked(&mut self, ty: &Type, members: &[Held]) -> Held {
        let bytes: Vec<Byte> = match Shape::of(ty) {
            Shape::Quads(_) => members
                .iter()
                .flat_map(|member| self.image(member))
                .collect(),
            Shape::Masks(width) => {
                let lane = |mask: &Held| self.bytes(mask.registers[0]).into_iter().take(4).cycle();
                members
                    .iter()
                    .flat_map(|mask| lane(mask).take(width))
                    .collect()
            }
            _ => {
                let registers = members.iter().flat_map(|member| member.registers.clone());
                return Held {
                    ty: ty.clone(),
                    registers: registers.collect(),
                };
            }
        };
        self.in_quads(ty, &bytes)
    }

    pub fn zero(&mut self, ty: &Type) -> Held {
        self.fill(ty, &mut |builder, ty| {
            builder.constant(ty, Constant::Word(0))
        })
    }
}
