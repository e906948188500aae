/* Contexts and gangs. Affinity keeps Linux's rules, but does not choose a context's SPE. */

#include "internal.h"

pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

int spe_cpu_info_get(int question, int cpu_node)
{
    if (!is_connected())
        return -1;
    switch (question) {
    case SPE_COUNT_PHYSICAL_CPU_NODES:
        return cpu_node == -1 ? 1 : fail(EINVAL);
    case SPE_COUNT_PHYSICAL_SPES:
    case SPE_COUNT_USABLE_SPES:
        return cpu_node == -1 || cpu_node == 0 ? (int)read_shared(FIELD_SPES) : fail(EINVAL);
    case SPE_CPU_TYPE:
        return read_shared(FIELD_IS_POWER_X_CELL) ? SPE_CPU_IS_CELLEDP : SPE_CPU_IS_CELLBE;
    default:
        return fail(EINVAL);
    }
}

spe_gang_context_ptr_t spe_gang_context_create(unsigned int flags)
{
    (void)flags;
    struct gang *gang = calloc(1, sizeof *gang);
    if (gang)
        gang->references = 1;
    return (spe_gang_context_ptr_t)gang;
}

static void release(struct gang *gang)
{
    if (--gang->references == 0)
        free(gang);
}

int spe_gang_context_destroy(spe_gang_context_ptr_t gang)
{
    if (!gang)
        return fail(ESRCH);
    pthread_mutex_lock(&library_lock);
    release((struct gang *)gang);
    pthread_mutex_unlock(&library_lock);
    return 0;
}

/* The contexts with affinity form chains, which must fit on one chip. Gives an errno, or zero. */
static int give_affinity(struct context *context, struct gang *gang, struct context *neighbor)
{
    bool wants_memory = context->flags & SPE_AFFINITY_MEMORY;
    int newcomers = 1 + (neighbor && !neighbor->has_affinity);
    if (!gang || (neighbor && neighbor->gang != gang))
        return EINVAL;
    if (wants_memory && gang->has_memory_affinity)
        return EEXIST;
    if (gang->has_run)
        return EBUSY;
    if ((neighbor && neighbor->neighbors[0] && neighbor->neighbors[1]) ||
        gang->with_affinity + newcomers > (int)read_shared(FIELD_SPES))
        return EEXIST;
    if (neighbor) {
        neighbor->neighbors[neighbor->neighbors[0] != NULL] = context;
        neighbor->has_affinity = true;
    }
    context->neighbors[0] = neighbor;
    context->has_affinity = true;
    gang->with_affinity += newcomers;
    gang->has_memory_affinity |= wants_memory;
    return 0;
}

static int join_gang(struct context *context, struct gang *gang, struct context *neighbor)
{
    pthread_mutex_lock(&library_lock);
    int error = neighbor || context->flags & SPE_AFFINITY_MEMORY ? give_affinity(context, gang, neighbor) : 0;
    if (gang && !error) {
        context->gang = gang;
        gang->references++;
    }
    pthread_mutex_unlock(&library_lock);
    return error ? fail(error) : 0;
}

static void leave_gang(struct context *context)
{
    struct gang *gang = context->gang;
    pthread_mutex_lock(&library_lock);
    for (int side = 0; side < 2; side++) {
        struct context *neighbor = context->neighbors[side];
        if (neighbor)
            neighbor->neighbors[neighbor->neighbors[0] != context] = NULL;
    }
    gang->with_affinity -= context->has_affinity;
    if (context->flags & SPE_AFFINITY_MEMORY)
        gang->has_memory_affinity = false;
    release(gang);
    pthread_mutex_unlock(&library_lock);
}

static spe_context_ptr_t create(unsigned flags, struct gang *gang, struct context *neighbor)
{
    /* The isolated mode needs IBM's signed loader. */
    if (flags & (SPE_ISOLATE | SPE_ISOLATE_EMULATE))
        return fail_null(flags & SPE_ISOLATE ? ENODEV : EINVAL);
    struct context *context = calloc(1, sizeof *context);
    int64_t number = !context ? -1 : ASK(CREATE, NULL, NULL, HIGH(shared), LOW(shared),
                                         flags & SPE_CFG_SIGNOTIFY1_OR, flags & SPE_CFG_SIGNOTIFY2_OR);
    if (number < 0) {
        free(context);
        return NULL;
    }
    context->number = number;
    context->flags = flags;
    context->local_store = (unsigned char *)shared + ((1 + number) << WINDOW_BITS);
    context->last_stop = &context->stops;
    if (map_problem_state(context) < 0 || join_gang(context, gang, neighbor) < 0) {
        int error = errno;
        spe_context_destroy(&context->public);
        return fail_null(error);
    }
    return &context->public;
}

spe_context_ptr_t spe_context_create(unsigned int flags, spe_gang_context_ptr_t gang)
{
    return create(flags, (struct gang *)gang, NULL);
}

spe_context_ptr_t spe_context_create_affinity(unsigned int flags, spe_context_ptr_t neighbor,
                                              spe_gang_context_ptr_t gang)
{
    return gang ? create(flags, (struct gang *)gang, context_of(neighbor)) : fail_null(ESRCH);
}

int spe_context_destroy(spe_context_ptr_t spe)
{
    struct context *context = context_of(spe);
    if (!context)
        return fail(ESRCH);
    forget_events(context);
    if (context->gang)
        leave_gang(context);
    if (ASK(DESTROY, context, NULL, 0) < 0)
        return -1;
    free(context);
    return 0;
}

void *spe_ls_area_get(spe_context_ptr_t spe)
{
    struct context *context = context_of(spe);
    if (!context)
        return fail_null(ESRCH);
    if (!context->is_exposed && ASK(EXPOSE, context, NULL, 0) < 0)
        return NULL;
    context->is_exposed = true;
    return context->local_store;
}

int spe_ls_size_get(spe_context_ptr_t spe)
{
    return spe ? LOCAL_STORE_SIZE : fail(ESRCH);
}
