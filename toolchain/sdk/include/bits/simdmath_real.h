/* The algorithms of the SIMD math library, for the one kind of vector that <bits/simdmath.h> has
 * described. No element takes a branch of its own. A denormal operand counts as zero.
 *
 * _F(_exp) is _expf4 or _expd2. _V is the vector of reals, and _I and _U those of integers and masks. */

/* A constant, and what it lacks of the same in double precision plus `beyond`. */
#define _K(x) (__extension__(_V)_SPLAT((_REAL)(x)))
#define _REST(x, beyond) _K((x) - (_REAL)(x) + (beyond))
#define _LN2_REST _REST(0.693147180559945286, 2.31904681384629956e-17)
#define _PI_2_REST _REST(1.57079632679489656, 6.12323399573676604e-17)
#define _LN2 _K(0.693147180559945286)
#define _PI_2 _K(1.57079632679489656)
#define _LOG2E _K(1.44269504088896339)
#define _INFINITY (_IS_IEEE ? _K(__builtin_inf()) : (_V)~(_U)_K(-0.0))
#define _NAN ((_V)~(_U)_K(-0.0))
/* From here on every number is whole. */
#define _ALL_WHOLE _K(1ULL << (_DIGITS - 1))

#define _fma _F(_fma)
/* z - x * y, rounded once */
#define _residual _F(__residual)
#define _abs _F(_fabs)
#define _equal _F(_isequal)
#define _above _F(_isgreater)
#define _below(x, y) _above(y, x)
#define _choose __SIMD_CHOOSE
/* The same for a case that only IEEE's numbers have. */
#define _special(mask, yes, no) (_IS_IEEE ? _choose(mask, yes, no) : (no))
#define _flip(x, mask) ((_V)((_U)(x) ^ ((_U)_K(-0.0) & (_U)(mask))))

#define _POLYNOMIAL(name, x)                                            \
    __extension__({                                                     \
        static const _REAL terms[] = {_TABLE(name)};                    \
        _V argument = x, sum = _K(terms[0]);                            \
        unsigned term;                                                  \
        _Pragma("GCC unroll 32")                                        \
        for (term = 1; term < sizeof terms / sizeof *terms; term++)     \
            sum = _fma(sum, argument, _K(terms[term]));                 \
        sum;                                                            \
    })

/* Signs, classes and comparisons. */

__SIMD_OP _V _F(_fabs)(_V x) { return (_V)((_U)x & ~(_U)_K(-0.0)); }
__SIMD_OP _V _F(_negate)(_V x) { return _flip(x, _K(-0.0)); }
__SIMD_OP _V _F(_copysign)(_V x, _V y) { return _flip(_abs(x), y); }
__SIMD_OP _U _F(_isnan)(_V x) { return _IS_IEEE ? _F(__is_below)((_U)_INFINITY, (_U)_abs(x)) : (_U)_K(0); }
__SIMD_OP _U _F(_isfinite)(_V x) { return _IS_IEEE ? _F(__is_below)((_U)_abs(x), (_U)_INFINITY) : ~(_U)_K(0); }
__SIMD_OP _U _F(_isinf)(_V x) { return ~(_F(_isfinite)(x) | _F(_isnan)(x)); }
__SIMD_OP _U _F(_is0denorm)(_V x) { return _F(__is_below)((_U)_abs(x), (_U)_F(__from_biased)(_K(1))); }
__SIMD_OP _U _F(_isnormal)(_V x) { return _F(_isfinite)(x) & ~_F(_is0denorm)(x); }
__SIMD_OP _U _F(_isunordered)(_V x, _V y) { return _F(_isnan)(x) | _F(_isnan)(y); }
__SIMD_OP _U _F(_isless)(_V x, _V y) { return _below(x, y); }
__SIMD_OP _U _F(_isgreaterequal)(_V x, _V y) { return _above(x, y) | _equal(x, y); }
__SIMD_OP _U _F(_islessequal)(_V x, _V y) { return _F(_isgreaterequal)(y, x); }
__SIMD_OP _U _F(_islessgreater)(_V x, _V y) { return _above(x, y) | _below(x, y); }
__SIMD_OP _V _F(_fmax)(_V x, _V y) { return _choose(_below(x, y) | _F(_isnan)(x), y, x); }
__SIMD_OP _V _F(_fmin)(_V x, _V y) { return _choose(_above(x, y) | _F(_isnan)(x), y, x); }
__SIMD_OP _V _F(_fdim)(_V x, _V y) { return _choose(_F(_islessequal)(x, y), _K(0), x - y); }

