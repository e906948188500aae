//! The predefined reduction operators, on the vector unit.
//!
//! Every program that reduces links all of these loops. So operators and types share a loop wherever
//! masks can tell them apart: a minimum, say, is the maximum of numbers with their bits flipped.

use core::hint::cold_path;
use core::mem::MaybeUninit;

use moc_runtime::datatype::{Arrays, Operator};
use moc_runtime::types::Element;

use crate::libc::memory::{load_unaligned, store_unaligned};
use crate::spu::*;

const QUAD: usize = size_of::<Quad>();
/// The loops take whole blocks.
const BLOCK: usize = 8 * QUAD;
/// How much of an array that is not aligned is copied at a time.
const STAGED_QUADS: usize = 32;

const SIGN: u32 = 1 << 31;

/// Shuffles of words. Those of the second operand are 4 to 7.
const fn words(picks: [u32; 4]) -> Quad {
    const fn bytes(word: u32) -> u32 {
        0x0001_0203 + 0x0404_0404 * word
    }
    Quad::from_words([
        bytes(picks[0]),
        bytes(picks[1]),
        bytes(picks[2]),
        bytes(picks[3]),
    ])
}

const EVEN_WORDS: Quad = words([0, 0, 2, 2]);
const ODD_WORDS: Quad = words([1, 1, 3, 3]);
const SWAPPED_WORDS: Quad = words([1, 0, 3, 2]);
const LEFT_WORDS: Quad = Quad::from_words([u32::MAX, 0, u32::MAX, 0]);

#[inline(always)]
fn pick(quad: Quad, pattern: Quad) -> Quad {
    shufb(quad, quad, pattern)
}

#[inline(always)]
fn all_if(condition: bool) -> Quad {
    Quad::splat(u32::from(condition).wrapping_neg())
}

/// What [`Operator::combine`] calls on an SPE.
#[cfg_attr(spu, unsafe(export_name = "__moc_combine"))]
#[inline(never)]
unsafe fn combine(operator: Operator, element: Element, arrays: Arrays) {
    let Arrays {
        left,
        right,
        result,
        count,
    } = arrays;
    let bytes = count << element.size().trailing_zeros();
    // SAFETY: as the caller promises.
    unsafe {
        if bytes.wrapping_sub(1) >= QUAD {
            cold_path();
            return combine_long(operator, element, arrays, bytes);
        }
        let mut copies = MaybeUninit::<[Quad; 2 * BLOCK / QUAD]>::uninit();
        let (first, second) = (
            copies.as_mut_ptr().cast::<Quad>(),
            copies.as_mut_ptr().byte_add(BLOCK).cast::<Quad>(),
        );
        first.write(load_unaligned(left));
        second.write(load_unaligned(right));
        Blocks {
            left: first,
            right: second,
            result: first,
            bytes,
        }
        .combine(operator, element);
        store_unaligned(result, first.read(), bytes);
    }
}

#[inline(never)]
unsafe fn combine_long(
    operator: Operator,
    element: Element,
    Arrays {
        left,
        right,
        result,
        ..
    }: Arrays,
    bytes: usize,
) {
    let is_aligned = (left.addr() | right.addr() | result.addr()).is_multiple_of(QUAD);
    let mut done = if is_aligned { bytes - bytes % BLOCK } else { 0 };
    // SAFETY: the caller vouches for the arrays, and each copy has room for whole blocks.
    unsafe {
        if done > 0 {
            Blocks {
                left: left.cast(),
                right: right.cast(),
                result: result.cast(),
                bytes: done,
            }
            .combine(operator, element);
        }
        let mut copies = MaybeUninit::<[Quad; 2 * STAGED_QUADS]>::uninit();
        let first = copies.as_mut_ptr().cast::<Quad>();
        let second = first.add(STAGED_QUADS);
        while done < bytes {
            let bytes = (bytes - done).min(STAGED_QUADS * QUAD);
            first
                .cast::<u8>()
                .copy_from_nonoverlapping(left.add(done), bytes);
            second
                .cast::<u8>()
                .copy_from_nonoverlapping(right.add(done), bytes);
            Blocks {
                left: first,
                right: second,
                result: first,
                bytes,
            }
            .combine(operator, element);
            result
                .add(done)
                .copy_from_nonoverlapping(first.cast(), bytes);
            done += bytes;
        }
    }
}

