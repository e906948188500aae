/* What the library's files share. It is PowerPC code, and reaches its SPEs by asking `moc run`:
 * ppu-host/src/libspe/protocol.rs describes that, and is the source of "protocol.h". */
#pragma once

#include <libspe2.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "calls.h"

#define HIGH(address) ((uint32_t)((uint64_t)(uintptr_t)(address) >> 32))
#define LOW(address) ((uint32_t)(uintptr_t)(address))

/* A static library's names must not meet a program's. */
#define INTERNAL(name) __asm__("__libspe_" #name)

struct gang {
    struct spe_gang_context public;
    /* Its contexts, and the program until that destroys it. */
    int references;
    int with_affinity;
    bool has_memory_affinity, has_run;
};

struct stop {
    struct stop *next;
    spe_stop_info_t info;
};

struct context {
    struct spe_context public;
    uint32_t number, flags;
    unsigned char *local_store;
    bool is_exposed;
    uint32_t entry;
    /* For each mailbox, whether the last transfer has found no room, or no word. */
    bool has_missed[3];

    struct gang *gang;
    struct context *neighbors[2];
    bool has_affinity;

    /* The stops that the program has yet to read, the oldest first. */
    struct stop *stops, **last_stop;

    /* The registers of the problem state that only hold a value. */
    uint32_t status, npc, query_type, query_mask, command[5];
};

/* It guards gangs, stops and the registrations of events. */
extern pthread_mutex_t library_lock INTERNAL(lock);

static inline struct context *context_of(spe_context_ptr_t spe)
{
    return (struct context *)spe;
}

static inline int fail(int error)
{
    errno = error;
    return -1;
}

static inline void *fail_null(int error)
{
    errno = error;
    return NULL;
}

/* request.c */
extern uint32_t *shared INTERNAL(shared);
/* Says, on stderr and in errno, if this process has no simulator. */
bool is_connected(void) INTERNAL(is_connected);
/* Returns the first result, or -1. `results`, unless null, takes all three. */
int64_t ask(enum operation, const struct context *, const uint32_t *arguments, int count, uint32_t *results)
    INTERNAL(ask);
#define ASK(operation, context, results, ...)                                                       \
    ask(OPERATION_##operation, context, (uint32_t[]){__VA_ARGS__},                                  \
        sizeof(uint32_t[]){__VA_ARGS__} / sizeof(uint32_t), results)
/* A program has found an SPE not ready, and will probably look again at once. */
void note_poll(void) INTERNAL(note_poll);

static inline uint32_t read_shared(uint32_t index)
{
    return __atomic_load_n(&shared[index], __ATOMIC_SEQ_CST);
}

static inline uint32_t status_of(const struct context *context)
{
    return read_shared(STATUS_START + context->number);
}

/* The fields of SPU_Mbox_Stat. */
enum mailbox { OUT_MAILBOX = 0, IN_MAILBOX = 8, INTERRUPT_MAILBOX = 16 };

static inline int mailbox_count(const struct context *context, enum mailbox mailbox)
{
    return status_of(context) >> mailbox & 0xff;
}

/* event.c */
void post_stop(struct context *, const spe_stop_info_t *) INTERNAL(post_stop);
void forget_events(struct context *) INTERNAL(forget_events);

/* problem_state.c */
int map_problem_state(struct context *) INTERNAL(map_problem_state);

/* The handlers that are registered from the start. */
int serve_c99(void *local_store, unsigned npc) INTERNAL(serve_c99);
int serve_posix(void *local_store, unsigned npc) INTERNAL(serve_posix);
int serve_libea(void *local_store, unsigned npc) INTERNAL(serve_libea);

/* format.c: argument `at` of the call is the format, and an SPU's va_list follows it. */
int print(FILE *, struct call, int at) INTERNAL(print);
int scan(FILE *, struct call, int at) INTERNAL(scan);