__SDK_INLINE _I _F(_fpclassify)(_V x)
{
    _V small = _choose(_F(__is_below)((_U)_K(0), (_U)_abs(x)), _K(FP_SUBNORMAL), _K(FP_ZERO));
    _V finite = _choose(_F(_is0denorm)(x), small, _K(FP_NORMAL));
    return _F(__to_integer)(_choose(_F(_isfinite)(x), finite, _choose(_F(_isnan)(x), _K(FP_NAN), _K(FP_INFINITE))));
}

/* x, but no further from zero than `limit`. A NaN stays. */
__SIMD_OP _V _F(__limited)(_V x, _V limit) { return _choose(_above(_abs(x), limit), _F(_copysign)(limit, x), x); }

__SDK_INLINE _V _F(_nextafter)(_V x, _V y)
{
    _U one = (_U)_F(__to_integer)(_K(1));
    _V next = (_V)((_U)x + (one | (_above(x, y) ^ _F(_signbit)(x))));
    /* The SPU has no float between zero and the least normal one. */
    _V least = _IS_IEEE ? (_V)one : _F(__from_biased)(_K(1));
    next = _choose(_F(__is_below)((_U)_abs(next), (_U)least), _F(_copysign)(_K(0), x), next);
    next = _choose(_F(__is_below)((_U)_abs(x), (_U)least), _F(_copysign)(least, y), next);
    return _special(_F(_isunordered)(x, y), _NAN, _choose(_equal(x, y), y, next));
}

/* Whole numbers. rint follows the rounding of its type. */

__SIMD_OP _V _F(_rint)(_V x) { return _choose(_below(_abs(x), _ALL_WHOLE), _F(_copysign)(_F(__whole)(x), x), x); }
__SIMD_OP _V _F(_nearbyint)(_V x) { return _F(_rint)(x); }

__SIMD_OP _V _F(_floor)(_V x)
{
    _V whole = _F(_rint)(x);
    return _choose(_above(whole, x), whole - _K(1), whole);
}

__SIMD_OP _V _F(_ceil)(_V x) { return _F(_negate)(_F(_floor)(_F(_negate)(x))); }
__SIMD_OP _V _F(_trunc)(_V x) { return _IS_IEEE ? _F(_copysign)(_F(_floor)(_abs(x)), x) : _F(_rint)(x); }

__SDK_INLINE _V _F(_round)(_V x)
{
    _V whole = _F(_trunc)(x);
    return _choose(_F(_isgreaterequal)(_abs(x - whole), _K(0.5)), whole + _F(_copysign)(_K(1), x), whole);
}

__SDK_INLINE _V _F(_modf)(_V x, _V *whole)
{
    *whole = _F(_trunc)(x);
    return _F(_copysign)(_special(_F(_isinf)(x), _K(0), x - *whole), x);
}

/* The nearest whole number to a moderate one, and whether such a number is odd. */
__SIMD_OP _V _F(__nearest)(_V x) { return _F(__whole)(_IS_IEEE ? x : x + _F(_copysign)(_K(0.5), x)); }
__SIMD_OP _U _F(__is_odd)(_V n) { return _equal(n - _K(2) * _F(_floor)(n * _K(0.5)), _K(1)); }

/* Exponents and significands. */

__SIMD_OP _V _F(__two_to)(_V n) { return _F(__from_biased)(n + _K(_BIAS)); }
__SIMD_OP _V _F(__exponent)(_V x) { return _F(__biased)(x) - _K(_BIAS); }

/* From 1 up to 2. */
__SIMD_OP _V _F(__significand)(_V x)
{
    return (_V)(((_U)_abs(x) & ~(_U)_F(__from_biased)(_K(2 * _BIAS + 1))) | (_U)_K(1));
}

/* x times 2^n, for an x near 1 and any whole n. */
__SIMD_OP _V _F(__scaled)(_V x, _V n)
{
    _V all = _F(__limited)(n, _K(2 * _BIAS - 4)), half = _F(__whole)(all * _K(0.5));
    return x * _F(__two_to)(half) * _F(__two_to)(all - half);
}

/* `result` where x is normal, and elsewhere x, or its zero. */
__SIMD_OP _V _F(__if_normal)(_V x, _V result)
{
    return _special(~_F(_isfinite)(x), x, _choose(_F(_is0denorm)(x), _F(_copysign)(_K(0), x), result));
}

__SDK_INLINE _V _F(_ldexp)(_V x, _I n)
{
    _V significand = _F(_copysign)(_F(__significand)(x), x);
    return _F(__if_normal)(x, _F(__scaled)(significand, _F(__exponent)(x) + _F(__to_real)(n)));
}

