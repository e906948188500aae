/* The inline functions of <simdmath.h>. This file gives each kind of vector the few operations from
 * which <bits/simdmath_real.h> builds the rest. */
#ifndef _BITS_SIMDMATH_H
#define _BITS_SIMDMATH_H

#include <bits/simdmath_tables.h>
#include <limits.h>
#include <math.h>
#include <simdmath.h>

/* C89's <math.h> lacks the classes of numbers. */
#ifndef FP_NAN
enum { FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL, FP_ILOGB0 = -INT_MAX, FP_ILOGBNAN = INT_MAX };
#endif

#define __SIMD_OP static __inline__ __attribute__((__always_inline__, __unused__))

/* Floats. The SPU's round toward zero, and have no infinity or NaN. */
#define _F(name) name##f4
#define _TABLE(name) __SIMD_##name##_f4
#define _REAL float
#define _V __simd_f4
#define _I __simd_i4
#define _U __simd_u4
#define _SPLAT(x) {x, x, x, x}
#define _DIGITS 24
#define _BIAS 127
#define _NEWTON_STEPS 1

#ifdef __SPU__
#define _IS_IEEE 0
__SIMD_OP _V _fmaf4(_V x, _V y, _V z) { return spu_madd(x, y, z); }
__SIMD_OP _V __residualf4(_V x, _V y, _V z) { return spu_nmsub(x, y, z); }
__SIMD_OP _U _isequalf4(_V x, _V y) { return spu_cmpeq(x, y); }
__SIMD_OP _U _isgreaterf4(_V x, _V y) { return spu_cmpgt(x, y); }
__SIMD_OP _V __recip_estimatef4(_V x) { return spu_re(x); }
__SIMD_OP _V __rsqrt_estimatef4(_V x) { return spu_rsqrte(x); }
__SIMD_OP _I __to_integerf4(_V x) { return spu_convts(x, 0); }
__SIMD_OP _V __to_realf4(_I x) { return spu_convtf(x, 0); }
__SIMD_OP _V __wholef4(_V x) { return __to_realf4(__to_integerf4(x)); }
__SIMD_OP int __is_any(__sdk_words mask) { return spu_extract(spu_gather((vec_uint4)mask), 0) != 0; }
#define __SIMD_CHOOSE(mask, yes, no) spu_sel(no, yes, (vec_uchar16)(mask))
#else
#define _IS_IEEE 1
__SIMD_OP _V _fmaf4(_V x, _V y, _V z) { return __builtin_altivec_vmaddfp(x, y, z); }
__SIMD_OP _V __residualf4(_V x, _V y, _V z) { return __builtin_altivec_vnmsubfp(x, y, z); }
__SIMD_OP _U _isequalf4(_V x, _V y) { return (_U)(x == y); }
__SIMD_OP _U _isgreaterf4(_V x, _V y) { return (_U)(x > y); }
__SIMD_OP _V __recip_estimatef4(_V x) { return __builtin_altivec_vrefp(x); }
__SIMD_OP _V __rsqrt_estimatef4(_V x) { return __builtin_altivec_vrsqrtefp(x); }
__SIMD_OP _I __to_integerf4(_V x) { return __builtin_altivec_vctsxs(x, 0); }
__SIMD_OP _V __to_realf4(_I x) { return __builtin_altivec_vcfsx(x, 0); }
__SIMD_OP _V __wholef4(_V x) { return __builtin_altivec_vrfin(x); }
__SIMD_OP int __is_any(__sdk_words mask) { return (mask[0] | mask[1] | mask[2] | mask[3]) != 0; }
#define __SIMD_CHOOSE __SDK_SELECT
#endif

/* From a biased exponent to its power of two, and back from a number's bits. */
__SIMD_OP _V __from_biasedf4(_V n) { return (_V)((__sdk_words)__to_integerf4(n) << 23); }
__SIMD_OP _V __biasedf4(_V x) { return __to_realf4((_I)((__sdk_words)x << 1 >> 24)); }
__SIMD_OP _U _signbitf4(_V x) { return (_U)((__sdk_ints)x >> 31); }
__SIMD_OP _U __is_belowf4(_U a, _U b) { return (_U)((__sdk_words)a < (__sdk_words)b); }

#include <bits/simdmath_real.h>

#define _ceilf4_fast(x) _ceilf4(x)
#define _floorf4_fast(x) _floorf4(x)
#define _recipf4_fast(x) _recipf4(x)
#define _sqrtf4_fast(x) _sqrtf4(x)
#define _divf4_fast(x, y) _divf4(x, y)
#define _fmodf4_fast(x, y) _fmodf4(x, y)
__SDK_INLINE __simd_f4 _scalbnf4(__simd_f4 x, __simd_i4 n) { return _ldexpf4(x, n); }
__SDK_INLINE __simd_i4 _irintf4(__simd_f4 x) { return __to_integerf4(_rintf4(x)); }
__SDK_INLINE __simd_i4 _iroundf4(__simd_f4 x) { return __to_integerf4(_roundf4(x)); }

