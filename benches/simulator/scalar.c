/* Scalar code: loads, stores, calls and branches that go either way. argv[1] is the rounds. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 512 };
static uint32_t heap[COUNT];

__attribute__((noinline)) static void sift(int parent, int end)
{
    for (int child; (child = 2 * parent + 1) < end; parent = child) {
        child += child + 1 < end && heap[child] < heap[child + 1];
        if (heap[parent] >= heap[child])
            return;
        uint32_t larger = heap[child];
        heap[child] = heap[parent];
        heap[parent] = larger;
    }
}

uint32_t sort_rounds(int rounds)
{
    uint32_t state = 1, sum = 0;
    while (rounds-- > 0) {
        for (int i = 0; i < COUNT; i++)
            heap[i] = state = state * 1664525 + 1013904223;
        for (int i = COUNT / 2; i-- > 0;)
            sift(i, COUNT);
        for (int end = COUNT; end-- > 1; sift(0, end)) {
            sum = sum * 31 + heap[0];
            heap[0] = heap[end];
        }
    }
    return sum;
}

#ifndef NO_MAIN
int main(int argc, char **argv)
{
    printf("%08x\n", (unsigned)sort_rounds(argc > 1 ? atoi(argv[1]) : 1));
    return 0;
}
#endif
