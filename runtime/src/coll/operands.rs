//! What collectives work on: blocks of data, and the operators that combine them.

use alloc::rc::Rc;

use super::steps::{Outcome, Steps, in_order};
use crate::datatype::{Buffer, Operator, View};
use crate::p2p::{Engine, Stream, Transport};
use crate::types::{Data, Element, Error};

/// A block for each member of a team.
#[derive(Clone, Copy)]
pub struct Blocks<'a>(Layout<'a>);

#[derive(Clone, Copy)]
enum Layout<'a> {
    /// Blocks of one shape, so many bytes apart.
    Strided(View<'a>, isize),
    Listed(&'a [Buffer]),
}

impl<'a> Blocks<'a> {
    /// For a rank that has none, or only empty ones.
    pub const NONE: Self = Self(Layout::Strided(View::EMPTY, 0));

    /// Blocks like the first, one after the other. Its memory extends to one for each member.
    #[inline(always)]
    pub fn even(first: &'a Buffer) -> Self {
        Self(Layout::Strided(first.typed_view(), first.span()))
    }

    /// The same, so many bytes apart.
    #[inline(always)]
    pub fn strided(first: &'a Buffer, stride: usize) -> Self {
        Self(Layout::Strided(first.typed_view(), stride as isize))
    }

    /// The same block for every member.
    #[inline(always)]
    pub fn same(block: &'a Buffer) -> Self {
        Self::repeated(block.view())
    }

    #[inline(always)]
    pub fn listed(blocks: &'a [Buffer]) -> Self {
        Self(Layout::Listed(blocks))
    }

    #[inline(always)]
    pub(super) fn repeated(block: View<'a>) -> Self {
        Self(Layout::Strided(block, 0))
    }

    /// A member's block.
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub(super) fn of(&self, member: u32) -> View<'a> {
        match self.0 {
            Layout::Strided(first, stride) if first.as_array().is_some() => {
                Self::nth(first, stride, member)
            }
            _ => self.flattened(member),
        }
    }

    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    #[cfg_attr(spu, cold)]
    fn flattened(&self, member: u32) -> View<'a> {
        self.typed(member).flattened()
    }

    /// The same as items of its own datatype, for a reduction.
    #[inline(always)]
    pub(super) fn typed(&self, member: u32) -> View<'a> {
        match self.0 {
            Layout::Strided(first, stride) => Self::nth(first, stride, member),
            Layout::Listed(blocks) => blocks[member as usize].typed_view(),
        }
    }

    #[inline(always)]
    fn nth(first: View<'a>, stride: isize, member: u32) -> View<'a> {
        // SAFETY: whoever made the blocks has vouched for one like the first at each stride.
        unsafe {
            first.at(first
                .address()
                .wrapping_offset(stride.wrapping_mul(member as isize)))
        }
    }

    /// The first `count` as one array, if they are that.
    #[inline(always)]
    pub(super) fn as_array(&self, count: u32) -> Option<View<'a>> {
        let Layout::Strided(first, stride) = self.0 else {
            return None;
        };
        let first = first
            .flattened()
            .as_array()
            .filter(|it| it.bytes as isize == stride)?;
        // SAFETY: whoever made the blocks has vouched for them all.
        Some(unsafe {
            View::of(Data {
                bytes: first.bytes * count as usize,
                ..first
            })
        })
    }

    /// The size of each of these and of those, if the call makes them all alike.
    #[inline(always)]
    pub(super) fn common_bytes(&self, those: &Blocks) -> Option<usize> {
        let (Layout::Strided(own, _), Layout::Strided(other, _)) = (self.0, those.0) else {
            return None;
        };
        Some(own.bytes()).filter(|&bytes| bytes == other.bytes())
    }
}

/// An operator of the program's own.
pub trait UserOperator {
    /// `right = left ∘ right`. It is called without the library's lock.
    ///
    /// # Safety
    /// Both hold `count` items of the datatype that the operator was given with.
    unsafe fn combine(&self, left: *mut u8, right: *mut u8, count: usize);
}

/// How a reduction combines two operands.
#[derive(Clone, Copy)]
#[cfg_attr(spu, repr(align(8)))]
pub enum Op<'a> {
    Predefined(Operator),
    /// It is always applied in the order of the ranks, and to whole operands.
    User(&'a Rc<dyn UserOperator>),
}

