/* Frames too large for an immediate, allocation at run time, and prologues that are put off. */
#include "check.h"

OPAQUE int fill(int *items, int count, int first)
{
    for (int i = 0; i < count; i++)
        items[i] = first + i;
    return first;
}

#define FRAME_OF(count)                                         \
    OPAQUE int frame_of_##count(int a, int b)                   \
    {                                                           \
        int items[count], few[2];                               \
        int first = fill(items, count, a) + fill(few, 2, b);    \
        return first + items[count - 1] + few[1] + hide(a) * b; \
    }
FRAME_OF(100)
FRAME_OF(1000)
FRAME_OF(3000)
FRAME_OF(35000)

OPAQUE int growing(int rounds)
{
    int fixed[3], sum = fill(fixed, 3, 5);
    for (int count = 1; count <= rounds; count++) {
        int items[count * 100];
        fill(items, count * 100, count);
        sum += items[0] + items[count * 100 - 1];
    }
    return sum + fixed[2];
}

OPAQUE int nested(int depth)
{
    int *items = __builtin_alloca(sizeof(int) * (depth + 1));
    fill(items, depth + 1, depth);
    return depth == 0 ? 0 : nested(depth - 1) + items[depth];
}

OPAQUE int seldom_calls(int a, int b)
{
    if (a > 10)
        b += hide(a) * hide(b);
    return a - b;
}

int main(void)
{
    CHECK(frame_of_100(2, 3) == 5 + 101 + 4 + 6);
    CHECK(frame_of_1000(2, 3) == 5 + 1001 + 4 + 6);
    CHECK(frame_of_3000(2, 3) == 5 + 3001 + 4 + 6);
    CHECK(frame_of_35000(2, 3) == 5 + 35001 + 4 + 6);
    /* Together the arrays would not fit the local store. */
    CHECK(growing(40) == 5 + 102 * 820 - 40 + 7);
    CHECK(nested(9) == 90);
    CHECK(seldom_calls(3, 4) == -1);
    CHECK(seldom_calls(11, 4) == -37);
    return 0;
}
