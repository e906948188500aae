/* Loops that may be pipelined, at every trip count that ends them in the prologue or in some copy
   of the kernel, and with their arrays overlapping in every way that they allow. Each is compared
   with an unoptimised twin. */
#include "check.h"

typedef float four __attribute__((vector_size(16)));
typedef double two __attribute__((vector_size(16)));
enum { MOST_TRIPS = 22, ROOM = 72 };

static union { four vectors[ROOM]; two doubles[ROOM]; unsigned words[4 * ROOM]; } memory[2];

#define EACH(i) _Pragma("clang loop unroll(disable) vectorize(disable)") for (int i = 0; i < n; i++)
#define TWINS(name, type, qualifier, ...)                                                      \
    OPAQUE float name(type *qualifier to, type *qualifier from, int n) __VA_ARGS__             \
    __attribute__((optnone, noinline)) float name##_plain(type *to, type *from, int n) __VA_ARGS__

TWINS(scale, four, restrict, { EACH(i) to[i] = to[i] * 3 + from[i]; return 0; })
TWINS(scale_aliased, four, , { EACH(i) to[i] = to[i] * 3 + from[i]; return 0; })
TWINS(doubles, two, restrict, { EACH(i) to[i] = (to[i] + from[i]) * 3; return 0; })
TWINS(backwards, four, restrict, { EACH(i) to[n - i] = from[i] * from[i + 1] - from[i + 2]; return 0; })
TWINS(one_back, four, restrict, { EACH(i) to[i + 1] = to[i] * from[i] + 1; return 0; })
TWINS(three_back, four, restrict, { EACH(i) to[i + 3] = to[i] * from[i] + 1; return 0; })
TWINS(three_ahead, four, restrict, { EACH(i) to[i] = to[i + 3] * from[i] + 1; return 0; })
TWINS(stored_twice, four, restrict, { EACH(i) to[i] = from[i] * from[i] * 3, to[i + 2] = from[i]; return 0; })
TWINS(strided, four, restrict, { int step = n & 1; EACH(i) to[i * step] += from[i] * 2; return 0; })
TWINS(window, four, restrict, {
    four a = from[0], b = from[1], c = a, same = b;
    EACH(i) {
        four next = from[i + 2];
        to[i] = (a + b) * c - next * same;
        a = b, b = c, same = c = next;
    }
    return a[0] + 2 * b[1] + 4 * c[2] + same[3];
})
TWINS(swapping, four, restrict, {
    four a = from[0], b = from[1], first = b;
    EACH(i) {
        four old = a;
        to[i] = from[i] * a + first;
        a = b, b = old, first = (four){1, 2, 3, 4};
    }
    return a[0];
})
TWINS(outliving, four, , {
    four sum = {0}, last = sum, before = sum;
    EACH(i) before = last, last = to[i] * from[i] * 2, sum += last;
    return sum[0] + last[1] - before[2];
})
/* The two arrays may share a quadword, and neither may undo a store to the other. */
TWINS(scalars, unsigned, restrict, { EACH(i) to[i] = from[i] * 5 + (from[i] >> 3); return 0; })
TWINS(both_stored, unsigned, restrict, { EACH(i) { to[n - 1 - i] += 7; from[i] ^= i; } return 0; })
TWINS(histogram, unsigned, restrict, { EACH(i) to[from[i] >> 21 & 3] += i; return 0; })

static inline void add_one(four *restrict to, const four *restrict from) { *to = *from * 2 + 1; }
/* What `restrict` promises in one call says nothing about the next. */
TWINS(promised_briefly, four, , { EACH(i) if (to != from) add_one(to + i, from + i); return 0; })

OPAQUE int agree(void *fast, void *plain, int to, int from, int n)
{
    typedef float loop(void *, void *, int);
    for (int i = 0; i < ROOM; i++)
        memory[0].vectors[i] = memory[1].vectors[i] = (four){1, 2, 3, 4} + (float)(i & 7);
    int same = ((loop *)fast)(memory[0].words + to, memory[0].words + from, n) ==
               ((loop *)plain)(memory[1].words + to, memory[1].words + from, n);
    for (int i = 0; i < 4 * ROOM; i++)
        same &= memory[0].words[i] == memory[1].words[i];
    return same;
}

#define AGREE(name, to, from) CHECK(agree(name, name##_plain, to, from, n))
#define APART(name) AGREE(name, 0, 2 * ROOM)

int main(void)
{
    for (int n = 0; n <= MOST_TRIPS; n++) {
        APART(scale);
        APART(doubles);
        APART(backwards);
        APART(one_back);
        APART(three_back);
        APART(three_ahead);
        APART(stored_twice);
        APART(strided);
        APART(window);
        APART(swapping);
        APART(outliving);
        APART(histogram);
        AGREE(scalars, 1, 1 + n);
        AGREE(both_stored, 1, 1 + n);
        for (int to = 0; to <= 16; to += 4) {
            AGREE(scale_aliased, to, 8);
            AGREE(promised_briefly, to, 8);
        }
    }
    return 0;
}