__SDK_INLINE _V _F(_frexp)(_V x, _I *exponent)
{
    *exponent = _F(__to_integer)(_choose(_F(_isnormal)(x), _F(__exponent)(x) + _K(1), _K(0)));
    return _F(__if_normal)(x, _F(_copysign)(_F(__significand)(x) * _K(0.5), x));
}

__SDK_INLINE _V _F(_logb)(_V x)
{
    return _special(~_F(_isfinite)(x), _abs(x), _choose(_F(_is0denorm)(x), _F(_negate)(_INFINITY), _F(__exponent)(x)));
}

__SDK_INLINE _I _F(_ilogb)(_V x)
{
    _I of_nan = _SPLAT(FP_ILOGBNAN), of_infinity = _SPLAT(INT_MAX), of_zero = _SPLAT(FP_ILOGB0);
    _I other = _choose(_F(_isnan)(x), of_nan, _choose(_F(_isinf)(x), of_infinity, of_zero));
    return _choose(_F(_isnormal)(x), _F(__to_integer)(_F(__exponent)(x)), other);
}

/* Division and roots, by Newton's method from the machine's estimates. */

/* For a divisor in the range of a float. */
__SIMD_OP _V _F(__quotient)(_V x, _V y)
{
    _V inverse = _F(__recip_estimate)(y), quotient;
    int step;
    for (step = 0; step < _NEWTON_STEPS; step++)
        inverse = _fma(_residual(y, inverse, _K(1)), inverse, inverse);
    quotient = x * inverse;
    return _fma(_residual(y, quotient, x), inverse, quotient);
}

/* Where rounding is toward zero, a positive result may have come out one place too low. */
#define _RAISED(value, residual_of_next)                                         \
    __extension__({                                                              \
        _V low = value, next = (_V)((_U)low + (_U)_F(__to_integer)(_K(1)));      \
        _IS_IEEE ? low : _choose(_below(residual_of_next, _K(0)), low, next);    \
    })

__SDK_INLINE _V _F(_div)(_V x, _V y)
{
    _V a = _F(__significand)(x), b = _F(__significand)(y);
    _V quotient = _RAISED(_F(__quotient)(a, b), _residual(b, next, a));
    _U is_zero = _F(_is0denorm)(x) | _F(_isinf)(y), is_infinite = _F(_is0denorm)(y) | _F(_isinf)(x);
    quotient = _F(__scaled)(quotient, _F(__biased)(x) - _F(__biased)(y));
    quotient = _flip(_choose(is_zero, _K(0), _choose(is_infinite, _INFINITY, quotient)), (_U)x ^ (_U)y);
    return _special(_F(_isunordered)(x, y) | (is_zero & is_infinite), _NAN, quotient);
}

__SDK_INLINE _V _F(_recip)(_V x) { return _F(_div)(_K(1), x); }

/* Makes x a number from 1 to 4 times 4^half, and gives the inverse root of that number. */
__SIMD_OP _V _F(__inverse_root)(_V *x, _V *half)
{
    _V exponent = _F(__exponent)(*x), inverse;
    int step;
    *half = _F(__nearest)(_fma(exponent, _K(0.5), _K(-0.25)));
    *x = _F(__significand)(*x) * (_residual(*half, _K(2), exponent) + _K(1));
    inverse = _F(__rsqrt_estimate)(*x);
    for (step = 0; step < _NEWTON_STEPS; step++)
        inverse = _fma(_residual(*x * inverse, inverse, _K(1)), inverse * _K(0.5), inverse);
    return inverse;
}

/* `result`, or what there is in its place where x is below zero. */
__SIMD_OP _V _F(__unless_negative)(_V x, _V result)
{
    return _choose(_F(_signbit)(x) & ~_F(_is0denorm)(x), _IS_IEEE ? _NAN : _K(0), result);
}

__SDK_INLINE _V _F(_sqrt)(_V x)
{
    _V m = x, half, inverse = _F(__inverse_root)(&m, &half), root = m * inverse;
    root = _RAISED(_fma(_residual(root, root, m), inverse * _K(0.5), root), _residual(next, next, m));
    return _F(__unless_negative)(x, _F(__if_normal)(x, root * _F(__two_to)(half)));
}

__SDK_INLINE _V _F(_rsqrt)(_V x)
{
    _V m = x, half, inverse = _F(__inverse_root)(&m, &half);
    inverse = _fma(_residual(m * inverse, inverse, _K(1)), inverse * _K(0.5), inverse) * _F(__two_to)(-half);
    inverse = _choose(_F(_is0denorm)(x), _F(_copysign)(_INFINITY, x), _special(_F(_isinf)(x), _K(0), inverse));
    return _F(__unless_negative)(x, _special(_F(_isnan)(x), x, inverse));
}

