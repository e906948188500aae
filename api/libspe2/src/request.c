/* Asking the simulator, through the file that it shares with this process.
 *
 * ORDER(libspe): every access that publishes or takes a slot is sequentially consistent, here and in
 * ppu-host/src/libspe/shared.rs. */

#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "internal.h"

/* How often a thread looks for its answer before it sleeps: for some microseconds. */
enum { SPINS = 1000 };

struct slot {
    uint32_t state, operation, context, words[SLOT_WORDS - 3];
};

uint32_t *shared;
static const char *why_unconnected = "its SPEs are simulated, so `moc run` must start it";

static void disconnect(void)
{
    shared = NULL;
    why_unconnected = "a child of fork cannot use the simulated SPEs";
}

/* It comes before the program's constructors, which may create contexts. */
__attribute__((constructor(101))) static void connect_to_simulator(void)
{
    const char *descriptor = getenv(VARIABLE);
    if (!descriptor)
        return;
    int file = atoi(descriptor);
    void *start = mmap(NULL, (size_t)(1 + CONTEXTS) << WINDOW_BITS, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (start == MAP_FAILED)
        return;
    shared = start;
    close(file);
    unsetenv(VARIABLE);
    pthread_atfork(NULL, NULL, disconnect);
}

bool is_connected(void)
{
    if (!shared) {
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, why_unconnected);
        errno = ENOSYS;
    }
    return shared;
}

static bool change(uint32_t *word, uint32_t from, uint32_t to)
{
    return __atomic_compare_exchange_n(word, &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static uint32_t state_of(struct slot *slot)
{
    return __atomic_load_n(&slot->state, __ATOMIC_SEQ_CST);
}

static struct slot *claim(void)
{
    struct slot *slots = (struct slot *)&shared[SLOTS_START];
    for (uint32_t index = 0; index < SLOTS; index++) {
        if (!change(&slots[index].state, SLOT_STATE_FREE, SLOT_STATE_CLAIMED))
            continue;
        for (uint32_t used; (used = read_shared(FIELD_SLOTS_USED)) <= index;)
            change(&shared[FIELD_SLOTS_USED], used, index + 1);
        return &slots[index];
    }
    return NULL;
}

static void release(struct slot *slot)
{
    __atomic_store_n(&slot->state, SLOT_STATE_FREE, __ATOMIC_SEQ_CST);
}

static void abandon(void *argument)
{
    struct slot *slot = argument;
    if (!change(&slot->state, SLOT_STATE_SLEEPING, SLOT_STATE_ABANDONED))
        release(slot);
}

static void sleep_on(struct slot *slot, bool is_cancellation_point)
{
    int type;
    pthread_cleanup_push(abandon, slot);
    if (is_cancellation_point)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
    while (state_of(slot) == SLOT_STATE_SLEEPING)
        syscall(SYS_futex, &slot->state, FUTEX_WAIT, SLOT_STATE_SLEEPING, NULL);
    if (is_cancellation_point)
        pthread_setcanceltype(type, NULL);
    pthread_cleanup_pop(false);
}

static void await_answer(struct slot *slot, enum operation operation)
{
    int spins = operation == OPERATION_RUN ? 0 : SPINS;
    while (spins-- > 0 && state_of(slot) == SLOT_STATE_POSTED) {}
    if (!change(&slot->state, SLOT_STATE_POSTED, SLOT_STATE_SLEEPING))
        return;
    /* For these, IBM's library waits in read, write or epoll_wait. */
    sleep_on(slot, operation == OPERATION_READ_INTERRUPT_MAILBOX || operation == OPERATION_WRITE_MAILBOX ||
                       operation == OPERATION_AWAIT_CHANGE);
}

int64_t ask(enum operation operation, const struct context *context, const uint32_t *arguments, int count,
            uint32_t *results)
{
    if (!is_connected())
        return -1;
    struct slot *slot = claim();
    if (!slot)
        return fail(EAGAIN);
    int earlier_errno = errno;
    slot->operation = operation;
    slot->context = context ? context->number : 0;
    memcpy(slot->words, arguments, count * sizeof *arguments);
    __atomic_store_n(&slot->state, SLOT_STATE_POSTED, __ATOMIC_SEQ_CST);
    __atomic_add_fetch(&shared[FIELD_DOORBELL], 1, __ATOMIC_SEQ_CST);
    if (read_shared(FIELD_ASLEEP))
        syscall(SYS_futex, &shared[FIELD_DOORBELL], FUTEX_WAKE, 1);
    await_answer(slot, operation);

    uint32_t error = slot->words[0], first = slot->words[1];
    if (results)
        memcpy(results, &slot->words[1], 3 * sizeof *results);
    release(slot);
    errno = error ? (int)error : earlier_errno;
    return error ? -1 : (int64_t)first;
}

void note_poll(void)
{
    /* ORDER(polls): the simulator only asks whether the count moves. */
    __atomic_add_fetch(&shared[FIELD_POLLS], 1, __ATOMIC_RELAXED);
    /* The simulator may need this core, or the thread that serves an SPE. */
    sched_yield();
}
