/* An assisted call as its handler sees it. spu-kernel/abi/src/assist.rs has the protocol. */
#pragma once

#include <errno.h>
#include <stdint.h>

#include "protocol.h"

enum { LOCAL_STORE_SIZE = 256 * 1024 };

struct call {
    unsigned char *local_store;
    int operation;
    /* Where the arguments stand, and the result goes. */
    uint32_t block;
};

static inline void *local_pointer(struct call call, uint32_t address)
{
    return call.local_store + address % LOCAL_STORE_SIZE;
}

static inline uint32_t *quadword_at(struct call call, uint32_t address)
{
    return local_pointer(call, address & ~15u);
}

/* The call of an SPE that has stopped just before `npc`. */
static inline struct call begin_call(void *local_store, unsigned npc)
{
    uint32_t word = *(uint32_t *)((char *)local_store + (npc % LOCAL_STORE_SIZE & ~3u));
    errno = 0;
    return (struct call){local_store, word >> 24, word & 0xffffff};
}

/* The arguments of `call`. */
#define WORD(n) quadword_at(call, call.block + 16 * (n))[0]
#define INT(n) ((int32_t)WORD(n))
#define WIDE(n) (*(uint64_t *)&WORD(n))
#define POINTER(n) local_pointer(call, WORD(n))
#define OPTIONAL(n) (WORD(n) ? POINTER(n) : NULL)
#define ADDRESS(n) ((void *)(uintptr_t)WIDE(n))

/* Each of these stores a result with errno, and gives what a handler that has succeeded returns. */
static inline int answer_wide(struct call call, uint64_t result)
{
    uint32_t *words = &WORD(0);
    words[0] = result >> 32, words[1] = result, words[2] = 0, words[3] = errno;
    return 0;
}

static inline int answer(struct call call, uint32_t result)
{
    return answer_wide(call, (uint64_t)result << 32);
}

/* An effective address. MAP_FAILED has all 64 bits set. */
static inline int answer_address(struct call call, const void *address)
{
    return answer_wide(call, address == (void *)-1 ? UINT64_MAX : (uintptr_t)address);
}
