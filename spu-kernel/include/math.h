/* Mathematics. The SPU's float is not IEEE's: see docs/libc.md. A long double is a double. */
#ifndef _MOC_MATH_H
#define _MOC_MATH_H

#include <sys/cdefs.h>

__BEGIN_DECLS

typedef float float_t;
typedef double double_t;

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#ifndef INFINITY
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#endif

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN (-2147483647 - 1)
#define FP_FAST_FMA 1
#define FP_FAST_FMAF 1
#define FP_FAST_FMAL 1
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling MATH_ERRNO

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)

extern int signgam;

/* Declares the functions of the type T, whose names end in S. */
#define __MOC_MATH(T, S) \
    T acos##S(T), asin##S(T), atan##S(T), atan2##S(T, T), cos##S(T), sin##S(T), tan##S(T); \
    T acosh##S(T), asinh##S(T), atanh##S(T), cosh##S(T), sinh##S(T), tanh##S(T); \
    T exp##S(T), exp2##S(T), exp10##S(T), expm1##S(T); \
    T log##S(T), log2##S(T), log10##S(T), log1p##S(T), logb##S(T); \
    T frexp##S(T, int *), ldexp##S(T, int), modf##S(T, T *); \
    T scalbn##S(T, int), scalbln##S(T, long); \
    T cbrt##S(T), fabs##S(T), hypot##S(T, T), pow##S(T, T), sqrt##S(T); \
    T erf##S(T), erfc##S(T), lgamma##S(T), tgamma##S(T); \
    T ceil##S(T), floor##S(T), trunc##S(T), round##S(T), roundeven##S(T); \
    T nearbyint##S(T), rint##S(T); \
    T fmod##S(T, T), remainder##S(T, T), remquo##S(T, T, int *); \
    T copysign##S(T, T), nan##S(const char *), nextafter##S(T, T), nexttoward##S(T, long double); \
    T fdim##S(T, T), fmax##S(T, T), fmin##S(T, T), fma##S(T, T, T); \
    int ilogb##S(T); \
    long lrint##S(T), lround##S(T); \
    long long llrint##S(T), llround##S(T); \
    void sincos##S(T, T *, T *);

/* Strict C leaves the Bessel functions' short names to the program. */
#define __MOC_BESSEL(T, S) T j0##S(T), j1##S(T), jn##S(int, T), y0##S(T), y1##S(T), yn##S(int, T);

__MOC_MATH(double, )
__MOC_MATH(float, f)
__MOC_MATH(long double, l)
#ifndef __STRICT_ANSI__
__MOC_BESSEL(double, )
__MOC_BESSEL(float, f)
__MOC_BESSEL(long double, l)
#endif
#undef __MOC_MATH
#undef __MOC_BESSEL

/* Leaving errno alone lets the compiler put a few instructions in the place of the call. */
__attribute__((__const__)) float sqrtf(float);

__END_DECLS

#endif
