/* Single-precision quotients and roots are the true ones, rounded toward zero, over the SPU's whole
   range. The references work on the bits, in integers. */
#include <assert.h>
#include <math.h>

typedef union { float value; unsigned bits; } number;
typedef float four __attribute__((vector_size(16)));
enum { LARGEST = 0x7fffffff, UNIT = 1 << 23, BIAS = 127 };

static float from_bits(unsigned bits) { return (number){.bits = bits}.value; }
static unsigned to_bits(float x) { return (number){x}.bits; }
static int exponent(unsigned bits) { return bits >> 23 & 255; }
static unsigned long long significand(unsigned bits) { return bits % UNIT + UNIT; }

static unsigned random_bits(void) {
    static unsigned state = 1;
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    return state;
}

/* Often has few bits, or nearly all, so that some results are exact and some barely miss. */
static unsigned random_float(int biased_exponent) {
    unsigned bits = random_bits() << random_bits() % 23;
    return ((random_bits() & 1 ? bits : ~bits) & 0x807fffff) | (biased_exponent & 255) << 23;
}

static unsigned quotient(unsigned a, unsigned b) {
    int shift = significand(a) < significand(b);
    int power = exponent(a) - exponent(b) + BIAS - shift;
    unsigned sign = (a ^ b) & ~LARGEST;
    if (exponent(a) == 0 || (exponent(b) != 0 && power < 1))
        return 0;
    if (exponent(b) == 0 || power > 255)
        return sign | LARGEST;
    return sign | power << 23 | (significand(a) << (23 + shift)) / significand(b) % UNIT;
}

static void check_root(unsigned a) {
    unsigned root = to_bits(sqrtf(from_bits(a)));
    unsigned long long square = significand(a) << (24 - exponent(a) % 2), low = significand(root);
    if (exponent(a) == 0)
        assert(root == 0);
    else
        assert(root >> 23 == (exponent(a) + BIAS) / 2 && low * low <= square && square < (low + 1) * (low + 1));
}

__attribute__((noinline, weak)) float divide(float a, float b) { return a / b; }
__attribute__((noinline, weak)) four thirds(four a) { return a / 3; }

#define CHECK_CONSTANT(a, b) assert(to_bits(from_bits(a) / (b)) == quotient(a, to_bits(b)))

int main(void) {
    for (int i = 0; i < 256 * 24; i++) {
        unsigned a = random_float(i);
        /* Any quotient, one that nearly underflows, and one that nearly overflows. */
        int divisors[] = {random_bits(), i + BIAS - random_bits() % 3, i - BIAS - random_bits() % 3};
        for (int k = 0; k < 3; k++) {
            unsigned b = random_float(divisors[k]);
            assert(to_bits(divide(from_bits(a), from_bits(b))) == quotient(a, b));
        }
        CHECK_CONSTANT(a, 10.0f);
        CHECK_CONSTANT(a, -0.7f);
        CHECK_CONSTANT(a, 1e17f);
        CHECK_CONSTANT(a, 3e-18f);
        CHECK_CONSTANT(a, 3e38f);
        CHECK_CONSTANT(a, 1e-30f);
        assert(to_bits(thirds((four){1, 2, from_bits(a), 4})[2]) == quotient(a, to_bits(3)));
        check_root(a & LARGEST);
    }
}