__SDK_INLINE _V _F(_hypot)(_V x, _V y)
{
    _V exponent = _F(__limited)(_F(__exponent)(_F(_fmax)(_abs(x), _abs(y))), _K(_BIAS - 1));
    _V a = x * _F(__two_to)(-exponent), b = y * _F(__two_to)(-exponent);
    return _special(_F(_isinf)(x) | _F(_isinf)(y), _INFINITY, _F(_sqrt)(_fma(a, a, b * b)) * _F(__two_to)(exponent));
}

/* Remainders, which are exact. Each round takes off as many bits as a quotient surely has right. */

__SDK_INLINE _V _F(__reduced)(_V rest, _V y)
{
    _U goes_on;
    while (goes_on = ~_below(rest, y) & _F(_isnormal)(rest) & _F(_isnormal)(y), __is_any((__sdk_words)goes_on)) {
        _V exponent = _F(_fmax)(_F(__exponent)(y), _F(__exponent)(rest) - _K(_DIGITS - 6));
        _V a = _F(__significand)(rest) * _F(__two_to)(_F(__exponent)(rest) - exponent), b = _F(__significand)(y);
        _V times = _F(_floor)(_F(__quotient)(a, b) * _K(1 + 8.0 / (1ULL << _DIGITS))), left = _residual(times, b, a);
        left = _abs(_choose(_below(left, _K(0)), left + b, left));
        rest = _choose(goes_on, _F(__scaled)(left, exponent), rest);
    }
    return rest;
}

__SIMD_OP _V _F(__if_divisible)(_V x, _V y, _V rest)
{
    return _choose(~_F(_isfinite)(x) | _F(_isnan)(y) | _F(_is0denorm)(y), _IS_IEEE ? _NAN : _K(0), _flip(rest, x));
}

__SDK_INLINE _V _F(_fmod)(_V x, _V y) { return _F(__if_divisible)(x, y, _F(__reduced)(_abs(x), _abs(y))); }

__SDK_INLINE _V _F(_remquo)(_V x, _V y, _I *quotient)
{
    _V b = _abs(y), few = _F(__reduced)(_abs(x), b * _K(8)), rest = _F(__reduced)(few, b);
    _V times = _F(__nearest)(_F(_div)(few - rest, b)), other = b - rest;
    _U goes_up = _above(rest, other) | (_equal(rest, other) & _F(__is_odd)(times));
    times = _choose(goes_up, times + _K(1), times);
    *quotient = _F(__to_integer)(_flip(_choose(_below(times, _K(8)), times, _K(0)), (_U)x ^ (_U)y));
    return _F(__if_divisible)(x, y, _choose(goes_up, _F(_negate)(other), rest));
}

__SDK_INLINE _V _F(_remainder)(_V x, _V y)
{
    _I quotient;
    return _F(_remquo)(x, y, &quotient);
}

/* Exponentials: e^x is 2^n e^r, with r near zero. */

__SIMD_OP _V _F(__small_expm1)(_V r) { return _fma(r * r, _POLYNOMIAL(EXPM1, r), r); }

/* Gives e^r - 1, for the x that is high + low. */
__SIMD_OP _V _F(__split_exp)(_V high, _V low, _V *n)
{
    _V x = _F(__limited)(high, _K(1.25 * _BIAS));
    *n = _F(__nearest)(x * _LOG2E);
    return _F(__small_expm1)(_residual(*n, _LN2, x) + _residual(*n, _LN2_REST, low));
}

/* e^(high + low), times 2^shift. */
__SIMD_OP _V _F(__exp)(_V high, _V low, _V shift)
{
    _V n, e = _F(__split_exp)(high, low, &n);
    return _F(__scaled)(e + _K(1), n + shift);
}

__SDK_INLINE _V _F(_exp)(_V x) { return _F(__exp)(x, _K(0), _K(0)); }

__SDK_INLINE _V _F(_exp2)(_V x)
{
    _V limited = _F(__limited)(x, _K(2 * _BIAS)), n = _F(__nearest)(limited);
    return _F(__scaled)(_F(__small_expm1)((limited - n) * _LN2) + _K(1), n);
}

__SDK_INLINE _V _F(_expm1)(_V x)
{
    _V n, e = _F(__split_exp)(x, _K(0), &n), power = _F(__two_to)(_F(__limited)(n, _K(64)));
    _V result = _choose(_above(n, _K(64)), _F(__scaled)(e + _K(1), n), _fma(power, e, power - _K(1)));
    return _choose(_F(_is0denorm)(x), x, result);
}

