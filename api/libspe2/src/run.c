/* Running a context, and the handlers that serve its stops meanwhile. */

#include <bits/spe_calls.h>
#include <signal.h>

#include "internal.h"

enum {
    /* The stop of handler 0. Those below FIRST_FREE_HANDLER are the library's. */
    CALLBACK_STOP = 0x2100,
    FIRST_FREE_HANDLER = 4,
    HANDLERS = 256,
    /* The loader of isolated programs has 16 stops. All but one are errors. */
    ISOLATION_STOP = 0x2200,
    ISOLATED_LOAD_DONE = 0x2206,
    BREAKPOINT_STOP = 0x3fff,
    SPU_RUNNING = 1,
};

typedef int handler_t(void *local_store, unsigned npc);

static handler_t *handlers[HANDLERS] = {
    [C99_STOP - CALLBACK_STOP] = serve_c99,
    [__POSIX_STOP - CALLBACK_STOP] = serve_posix,
    [__LIBEA_STOP - CALLBACK_STOP] = serve_libea,
};

int spe_callback_handler_register(void *handler, unsigned int number, unsigned int mode)
{
    if (number >= HANDLERS || (mode != SPE_CALLBACK_NEW && mode != SPE_CALLBACK_UPDATE))
        return fail(EINVAL);
    if (mode == SPE_CALLBACK_NEW && (number < FIRST_FREE_HANDLER || handlers[number]))
        return fail(EACCES);
    if (mode == SPE_CALLBACK_UPDATE && !handlers[number])
        return fail(ESRCH);
    if (!handler)
        return fail(EINVAL);
    handlers[number] = handler;
    return 0;
}

int spe_callback_handler_deregister(unsigned int number)
{
    if (number < FIRST_FREE_HANDLER)
        return fail(EACCES);
    if (!spe_callback_handler_query(number))
        return -1;
    handlers[number] = NULL;
    return 0;
}

void *spe_callback_handler_query(unsigned int number)
{
    if (number >= HANDLERS)
        return fail_null(EINVAL);
    return handlers[number] ? handlers[number] : fail_null(ESRCH);
}

/* All members of the result that the library sets are ints. */
static void describe(spe_stop_info_t *stop, unsigned reason, int detail)
{
    stop->stop_reason = reason;
    stop->result.spe_exit_code = detail;
}

/* Linux sends the thread a signal, unless its context takes events. */
static int signal_fault(spe_stop_info_t *stop, int signal)
{
    raise(signal);
    describe(stop, SPE_RUNTIME_FATAL, EINTR);
    stop->spu_status = -1;
    return fail(EFAULT);
}

static int faulted(const struct context *context, enum ending ending, spe_stop_info_t *stop)
{
    static const struct { int reason, detail, signal; } faults[] = {
        [ENDING_HALT] = {SPE_RUNTIME_ERROR, SPE_SPU_HALT, 0},
        [ENDING_INVALID_INSTRUCTION] = {SPE_RUNTIME_ERROR, SPE_SPU_INVALID_INSTR, SIGILL},
        [ENDING_INVALID_CHANNEL] = {SPE_RUNTIME_ERROR, SPE_SPU_INVALID_CHANNEL, 0},
        [ENDING_DMA_ALIGNMENT] = {SPE_RUNTIME_EXCEPTION, SPE_DMA_ALIGNMENT, SIGBUS},
        [ENDING_INVALID_DMA] = {SPE_RUNTIME_EXCEPTION, SPE_INVALID_DMA, SIGBUS},
        [ENDING_DMA_STORAGE] = {SPE_RUNTIME_EXCEPTION, SPE_DMA_STORAGE, SIGSEGV},
    };
    if (faults[ending].signal && !(context->flags & SPE_EVENTS_ENABLE))
        return signal_fault(stop, faults[ending].signal);
    bool is_error = faults[ending].reason == SPE_RUNTIME_ERROR;
    describe(stop, faults[ending].reason, faults[ending].detail);
    stop->spu_status = is_error ? faults[ending].detail : -1;
    return fail(is_error ? EFAULT : EIO);
}

/* The arguments of OPERATION_RUN. */
struct start {
    uint32_t pc, has_registers;
    uint64_t registers[4][2];
};

static int run(struct context *context, struct start *start, unsigned flags, spe_stop_info_t *stop)
{
    for (;;) {
        uint32_t results[3];
        context->status = SPU_RUNNING;
        if (ask(OPERATION_RUN, context, &start->pc, sizeof *start / sizeof(uint32_t), results) < 0) {
            describe(stop, SPE_RUNTIME_FATAL, errno);
            stop->spu_status = -1;
            return fail(EFAULT);
        }
        uint32_t ending = results[0], code = results[1];
        start->pc = context->npc = results[2];
        start->has_registers = false;
        context->status = ending == ENDING_STOP ? code << 16 | SPE_SPU_STOPPED_BY_STOP : SPE_SPU_HALT;
        stop->spu_status = context->status;
        if (ending != ENDING_STOP)
            return faulted(context, ending, stop);
        if (code == BREAKPOINT_STOP)
            return signal_fault(stop, SIGTRAP);
        if ((code & ~0xffu) == EXIT_STOP) {
            describe(stop, SPE_EXIT, code & 0xff);
            return 0;
        }
        if (code == ISOLATED_LOAD_DONE)
            continue;
        if ((code & ~0xfu) == ISOLATION_STOP) {
            describe(stop, SPE_ISOLATION_ERROR, code & 0xf);
            return fail(EFAULT);
        }
        if ((code & ~0xffu) != CALLBACK_STOP || flags & SPE_NO_CALLBACKS) {
            describe(stop, SPE_STOP_AND_SIGNAL, code);
            return code;
        }
        handler_t *handler = handlers[code - CALLBACK_STOP];
        int error = handler ? handler(context->local_store, start->pc) : -1;
        if (error) {
            describe(stop, SPE_CALLBACK_ERROR, error);
            return fail(EFAULT);
        }
        start->pc += 4;
    }
}

int spe_context_run(spe_context_ptr_t spe, unsigned int *entry, unsigned int flags, void *argp, void *envp,
                    spe_stop_info_t *stop)
{
    struct context *context = context_of(spe);
    if (!context)
        return fail(ESRCH);
    if (!entry)
        return fail(EINVAL);
    struct start start = {
        .pc = *entry == SPE_DEFAULT_ENTRY ? context->entry : *entry,
        .registers = {{(uintptr_t)spe}, {(uintptr_t)argp}, {(uintptr_t)envp}, {(uintptr_t)context->local_store}},
    };
    start.has_registers = start.pc == context->entry;
    if (start.has_registers && flags & SPE_RUN_USER_REGS)
        memcpy(start.registers, argp, 3 * sizeof *start.registers);
    if (context->has_affinity) {
        pthread_mutex_lock(&library_lock);
        context->gang->has_run = true;
        pthread_mutex_unlock(&library_lock);
    }
    bool takes_events = context->flags & SPE_EVENTS_ENABLE;
    spe_stop_info_t info = {0};
    int result = run(context, &start, flags, &info);
    *entry = start.pc;
    if (stop)
        *stop = info;
    /* A context that another thread has destroyed meanwhile is gone. */
    bool is_destroyed = info.stop_reason == SPE_RUNTIME_FATAL && info.result.spe_runtime_fatal == ESRCH;
    if (takes_events && !is_destroyed)
        post_stop(context, &info);
    return result;
}
