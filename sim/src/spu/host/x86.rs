//! The host with AVX2.

use std::arch::x86_64::*;

use bytemuck::{cast, must_cast};

use super::{FloatStatus, Host, Lanewise, Quad, Slide, Width, single};

/// Proof that the host has AVX2.
#[derive(Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Avx2> {
        is_x86_feature_detected!("avx2").then_some(Avx2(()))
    }

    /// Calls `body`, letting the compiler use AVX2 in whatever of it is inlined.
    #[inline(always)]
    pub fn enable<T>(self, body: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(body: impl FnOnce() -> T) -> T {
            body()
        }
        // SAFETY: `self` exists only where AVX2 was detected.
        unsafe { with_avx2(body) }
    }

    #[inline(always)]
    fn permute(self, bytes: [u8; 16], order: [u8; 16]) -> [u8; 16] {
        // SAFETY: `self` exists only where AVX2 was detected.
        cast(unsafe { _mm_shuffle_epi8(cast(bytes), cast(order)) })
    }
}

/// The `pshufb` order that turns bytes of the local store into a quadword, and back.
pub const REVERSED: [u8; 16] = [15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0];

/// What a selector of `shufb` yields by its top four bits, beside any byte that it selects.
pub const SHUFFLE_CONSTANTS: [u8; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 128, 128];

/// Two to the -39. If no operand but zero is smaller, a multiply-add cannot underflow.
pub const SMALL: u32 = (127 - 39) << 23;

/// The bits of a double that a single has room for.
pub const SINGLE_BITS: u64 = !0 << 29;

/// The `pshufb` orders of a slide, by its count modulo 32.
#[inline(always)]
pub fn slide_orders(way: Slide) -> &'static [Quad; 32] {
    const fn orders(way: Slide) -> [Quad; 32] {
        let mut orders = [[0u8; 16]; 32];
        let mut entry = 0;
        while entry < 32 * 16 {
            let (count, byte) = (entry as i32 / 16, entry as i32 % 16);
            let source = match way {
                Slide::Rotate => (byte - count).rem_euclid(16),
                Slide::Left => byte - count,
                Slide::Right => byte + count,
            };
            // An order whose top bit is set gives zero.
            orders[entry / 16][entry % 16] = if source < 16 { source as u8 } else { 0x80 };
            entry += 1;
        }
        bytemuck::must_cast(orders)
    }
    static ORDERS: [[Quad; 32]; 3] = [
        orders(Slide::Rotate),
        orders(Slide::Left),
        orders(Slide::Right),
    ];
    &ORDERS[way as usize]
}

impl Host for Avx2 {
    #[inline(always)]
    fn each_lane(self, op: Lanewise, x: Quad, y: Quad) -> Quad {
        use {Lanewise::*, Width::*};
        let (x, y): (__m128i, __m128i) = (must_cast(x), must_cast(y));
        // SAFETY: `self` exists only where AVX2 was detected.
        must_cast(unsafe {
            match op {
                And => _mm_and_si128(x, y),
                Clear => _mm_andnot_si128(x, y),
                Or => _mm_or_si128(x, y),
                Xor => _mm_xor_si128(x, y),
                Add(Byte) => _mm_add_epi8(x, y),
                Add(Half) => _mm_add_epi16(x, y),
                Add(Word) => _mm_add_epi32(x, y),
                Subtract(Byte) => _mm_sub_epi8(x, y),
                Subtract(Half) => _mm_sub_epi16(x, y),
                Subtract(Word) => _mm_sub_epi32(x, y),
                Multiply => _mm_mullo_epi32(x, y),
                ShiftLeft => _mm_sllv_epi32(x, y),
                ShiftRight => _mm_srlv_epi32(x, y),
                ShiftRightSigned => _mm_srav_epi32(x, y),
                Equal(Byte) => _mm_cmpeq_epi8(x, y),
                Equal(Half) => _mm_cmpeq_epi16(x, y),
                Equal(Word) => _mm_cmpeq_epi32(x, y),
                GreaterSigned(Byte) => _mm_cmpgt_epi8(x, y),
                GreaterSigned(Half) => _mm_cmpgt_epi16(x, y),
                GreaterSigned(Word) => _mm_cmpgt_epi32(x, y),
            }
        })
    }

    #[inline(always)]
    fn load(self, bytes: &[u8; 16]) -> Quad {
        cast(self.permute(*bytes, REVERSED))
    }

    #[inline(always)]
    fn store(self, value: &Quad) -> [u8; 16] {
        self.permute(cast(*value), REVERSED)
    }

    #[inline(always)]
    fn slide_bytes(self, way: Slide, value: &Quad, bytes: u32) -> Quad {
        let order = slide_orders(way)[bytes as usize % 32];
        cast(self.permute(cast(*value), cast(order)))
    }

    #[inline(always)]
    fn shuffle_bytes(self, a: &Quad, b: &Quad, control: &Quad) -> Quad {
        let control: __m128i = cast(*control);
        // SAFETY: `self` exists only where AVX2 was detected.
        cast(unsafe {
            let nibble = _mm_set1_epi8(15);
            let reversed = _mm_xor_si128(control, nibble);
            let selected = _mm_blendv_epi8(
                _mm_shuffle_epi8(cast(*a), reversed),
                _mm_shuffle_epi8(cast(*b), reversed),
                _mm_slli_epi16::<3>(control),
            );
            let kind = _mm_and_si128(_mm_srli_epi16::<4>(control), nibble);
            _mm_or_si128(selected, _mm_shuffle_epi8(cast(SHUFFLE_CONSTANTS), kind))
        })
    }

