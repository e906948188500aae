/* More code than a local store holds, which calls itself in every way. */
#include <setjmp.h>

#include "check.h"

typedef unsigned Step(unsigned value, int depth);
enum { STEPS = 64 };
static Step *const steps[STEPS];
static jmp_buf escape;
static int escapes;

#define TWICE(x) x x
#define MIX(n) TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(value = (value ^ value >> 7) * (2 * n + 40503);)))))))

/* The switch is a jump table, and each of its arms a call that other overlays come between. */
#define STEP(n) \
    OPAQUE unsigned step##n(unsigned value, int depth) { \
        MIX(0##n) \
        if (!depth && escapes) longjmp(escape, value | 1); \
        if (!depth) return value; \
        switch (value % 5) { \
        case 0: return steps[value / 5 % STEPS](value, depth - 1); \
        case 1: return step##n(value, depth - 1) + 1; \
        case 2: return steps[(0##n + 9) % STEPS](value, depth - 1) ^ value; \
        case 3: return step00(value, depth - 1) * 3; \
        default: return step77(value + 1, depth - 1) - depth; \
        } \
    }
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define ALL(X) EIGHT(X, 0) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5) EIGHT(X, 6) EIGHT(X, 7)
#define NAME(n) step##n,

Step step00, step77;
ALL(STEP)
static Step *const steps[STEPS] = {ALL(NAME)};

/* One function of many overlays, with a loop and a switch whose arms lie far apart. Its other switch
 * never changes, so the compiler would like to read its table only once. */
#define ARM(n) case 0##n: MIX(0##n) value += steps[0##n](value, 0); if (value % 3) break;
OPAQUE unsigned lengthy(unsigned value, int way) {
    for (int i = 0; i < 300; i++) {
        switch (value % STEPS) { EIGHT(ARM, 0) EIGHT(ARM, 1) EIGHT(ARM, 2) EIGHT(ARM, 7) }
        value = value * 5 + i;
    }
    for (int i = 0; i < 30; i++) {
        switch (way) {
        case 0: value = step00(value, 9); break;
        case 1: value = step11(value, 60); break;
        case 2: value = step22(value, 7); break;
        case 3: value = step33(value, 6); break;
        case 4: value = step44(value, 5); break;
        }
    }
    return value;
}

int main(void) {
    printf("%u\n", lengthy(1, escapes + 1));
    CHECK(steps[escapes + 63] == step77);
    for (int i = 0; i < STEPS; i++) printf("%u\n", steps[i](i + 1, i % 16 ? 100 : 3000));
    escapes = 1;
    switch (setjmp(escape)) {
    case 0: step00(1, 3000), CHECK(0);
    default: puts("escaped");
    }
}
