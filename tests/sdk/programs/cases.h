/* What ppu.c and spu.c share. An SPE's argp points to `shared`, and its envp is what it must do. */
#include <stdint.h>

#include "check.h"

enum task { ECHO, COPY, COUNT_UP, AWAIT_STORE, MEET, SUM_SIGNALS, STOP, MISALIGN, WRITE_CODE, RACE, SPIN };
enum { ROUNDS = 200, CALLBACK = 0x10 };

struct shared {
    unsigned char bytes[256];
    /* A line of its own, of which each side changes some words. */
    int atomic, mutex, guarded, arrived, flag, padding[27];
    uint64_t other, more_padding;
} __attribute__((aligned(128)));