    #[inline(always)]
    fn multiply_add(self, a: &Quad, b: &Quad, c: &Quad, status: &mut FloatStatus) -> Quad {
        match ordinary_multiply_add(self, cast(*a), cast(*b), cast(*c)) {
            Some(result) => cast(result),
            None => {
                std::hint::cold_path();
                single::multiply_add(*a, *b, *c, status)
            }
        }
    }
}

/// The method of [`single::multiply_add`] on four lanes at once, or `None` if a flag might be due.
#[inline(always)]
fn ordinary_multiply_add(_: Avx2, a: __m128, b: __m128, c: __m128) -> Option<__m128> {
    // SAFETY: an `Avx2` exists only where AVX2 was detected.
    unsafe {
        let product = _mm256_mul_pd(_mm256_cvtps_pd(a), _mm256_cvtps_pd(b));
        let addend = _mm256_cvtps_pd(c);
        let sum = _mm256_add_pd(product, addend);
        // Subtracting the larger term is exact, so one of these shows which way the sum was
        // rounded; the other shows the same or nothing.
        let first = _mm256_sub_pd(_mm256_sub_pd(sum, product), addend);
        let second = _mm256_sub_pd(_mm256_sub_pd(sum, addend), product);
        let outward = _mm256_mul_pd(_mm256_add_pd(first, second), sum);
        let rounded_away = _mm256_cmp_pd::<_CMP_GT_OQ>(outward, _mm256_setzero_pd());
        let toward_zero = _mm256_add_epi64(cast(sum), cast(rounded_away));
        let result = _mm256_cvtpd_ps(cast(_mm256_and_si256(
            toward_zero,
            _mm256_set1_epi64x(SINGLE_BITS as i64),
        )));

        // Doubled, a number has no sign; less one, a zero is the largest of all.
        let key = |x| _mm_sub_epi32(_mm_add_epi32(cast(x), cast(x)), _mm_set1_epi32(1));
        let least = _mm_min_epu32(_mm_min_epu32(key(a), key(b)), key(c));
        let is_small = _mm_cmpeq_epi32(
            _mm_min_epu32(least, _mm_set1_epi32(2 * SMALL as i32)),
            least,
        );
        // Exponent 255 anywhere leaves an infinity or a NaN, which less itself is not zero.
        let zero = _mm_sub_ps(result, result);
        let unusual = _mm_or_si128(is_small, cast(zero));
        // Adding zero makes -0 positive.
        (_mm_testz_si128(unusual, unusual) == 1).then_some(_mm_add_ps(result, zero))
    }
}

#[cfg(test)]
mod tests {
    use super::super::Portable;
    use super::*;

    /// A float that is often at an edge of the range, or has few bits set.
    fn awkward(rng: &mut fastrand::Rng) -> u32 {
        let exponent = match rng.u8(..40) {
            0 => rng.choice([0, 1, 254, 255]).unwrap(),
            1 => rng.u32(..256),
            2 => return rng.u32(..2) << 31,
            3 => rng.u32(85..92),
            _ => rng.u32(90..165),
        };
        let fraction = [0, 1, 0x7f_ffff, rng.u32(..1 << 23)][rng.usize(..4)];
        rng.u32(..2) << 31 | exponent << 23 | fraction
    }

    #[test]
    fn avx2_agrees_with_the_portable_host() {
        let Some(avx2) = Avx2::detect() else {
            return eprintln!("skipped: this host has no AVX2");
        };
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300_000 {
            let [a, b, c] = [(); 3].map(|()| Quad::from_fn(|_| awkward(&mut rng)));
            // Half of the sums all but cancel.
            let product = Portable.multiply_add(&a, &b, &Quad::ZERO, &mut FloatStatus::default());
            let c = if rng.bool() {
                c
            } else {
                product.zip(&c, |x: u32, y| x ^ single::SIGN ^ y >> 30)
            };
            let (mut ours, mut theirs) = Default::default();
            assert_eq!(
                (avx2.multiply_add(&a, &b, &c, &mut ours), ours),
                (Portable.multiply_add(&a, &b, &c, &mut theirs), theirs),
                "{a:x?} * {b:x?} + {c:x?}"
            );
            let noise = Quad::from_bits(rng.u128(..));
            let count = noise.preferred();
            assert_eq!(
                avx2.shuffle_bytes(&a, &b, &noise),
                Portable.shuffle_bytes(&a, &b, &noise)
            );
            for way in [Slide::Rotate, Slide::Left, Slide::Right] {
                assert_eq!(
                    avx2.slide_bytes(way, &a, count),
                    Portable.slide_bytes(way, &a, count)
                );
            }
            let counts = noise.map(|n: u32| n % 64);
            for op in [
                Lanewise::ShiftLeft,
                Lanewise::ShiftRight,
                Lanewise::ShiftRightSigned,
            ] {
                assert_eq!(
                    avx2.each_lane(op, a, counts),
                    Portable.each_lane(op, a, counts)
                );
            }
            let width = [Width::Byte, Width::Half, Width::Word][count as usize % 3];
            let by_width = [
                Lanewise::Add,
                Lanewise::Subtract,
                Lanewise::Equal,
                Lanewise::GreaterSigned,
            ];
            let others = [
                Lanewise::And,
                Lanewise::Clear,
                Lanewise::Or,
                Lanewise::Xor,
                Lanewise::Multiply,
            ];
            for op in by_width.map(|op| op(width)).into_iter().chain(others) {
                assert_eq!(
                    avx2.each_lane(op, a, b),
                    Portable.each_lane(op, a, b),
                    "{op:?}"
                );
            }
            assert_eq!(avx2.load(&Portable.store(&noise)), noise);
            assert_eq!(Portable.load(&avx2.store(&noise)), noise);
        }
    }
}
