/* Short copies and fills of every kind that the compiler expands in line: at each position in a
   quadword, with that position known and unknown, and with the bytes around them untouched. */
#include <assert.h>
#include <string.h>

#define OPAQUE __attribute__((noinline, weak))
enum { ROOM = 80 };
static _Alignas(16) unsigned char from[ROOM], to[ROOM];

OPAQUE void reset(void) {
    for (int i = 0; i < ROOM; i++)
        from[i] = i + 1, to[i] = 0xee;
}

/* `size` bytes at `start` count up from `first` by `step`. */
OPAQUE void expect(int start, int size, int first, int step) {
    for (int i = 0; i < ROOM; i++)
        assert(to[i] == (i >= start && i < start + size ? first + step * (i - start) : 0xee));
    reset();
}

#define ALIGNED(pointer, align) __builtin_assume_aligned(pointer, align)

#define DEFINE(size, align)                                                         \
    OPAQUE void copy_##size##_##align(void *a, const void *b) {                     \
        memcpy(ALIGNED(a, align), ALIGNED(b, align), size);                         \
    }                                                                               \
    OPAQUE void fill_##size##_##align(void *a, int byte) {                          \
        memset(ALIGNED(a, align), byte, size);                                      \
    }                                                                               \
    OPAQUE void check_##size##_##align(void) {                                      \
        for (int at = 0; at < 16; at += align) {                                    \
            int source = at * 7 % 16;                                               \
            copy_##size##_##align(to + at, from + source);                          \
            expect(at, size, source + 1, 1);                                        \
            fill_##size##_##align(to + at, 0x1234);                                 \
            expect(at, size, 0x34, 0);                                              \
        }                                                                           \
        memcpy(to + align, from + 15 - align / 2, size);                            \
        expect(align, size, 16 - align / 2, 1);                                     \
        memset(to + 16 - align, 0x80, size);                                        \
        expect(16 - align, size, 0x80, 0);                                          \
    }
#define CALL(size, align) check_##size##_##align();

#define SIZE(F, size) F(size, 1) F(size, 2) F(size, 4) F(size, 8) F(size, 16)
#define ALL(F) SIZE(F, 2) SIZE(F, 3) SIZE(F, 4) SIZE(F, 7) SIZE(F, 8) SIZE(F, 12) SIZE(F, 16) \
               SIZE(F, 17) SIZE(F, 24) SIZE(F, 32) SIZE(F, 45)

ALL(DEFINE)

OPAQUE int low_word(volatile _BitInt(128) *wide) { return *wide; }

int main(void) {
    static struct { long long before; _BitInt(128) wide; } straddling = {1, 5};
    assert(low_word(&straddling.wide) == 5);
    reset();
    ALL(CALL)
}
