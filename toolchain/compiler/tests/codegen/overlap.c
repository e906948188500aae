/* Loops whose stores are known to miss their loads, each for another reason. */
#include "check.h"

typedef float four __attribute__((vector_size(16)));
enum { COUNT = 1000 };
four xs[COUNT], ys[COUNT];

#define LOOP(to, from) _Pragma("nounroll") for (int i = 0; i < n; i++) to[i] = from[i] * from[i] * 2 + 1

OPAQUE void by_restrict(four *restrict to, const four *from, int n) { LOOP(to, from); }
OPAQUE void by_variable(int n) { LOOP(xs, ys); }
OPAQUE void by_address(four *both, int n) { LOOP(both, both); }

static inline void inlined(four *restrict to, const four *restrict from, int n) { LOOP(to, from); }
OPAQUE void by_scope(four *to, const four *from, int n) { inlined(to, from, n); }

int main(void)
{
    by_restrict(ys, xs, COUNT);
    by_variable(COUNT);
    by_address(xs, COUNT);
    by_scope(ys, xs, COUNT);
    CHECK(ys[0][0] == 723 && ys[COUNT - 1][3] == 723);
    return 0;
}
