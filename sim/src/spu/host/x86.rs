//! The host with AVX2.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{FloatStatus, Host, Quad, single};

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

const REVERSED: [u8; 16] = [15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0];

impl Host for Avx2 {
    #[inline(always)]
    fn shift_left(self, value: &Quad, counts: &Quad) -> Quad {
        // SAFETY: `self` exists only where AVX2 was detected.
        cast(unsafe { _mm_sllv_epi32(cast(*value), cast(*counts)) })
    }

    #[inline(always)]
    fn shift_right(self, value: &Quad, counts: &Quad) -> Quad {
        // SAFETY: `self` exists only where AVX2 was detected.
        cast(unsafe { _mm_srlv_epi32(cast(*value), cast(*counts)) })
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
    fn rotate_bytes(self, value: &Quad, bytes: u32) -> Quad {
        static ORDERS: [[u8; 16]; 16] = {
            let mut orders = [[0; 16]; 16];
            let mut entry = 0;
            while entry < 256 {
                orders[entry / 16][entry % 16] = ((entry - entry / 16) % 16) as u8;
                entry += 1;
            }
            orders
        };
        cast(self.permute(cast(*value), ORDERS[bytes as usize % 16]))
    }

    #[inline(always)]
    fn shuffle(self, a: &Quad, b: &Quad, control: &Quad) -> Quad {
        /// What a selector yields by its top four bits, beside any byte that it selects.
        const CONSTANTS: [u8; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 128, 128];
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
            _mm_or_si128(selected, _mm_shuffle_epi8(cast(CONSTANTS), kind))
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
    /// Two to the -39. If no operand but zero is smaller, no result can underflow.
    const SMALL: i32 = (127 - 39) << 23;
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
            _mm256_set1_epi64x(!0 << 29),
        )));

        // Doubled, a number has no sign; less one, a zero is the largest of all.
        let key = |x| _mm_sub_epi32(_mm_add_epi32(cast(x), cast(x)), _mm_set1_epi32(1));
        let least = _mm_min_epu32(_mm_min_epu32(key(a), key(b)), key(c));
        let is_small = _mm_cmpeq_epi32(_mm_min_epu32(least, _mm_set1_epi32(2 * SMALL)), least);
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
                avx2.shuffle(&a, &b, &noise),
                Portable.shuffle(&a, &b, &noise)
            );
            assert_eq!(
                avx2.rotate_bytes(&a, count),
                Portable.rotate_bytes(&a, count)
            );
            let counts = noise.map(|n: u32| n % 64);
            assert_eq!(
                avx2.shift_left(&a, &counts),
                Portable.shift_left(&a, &counts)
            );
            assert_eq!(
                avx2.shift_right(&a, &counts),
                Portable.shift_right(&a, &counts)
            );
            assert_eq!(avx2.load(&Portable.store(&noise)), noise);
            assert_eq!(Portable.load(&avx2.store(&noise)), noise);
        }
    }
}
