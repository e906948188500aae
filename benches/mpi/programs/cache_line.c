/* A limit of the machine, with no MPI: the microseconds in which a store on one
 * core is seen by another. */
#include "bench.h"

#include <pthread.h>
#include <stdatomic.h>

enum { TRIPS = 500000 };

static _Alignas(128) atomic_long ball;

static void *play(void *parity)
{
    for (long turn = parity != NULL; turn < 2 * TRIPS; turn += 2) {
        while (atomic_load_explicit(&ball, memory_order_acquire) != turn)
            ;
        atomic_store_explicit(&ball, turn + 1, memory_order_release);
    }
    return NULL;
}

static double benchmark(int argc, char **argv)
{
    pthread_t partner;
    pthread_create(&partner, NULL, play, &ball);
    double start = MPI_Wtime();
    play(NULL);
    pthread_join(partner, NULL);
    return 1e6 * (MPI_Wtime() - start) / (2 * TRIPS);
}
