/* The quick float functions stay within 0.51 units in the last place of the double ones, and
 * agree with them on zeros, infinities and NaNs. */
#include "../digest.h"
#include <math.h>
#include <stdlib.h>

static float from_word(uint32_t bits) {
    float real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

/* A float of either sign, with an exponent within `spread` of zero. */
static float draw_float(int spread) {
    uint32_t exponent = 127 - spread + (uint32_t)draw() % (2 * spread + 1);
    return from_word((draw() & 0x807fffff) | exponent << 23);
}

static void compare(const char *name, float x, float y, float quick, double exact) {
    double found = quick, least = 0x1p-126;
    if (fabs(exact) > 0x1.ffffffp127) exact *= HUGE_VAL;
    if (isnan(exact) ? isnan(found) : found == exact) return;
    if (fabs(exact) < least && fabs(found) <= least) return;
    if (isfinite(exact) && fabs(found - exact) <= ldexp(0.51, ilogb(exact) - 23)) return;
    printf("%s(%a, %a) is %a, not %a\n", name, x, y, found, exact);
    exit(1);
}

#define ONE(name) compare(#name, x, 0, name##f(x), name(x))

static void check(volatile float x, volatile float y) {
    ONE(exp), ONE(exp2), ONE(exp10), ONE(log), ONE(log2), ONE(log10), ONE(sin), ONE(cos);
    compare("pow", x, y, powf(x, y), pow(x, y));
}

int main(int argc, char **argv) {
    static const uint32_t edges[] = {0, 0x00800000, 0x3f000000, 0x3f7fffff, 0x3f800000, 0x40000000,
                                     0x40400000, 0x4b800000, 0x7f7fffff, 0x7f800000, 0x7fc00000};
    for (uint32_t i = 0; i < 22; i++)
        for (uint32_t j = 0; j < 22; j++)
            check(from_word(edges[i / 2] | i << 31), from_word(edges[j / 2] | j << 31));
    for (int rounds = atoi(argv[argc - 1]); rounds--;) {
        float x = draw_float(rounds % 4 ? 7 : 126);
        check(x, rounds % 3 ? draw_float(8) : rounds % 41 - 20);
    }
    puts("passed");
}
