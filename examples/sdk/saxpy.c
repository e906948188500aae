/* The PPU's side: y = a x + y, with a thread and a context for each SPE. */
#include <libmisc.h>
#include <libspe2.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "saxpy.h"

enum { MOST_SPES = 16, BLOCKS_EACH = 8 };

extern spe_program_handle_t saxpy_spu;

struct worker {
    struct share share;
    spe_context_ptr_t context;
    pthread_t thread;
};

static void require(int is_done, const char *what)
{
    if (!is_done) {
        perror(what);
        exit(1);
    }
}

static void *run(void *argument)
{
    struct worker *worker = argument;
    unsigned entry = SPE_DEFAULT_ENTRY;
    require(spe_context_run(worker->context, &entry, 0, &worker->share, NULL, NULL) == 0, "spe_context_run");
    return NULL;
}

int main(void)
{
    static struct worker workers[MOST_SPES];
    int usable = spe_cpu_info_get(SPE_COUNT_USABLE_SPES, -1), spes = usable < MOST_SPES ? usable : MOST_SPES;
    int each = BLOCKS_EACH * BLOCK, count = spes * each, wrong = 0;
    float *x = malloc_align(count * sizeof *x, 7), *y = malloc_align(count * sizeof *y, 7);
    require(x && y, "malloc_align");
    for (int i = 0; i < count; i++)
        x[i] = i, y[i] = 1;

    for (int spe = 0; spe < spes; spe++) {
        struct worker *worker = &workers[spe];
        worker->share = (struct share){(uintptr_t)&x[spe * each], (uintptr_t)&y[spe * each], BLOCKS_EACH, 2};
        worker->context = spe_context_create(0, NULL);
        require(worker->context && spe_program_load(worker->context, &saxpy_spu) == 0, "spe_program_load");
        pthread_create(&worker->thread, NULL, run, worker);
    }
    for (int spe = 0; spe < spes; spe++) {
        unsigned ticks;
        pthread_join(workers[spe].thread, NULL);
        spe_out_mbox_read(workers[spe].context, &ticks, 1);
        printf("SPE %d took %u ticks\n", spe, ticks);
        spe_context_destroy(workers[spe].context);
    }

    for (int i = 0; i < count; i++)
        wrong += y[i] != 2 * i + 1;
    printf("%d floats on %d SPEs, %d wrong\n", count, spes, wrong);
    return wrong != 0;
}