__SDK_INLINE _V _F(_cosh)(_V x)
{
    _V half = _F(__exp)(_abs(x), _K(0), _K(-1));
    return half + _F(__quotient)(_K(0.25), _F(__limited)(half, _K(1e18)));
}

__SDK_INLINE _V _F(_sinh)(_V x)
{
    _V e = _F(_expm1)(_abs(x)), near = (e + _F(__quotient)(e, e + _K(1))) * _K(0.5);
    return _F(_copysign)(_choose(_above(_abs(x), _K(22)), _F(__exp)(_abs(x), _K(0), _K(-1)), near), x);
}

__SDK_INLINE _V _F(_tanh)(_V x)
{
    _V e = _F(_expm1)(_K(2) * _F(__limited)(_abs(x), _K(22)));
    return _F(_copysign)(_choose(_above(_abs(x), _K(20)), _K(1), _F(__quotient)(e, e + _K(2))), x);
}

/* Logarithms: x is 2^n (1 + f), with 1 + f between the roots of 1/2 and 2, and the logarithm of
 * that is 2 atanh s, with s = f / (2 + f). */

__SIMD_OP _V _F(__split_log)(_V x, _V *n)
{
    _V m = _F(__significand)(x);
    _U is_high = _above(m, _K(1.41421356237309505));
    *n = _F(__exponent)(x) + _choose(is_high, _K(1), _K(0));
    return _choose(is_high, m * _K(0.5), m) - _K(1);
}

__SIMD_OP _V _F(__small_log1p)(_V f)
{
    _V s = _F(__quotient)(f, f + _K(2)), z = s * s;
    return _residual(s, _residual(z, _fma(z, _POLYNOMIAL(LOG, z), _K(2.0 / 3)), f), f);
}

__SIMD_OP _V _F(__if_positive)(_V x, _V result)
{
    result = _choose(_F(_is0denorm)(x), _F(_negate)(_INFINITY), _special(~_F(_isfinite)(x), x, result));
    return _F(__unless_negative)(x, result);
}

__SDK_INLINE _V _F(_log)(_V x)
{
    _V n, small = _F(__small_log1p)(_F(__split_log)(x, &n));
    return _F(__if_positive)(x, _fma(n, _LN2, _fma(n, _LN2_REST, small)));
}

__SDK_INLINE _V _F(_log2)(_V x)
{
    _V n, small = _F(__small_log1p)(_F(__split_log)(x, &n));
    return _F(__if_positive)(x, _fma(small, _LOG2E, n));
}

__SDK_INLINE _V _F(_log10)(_V x)
{
    _V n, small = _F(__small_log1p)(_F(__split_log)(x, &n));
    _V rest = _fma(small, _K(0.434294481903251817), n * _REST(0.301029995663981198, -2.80372812778517039e-18));
    return _F(__if_positive)(x, _fma(n, _K(0.301029995663981198), rest));
}

__SDK_INLINE _V _F(_log1p)(_V x)
{
    _V sum = x + _K(1), lost = _F(__quotient)(x - (sum - _K(1)), sum);
    _V far = _F(_log)(sum) + _choose(_above(sum, _K(0)) & _below(sum, _ALL_WHOLE), lost, _K(0));
    return _choose(_F(_is0denorm)(x), x, _choose(_below(_abs(x), _K(0.29)), _F(__small_log1p)(x), far));
}

/* log1p of `near`, or for a large x the logarithm of 2x. */
__SIMD_OP _V _F(__inverse_hyperbolic)(_V x, _V near)
{
    _U is_large = _above(x, _K(1 << 28));
    return _F(_log1p)(_choose(is_large, x, near)) + _choose(is_large, _LN2 - _F(_recip)(x), _K(0));
}

__SDK_INLINE _V _F(_asinh)(_V x)
{
    _V a = _abs(x), near = _fma(a, _F(__quotient)(a, _F(_sqrt)(_fma(a, a, _K(1))) + _K(1)), a);
    return _F(_copysign)(_F(__inverse_hyperbolic)(a, near), x);
}

__SDK_INLINE _V _F(_acosh)(_V x)
{
    _V t = x - _K(1);
    return _F(__unless_negative)(t, _F(__inverse_hyperbolic)(x, t + _F(_sqrt)(_fma(t, t, t + t))));
}

__SDK_INLINE _V _F(_atanh)(_V x)
{
    _V a = _abs(x), half = _K(0.5) * _F(_log1p)(_F(_div)(a + a, _K(1) - a));
    return _F(_copysign)(_special(_above(a, _K(1)), _NAN, half), x);
}

