/* Prints what each function of the SIMD math library gives for some arguments, as bits, on the PPU or
 * on an SPU. Built for the host, it reads that, and prints each function's worst error in units of the
 * last place, against the C library's long double. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "check.h"

/* A function of one or two arguments, and the range of each. The magnitudes of half of them are
 * spread over all the exponents in the range. */
#define FUNCTIONS(ONE, TWO)                                                                              \
    ONE(acos, -1, 1) ONE(acosh, 1, HUGE) ONE(asin, -1, 1) ONE(asinh, -HUGE, HUGE) ONE(atan, -HUGE, HUGE) \
    ONE(atanh, -1, 1) ONE(cbrt, -HUGE, HUGE) ONE(ceil, -HUGE, HUGE) ONE(cos, -TURNS, TURNS)              \
    ONE(cosh, -LOG, LOG) ONE(erf, -7, 7) ONE(erfc, -7, ROOT) ONE(exp, -LOG, LOG) ONE(exp2, -LOG, LOG)    \
    ONE(expm1, -LOG, LOG) ONE(fabs, -HUGE, HUGE) ONE(floor, -HUGE, HUGE) ONE(lgamma, 0, 1e30)            \
    ONE(log, 0, HUGE) ONE(log10, 0, HUGE) ONE(log1p, -1, HUGE) ONE(log2, 0, HUGE) ONE(logb, -HUGE, HUGE) \
    ONE(recip, -1e37, 1e37) ONE(round, -HUGE, HUGE) ONE(rsqrt, 0, HUGE) ONE(sin, -TURNS, TURNS)          \
    ONE(sinh, -LOG, LOG) ONE(sqrt, 0, HUGE) ONE(tan, -TURNS, TURNS) ONE(tanh, -30, 30)                   \
    ONE(tgamma, -GAMMA, GAMMA) ONE(trunc, -HUGE, HUGE)                                                   \
    TWO(atan2, -HUGE, HUGE, -HUGE, HUGE) TWO(copysign, -9, 9, -9, 9) TWO(div, -HUGE, HUGE, -HUGE, HUGE)  \
    TWO(fdim, -9, 9, -9, 9) TWO(fmax, -9, 9, -9, 9) TWO(fmin, -9, 9, -9, 9)                              \
    TWO(fmod, -HUGE, HUGE, -HUGE, HUGE) TWO(hypot, -HUGE, HUGE, -HUGE, HUGE)                             \
    TWO(pow, 0, HUGE, -LOG, LOG) TWO(remainder, -HUGE, HUGE, -HUGE, HUGE)

/* With these, as the last arguments of each function, it must agree with C. */
static const double special[] = {0.0, -0.0, 1, -1, 2, -3, 0.5, -0.5, INFINITY, -INFINITY, NAN, 1e30};

#if defined __SPU__ || defined __PPU__
#include <simdmath.h>

#define HUGE (sizeof(*x) == 4 ? 1e38 : 1e308)
#define LOG (sizeof(*x) == 4 ? 87 : 708)
#define ROOT (sizeof(*x) == 4 ? 9 : 26)
#define GAMMA (sizeof(*x) == 4 ? 33 : 169)
#define TURNS (sizeof(*x) == 4 ? 1e5 : 1e12)

static double uniform(void)
{
    static uint32_t state = 1;
    double sum = 0;
    for (int part = 0; part < 2; part++)
        sum = (sum + (state = state * 1664525 + 1013904223)) * 0x1p-32;
    return sum;
}

static double argument(double least, double most)
{
    double near_least = least < -12 ? -12 : least, near_most = most > 12 ? 12 : most, kind = uniform();
    if (kind < 0.4)
        return near_least + (near_most - near_least) * uniform();
    for (;;) {
        double x = least + (most * 0.5 - least * 0.5) * uniform() * 2;
        if (kind > 0.6)
            x = ldexp(x, -(int)(uniform() * (ilogb(most) + 30)));
        if (x > least && x < most)
            return x;
    }
}