/// Aligned arrays that are not empty, and have room up to the end of their last block.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Blocks {
    left: *const Quad,
    right: *const Quad,
    result: *mut Quad,
    bytes: usize,
}

impl Blocks {
    #[inline(always)]
    fn zip_by<const N: usize>(self, function: impl Fn([Quad; N], [Quad; N]) -> [Quad; N]) {
        let mut at = 0;
        loop {
            // SAFETY: all three have the block, and the result is an operand or apart from it.
            unsafe {
                let (a, b) = (
                    self.left.byte_add(at).cast::<[Quad; N]>().read(),
                    self.right.byte_add(at).cast::<[Quad; N]>().read(),
                );
                self.result
                    .byte_add(at)
                    .cast::<[Quad; N]>()
                    .write(function(a, b));
            }
            at += N * QUAD;
            if at >= self.bytes {
                break;
            }
        }
    }

    /// Eight quadwords at a time leave little but the loads and the stores.
    #[inline(always)]
    fn zip_eight(self, function: impl Fn(Quad, Quad) -> Quad) {
        self.zip_by::<8>(#[inline(always)] |left, right| {
            macro_rules! each { ($($index:literal)*) => { [$(function(left[$index], right[$index])),*] }; }
            each!(0 1 2 3 4 5 6 7)
        })
    }

    /// Four quadwords at a time hide the latency of a short function.
    #[inline(always)]
    fn zip_four(self, function: impl Fn(Quad, Quad) -> Quad) {
        self.zip_by(
            #[inline(always)]
            |[a, b, c, d], [e, f, g, h]| {
                [
                    function(a, e),
                    function(b, f),
                    function(c, g),
                    function(d, h),
                ]
            },
        )
    }

    #[inline(always)]
    fn zip_two(self, function: impl Fn(Quad, Quad) -> Quad) {
        self.zip_by(
            #[inline(always)]
            |[a, b], [c, d]| [function(a, c), function(b, d)],
        )
    }

    #[inline(always)]
    fn zip_one(self, function: impl Fn(Quad, Quad) -> Quad) {
        self.zip_by(
            #[inline(always)]
            |[a], [b]| [function(a, b)],
        )
    }

    #[inline(never)]
    fn combine(self, operator: Operator, element: Element) {
        use Element::*;
        use Operator::*;
        let size = element.size();
        match (operator, element) {
            (Sum, F32 | ComplexF32) => self.zip_eight(fa),
            (Sum, F64 | LongDouble | ComplexF64 | ComplexLongDouble) => self.zip_four(dfa),
            (Sum, _) => self.add_integers(size),
            (Product, F32) => self.zip_four(fm),
            (Product, F64 | LongDouble) => self.zip_two(dfm),
            (Product, ComplexF32) => self.zip_two(
                #[inline(always)]
                |a, b| {
                    let crossed = fm(pick(a, ODD_WORDS), pick(b, SWAPPED_WORDS));
                    fa(
                        fm(pick(a, EVEN_WORDS), b),
                        crossed ^ Quad::from_words([SIGN, 0, SIGN, 0]),
                    )
                },
            ),
            (Product, ComplexF64 | ComplexLongDouble) => self.zip_one(
                #[inline(always)]
                |a, b| {
                    let crossed = dfm(pick(a, const { words([2, 3, 2, 3]) }), rotqby(b, 8));
                    dfa(
                        dfm(pick(a, const { words([0, 1, 0, 1]) }), b),
                        crossed ^ Quad::from_words([SIGN, 0, 0, 0]),
                    )
                },
            ),
            (Product, _) => self.multiply_integers(size),
            (Min | Max, F32) => {
                let flip = all_if(operator == Min) & Quad::splat(SIGN);
                self.zip_two(
                    #[inline(always)]
                    |a, b| selb(a, b, fcgt(b ^ flip, a ^ flip)),
                )
            }
            (Min | Max, _) if size <= 4 => self.choose_integers(operator == Min, element),
            (MinLocation | MaxLocation, _) if size == 8 => {
                self.choose_pairs(operator == MinLocation, element)
            }
            (Min | Max | MinLocation | MaxLocation, _) => {
                self.choose_doublewords(matches!(operator, Min | MinLocation), element)
            }
            (BitAnd | BitOr | BitXor, _) => self.zip_four(bitwise(operator)),
            (LogicalAnd | LogicalOr | LogicalXor, _) => self.connect(operator, size),
        }
    }

    #[inline(always)]
    fn add_integers(self, size: usize) {
        let (signs, carry) = (sign_bits(size), const { words([1, 4, 3, 4]) });
        match size {
            4 => self.zip_four(a),
            8 => self.zip_two(
                #[inline(always)]
                |x, y| a(a(x, y), shufb(cg(x, y), Quad::ZERO, carry)),
            ),
            // Without their highest bits, no lane carries into the next.
            _ => self.zip_two(
                #[inline(always)]
                |x, y| a(andc(x, signs), andc(y, signs)) ^ (x ^ y) & signs,
            ),
        }
    }

    #[inline(always)]
    fn multiply_integers(self, size: usize) {
        let of_words = {
            #[inline(always)]
            |x, y| a(a(mpyh(x, y), mpyh(y, x)), mpyu(x, y))
        };
        let (low_halves, high_bytes) = (
            Quad::from_words([0x0203_1213, 0x0607_1617, 0x0a0b_1a1b, 0x0e0f_1e1f]),
            Quad::splat(0xff00_ff00),
        );
        let of_halfwords = {
            #[inline(always)]
            |x, y| shufb(mpyhhu(x, y), mpyu(x, y), low_halves)
        };
        match size {
            1 => self.zip_two(
                #[inline(always)]
                |x, y| {
                    selb(
                        of_halfwords(x, y),
                        of_halfwords(rotqby(x, 15), y & high_bytes),
                        high_bytes,
                    )
                },
            ),
            2 => self.zip_two(of_halfwords),
            4 => self.zip_two(of_words),
            _ => self.zip_one(
                #[inline(always)]
                |x, y| {
                    // The upper word of the product of the two low words, from their halfwords.
                    let (x_high, y_high) = (rotqby(x, 14), rotqby(y, 14));
                    let inner = a(mpyu(x_high, y), rotmi(mpyu(x, y), -16));
                    let outer = a(mpyu(x, y_high), inner & Quad::splat(0xffff));
                    let upper = a(mpyhhu(x, y), a(rotmi(inner, -16), rotmi(outer, -16)));
                    let crossed = of_words(x, pick(y, SWAPPED_WORDS));
                    let high = a(crossed, rotqby(a(crossed, upper), 4));
                    selb(of_words(x, y), high, LEFT_WORDS)
                },
            ),
        }
    }

    /// Minima or maxima of up to a word.
    #[inline(always)]
    fn choose_integers(self, is_minimum: bool, element: Element) {
        let flip = sign_bits(element.size()) & all_if(!element.is_unsigned()) ^ all_if(is_minimum);
        match element.size() {
            1 => self.zip_two(
                #[inline(always)]
                |a, b| selb(a, b, clgtb(b ^ flip, a ^ flip)),
            ),
            2 => self.zip_two(
                #[inline(always)]
                |a, b| selb(a, b, clgth(b ^ flip, a ^ flip)),
            ),
            _ => self.zip_two(
                #[inline(always)]
                |a, b| selb(a, b, clgt(b ^ flip, a ^ flip)),
            ),
        }
    }

    /// The same of a word with its index. An SPU's floats are all ordered.
    #[inline(always)]
    fn choose_pairs(self, is_minimum: bool, element: Element) {
        let floats = all_if(element == Element::FloatInt) & LEFT_WORDS
            | all_if(element == Element::ComplexF32);
        let padding = all_if(element == Element::ShortInt) & LEFT_WORDS & Quad::splat(0xffff);
        let exceeds = {
            #[inline(always)]
            |a, b| selb(cgt(a, b), fcgt(a, b), floats)
        };
        self.zip_two(
            #[inline(always)]
            |a, b| {
                let [x, y] = [andc(a, padding), andc(b, padding)];
                let (is_greater, is_less) = (exceeds(y, x), exceeds(x, y));
                let wins_tie = andc(rotqby(is_less, 4), is_greater | is_less);
                selb(
                    a,
                    b,
                    pick(
                        selb(is_greater, is_less, all_if(is_minimum)) | wins_tie,
                        EVEN_WORDS,
                    ),
                )
            },
        )
    }

    /// The same of doublewords, with an index or without. The SPU cannot compare them, so it takes
    /// the high words of four at a time, and their low words.
    #[inline(always)]
    fn choose_doublewords(self, is_minimum: bool, element: Element) {
        let has_index = all_if(element.size() == 16);
        let integers = match element {
            Element::I64 | Element::U64 => Quad::ONES,
            _ => andc(all_if(element.located_value().is_some()), LEFT_WORDS),
        };
        let flip = all_if(element == Element::U64) & Quad::splat(SIGN);
        // An `int` index is followed by padding, for which the shuffle gives zeros.
        let low_words = const { words([1, 3, 5, 7]) };
        let low_words = selb(low_words, Quad::splat(0x8080_8080), integers & has_index);
        let magnitude_bits = andc(Quad::splat(!SIGN), integers);
        // Two words that are ordered as a signed and an unsigned one, and whether it is a NaN.
        let key = {
            #[inline(always)]
            |[first, second]: [Quad; 2]| {
                let (high, low) = (
                    shufb(first, second, const { words([0, 2, 4, 6]) }),
                    shufb(first, second, low_words),
                );
                let below = a(high & magnitude_bits, ceq(low, Quad::ZERO));
                let high = andc(high, andc(ceq(below, Quad::ONES), integers));
                let is_negative = andc(rotmai(high, -31), integers);
                (
                    high ^ selb(flip, is_negative, magnitude_bits),
                    low ^ is_negative,
                    cgt(below, Quad::splat(0x7fef_ffff)),
                )
            }
        };
        let spreads = [
            selb(
                const { words([0, 0, 1, 1]) },
                const { words([0; 4]) },
                has_index,
            ),
            selb(
                const { words([2, 2, 3, 3]) },
                const { words([2; 4]) },
                has_index,
            ),
        ];
        self.zip_by(
            #[inline(always)]
            |left, right| {
                let ((x_high, x_low, x_is_nan), (y_high, y_low, y_is_nan)) =
                    (key(left), key(right));
                let (is_unordered, is_close) = (x_is_nan | y_is_nan, ceq(x_high, y_high));
                let is_greater = selb(cgt(y_high, x_high), clgt(y_low, x_low), is_close);
                let is_less = selb(cgt(x_high, y_high), clgt(x_low, y_low), is_close);
                let wins_tie = andc(
                    rotqby(andc(is_less, is_unordered), 4) & has_index,
                    is_greater | is_less,
                );
                let wins = andc(
                    selb(is_greater, is_less, all_if(is_minimum)) | wins_tie,
                    is_unordered,
                );
                [
                    selb(left[0], right[0], pick(wins, spreads[0])),
                    selb(left[1], right[1], pick(wins, spreads[1])),
                ]
            },
        )
    }

    /// The logical operators. A lane's highest bit comes to say whether any is set.
    #[inline(always)]
    fn connect(self, operator: Operator, size: usize) {
        let (lane, function) = (size.min(4), bitwise(operator));
        let (signs, is_wide) = (sign_bits(lane), all_if(size == 8));
        let other_word = selb(Quad::IDENTITY, SWAPPED_WORDS, is_wide);
        let (shift, kept) = (
            Quad::splat((1 - 8 * lane as i32) as u32),
            andc(signs, is_wide & LEFT_WORDS),
        );
        let truth = {
            #[inline(always)]
            |x: Quad| {
                let x = x | pick(x, other_word);
                x | a(andc(x, signs), signs ^ Quad::ONES)
            }
        };
        self.zip_two(
            #[inline(always)]
            |x, y| rotm(function(truth(x), truth(y)) & kept, shift),
        )
    }
}

/// The highest bit of each lane of up to a word.
#[inline(always)]
fn sign_bits(size: usize) -> Quad {
    Quad::splat(SIGN | if size <= 2 { 0x8000 } else { 0 } | if size == 1 { 0x0080_0080 } else { 0 })
}

/// And, or, or exclusive or, by what each gives where the operands differ and where both are ones.
#[inline(always)]
fn bitwise(operator: Operator) -> impl Fn(Quad, Quad) -> Quad {
    let of_one = all_if(!matches!(operator, Operator::BitAnd | Operator::LogicalAnd));
    let of_both = all_if(!matches!(operator, Operator::BitXor | Operator::LogicalXor));
    #[inline(always)]
    move |a, b| selb(a & of_both, of_one, a ^ b)
}
