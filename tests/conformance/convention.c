/* Structures, wide scalars and variable arguments cross calls as the SPU's ABI says. */
#include <assert.h>
#include <stdarg.h>
#include <string.h>

struct tiny { char a, b; };
struct pair { int a; double b; int c; };
struct most { int words[4 * 71]; };
struct huge { int words[1000]; };

_Alignas(16) unsigned seen[11][4];

void record_scalars(char, short, int, long long, float, double) __asm__("record");
void record_structures(struct tiny, struct pair, int) __asm__("record");
void record_many(struct most, struct pair) __asm__("record");
struct pair give_pair(void) __asm__("give");
void relay(struct pair (*)(int, struct pair));

static struct pair add(int n, struct pair pair) {
    return (struct pair){pair.a + n, pair.b + n, pair.c + n};
}

__attribute__((noinline, weak)) struct huge pick(int count, ...) {
    va_list list, copy;
    va_start(list, count);
    va_copy(copy, list);
    assert(va_arg(list, struct tiny).b == 2);
    assert(va_arg(list, long long) == 1LL << 40);
    /* It does not fit in the registers that are left, so all from here on is on the stack. */
    assert(va_arg(list, struct most).words[283] == 9);
    assert(va_arg(list, double) == 2.5);
    assert(va_arg(copy, struct tiny).a == 1);
    struct huge result = va_arg(list, struct huge);
    va_end(list);
    va_end(copy);
    result.words[0] = count;
    return result;
}

int main(void) {
    static struct most most = {.words[283] = 9};
    static struct huge huge = {.words[999] = 7};
    struct tiny tiny = {1, 2};
    struct pair pair = {3, 1.0, 4};

    record_scalars(200, -2, 5, 0x100000002, 1.0f, 1.0);
    assert(seen[0][0] == 200 && seen[1][0] == -2u && seen[2][0] == 5);
    assert(seen[3][0] == 1 && seen[3][1] == 2);
    assert(seen[4][0] == 0x3f800000 && seen[5][0] == 0x3ff00000 && seen[5][1] == 0);

    record_structures(tiny, pair, 6);
    assert(seen[0][0] >> 16 == 0x0102);
    assert(seen[1][0] == 3 && seen[1][2] == 0x3ff00000 && seen[2][0] == 4 && seen[3][0] == 6);

    record_many(most, pair);
    assert(seen[9][0] == 3 && seen[10][0] == 4);

    memcpy(seen, &pair, sizeof pair);
    struct pair given = give_pair();
    assert(given.a == 3 && given.b == 1.0 && given.c == 4);

    seen[0][0] = 1;
    memcpy(seen[1], &pair, sizeof pair);
    relay(add);
    assert(seen[0][0] == 4 && seen[0][2] == 0x40000000 && seen[1][0] == 5);

    struct huge picked = pick(5, tiny, 1LL << 40, most, 2.5, huge);
    assert(picked.words[0] == 5 && picked.words[999] == 7 && huge.words[0] == 0);
}