__SDK_INLINE _V _F(_cbrt)(_V x)
{
    _V third = _F(__nearest)(_F(__exponent)(x) * _K(1.0 / 3));
    _V m = _F(__significand)(x) * _F(__two_to)(_residual(third, _K(3), _F(__exponent)(x)));
    _V root = _F(_exp2)(_F(_log2)(m) * _K(1.0 / 3)), square = root * root;
    root = root + _F(__quotient)(_fma(_residual(root, root, square), root, _residual(square, root, m)), square * _K(3));
    return _F(__if_normal)(x, _F(_copysign)(root * _F(__two_to)(third), x));
}

/* Powers need a logarithm with about twelve more bits, and so numbers of two parts. */

typedef struct { _V high, low; } _F(__pair);

/* The first must be the larger, or zero. */
__SIMD_OP _F(__pair) _F(__sum)(_V larger, _V smaller, _V low)
{
    _F(__pair) sum;
    sum.high = larger + smaller;
    sum.low = (smaller - (sum.high - larger)) + low;
    return sum;
}

__SIMD_OP _F(__pair) _F(__product)(_F(__pair) x, _V high, _V low)
{
    _F(__pair) product;
    product.high = x.high * high;
    product.low = _fma(x.low, high, _fma(x.high, low, -_residual(x.high, high, product.high)));
    return product;
}

__SDK_INLINE _F(__pair) _F(__long_log)(_V x)
{
    _V n, f = _F(__split_log)(x, &n);
    _F(__pair) divisor = _F(__sum)(_K(2), f, _K(0)), s, square, cube, tail, sum, twos;
    s.high = _F(__quotient)(f, divisor.high);
    s.low = _F(__quotient)(_residual(s.high, divisor.low, _residual(s.high, divisor.high, f)), divisor.high);
    square = _F(__product)(s, s.high, s.low);
    cube = _F(__product)(square, s.high, s.low);
    tail = _F(__sum)(_K(2.0 / 3), square.high * _POLYNOMIAL(LOG, square.high), _REST(2.0 / 3, 3.70074341541718826e-17));
    tail = _F(__product)(cube, tail.high, tail.low);
    sum = _F(__sum)(s.high + s.high, tail.high, _fma(s.low, _K(2), tail.low));
    twos.high = _LN2, twos.low = _LN2_REST;
    twos = _F(__product)(twos, n, _K(0));
    sum = _F(__sum)(twos.high, sum.high, twos.low + sum.low);
    return _F(__sum)(sum.high, sum.low, _K(0));
}

/* The low part of an exponent is of no use, and may be no number, where the high one is out of range. */
__SIMD_OP _V _F(__exp_of_pair)(_F(__pair) x)
{
    return _F(__exp)(x.high, _choose(_below(_abs(x.high), _K(_BIAS)), x.low, _K(0)), _K(0));
}

__SDK_INLINE _V _F(_pow)(_V x, _V y)
{
    _V a = _abs(x), power = _F(__exp_of_pair)(_F(__product)(_F(__long_log)(a), y, _K(0)));
    _V extreme = _choose(_F(_signbit)(y) ^ _F(_is0denorm)(x), _K(0), _INFINITY);
    _U is_fraction = ~_equal(_F(_rint)(y), y);
    power = _choose(_F(_is0denorm)(x) | _F(_isinf)(x), extreme, _special(_equal(a, _K(1)), _K(1), power));
    power = _flip(power, (_U)x & _F(__is_odd)(y));
    power = _special(_F(_isunordered)(x, y) | (_F(_signbit)(x) & _F(_isnormal)(x) & is_fraction), _NAN, power);
    return _choose(_F(_is0denorm)(y) | _equal(x, _K(1)), _K(1), power);
}

/* The circular functions: x is n pi/2 + r, with r near zero. */

/* Gives the sine and the cosine of r + n pi/2. */
__SIMD_OP void _F(__turned)(_V r, _V n, _V *sine, _V *cosine)
{
    _V z = r * r, s = _fma(r * z, _POLYNOMIAL(SIN, z), r), c = _fma(z, _fma(z, _POLYNOMIAL(COS, z), _K(-0.5)), _K(1));
    /* From -1 to 2. */
    _V quadrant = _residual(_F(__nearest)(_fma(n, _K(0.25), _K(-0.125))), _K(4), n);
    _U is_odd = _equal(_abs(quadrant), _K(1));
    *sine = _flip(_choose(is_odd, c, s), _above(_abs(quadrant - _K(0.5)), _K(1)));
    *cosine = _flip(_choose(is_odd, s, c), _above(quadrant, _K(0.5)));
}

