/* Addresses that step with a counter, known positions, and values that outlive a rare call. */
#include "check.h"

enum { COUNT = 37 };
static short halves[COUNT + 8];
static int grid[5][7];

OPAQUE int backwards(const short *items, int count, int offset)
{
    int sum = 0;
    for (int i = count - 1; i >= 0; i -= 3)
        sum = sum * 3 + items[i + offset] - items[count - i];
    return sum;
}

OPAQUE void prefix_sums(int *to, const int *from, int count)
{
    for (int i = 1; i < count; i++)
        to[i] = from[i] + from[i - 1];
}

OPAQUE int column(int (*rows)[7], int count, int j)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += rows[i][j] * i;
    return sum;
}

/* Only one arm may assume that the pointer is aligned. */
struct __attribute__((aligned(16))) aligned { int a, b, c; };
OPAQUE int second(void *pointer, int is_aligned)
{
    if (is_aligned)
        return hide(((struct aligned *)pointer)->a + ((struct aligned *)pointer)->b);
    return ((int *)pointer)[1];
}

OPAQUE int rare_call(int a, int b, int c)
{
    for (int i = 0; i < a; i++) {
        if (__builtin_expect(i == 3, 0))
            c += backwards(halves, 1, 0) + hide(b);
        b += c;
    }
    return a + b + c;
}

int main(void)
{
    for (int i = 0; i < hide(COUNT + 8); i++)
        halves[i] = i * i;
    CHECK(backwards(halves, 7, 2) == ((64 - 1) * 3 + 25 - 16) * 3 + 4 - 49);

    for (int i = 0; i < hide(5); i++)
        for (int j = 0; j < 7; j++)
            grid[i][j] = 10 * i + j;
    CHECK(column(grid, 5, 3) == 13 + 2 * 23 + 3 * 33 + 4 * 43);
    prefix_sums(grid[1], grid[1], 7);
    CHECK(grid[1][6] == 10 + 11 + 12 + 13 + 14 + 15 + 16 && grid[2][0] == 20);

    struct aligned record = {1, 2, 3};
    CHECK(second(&record, 1) == 3 && second(&record.b, 0) == 3);
    CHECK(rare_call(5, 1, 2) == 5 + (7 + 8 + 8) + 8);
    return 0;
}
