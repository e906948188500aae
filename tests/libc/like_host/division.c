/* The routines that stand in for instructions: each result must be exact. */
#include "../digest.h"
#include <float.h>
#include <math.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rounds = argc > 1 ? atoi(argv[1]) : 20000;

    for (int i = 0; i < rounds; i++) {
        uint64_t b = draw_any_length() | i % 2, a = draw_any_length();
        if (b == 0) b = UINT64_MAX;
        /* A multiple of the divisor, or a neighbour of one, tries the last correction. */
        if (i % 3 == 0) a = a * b + i % 5 - 2;
        volatile uint64_t x = a, y = b;
        note(x / y), note(x % y);
        if ((int64_t)y != -1) note((int64_t)x / (int64_t)y), note((int64_t)x % (int64_t)y);
        volatile uint32_t u = a, v = (uint32_t)b >> (i & 31);
        if (v) note(u / v), note(u % v);
        if (v && (int32_t)v != -1) note((int32_t)u / (int32_t)v), note((int32_t)u % (int32_t)v);
    }
    report("integers");

    for (int i = 0; i < rounds; i++) {
        /* Any bits; then few bits, which give exact results and ties among the denormals. */
        uint64_t mask = i % 2 ? UINT64_MAX : 0xffff000000000000;
        uint64_t a = draw() & mask, b = draw() & mask;
        if (i % 5 == 0) b |= 0x000fffffffffffff;
        if (i % 7 == 0) a >>= 12;
        note_real(from_bits(a) / from_bits(b));
        note_real(sqrt(from_bits(a >> 1)));
        note_real(sqrt((double)i * i));
    }
    report("reals");

    static volatile double edges[] = {
        0, -0.0, 1, -1, 2, 3, 0x1.fffffffffffffp1, 0x1.0000000000001p0,
        DBL_MIN, DBL_MAX, DBL_TRUE_MIN, 3 * DBL_TRUE_MIN, INFINITY, -INFINITY, NAN,
    };
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++) {
        for (size_t j = 0; j < sizeof edges / sizeof *edges; j++) note_real(edges[i] / edges[j]);
        note_real(sqrt(edges[i]));
    }
    report("edges");
}