__SIMD_OP void _F(_sincos)(_V x, _V *sine, _V *cosine)
{
    /* What pi/2 lacks after two parts. */
    _V third = _K(_DIGITS == 24 ? -1.7151245100058819e-15 : -1.4973849048591698e-33);
    _V a = _abs(x), n = _F(__nearest)(a * _K(0.636619772367581343));
    _V r = _residual(n, third, _residual(n, _PI_2_REST, _residual(n, _PI_2, a)));
    _F(__turned)(_F(__limited)(r, _K(1)), n, sine, cosine);
    *sine = _flip(_choose(_F(_is0denorm)(x), a, *sine), x);
}

__SDK_INLINE _V _F(_sin)(_V x)
{
    _V sine, cosine;
    _F(_sincos)(x, &sine, &cosine);
    return sine;
}

__SDK_INLINE _V _F(_cos)(_V x)
{
    _V sine, cosine;
    _F(_sincos)(x, &sine, &cosine);
    return cosine;
}

__SDK_INLINE _V _F(_tan)(_V x)
{
    _V sine, cosine;
    _F(_sincos)(x, &sine, &cosine);
    return _choose(_F(_is0denorm)(x), x, _F(__quotient)(sine, cosine));
}

/* The angle is some eighths of a turn, plus or minus the arc tangent of a small t. */
__SDK_INLINE _V _F(_atan2)(_V y, _V x)
{
    _U is_steep = _above(_abs(y), _abs(x)), is_behind = _F(_signbit)(x), is_wide;
    _V t = _F(_div)(_choose(is_steep, _abs(x), _abs(y)), _choose(is_steep, _abs(y), _abs(x))), eighths, angle;
    t = _special(_F(_isinf)(x) & _F(_isinf)(y), _K(1), _choose(_F(_is0denorm)(y), _K(0), t));
    is_wide = _above(t, _K(0.5));
    t = _choose(is_wide, _F(__quotient)(t - _K(1), t + _K(1)), t);
    eighths = _choose(is_wide, _K(1), _K(0));
    eighths = _choose(is_steep, _K(2) - eighths, eighths);
    eighths = _choose(is_behind, _K(4) - eighths, eighths) * _K(0.5);
    angle = _flip(_fma(t * (t * t), _POLYNOMIAL(ATAN, t * t), t), is_steep ^ is_behind);
    angle = _fma(eighths, _PI_2, _fma(eighths, _PI_2_REST, angle));
    return _special(_F(_isunordered)(x, y), _NAN, _F(_copysign)(angle, y));
}

__SDK_INLINE _V _F(_atan)(_V x) { return _F(_atan2)(x, _K(1)); }
__SDK_INLINE _V _F(_asin)(_V x) { return _F(_atan2)(x, _abs(_F(_sqrt)(_residual(x, x, _K(1))))); }
__SDK_INLINE _V _F(_acos)(_V x) { return _F(_atan2)(_abs(_F(_sqrt)(_residual(x, x, _K(1)))), x); }

/* The error function. */

__SIMD_OP _V _F(__small_erf)(_V x) { return _fma(x, _POLYNOMIAL(ERF, x * x), x); }

/* For x from 1/2 on. */
__SDK_INLINE _V _F(__large_erfc)(_V x)
{
    _V a = _F(__limited)(x, _K(28)), square = a * a;
    _V slow = _F(__quotient)(_POLYNOMIAL(ERFC, _F(__quotient)(a - _K(3), a + _K(3))), a + _K(1));
    return slow * _F(__exp)(-square, _residual(a, a, square), _K(0));
}

__SDK_INLINE _V _F(_erf)(_V x)
{
    return _F(_copysign)(_choose(_below(_abs(x), _K(1)), _F(__small_erf)(x), _K(1) - _F(__large_erfc)(_abs(x))), x);
}

__SDK_INLINE _V _F(_erfc)(_V x)
{
    _V large = _F(__large_erfc)(_abs(x));
    return _choose(_below(_abs(x), _K(0.5)), _K(1) - _F(__small_erf)(x), _choose(_F(_signbit)(x), _K(2) - large, large));
}

/* The gamma function. Below 8 its recurrence leads to an argument near 2, above that Stirling's series
 * serves, and below -1/2 the reflection gamma(x) gamma(-x) = -pi / (x sin(pi x)). */

/* For x from -1/2 to 8, gamma(x) is e^result * *above / *below. */
__SIMD_OP _V _F(__small_gamma)(_V x, _V *above, _V *below)
{
    _V n = _F(__nearest)(x), t = x - n;
    int step;
    *above = _K(1);
    for (step = 2; step < 8; step++)
        *above = _choose(_above(n, _K(step)), *above * (t + _K(step)), *above);
    *below = _choose(_below(n, _K(1)), _fma(x, x, x), _choose(_below(n, _K(2)), x, _K(1)));
    return t * _POLYNOMIAL(LGAMMA, t);
}

