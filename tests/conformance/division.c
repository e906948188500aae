/* Single-precision quotients and roots are the true ones, rounded toward zero. A product of two
   floats is exact as a double, which makes the check. */
#include <assert.h>
#include <math.h>

typedef union { float value; unsigned bits; } number;
enum { LARGEST = 0x7fffffff };

static unsigned random_bits(void) {
    static unsigned state = 1;
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    return state;
}

/* Often has few bits, so that some quotients are exact. */
static float random_float(int least_exponent, int exponents) {
    unsigned fraction = random_bits() << random_bits() % 23 & 0x807fffff;
    return (number){.bits = fraction | (127 + least_exponent + random_bits() % exponents) << 23}.value;
}

static float next(float x) { return (number){.bits = (number){x}.bits + 1}.value; }

__attribute__((noinline, weak)) float divide(float a, float b) { return a / b; }

static void check(double a, double b, float quotient) {
    assert(fabs(quotient * b) <= fabs(a) && fabs(a) < fabs(next(quotient) * b));
    assert((quotient < 0) == ((a < 0) != (b < 0)));
}

int main(void) {
    for (int i = 0; i < 5000; i++) {
        int scale = (int)(random_bits() % 215) - 126;
        float a = random_float(scale, 40), b = random_float(scale, 40), c = random_float(-60, 120);
        check(a, b, divide(a, b));
        check(c, 10, c / 10);
        check(c, -0.7f, c / -0.7f);
        float root = sqrtf(fabsf(c));
        assert((double)root * root <= fabsf(c) && fabsf(c) < (double)next(root) * next(root));
    }
    assert((number){divide(0, 3)}.bits == 0);
    assert((number){divide(2, 0)}.bits == LARGEST && (number){divide(1e30f, 1e-30f)}.bits == LARGEST);
    assert((number){divide(-2, 0)}.bits == ~0u);
}
