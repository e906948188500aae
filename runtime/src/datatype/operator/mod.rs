//! The predefined reduction operators.

#[cfg(not(spu))]
mod host;

#[cfg(not(spu))]
use host::combine;

use crate::types::Element;

#[cfg(spu)]
unsafe extern "Rust" {
    /// The kernel has it, since it is made of the SPU's own instructions.
    #[link_name = "__moc_combine"]
    fn combine(operator: Operator, element: Element, arrays: Arrays);
}

/// How a reduction combines two values. All of these commute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(usize)]
pub enum Operator {
    Sum = 1,
    Product,
    Min,
    Max,
    BitAnd,
    BitOr,
    BitXor,
    LogicalAnd,
    LogicalOr,
    LogicalXor,
    MinLocation,
    MaxLocation,
}

impl Operator {
    /// The operator for which `as usize` gives this number.
    pub fn from_number(number: usize) -> Option<Self> {
        use Operator::*;
        [
            Sum,
            Product,
            Min,
            Max,
            BitAnd,
            BitOr,
            BitXor,
            LogicalAnd,
            LogicalOr,
            LogicalXor,
            MinLocation,
            MaxLocation,
        ]
        .into_iter()
        .find(|&it| it as usize == number)
    }

    /// Sets `result[i] = left[i] ∘ right[i]` for `count` elements.
    ///
    /// The caller has checked that the operator applies to the element; if it does not, the
    /// result's values mean nothing.
    ///
    /// # Safety
    ///
    /// All three hold `count` elements, which on an SPE are aligned as C aligns them. `result` is
    /// the same as an operand or does not overlap it.
    pub unsafe fn combine(
        self,
        element: Element,
        left: *const u8,
        right: *const u8,
        result: *mut u8,
        count: usize,
    ) {
        let arrays = Arrays {
            left,
            right,
            result,
            count,
        };
        // SAFETY: as the caller promises.
        unsafe { combine(self, element, arrays) }
    }

    /// Whether a result would not fit an SPE's type, where a host has a wider one.
    ///
    /// # Safety
    /// Both hold `count` elements as an SPE holds them.
    #[cold]
    #[inline(never)]
    pub unsafe fn overflows(
        self,
        element: Element,
        [left, right]: [*const u8; 2],
        count: usize,
    ) -> bool {
        use Element::{Aint, ComplexLongDouble, Long, LongDouble, UnsignedLong};
        matches!(self, Self::Sum | Self::Product)
            && matches!(element, Long | Aint | UnsignedLong | LongDouble | ComplexLongDouble)
            // SAFETY: as the caller promises, and the offset is within both arrays.
            && (0..count).map(|it| it * element.size()).any(|at| unsafe { self.overflows_once(element, left.add(at), right.add(at)) })
    }

    /// A word is combined again as a doubleword, and a real overflows if its result is infinite.
    #[cold]
    #[inline(never)]
    unsafe fn overflows_once(self, element: Element, left: *const u8, right: *const u8) -> bool {
        let (size, mut result) = (element.size(), [0_i64; 2]);
        let to = result.as_mut_ptr().cast();
        // SAFETY: the caller vouches for one element of each, and the result has room for any.
        unsafe {
            if size == size_of::<u32>() {
                let widen = |word: u32| match element {
                    Element::UnsignedLong => i64::from(word),
                    _ => i64::from(word.cast_signed()),
                };
                let operands = [widen(*left.cast()), widen(*right.cast())];
                self.combine(
                    Element::I64,
                    operands.as_ptr().cast(),
                    operands[1..].as_ptr().cast(),
                    to,
                    1,
                );
                return result[0] != widen(result[0] as u32);
            }
            self.combine(element, left, right, to, 1);
            let is_finite = |at: *const u8| {
                (*at.cast::<f64>()).is_finite() & (*at.add(size - 8).cast::<f64>()).is_finite()
            };
            !is_finite(to) && is_finite(left) && is_finite(right)
        }
    }
}

/// The arguments of [`Operator::combine`].
#[derive(Clone, Copy)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Arrays {
    pub left: *const u8,
    pub right: *const u8,
    pub result: *mut u8,
    pub count: usize,
}