/* The logarithm of gamma(x), for x from 8 on: (x - 1/2) (log x - 1) + (log(2 pi) - 1) / 2 + the series. */
__SDK_INLINE _F(__pair) _F(__stirling)(_V x)
{
    _V inverse = _F(_recip)(x);
    _F(__pair) sum = _F(__long_log)(x), factor = _F(__sum)(x, _K(-0.5), _K(0));
    sum = _F(__product)(_F(__sum)(sum.high, _K(-1), sum.low), factor.high, factor.low);
    return _F(__sum)(sum.high, _fma(inverse, _POLYNOMIAL(STIRLING, inverse * inverse), _K(0.418938533204672742)), sum.low);
}

/* pi / (a sin(pi a)), for a above zero. */
__SDK_INLINE _V _F(__reflection)(_V a)
{
    _V n = _F(_round)(a + a), halves = (a + a) - n, sine, cosine;
    _F(__turned)(_fma(halves, _PI_2, halves * _PI_2_REST), n, &sine, &cosine);
    return _F(_div)(_PI_2 + _PI_2, a * sine);
}

__SDK_INLINE _V _F(_tgamma)(_V x)
{
    _U is_reflected = _F(_islessequal)(x, _K(-0.5));
    _V a = _choose(is_reflected, _abs(x), x), above, below, gamma = _F(_exp)(_F(__small_gamma)(a, &above, &below));
    _F(__pair) large = _F(__stirling)(a);
    gamma = _F(_div)(gamma * above, _choose(_F(_is0denorm)(x), x, below));
    gamma = _choose(_below(a, _K(8)), gamma, _choose(_above(a, _K(200)), _INFINITY, _F(__exp_of_pair)(large)));
    if (__is_any((__sdk_words)is_reflected)) {
        _V reflected = _F(_div)(_F(_negate)(_F(__reflection)(a)), gamma);
        gamma = _choose(is_reflected, _special(_equal(_F(_rint)(x), x), _NAN, reflected), gamma);
    }
    return _special(_F(_isnan)(x), x, gamma);
}

__SDK_INLINE _V _F(_lgamma)(_V x)
{
    _U is_reflected = _F(_islessequal)(x, _K(-0.5));
    _V a = _choose(is_reflected, _abs(x), x), above, below, result = _F(__small_gamma)(a, &above, &below);
    _F(__pair) large = _F(__stirling)(a);
    /* One of the two factors is 1. */
    result = result + _flip(_F(_log)(_abs(above * below)), _below(a, _K(2)));
    result = _choose(_below(a, _K(8)), result, large.high + _special(~_F(_isfinite)(large.low), _K(0), large.low));
    if (__is_any((__sdk_words)is_reflected)) {
        _V reflected = _choose(_equal(_F(_rint)(x), x), _INFINITY, _F(_log)(_abs(_F(__reflection)(a))) - result);
        result = _choose(is_reflected, reflected, result);
    }
    return _special(~_F(_isfinite)(x), _abs(x), result);
}

/* Integers. */

__SIMD_OP _I _F(__with_sign)(_I x, _U is_negative) { return (_I)(((_U)x ^ is_negative) - is_negative); }

/* A bit at a time. Division by zero gives zero, and leaves all for the remainder. */
__SDK_INLINE _U _F(__long_division)(_U x, _U y, _U *remainder)
{
    _U rest = (_U)_K(0), quotient = x;
    unsigned bit;
    for (bit = 0; bit < 8 * sizeof(_REAL); bit++) {
        _U fits = _F(_signbit)((_V)rest);
        rest = rest + rest - _F(_signbit)((_V)quotient);
        fits |= ~_F(__is_below)(rest, y);
        rest -= y & fits;
        quotient = quotient + quotient - fits;
    }
    *remainder = rest;
    return quotient & _F(__is_below)((_U)_K(0), y);
}

#undef _K
#undef _REST
#undef _LN2_REST
#undef _PI_2_REST
#undef _LN2
#undef _PI_2
#undef _LOG2E
#undef _INFINITY
#undef _NAN
#undef _ALL_WHOLE
#undef _fma
#undef _residual
#undef _abs
#undef _equal
#undef _above
#undef _below
#undef _choose
#undef _special
#undef _flip
#undef _POLYNOMIAL
#undef _RAISED
#undef _F
#undef _TABLE
#undef _REAL
#undef _V
#undef _I
#undef _U
#undef _SPLAT
#undef _DIGITS
#undef _BIAS
#undef _NEWTON_STEPS
#undef _IS_IEEE