/* The functions of integers, which have the names of `absolute` to `unsigned_division`. */
#define __SIMD_INTEGERS(S, I, U, absolute, negate, division, unsigned_division)                \
    __SDK_INLINE I _##negate(I x) { return (I)-(U)x; }                                         \
    __SDK_INLINE I _##absolute(I x) { return __with_sign##S(x, _signbit##S((__simd_##S)x)); }  \
    __SDK_INLINE unsigned_division##_t _##unsigned_division(U x, U y)                          \
    {                                                                                          \
        unsigned_division##_t result;                                                          \
        result.quot = __long_division##S(x, y, &result.rem);                                   \
        return result;                                                                         \
    }                                                                                          \
    __SDK_INLINE division##_t _##division(I x, I y)                                            \
    {                                                                                          \
        unsigned_division##_t magnitudes = _##unsigned_division((U)_##absolute(x), (U)_##absolute(y)); \
        division##_t result;                                                                   \
        result.quot = __with_sign##S((I)magnitudes.quot, _signbit##S((__simd_##S)(x ^ y)));    \
        result.rem = __with_sign##S((I)magnitudes.rem, _signbit##S((__simd_##S)x));            \
        return result;                                                                         \
    }
__SIMD_INTEGERS(f4, __simd_i4, __simd_u4, absi4, negatei4, divi4, divu4)

/* Doubles, which the SPU rounds to nearest. */
#ifdef __SPU__
typedef vec_double2 __simd_d2;

#define _F(name) name##d2
#define _TABLE(name) __SIMD_##name##_d2
#define _REAL double
#define _V vec_double2
#define _I vec_llong2
#define _U vec_ullong2
#define _SPLAT(x) {x, x}
#define _DIGITS 53
#define _BIAS 1023
#define _NEWTON_STEPS 2
#define _IS_IEEE 1

/* In a sum with this, the last bits of the significand are a whole number. */
#define __SIMD_TWO_TO_52 spu_splats(4503599627370496.0)

__SIMD_OP _V _fmad2(_V x, _V y, _V z) { return spu_madd(x, y, z); }
__SIMD_OP _V __residuald2(_V x, _V y, _V z) { return spu_nmsub(x, y, z); }
__SIMD_OP _U _isequald2(_V x, _V y) { return spu_cmpeq(x, y); }
__SIMD_OP _U _isgreaterd2(_V x, _V y) { return spu_cmpgt(x, y); }
__SIMD_OP _V __recip_estimated2(_V x) { return spu_extend(spu_re(spu_roundtf(x))); }
__SIMD_OP _V __rsqrt_estimated2(_V x) { return spu_extend(spu_rsqrte(spu_roundtf(x))); }
__SIMD_OP _I __to_integerd2(_V x) { return __builtin_convertvector(x, _I); }
__SIMD_OP _V __to_reald2(_I x) { return __builtin_convertvector(x, _V); }

__SIMD_OP _V __wholed2(_V x)
{
    _V shift = spu_or(__SIMD_TWO_TO_52, spu_and(x, spu_splats(-0.0)));
    return spu_sub(spu_add(x, shift), shift);
}

__SIMD_OP _V __from_biasedd2(_V n)
{
    vec_uint4 low_words = spu_sl((vec_uint4)spu_add(n, __SIMD_TWO_TO_52), 20);
    return (_V)spu_and(spu_slqwbyte(low_words, 4), (vec_uint4){~0u, 0, ~0u, 0});
}

__SIMD_OP _V __biasedd2(_V x)
{
    vec_uint4 fields = spu_and(spu_rlmaskqwbyte(spu_rlmask((vec_uint4)x, -20), -4), (vec_uint4){0, 0x7ff, 0, 0x7ff});
    return spu_sub(spu_or((_V)fields, __SIMD_TWO_TO_52), __SIMD_TWO_TO_52);
}

/* Gives both words of each element what its high one has. */
__SIMD_OP _U __spread_high(vec_uint4 words)
{
    return (_U)spu_shuffle(words, words, (vec_uchar16){0, 1, 2, 3, 0, 1, 2, 3, 8, 9, 10, 11, 8, 9, 10, 11});
}

__SIMD_OP _U _signbitd2(_V x) { return __spread_high((vec_uint4)spu_rlmaska((vec_int4)x, -31)); }

__SIMD_OP _U __is_belowd2(_U a, _U b)
{
    vec_uint4 below = spu_cmpgt((vec_uint4)b, (vec_uint4)a);
    return __spread_high(below | (spu_cmpeq((vec_uint4)a, (vec_uint4)b) & spu_slqwbyte(below, 4)));
}

#include <bits/simdmath_real.h>

__SIMD_INTEGERS(d2, vec_llong2, vec_ullong2, llabsi2, negatell2, lldivi2, lldivu2)
__SDK_INLINE vec_double2 _scalbllnd2(vec_double2 x, vec_llong2 n) { return _ldexpd2(x, n); }
__SDK_INLINE vec_llong2 _llrintd2(vec_double2 x) { return __to_integerd2(_rintd2(x)); }
__SDK_INLINE vec_llong2 _llroundd2(vec_double2 x) { return __to_integerd2(_roundd2(x)); }

__SDK_INLINE llroundf4_t _llrintf4(vec_float4 x)
{
    llroundf4_t result;
    result.vll[0] = __to_integerd2(spu_extend((vec_float4)__builtin_shufflevector(x, x, 0, 0, 1, 1)));
    result.vll[1] = __to_integerd2(spu_extend((vec_float4)__builtin_shufflevector(x, x, 2, 2, 3, 3)));
    return result;
}

__SDK_INLINE llroundf4_t _llroundf4(vec_float4 x) { return _llrintf4(_roundf4(x)); }
#endif

#endif
