/* The SIMD math library: -lsimdmath. Each function does to every element what its namesake in <math.h>
 * does. <simdmath/NAME.h> has it inline, as _NAME. docs/sdk.md gives the errors and the domains. */
#ifndef _SIMDMATH_H
#define _SIMDMATH_H

#include <bits/sdk.h>

typedef __vector float __simd_f4;
typedef __vector signed int __simd_i4;
typedef __vector unsigned int __simd_u4;

typedef struct divi4_s { __simd_i4 quot, rem; } divi4_t;
typedef struct divu4_s { __simd_u4 quot, rem; } divu4_t;

#define __SIMD_1(X, R, name, A) X(R, name, (A x), (x))
#define __SIMD_2(X, R, name, A, B) X(R, name, (A x, B y), (x, y))
#define __SIMD_3(X, R, name, A, B, C) X(R, name, (A x, B y, C z), (x, y, z))

/* The functions that end in S, of the reals V, with integers I and masks U of the same width. */
#define __SIMD_REAL(X, S, V, I, U)                                                                         \
    __SIMD_1(X, V, acos##S, V) __SIMD_1(X, V, acosh##S, V) __SIMD_1(X, V, asin##S, V)                      \
    __SIMD_1(X, V, asinh##S, V) __SIMD_1(X, V, atan##S, V) __SIMD_1(X, V, atanh##S, V)                     \
    __SIMD_1(X, V, cbrt##S, V) __SIMD_1(X, V, ceil##S, V) __SIMD_1(X, V, cos##S, V)                        \
    __SIMD_1(X, V, cosh##S, V) __SIMD_1(X, V, erf##S, V) __SIMD_1(X, V, erfc##S, V)                        \
    __SIMD_1(X, V, exp##S, V) __SIMD_1(X, V, exp2##S, V) __SIMD_1(X, V, expm1##S, V)                       \
    __SIMD_1(X, V, fabs##S, V) __SIMD_1(X, V, floor##S, V) __SIMD_1(X, V, lgamma##S, V)                    \
    __SIMD_1(X, V, log##S, V) __SIMD_1(X, V, log10##S, V) __SIMD_1(X, V, log1p##S, V)                      \
    __SIMD_1(X, V, log2##S, V) __SIMD_1(X, V, logb##S, V) __SIMD_1(X, V, nearbyint##S, V)                  \
    __SIMD_1(X, V, negate##S, V) __SIMD_1(X, V, recip##S, V) __SIMD_1(X, V, rint##S, V)                    \
    __SIMD_1(X, V, round##S, V) __SIMD_1(X, V, rsqrt##S, V) __SIMD_1(X, V, sin##S, V)                      \
    __SIMD_1(X, V, sinh##S, V) __SIMD_1(X, V, sqrt##S, V) __SIMD_1(X, V, tan##S, V)                        \
    __SIMD_1(X, V, tanh##S, V) __SIMD_1(X, V, tgamma##S, V) __SIMD_1(X, V, trunc##S, V)                    \
    __SIMD_2(X, V, atan2##S, V, V) __SIMD_2(X, V, copysign##S, V, V) __SIMD_2(X, V, div##S, V, V)          \
    __SIMD_2(X, V, fdim##S, V, V) __SIMD_2(X, V, fmax##S, V, V) __SIMD_2(X, V, fmin##S, V, V)              \
    __SIMD_2(X, V, fmod##S, V, V) __SIMD_2(X, V, hypot##S, V, V) __SIMD_2(X, V, nextafter##S, V, V)        \
    __SIMD_2(X, V, pow##S, V, V) __SIMD_2(X, V, remainder##S, V, V)                                        \
    __SIMD_2(X, V, frexp##S, V, I *) __SIMD_2(X, V, ldexp##S, V, I) __SIMD_2(X, V, modf##S, V, V *)        \
    __SIMD_3(X, V, fma##S, V, V, V) __SIMD_3(X, V, remquo##S, V, V, I *)                                   \
    __SIMD_3(X, void, sincos##S, V, V *, V *)                                                              \
    __SIMD_1(X, I, fpclassify##S, V) __SIMD_1(X, I, ilogb##S, V)                                           \
    __SIMD_1(X, U, is0denorm##S, V) __SIMD_1(X, U, isfinite##S, V) __SIMD_1(X, U, isinf##S, V)             \
    __SIMD_1(X, U, isnan##S, V) __SIMD_1(X, U, isnormal##S, V) __SIMD_1(X, U, signbit##S, V)               \
    __SIMD_2(X, U, isequal##S, V, V) __SIMD_2(X, U, isgreater##S, V, V)                                    \
    __SIMD_2(X, U, isgreaterequal##S, V, V) __SIMD_2(X, U, isless##S, V, V)                                \
    __SIMD_2(X, U, islessequal##S, V, V) __SIMD_2(X, U, islessgreater##S, V, V)                            \
    __SIMD_2(X, U, isunordered##S, V, V)

/* The same as the functions without `_fast`, which are no slower here than those were. */
#define __SIMD_FAST(X)                                                                                     \
    __SIMD_1(X, __simd_f4, ceilf4_fast, __simd_f4) __SIMD_1(X, __simd_f4, floorf4_fast, __simd_f4)         \
    __SIMD_1(X, __simd_f4, recipf4_fast, __simd_f4) __SIMD_1(X, __simd_f4, sqrtf4_fast, __simd_f4)         \
    __SIMD_2(X, __simd_f4, divf4_fast, __simd_f4, __simd_f4) __SIMD_2(X, __simd_f4, fmodf4_fast, __simd_f4, __simd_f4)

#define __SIMDMATH_FUNCTIONS(X)                                                                            \
    __SIMD_REAL(X, f4, __simd_f4, __simd_i4, __simd_u4) __SIMD_FAST(X)                                     \
    __SIMD_2(X, __simd_f4, scalbnf4, __simd_f4, __simd_i4)                                                 \
    __SIMD_1(X, __simd_i4, irintf4, __simd_f4) __SIMD_1(X, __simd_i4, iroundf4, __simd_f4)                 \
    __SIMD_1(X, __simd_i4, absi4, __simd_i4) __SIMD_1(X, __simd_i4, negatei4, __simd_i4)                   \
    __SIMD_2(X, divi4_t, divi4, __simd_i4, __simd_i4) __SIMD_2(X, divu4_t, divu4, __simd_u4, __simd_u4)    \
    __SIMD_DOUBLEWORDS(X)

/* AltiVec has no elements of 64 bits. */
#ifdef __SPU__
typedef struct llroundf4_s { vec_llong2 vll[2]; } llroundf4_t;
typedef struct lldivi2_s { vec_llong2 quot, rem; } lldivi2_t;
typedef struct lldivu2_s { vec_ullong2 quot, rem; } lldivu2_t;

#define __SIMD_DOUBLEWORDS(X)                                                                              \
    __SIMD_REAL(X, d2, vec_double2, vec_llong2, vec_ullong2)                                               \
    __SIMD_2(X, vec_double2, scalbllnd2, vec_double2, vec_llong2)                                          \
    __SIMD_1(X, vec_llong2, llrintd2, vec_double2) __SIMD_1(X, vec_llong2, llroundd2, vec_double2)         \
    __SIMD_1(X, llroundf4_t, llrintf4, vec_float4) __SIMD_1(X, llroundf4_t, llroundf4, vec_float4)         \
    __SIMD_1(X, vec_llong2, llabsi2, vec_llong2) __SIMD_1(X, vec_llong2, negatell2, vec_llong2)            \
    __SIMD_2(X, lldivi2_t, lldivi2, vec_llong2, vec_llong2) __SIMD_2(X, lldivu2_t, lldivu2, vec_ullong2, vec_ullong2)
#else
#define __SIMD_DOUBLEWORDS(X)
#endif

__BEGIN_DECLS
__SIMDMATH_FUNCTIONS(__SDK_DECLARE)
__END_DECLS

#endif
