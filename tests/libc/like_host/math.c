/* <math.h> and <complex.h>. Exact functions print every bit, and the others 11 digits. */
#define _GNU_SOURCE
#include <complex.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>

static volatile double reals[] = {0, -0.0, 0.3, -0.7, 1, 2.5, -3.5, 17.25, 1e10, INFINITY, NAN};
static volatile float floats[] = {0.3f, 0.9f, 2.5f};
enum { REALS = sizeof reals / sizeof *reals };

static void show(const char *format, double real) {
    isnan(real) ? printf(" nan") : printf(format, real);
}

#define ONE(format, name) \
    printf(#name); \
    for (int i = 0; i < REALS; i++) show(format, name(reals[i])); \
    show(format, name##l(reals[2])); \
    for (int i = 0; i < 3; i++) show(" %.4g", name##f(floats[i])); \
    puts("")

#define TWO(format, name) \
    printf(#name); \
    for (int i = 0; i < REALS * REALS; i++) show(format, name(reals[i / REALS], reals[i % REALS])); \
    show(" %.4g", name##f(floats[2], floats[0])); \
    puts("")

#define COMPLEX(name) \
    printf(#name); \
    for (int i = 0; i < 25; i++) { \
        double complex result = name(CMPLX(reals[2 + i / 5], reals[2 + i % 5])); \
        printf(" %.9f%+.9fi", creal(result), cimag(result)); \
    } \
    printf(" %.4g\n", crealf(name##f(CMPLXF(floats[0], floats[1]))))

#define FAILS(call) errno = 0, reals[0] = call, printf(#call " %d\n", errno)
#define NEAR " %.11g"
#define EXACT " %a"

int main(void) {
    ONE(NEAR, sin); ONE(NEAR, cos); ONE(NEAR, tan); ONE(NEAR, asin); ONE(NEAR, acos);
    ONE(NEAR, atan); ONE(NEAR, sinh); ONE(NEAR, cosh); ONE(NEAR, tanh); ONE(NEAR, asinh);
    ONE(NEAR, acosh); ONE(NEAR, atanh); ONE(NEAR, exp); ONE(NEAR, exp2); ONE(NEAR, exp10);
    ONE(NEAR, expm1); ONE(NEAR, log); ONE(NEAR, log2); ONE(NEAR, log10); ONE(NEAR, log1p);
    ONE(NEAR, cbrt); ONE(NEAR, erf); ONE(NEAR, erfc); ONE(NEAR, lgamma); ONE(NEAR, tgamma);
    ONE(NEAR, j0); ONE(NEAR, j1); ONE(NEAR, y0); ONE(NEAR, y1); ONE(NEAR, sqrt);
    ONE(EXACT, floor); ONE(EXACT, ceil); ONE(EXACT, trunc); ONE(EXACT, round); ONE(EXACT, rint);
    ONE(EXACT, nearbyint); ONE(EXACT, fabs); ONE(EXACT, logb);
    TWO(NEAR, pow); TWO(NEAR, atan2); TWO(NEAR, hypot);
    TWO(EXACT, fmod); TWO(EXACT, remainder); TWO(EXACT, fdim); TWO(EXACT, copysign);
    TWO(EXACT, nextafter);

    for (int i = 2; i < 8; i++) {
        double x = reals[i], whole, sine, cosine;
        int power, quotient;
        double significand = frexp(x, &power), fraction = modf(x, &whole);
        double rest = remquo(x, 0.75, &quotient);
        sincos(x, &sine, &cosine);
        printf("%a %d %a %a %a %d %.11g %.11g", significand, power, fraction, whole, rest,
               quotient % 8, sine, cosine);
        printf(" %a %d %ld %lld %a", ldexp(x, 9), ilogb(x), lround(x), llrint(x), fma(x, x, -x * x));
        printf(" %g %g %.11g %.11g\n", fmax(x, NAN), fmin(x, 0.5), jn(3, x), yn(2, fabs(x)));
    }
    for (int i = 0; i < REALS; i++)
        printf("%d%d%d ", fpclassify(reals[i]), !!signbit(reals[i]), isinf(reals[i]));

    COMPLEX(cexp); COMPLEX(clog); COMPLEX(csqrt); COMPLEX(csin); COMPLEX(ccos); COMPLEX(ctan);
    COMPLEX(csinh); COMPLEX(ccosh); COMPLEX(ctanh); COMPLEX(casin); COMPLEX(cacos); COMPLEX(catan);
    COMPLEX(casinh); COMPLEX(cacosh); COMPLEX(catanh);
    double complex z = CMPLX(reals[5], reals[6]), w = cpow(z, z) / (z * z + I);
    printf("%.11g %.11g %g %g\n", cabs(w), carg(w), cabs(z / reals[0] * z), cabs(z / (z * INFINITY)));

    FAILS(sqrt(reals[3])); FAILS(log(reals[1])); FAILS(exp(reals[8])); FAILS(pow(reals[3], 0.3));
    FAILS(sin(reals[9])); FAILS(exp(reals[9])); FAILS(acos(reals[10]));
}
