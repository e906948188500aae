/* Copying, filling, searching and comparing, at every alignment and across every loop's limits. */
#include "../digest.h"

enum { ROOM = 256 };
static union { _Alignas(16) unsigned char bytes[ROOM]; char text[ROOM]; } a, b;
static const size_t sizes[] = {0, 1, 2, 7, 15, 16, 17, 31, 33, 64, 79, 80, 81, 97, 161};

static void refill(void) {
    for (int i = 0; i < ROOM; i++) a.bytes[i] = 1 + i % 251, b.bytes[i] = 255 - i % 13;
}

static void note_both(void) {
    for (int i = 0; i < ROOM; i++) note(a.bytes[i] << 8 | b.bytes[i]);
}

static void note_place(const void *place) { note(place ? (const char *)place - a.text : -1); }
static void note_sign(int order) { note((order > 0) - (order < 0)); }

#define EVERY_CASE \
    for (size_t k = 0, n; k < sizeof sizes / sizeof *sizes && (n = sizes[k], 1); k++) \
        for (int i = 0; i < 16; i++) \
            for (int j = (i + k) % 3; j < 36; j += 3)

int main(void) {
    EVERY_CASE {
        refill();
        note_place(memmove(a.text + i + 16, a.text + j, n));
        memcpy(b.text + j, a.text + i, n);
        if (j < 3) note_place(memset(a.text + i + 64, 0x100 + n, n));
        note_both();
    }
    report("copies");

    EVERY_CASE {
        refill();
        char *left = a.text + i, *right = memcpy(b.text + j, left, n);
        note_sign(memcmp(left, right, n)), note_sign(memcmp(left, right, n + 1));
        note_sign(strncmp(left, right, n)), note_sign(strncmp(right, left, n + 20));
        note_place(memchr(left, left[j], n));
        left[n] = right[n] = 0;
        note(strlen(left)), note(strnlen(left, j));
        note_sign(strcmp(left, right)), note_sign(strncmp(left, right, n + 20));
        note_place(strchr(left, a.text[j])), note_place(strchr(left, 0));
        note_place(strrchr(left, a.text[j])), note_place(strstr(left, right + n / 2));
        right[n / 2] ^= 0x80;
        note_sign(strcmp(left, right));
    }
    report("searches");
}
