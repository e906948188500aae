/* What is assumed of stack slots: that they start a quadword, and hold nothing at first. */
#include "check.h"

struct triple { int a, b, c; };

LOCAL void always_aligned(struct triple *out, int n) { *out = (struct triple){n, n + 1, n + 2}; }
LOCAL void once_misaligned(struct triple *out, int n) { *out = (struct triple){n, n + 3, n + 4}; }
LOCAL void also_by_pointer(struct triple *out, int n) { *out = (struct triple){n, n + 5, n + 6}; }
OPAQUE void fill(int *word, int value) { *word = value; }
OPAQUE int sum(const struct triple *t) { return t->a + t->b + t->c; }

/* Each store must keep what an earlier one, on another path or through a pointer, has put beside it. */
OPAQUE int on_one_path(int n)
{
    struct triple t;
    if (n > 0)
        t.a = hide(n);
    t.b = hide(20);
    if (n <= 0)
        t.a = hide(1);
    t.c = 300;
    return sum(&t);
}

OPAQUE int through_pointer(void)
{
    struct triple t;
    fill(&t.c, 300);
    t.a = 1;
    t.b = 20;
    return sum(&t);
}

OPAQUE int in_last_turn(int turns)
{
    struct triple t;
    int total = 0;
    for (int turn = 0; turn < turns; turn++) {
        t.a = turn;
        if (turn > 0)
            total += sum(&t);
        t.b = t.c = hide(10);
    }
    return total;
}

int main(void)
{
    struct triple own, row[3];
    always_aligned(&own, hide(1));
    CHECK(sum(&own) == 6);
    once_misaligned(&row[0], hide(1));
    once_misaligned(&row[1], hide(2));
    CHECK(sum(&row[0]) == 10 && sum(&row[1]) == 13);
    also_by_pointer(&own, hide(1));
    ((void (*)(struct triple *, int))hide_pointer(also_by_pointer))(&row[2], 2);
    CHECK(sum(&own) == 14 && sum(&row[1]) == 13 && sum(&row[2]) == 17);

    CHECK(on_one_path(5) == 325 && on_one_path(0) == 321);
    CHECK(through_pointer() == 321);
    CHECK(in_last_turn(3) == 21 + 22);
    return 0;
}
