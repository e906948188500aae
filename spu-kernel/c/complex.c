/* <complex.h>. The inverse functions follow Kahan's "Branch Cuts for Complex Elementary Functions",
 * so the sign of a zero chooses the side of a cut. Annex G's infinities are not all observed. */
#include <complex.h>
#include <float.h>
#include <math.h>

#define RE(z) __real__(z)
#define IM(z) __imag__(z)

static double complex times_i(double complex z) { return CMPLX(-IM(z), RE(z)); }
static double complex over_i(double complex z) { return CMPLX(IM(z), -RE(z)); }

double creal(double complex z) { return RE(z); }
double cimag(double complex z) { return IM(z); }
double cabs(double complex z) { return hypot(RE(z), IM(z)); }
double carg(double complex z) { return atan2(IM(z), RE(z)); }
double complex conj(double complex z) { return CMPLX(RE(z), -IM(z)); }

double complex cproj(double complex z) {
    return isinf(RE(z)) || isinf(IM(z)) ? CMPLX(HUGE_VAL, copysign(0, IM(z))) : z;
}

double complex cexp(double complex z) {
    double length = exp(RE(z));
    return IM(z) == 0 ? CMPLX(length, IM(z)) : CMPLX(length * cos(IM(z)), length * sin(IM(z)));
}

double complex clog(double complex z) {
    double large = fmax(fabs(RE(z)), fabs(IM(z))), small = fmin(fabs(RE(z)), fabs(IM(z)));
    /* Near the unit circle, the length has lost the digits that the logarithm needs. */
    if (large > 0.5 && large < 2)
        return CMPLX(0.5 * log1p(fma(small, small, fma(large, large, -1))), carg(z));
    return CMPLX(log(cabs(z)), carg(z));
}

double complex csqrt(double complex z) {
    double x = RE(z), y = IM(z);
    if (isinf(y)) return CMPLX(HUGE_VAL, y);
    if (x == 0 && y == 0) return CMPLX(0, y);
    double large = fmax(fabs(x), fabs(y)) > DBL_MAX / 4
        ? 2 * sqrt(0.125 * fabs(x) + 0.5 * hypot(0.25 * x, 0.25 * y))
        : sqrt(0.5 * (fabs(x) + hypot(x, y)));
    double small = 0.5 * fabs(y) / large;
    return x >= 0 ? CMPLX(large, copysign(small, y)) : CMPLX(small, copysign(large, y));
}

double complex cpow(double complex z, double complex power) {
    return z == 0 && RE(power) > 0 ? 0 : power == 0 ? 1 : cexp(power * clog(z));
}

double complex csinh(double complex z) {
    return CMPLX(sinh(RE(z)) * cos(IM(z)), cosh(RE(z)) * sin(IM(z)));
}

double complex ccosh(double complex z) {
    return CMPLX(cosh(RE(z)) * cos(IM(z)), sinh(RE(z)) * sin(IM(z)));
}

double complex ctanh(double complex z) {
    double sine = sin(IM(z)), cosine = cos(IM(z));
    /* Beyond this, tanh is one to the last bit, and further on sinh would overflow. */
    if (fabs(RE(z)) > 22)
        return CMPLX(copysign(1, RE(z)), 4 * sine * cosine * exp(-2 * fabs(RE(z))));
    double s = sinh(RE(z)), divisor = s * s + cosine * cosine;
    return CMPLX(s * cosh(RE(z)) / divisor, sine * cosine / divisor);
}

double complex casin(double complex z) {
    double complex a = csqrt(CMPLX(1 - RE(z), -IM(z))), b = csqrt(CMPLX(1 + RE(z), IM(z)));
    return CMPLX(atan2(RE(z), RE(a) * RE(b) - IM(a) * IM(b)), asinh(RE(a) * IM(b) - IM(a) * RE(b)));
}

double complex cacos(double complex z) {
    double complex a = csqrt(CMPLX(1 - RE(z), -IM(z))), b = csqrt(CMPLX(1 + RE(z), IM(z)));
    return CMPLX(2 * atan2(RE(a), RE(b)), asinh(RE(b) * IM(a) - IM(b) * RE(a)));
}

double complex cacosh(double complex z) {
    double complex angle = cacos(z);
    return CMPLX(fabs(IM(angle)), copysign(RE(angle), IM(z)));
}

double complex catanh(double complex z) {
    double x = fabs(RE(z)), y = IM(z);
    return CMPLX(copysign(0.25 * log1p(4 * x / ((1 - x) * (1 - x) + y * y)), RE(z)),
                 0.5 * atan2(2 * y, (1 - x) * (1 + x) - y * y));
}

double complex csin(double complex z) { return over_i(csinh(times_i(z))); }
double complex ccos(double complex z) { return ccosh(times_i(z)); }
double complex ctan(double complex z) { return over_i(ctanh(times_i(z))); }
double complex catan(double complex z) { return over_i(catanh(times_i(z))); }
double complex casinh(double complex z) { return times_i(casin(over_i(z))); }

/* The float and long double forms compute in double. KIND is `complex`, or empty. */
#define OTHER_FORMS(name, KIND) \
    float KIND name##f(float _Complex z) { return name(z); } \
    long double KIND name##l(long double _Complex z) { return name(z); }

OTHER_FORMS(creal, ) OTHER_FORMS(cimag, ) OTHER_FORMS(cabs, ) OTHER_FORMS(carg, )
OTHER_FORMS(conj, complex) OTHER_FORMS(cproj, complex)
OTHER_FORMS(cexp, complex) OTHER_FORMS(clog, complex) OTHER_FORMS(csqrt, complex)
OTHER_FORMS(csin, complex) OTHER_FORMS(ccos, complex) OTHER_FORMS(ctan, complex)
OTHER_FORMS(csinh, complex) OTHER_FORMS(ccosh, complex) OTHER_FORMS(ctanh, complex)
OTHER_FORMS(casin, complex) OTHER_FORMS(cacos, complex) OTHER_FORMS(catan, complex)
OTHER_FORMS(casinh, complex) OTHER_FORMS(cacosh, complex) OTHER_FORMS(catanh, complex)

float complex cpowf(float complex z, float complex power) { return cpow(z, power); }
long double complex cpowl(long double complex z, long double complex power) { return cpow(z, power); }
