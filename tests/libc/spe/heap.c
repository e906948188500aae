/* Random use of the heap keeps every block intact, and freeing all gives all of it back. */
#include "../digest.h"
#include <assert.h>
#include <errno.h>
#include <stdlib.h>

static struct { unsigned char *bytes; size_t size; } blocks[64];

static size_t largest(void) {
    size_t size = 0;
    for (size_t step = 1 << 17; step; step /= 2) {
        void *volatile block = malloc(size + step);
        if (block) size += step;
        free(block);
    }
    return size;
}

static void expect(const unsigned char *bytes, size_t size, int byte) {
    assert(size == 0 || (bytes[0] == byte && memcmp(bytes, bytes + 1, size - 1) == 0));
}

int main(void) {
    size_t at_first = largest();
    assert(at_first > 235 * 1024);
    int refusals = 0;
    for (int round = 0; round < 4000; round++) {
        int slot = draw() % 64;
        size_t size = 1 + draw() % (round % 4 ? 200 : 40000), align = 16 << draw() % 6;
        unsigned char *old = blocks[slot].bytes, *new;
        expect(old, blocks[slot].size, slot);
        if (round % 3 == 0) {
            if (!(new = realloc(old, size))) {
                refusals++;
                continue;
            }
            expect(new, size < blocks[slot].size ? size : blocks[slot].size, slot);
        } else {
            free(old);
            new = round % 3 == 1 ? aligned_alloc(align, size) : calloc(size, 1);
            if (!new) size = 0;
            if (round % 3 == 1) assert((uintptr_t)new % align == 0);
            else expect(new, size, 0);
        }
        blocks[slot].bytes = new, blocks[slot].size = size;
        if (new) memset(new, slot, size);
    }
    assert(refusals > 0 && errno == ENOMEM);
    for (int slot = 0; slot < 64; slot++) free(blocks[slot].bytes);
    assert(largest() == at_first);

    void *volatile huge = malloc(-1), *volatile wrapped = calloc(0x10000, 0x10001);
    assert(!huge && !wrapped);
    /* With the heap at its largest, there is still stack enough to print. */
    huge = malloc(at_first);
    printf("%s\n", huge ? "passed" : "failed");
}