impl Op<'_> {
    #[inline(always)]
    pub(super) fn is_predefined(self) -> bool {
        matches!(self, Self::Predefined(_))
    }

    /// A buffer as the operator needs it.
    #[inline(always)]
    pub(super) fn view(self, buffer: &Buffer) -> View<'_> {
        self.shape(buffer.typed_view())
    }

    /// The same for a view of a buffer's own items.
    #[inline(always)]
    pub(super) fn shape(self, typed: View<'_>) -> View<'_> {
        if self.is_predefined() {
            typed.flattened()
        } else {
            typed
        }
    }

    /// As [`Steps::combine`], for the left operand, the right one and the result.
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub(super) fn apply(self, engine: &Engine<impl Transport>, views: [View; 3]) -> Outcome {
        let (Self::Predefined(operator), Some(array)) = (self, views[2].as_array()) else {
            #[cfg(spu)]
            core::hint::cold_path();
            return self.apply_in_place(engine, views);
        };
        let (left, right, count) = (views[0].address(), views[1].address(), views[2].count());
        // SAFETY: whoever made the views has vouched for them, and they have one shape.
        unsafe {
            let overflows = engine.is_narrow() && {
                core::hint::cold_path();
                operator.overflows(array.element, [left, right], count)
            };
            operator.combine(array.element, left, right, array.address, count);
            if overflows {
                Err(Error::Overflow)
            } else {
                Ok(())
            }
        }
    }

    /// For operators that can only overwrite their right operand.
    #[inline(never)]
    fn apply_in_place(self, engine: &Engine<impl Transport>, views: [View; 3]) -> Outcome {
        let [left, right, result] = views;
        let room = if result.is(left) { right } else { result };
        engine.copy_view(right, room)?;
        let (count, from, to) = (room.count(), left.address(), room.address());
        match self {
            Self::Predefined(operator) => engine.combine_in_pieces(operator, left, room)?,
            Self::User(_) if count == 0 => {}
            // SAFETY: whoever made the views has vouched for them, and they have one shape.
            Self::User(it) => engine.unlocked(|| unsafe { it.combine(from, to, count) }),
        }
        engine.copy_view(room, result)
    }
}

/// `right = left ∘ right`, for two buffers of one shape.
pub fn reduce_local<T: Transport>(
    engine: &Engine<T>,
    op: Op,
    left: &Buffer,
    right: &Buffer,
) -> Outcome {
    let right = op.view(right);
    match op.apply(engine, [op.view(left), right, right]) {
        // No other rank takes part, so this one's arithmetic holds.
        Err(Error::Overflow) => Ok(()),
        outcome => outcome,
    }
}

/// One rank's part in a reduction. The operand may be the result itself.
#[derive(Clone, Copy)]
pub struct Reduction<'a> {
    pub operand: View<'a>,
    pub result: View<'a>,
    pub op: Op<'a>,
}

impl<'a> Reduction<'a> {
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub fn new(operand: &'a Buffer, result: &'a Buffer, op: Op<'a>) -> Self {
        Self {
            operand: op.view(operand),
            result: op.view(result),
            op,
        }
    }

    /// Combines the operand with another rank's into the result.
    #[inline(always)]
    pub(super) fn combine_with(&self, steps: &mut impl Steps, is_left: bool, other: View) {
        let (left, right) = in_order(self.operand, is_left, other);
        steps.combine(self.op, left, right, self.result);
    }

    /// The result as an array, and the stream that combines another rank's operand into it.
    #[inline(always)]
    pub(super) fn stream(&self, is_left: bool) -> Option<(Data, Stream)> {
        let (Op::Predefined(operator), own) = (self.op, self.operand.address().cast_const()) else {
            return None;
        };
        Some((
            self.result.as_array()?,
            Stream::Operand {
                own,
                operator,
                is_left,
            },
        ))
    }

    /// Its element, if it may be done in parts.
    #[inline(always)]
    pub fn element(&self) -> Option<Element> {
        Some(
            self.operand
                .as_array()
                .filter(|_| self.op.is_predefined())?
                .element,
        )
    }

    /// Up to `bytes` bytes of it from `start` on, if it may be done in parts.
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub fn part(&self, start: usize, bytes: usize) -> Self {
        Self {
            operand: self.operand.part(start, bytes),
            result: self.result.part(start, bytes),
            ..*self
        }
    }
}
