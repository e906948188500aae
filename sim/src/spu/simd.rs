//! The few operations on quadwords from which the common instructions are composed.
//!
//! A [`Host`](super::host::Host) performs them, and the translator writes machine code that will.
//! So one definition of an instruction, in terms of [`Vector`], serves both.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use super::quad::Quad;

/// The size of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Byte,
    Half,
    Word,
}

/// An operation on each pair of lanes. Those without a width are on words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanewise {
    And,
    /// The second with the bits of the first cleared.
    Clear,
    Or,
    Xor,
    Add(Width),
    Subtract(Width),
    /// The low word of the product.
    Multiply,
    /// Shifts take any count, and one of 32 or more shifts everything out.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    /// Compares give a lane of ones or of zeros.
    Equal(Width),
    GreaterSigned(Width),
}

/// A movement of a whole quadword by a count of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slide {
    /// To the left, by the count modulo 16.
    Rotate,
    /// Shifts are by the count modulo 32.
    Left,
    Right,
}

/// Whatever can do these operations, now or later.
pub trait Simd: Copy {
    /// A quadword, or the place where one will be.
    type Value: Copy;

    fn constant(self, value: Quad) -> Self::Value;

    fn lanewise(self, op: Lanewise, x: Self::Value, y: Self::Value) -> Self::Value;

    /// `x` moved by as many bytes as the preferred slot of `count` says.
    fn slide(self, way: Slide, x: Self::Value, count: Self::Value) -> Self::Value;

    /// The entry that the preferred slot of `index` selects, modulo 16.
    fn look_up(self, table: &[Quad; 16], index: Self::Value) -> Self::Value;

    /// The preferred slot of `x`, in every word.
    fn broadcast(self, x: Self::Value) -> Self::Value;

    /// `shufb`
    fn shuffle(self, a: Self::Value, b: Self::Value, control: Self::Value) -> Self::Value;

    #[inline(always)]
    fn vector(self, operand: impl Operand<Self>) -> Vector<Self> {
        Vector::new(self, operand.value(self))
    }
}

/// A quadword that `S` computes with.
#[derive(Clone, Copy)]
pub struct Vector<S: Simd> {
    simd: S,
    pub value: S::Value,
}

/// A vector, a constant quadword, or a number that stands for four such words.
pub trait Operand<S: Simd>: Copy {
    fn value(self, simd: S) -> S::Value;
}

impl<S: Simd> Operand<S> for Vector<S> {
    #[inline(always)]
    fn value(self, _: S) -> S::Value {
        self.value
    }
}

impl<S: Simd> Operand<S> for Quad {
    #[inline(always)]
    fn value(self, simd: S) -> S::Value {
        simd.constant(self)
    }
}

impl<S: Simd> Operand<S> for u32 {
    #[inline(always)]
    fn value(self, simd: S) -> S::Value {
        simd.constant(Quad::splat(self))
    }
}

/// Defines a method of [`Vector`] for each of these operations.
macro_rules! lanewise {
    ($($method:ident($($width:ident)?) = $op:ident;)*) => {$(
        #[inline(always)]
        pub fn $method(self, $($width: Width,)? other: impl Operand<S>) -> Self {
            self.lanewise(Lanewise::$op$(($width))?, other)
        }
    )*};
}

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub fn new(simd: S, value: S::Value) -> Self {
        Vector { simd, value }
    }

    #[inline(always)]
    fn lanewise(self, op: Lanewise, other: impl Operand<S>) -> Self {
        let Vector { simd, value } = self;
        Vector::new(simd, simd.lanewise(op, value, other.value(simd)))
    }

    lanewise! {
        plus(width) = Add;
        minus(width) = Subtract;
        times() = Multiply;
        shift_left() = ShiftLeft;
        shift_right() = ShiftRight;
        shift_right_signed() = ShiftRightSigned;
        equal(width) = Equal;
        greater(width) = GreaterSigned;
    }

    #[inline(always)]
    pub fn subtracted_from(self, width: Width, other: impl Operand<S>) -> Self {
        self.simd.vector(other).minus(width, self)
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        self.subtracted_from(Width::Word, 0)
    }

    /// `self & !bits`
    #[inline(always)]
    pub fn without(self, bits: Self) -> Self {
        bits.lanewise(Lanewise::Clear, self)
    }

    #[inline(always)]
    pub fn greater_unsigned(self, width: Width, other: impl Operand<S>) -> Self {
        let signs: u32 = match width {
            Width::Byte => 0x8080_8080,
            Width::Half => 0x8000_8000,
            Width::Word => 0x8000_0000,
        };
        (self ^ signs).greater(width, self.simd.vector(other) ^ signs)
    }

    /// See [`Simd::slide`].
    #[inline(always)]
    pub fn slide(self, way: Slide, count: impl Operand<S>) -> Self {
        let Vector { simd, value } = self;
        Vector::new(simd, simd.slide(way, value, count.value(simd)))
    }

    /// See [`Simd::look_up`].
    #[inline(always)]
    pub fn select_from(self, table: &[Quad; 16]) -> Self {
        Vector::new(self.simd, self.simd.look_up(table, self.value))
    }

    /// See [`Simd::broadcast`].
    #[inline(always)]
    pub fn broadcast(self) -> Self {
        Vector::new(self.simd, self.simd.broadcast(self.value))
    }

    /// See [`Simd::shuffle`].
    #[inline(always)]
    pub fn shuffle(self, other: Self, control: Self) -> Self {
        let Vector { simd, value } = self;
        Vector::new(simd, simd.shuffle(value, other.value, control.value))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident = $op:ident;)*) => {$(
        impl<S: Simd, O: Operand<S>> $operator<O> for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: O) -> Self {
                self.lanewise(Lanewise::$op, other)
            }
        }
    )*};
}

operators! {
    BitAnd bitand = And;
    BitOr bitor = Or;
    BitXor bitxor = Xor;
}

impl<S: Simd> Not for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ u32::MAX
    }
}
