/* More live values than registers, in loops that pass them round and make calls. */
#include "check.h"

#define ALL(F) EIGHTY(F) TEN(F, 9) TEN(F, 10) TEN(F, 11) TEN(F, 12) TEN(F, 13) TEN(F, 14) TEN(F, 15)
enum { FIRST = 10, END = 160 };

#define DECLARE(n) unsigned v##n = seed * n;
#define MIX(n) v##n += carry; carry = (carry << 3) ^ v##n;
#define PASS_ON(n) { unsigned kept = v##n; v##n = carry; carry = kept; }
#define FOLD(n) carry = carry * 5 + v##n;

OPAQUE unsigned in_registers(unsigned seed, int rounds)
{
    ALL(DECLARE)
    unsigned carry = seed;
    for (int round = 0; round < rounds; round++) {
        if (hide(round) & 1) {
            ALL(MIX)
        } else {
            ALL(PASS_ON)
        }
    }
    ALL(FOLD)
    return carry;
}

OPAQUE unsigned in_memory(unsigned seed, int rounds)
{
    volatile unsigned v[END];
    unsigned carry = seed;
    for (int n = FIRST; n < END; n++)
        v[n] = seed * n;
    for (int round = 0; round < rounds; round++)
        for (int n = FIRST; n < END; n++) {
            unsigned kept = v[n];
            v[n] = round & 1 ? kept + carry : carry;
            carry = round & 1 ? (carry << 3) ^ v[n] : kept;
        }
    for (int n = FIRST; n < END; n++)
        carry = carry * 5 + v[n];
    return carry;
}

/* The back edge is a cycle of moves. */
OPAQUE int rotate(int a, int b, int c, int turns)
{
    while (hide(turns--)) {
        int kept = a;
        a = b, b = c, c = kept;
    }
    return 100 * a + 10 * b + c;
}

int main(void)
{
    for (int rounds = 0; rounds < 5; rounds++)
        CHECK(in_registers(12345, rounds) == in_memory(12345, rounds));
    CHECK(rotate(1, 2, 3, 4) == 231);
    return 0;
}
