/* The calling convention: stack arguments, swapped arguments, tail calls and variadic functions. */
#include <stdarg.h>

#include "check.h"

#define PARAMETER(n) , int a##n
#define WEIGHTED(n) + n * a##n
#define ARGUMENT(n) , base + n
#define SQUARE(n) + n * n
OPAQUE int many(int first EIGHTY(PARAMETER)) { return first EIGHTY(WEIGHTED); }

OPAQUE int weighted_sum(int count, ...)
{
    va_list args;
    va_start(args, count);
    int sum = 0;
    for (int n = 10; n < 10 + count; n++)
        sum += n * va_arg(args, int);
    va_end(args);
    return sum;
}

OPAQUE int digits(int a, int b, int c) { return 100 * a + 10 * b + c; }
OPAQUE int rotated(int a, int b, int c) { return digits(b, c, a); }
OPAQUE int through(int (*f)(int, int, int), int a, int b) { return f(b, a, b); }
OPAQUE int through_later(int (*f)(int, int, int), int a) { return f(hide(a), a, 1); }

OPAQUE int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

/* Values may stay in volatile registers across calls of these. */
LOCAL int leaf(int a, int b) { return a * b + (a ^ b); }
LOCAL int middle(int a, int b, int c) { return leaf(a, b) + leaf(b, c) * a + c; }
OPAQUE int outer(int a, int b, int c) { return middle(a, b, c) - middle(c, a, b) * b + a; }

int main(void)
{
    int base = hide(0);
    CHECK(many(7 EIGHTY(ARGUMENT)) == 7 EIGHTY(SQUARE));
    CHECK(weighted_sum(80 EIGHTY(ARGUMENT)) == 0 EIGHTY(SQUARE));
    CHECK(rotated(1, 2, 3) == 231);
    CHECK(through(digits, 4, 5) == 545);
    CHECK(through_later(rotated, 6) == 616);
    CHECK(fibonacci(15) == 610);
    CHECK(outer(2, 3, 5) == (7 + 21 * 2 + 5) - (17 + 7 * 5 + 3) * 3 + 2);
    return 0;
}
