/* What the five programs share. Each prints one number, which must not depend on the machine. */
#ifndef BENCH_H
#define BENCH_H

#include <stdint.h>
#include <stdio.h>

/* Marsaglia's xorshift generator. */
static inline uint32_t next_random(uint32_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return *state;
}

static inline int report(uint32_t result)
{
    printf("%08x\n", (unsigned)result);
    return 0;
}

#endif
