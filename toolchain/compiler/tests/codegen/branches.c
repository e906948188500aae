/* Jump tables, branches that become selects, joined tests, and a loop with two ways in. */
#include "check.h"

OPAQUE int dispatch(int code, int x)
{
    switch (code) {
    case 0: return x + 1;
    case 1: x *= 3; /* and on */
    case 2: return hide(x) - 2;
    case 4: case 6: return x << 4;
    case 5: return hide(-x);
    case 7: return x ^ 0x55;
    default: return 0;
    }
}

OPAQUE double pick(const int *flag, const double *a, double b) { return *flag & 4 ? *a : b; }

OPAQUE int span(const int *items, int count, int limit)
{
    int i = 0;
    while (i < count && items[i] < limit)
        i++;
    return i;
}

OPAQUE int either(const int *a, const int *b) { return *a || *b > 3 ? hide(1) : hide(2) + 1; }

OPAQUE int tangled(int n)
{
    int steps = 0;
    if (n & 1)
        goto odd;
    while (n > 0) {
        steps += hide(10), n--;
    odd:
        steps += hide(1), n--;
    }
    return steps;
}

int main(void)
{
    static const int results[] = {0, 6, 13, 3, 0, 80, -5, 80, 0x50, 0};
    for (int code = -1; code <= 8; code++)
        CHECK(dispatch(code, 5) == results[code + 1]);

    static const int items[] = {0, 1, 4, 9, 3};
    union { double real; long long bits; } a = {0.1}, b = {-7.3}, picked;
    picked.real = pick(&items[2], &a.real, b.real);
    CHECK(picked.bits == a.bits);
    picked.real = pick(&items[4], 0, b.real);
    CHECK(picked.bits == b.bits);

    CHECK(span(items, 5, 9) == 3 && span(items, 5, 10) == 5 && span(items, 0, 10) == 0);
    CHECK(either(items, items + 2) == 1 && either(items + 1, 0) == 1 && either(items, items + 4) == 3);
    CHECK(tangled(5) == 23 && tangled(4) == 22);
    return 0;
}