#define BATCH 64
#define RUN(T, S, name, has_specials, least, most, second_least, second_most, ...)                          \
    for (int done = 0; done < count + has_specials * 192; done += BATCH) {                                  \
        static T x[BATCH] __attribute__((aligned(16))), y[BATCH] __attribute__((aligned(16))),              \
            result[BATCH] __attribute__((aligned(16)));                                                     \
        fill(x, y, sizeof *x, done - count, least, most, second_least, second_most);                        \
        for (unsigned i = 0; i < BATCH; i += 16 / sizeof *x)                                                \
            *(__vector T *)&result[i] = name##S(__VA_ARGS__);                                               \
        show(#name, sizeof *x, x, y, result);                                                               \
    }
#define X(T) *(__vector T *)&x[i]
#define Y(T) *(__vector T *)&y[i]

/* From `special_at` = 0 on, it takes the pairs of special numbers. */
__attribute__((noinline)) static void fill(void *x, void *y, int size, int special_at, double least, double most,
                                           double second_least, double second_most)
{
    for (int i = 0, at = special_at; i < BATCH; i++, at++) {
        double a = at < 0 ? argument(least, most) : special[at % COUNT(special)];
        double b = at < 0 ? argument(second_least, second_most) : special[at / COUNT(special) % COUNT(special)];
        if (size == 4)
            ((float *)x)[i] = a, ((float *)y)[i] = b;
        else
            ((double *)x)[i] = a, ((double *)y)[i] = b;
    }
}

__attribute__((noinline)) static void show(const char *name, int size, const void *x, const void *y, const void *result)
{
    const void *columns[] = {x, y, result};
    printf("%s %d\n", name, size);
    for (int column = 0; column < 3; column++)
        fwrite(columns[column], size, BATCH, stdout);
}

#ifdef __SPU__
#define RUN_ALL(name, a, b, c, d, FLOATS, DOUBLES) \
    RUN(float, f4, name, 0, a, b, c, d, FLOATS(float)) RUN(double, d2, name, 1, a, b, c, d, DOUBLES(double))
#else
#define RUN_ALL(name, a, b, c, d, FLOATS, DOUBLES) RUN(float, f4, name, 1, a, b, c, d, FLOATS(float))
#endif
#define BOTH(T) X(T), Y(T)
#define ONE(name, least, most) RUN_ALL(name, least, most, 0, 1, X, X)
#define TWO(name, ...) RUN_ALL(name, __VA_ARGS__, BOTH, BOTH)

#define SAME(expression, ...)                                         \
    do {                                                              \
        __typeof__(expression) got = expression, wanted = {__VA_ARGS__}; \
        CHECK(memcmp(&got, &wanted, sizeof got) == 0);                \
    } while (0)
#define F(...) ((__vector float){__VA_ARGS__})
#define I(...) ((__vector int){__VA_ARGS__})
#define D(...) ((__vector double){__VA_ARGS__})
#define L(...) ((__vector long long){__VA_ARGS__})

/* The functions whose results are not one real, and results that must be exact. */
static void check_the_rest(void)
{
    __vector int words;
    __vector float floats;
    SAME(divi4(I(7, -7, INT32_MIN, 5), I(2, 2, -3, 0)), {3, -3, 715827882, 0}, {1, -1, -2, 5});
    SAME(divu4((__vector unsigned)I(-1, -2, 9, 0), (__vector unsigned)I(-2, -1, 3, 1)), {1, 0, 3, 0}, {1, -2u, 0, 0});
    SAME(absi4(negatei4(I(1, -2, 0, 4))), 1, 2, 0, 4);
    SAME(frexpf4(F(8, -0.75f, 0, 1), &words), 0.5f, -0.75f, 0, 0.5f);
    SAME(words, 4, 0, 0, 1);
    SAME(ldexpf4(F(3, 0x1p-120f, 0, 1), I(2, 240, 9, -1000)), 12, 0x1p120f, 0, 0);
    SAME(ilogbf4(F(1, -9, 0.3f, 0)), 0, 3, -2, FP_ILOGB0);
    SAME(modff4(F(2.5f, -1.25f, 7, 0.5f), &floats), 0.5f, -0.25f, 0, 0.5f);
    SAME(floats, 2, -1, 7, 0);
    SAME(remquof4(F(7, -7, 5, 29), F(2, 2, 2, 3), &words), -1, 1, 1, -1);
    SAME(words, 4, -4, 2, 2);
    SAME(iroundf4(F(0.5f, -1.5f, 2.4f, 1e9f)), 1, -2, 2, 1000000000);
    SAME(nextafterf4(F(1, 1, -1, 2), F(2, 0, 0, 2)), 1 + 0x1p-23f, 1 - 0x1p-24f, -1 + 0x1p-24f, 2);
    SAME(fpclassifyf4(F(0, 1, 0x1p-130f, -3)), FP_ZERO, FP_NORMAL, FP_SUBNORMAL, FP_NORMAL);
    SAME(islessequalf4(F(1, 2, 3, -0.0f), F(2, 2, 2, 0)), -1u, -1u, 0, -1u);
    SAME(sqrtf4(F(4, 9, 0, 1e10f)), 2, 3, 0, 1e5f);
    SAME(divf4(F(6, 21, 0, -49), F(3, 7, 5, 7)), 2, 3, 0, -7);
    SAME(log2f4(exp2f4(F(0, 3, -20, 100))), 0, 3, -20, 100);
#ifdef __SPU__
    __vector long long longs;
    SAME(irintf4(F(0.5f, -1.9f, 2.5f, 3.5f)), 0, -1, 2, 3);
    SAME(llrintd2(D(2.5, -3.5)), 2, -4);
    SAME(llroundd2(D(2.5, -1e18)), 3, -1000000000000000000);
    SAME(llroundf4(F(0.5f, -2.5f, 0x1p40f, 0)), {{1, -3}, {1LL << 40, 0}});
    SAME(lldivi2(L(-(1LL << 62) - 1, 100), L(1LL << 31, -7)), {-(1LL << 31), -14}, {-1, 2});
    SAME(frexpd2(D(0x1p900, -3), &longs), 0.5, -0.75);
    SAME(scalbllnd2(D(1, 1), longs), 0x1p901, 4);
    SAME(nextafterd2(D(1, 0), D(0, -1)), 1 - 0x1p-53, -0x1p-1074);
    /* What one element suffers does not reach the other. */
    SAME(fmodd2(D(0x1p300, 1), D(3, INFINITY)), 1, 1);
    CHECK(exp2d2(D(3, __builtin_nan("0xfff00000000")))[0] == 8);
    SAME(fpclassifyd2(D(NAN, -INFINITY)), FP_NAN, FP_INFINITE);
#else
    SAME(irintf4(F(0.5f, -1.9f, 2.5f, 3.5f)), 0, -2, 2, 4);
#endif
}

int main(int argc, char **argv)
{
    int count = argc > 1 ? atoi(argv[1]) : BATCH;
    check_the_rest();
    FUNCTIONS(ONE, TWO)
    return 0;
}
#else
#include <float.h>

static long double recipl(long double x) { return 1 / x; }
static long double rsqrtl(long double x) { return 1 / sqrtl(x); }
static long double divl(long double x, long double y) { return x / y; }

#define ONE(name, ...) {#name, name##l, NULL, {0}},
#define TWO(name, ...) {#name, NULL, name##l, {0}},
static struct function {
    const char *name;
    long double (*one)(long double), (*two)(long double, long double);
    /* In single and in double precision. */
    struct { double error, x, y; } worst[2];
} functions[] = {FUNCTIONS(ONE, TWO)};

static double read_real(int size)
{
    union { uint64_t wide; uint32_t narrow; double real; float single; } bits = {0};
    uint64_t value = 0;
    for (int byte = 0; byte < size; byte++)
        value = value << 8 | getchar();
    return size == 4 ? (bits.narrow = value, bits.single) : (bits.wide = value, bits.real);
}

static double error_of(double got, long double wanted, int size, int is_ieee)
{
    long double least = size == 4 ? FLT_MIN : DBL_MIN, most = size == 4 ? FLT_MAX : DBL_MAX;
    if (isnan(wanted) || fabsl(wanted) > most)
        return !is_ieee || (isnan(wanted) ? isnan(got) : got == copysignl(INFINITY, wanted)) ? 0 : INFINITY;
    if (fabsl(wanted) < least)
        return fabs(got) <= least && (!is_ieee || !signbit(got) == !signbit(wanted)) ? 0 : INFINITY;
    return isnan(got) ? INFINITY : fabsl(got - wanted) / ldexpl(size == 4 ? FLT_EPSILON : DBL_EPSILON, ilogbl(wanted));
}

/* The argument says whose results they are: spu or ppu. */
int main(int argc, char **argv)
{
    int is_spu = strcmp(argv[1], "spu") == 0;
    char name[16];
    for (int size; scanf("%15s %d%*c", name, &size) == 2;) {
        struct function *it = functions;
        while (strcmp(it->name, name) != 0)
            it++;
        double columns[3][64];
        for (int i = 0; i < 3 * 64; i++)
            columns[i / 64][i % 64] = read_real(size);
        for (int i = 0; i < 64; i++) {
            double x = columns[0][i], y = columns[1][i];
            /* C leaves the order of zeros open, and the circular functions have no use for huge angles. */
            if ((strncmp(name, "fm", 2) == 0 && x == y) || (strstr("sin cos tan", name) && x == (size == 4 ? 1e30f : 1e30)))
                continue;
            double error = error_of(columns[2][i], it->one ? it->one(x) : it->two(x, y), size, size == 8 || !is_spu);
            if (error >= it->worst[size / 8].error)
                it->worst[size / 8] = (__typeof__(*it->worst)){error, x, y};
        }
    }
    for (struct function *it = functions; it < functions + COUNT(functions); it++)
        for (int wide = 0; wide <= is_spu; wide++)
            printf("%s%s %.2f at %.9g, %.9g\n", it->name, wide ? "d2" : "f4", it->worst[wide].error, it->worst[wide].x,
                   it->worst[wide].y);
    return 0;
}
#endif
