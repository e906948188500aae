/* Scalars that share a quadword: merged stores, forwarded loads, and pointers that alias them. */
#include "check.h"

struct __attribute__((aligned(16))) record {
    char a, b;
    short c;
    int d;
    long long e;
};

OPAQUE void set_all(struct record *r, int x) { *r = (struct record){x, 2, x + 1, -1, x + 2}; }
OPAQUE void set_some(struct record *r, int x) { r->b = x, r->c = 0, r->d = 0x12345678; }
OPAQUE void copy_some(struct record *to, struct record *from) { to->c = from->c, to->e = from->e; }

OPAQUE int store_between(struct record *r, short *alias)
{
    r->d = 1;
    r->a = 9;
    *alias = 7;
    r->b = 8;
    return r->c;
}

OPAQUE void neighbours(char *restrict a, char *restrict b)
{
    *a += 1, *b += 2, a[2] += 3, b[2] += 4;
}

OPAQUE unsigned overwrite_part(unsigned x, unsigned char y)
{
    static union { unsigned words[4]; unsigned char bytes[16]; } quad;
    quad.words[2] = x;
    quad.bytes[9] = y;
    quad.bytes[11] = 0xff;
    return ((unsigned *)hide_pointer(&quad))[2];
}

OPAQUE void store_if(int *p, int *q, int x)
{
    if (x > 0)
        *p = x;
    else
        q[1] = x;
}

/* Several accesses beyond the reach of a displacement, on both sides of a pointer. */
OPAQUE int far_apart(int *middle)
{
    middle[-2049] = 1, middle[-2060] = 2, middle[2048] = 3, middle[2051] = 4, middle[6143] = 5, middle[6144] = 6;
    hide_pointer(middle);
    return middle[-2049] + 10 * middle[-2060] + 100 * middle[2051] + 1000 * middle[6143];
}

int main(void)
{
    static int wide[8300];
    CHECK(far_apart(wide + 2061) == 5421);
    CHECK(wide[1] == 2 && wide[12] == 1 && wide[4109] == 3 && wide[4112] == 4 && wide[8204] == 5 && wide[8205] == 6);
    struct record r, s;
    set_all(&r, 5);
    CHECK(r.a == 5 && r.b == 2 && r.c == 6 && r.d == -1 && r.e == 7);
    set_all(&s, 20);
    set_some(&s, 3);
    CHECK(s.a == 20 && s.b == 3 && s.c == 0 && s.d == 0x12345678 && s.e == 22);
    copy_some(&s, &r);
    CHECK(s.a == 20 && s.b == 3 && s.c == 6 && s.d == 0x12345678 && s.e == 7);
    CHECK(store_between(&r, &r.c) == 7);
    CHECK(r.a == 9 && r.b == 8 && r.c == 7 && r.d == 1 && r.e == 7);
    CHECK(overwrite_part(0x11223344, 0x55) == 0x115533ff);

    for (int start = 0; start < 16; start++) {
        char bytes[20];
        for (int i = 0; i < 20; i++)
            bytes[i] = hide(0);
        neighbours(bytes + start, bytes + start + 1);
        for (int i = 0; i < 20; i++)
            CHECK(bytes[i] == (i >= start && i < start + 4 ? i - start + 1 : 0));
    }

    int words[3] = {1, 2, 3};
    store_if(words, words + 1, 8);
    CHECK(words[0] == 8 && words[1] == 2 && words[2] == 3);
    store_if(words, words + 1, -4);
    CHECK(words[0] == 8 && words[1] == 2 && words[2] == -4);
    return 0;
}
