/* An operation with a constant must agree with the same operation on two registers. */
#include "check.h"

#define OPERATIONS(F, k) F(x + k) F(k - x) F(x * k) F((x & 0xffff) * k) F((short)x * (short)k) \
    F(x & k) F(x | k) F(x ^ k) F(~x & k) F(~(x | k)) F(~(x ^ k)) F(x == k) F(x < k) F(x >= k)     \
    F((int)x < (int)k) F((int)x > (int)k) F(x << (k & 31)) F(x >> (k & 31))                       \
    F((int)x >> (k & 31)) F(x < k ? k : 0) F((int)x < (int)k ? -1u : x) F(x > k ? 0 : x)
#define STORE(expression) *out++ = (unsigned)(expression);
enum { RESULTS = 22 };

OPAQUE void with_register(unsigned *out, unsigned x, unsigned k) { OPERATIONS(STORE, k) }

#define CONSTANTS(F) F(0x0u) F(0x1u) F(0x3u) F(0x7u) F(0xau) F(0x1ffu) F(0x200u) F(0x201u) F(0x8000u) \
    F(0xffffu) F(0x3ffffu) F(0x40000u) F(0x50005u) F(0xffffffu) F(0x7f7f7f7fu) F(0x80000000u)        \
    F(0x80808080u) F(0x9e3779b9u) F(0xff00ff00u) F(0xfffffe00u) F(0xfffffe01u) F(0xfffffff8u)        \
    F(0xffffffffu)
#define DEFINE(k) OPAQUE void with_##k(unsigned *out, unsigned x) { OPERATIONS(STORE, k) }
CONSTANTS(DEFINE)

#define ROW(k) {k, with_##k},
static const struct { unsigned k; void (*with_constant)(unsigned *, unsigned); } rows[] = {CONSTANTS(ROW)};
enum { ROWS = sizeof rows / sizeof *rows };

int main(void)
{
    unsigned expected[RESULTS], actual[RESULTS];
    with_register(expected, 0x12345678, 0x9abcdef1);
    CHECK(expected[2] == 0x12345678 * 0x9abcdef1 && expected[17] == 0x12345678 >> 17);

    for (int row = 0; row < ROWS; row++)
        for (int sample = 0; sample < 3 * ROWS; sample++) {
            unsigned x = rows[sample / 3].k + sample % 3 - 1;
            with_register(expected, x, rows[row].k);
            rows[row].with_constant(actual, x);
            for (int i = 0; i < RESULTS; i++)
                CHECK(actual[i] == expected[i]);
        }
    return 0;
}
