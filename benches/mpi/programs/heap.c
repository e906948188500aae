/* The KiB that an SPE can still allocate in one block, after a ping-pong with every other. */
#include "bench.h"

static double benchmark(int argc, char **argv)
{
    for (int peer = 1; peer < size; peer++) {
        int ball = peer;
        if (rank == 0)
            MPI_Send(&ball, 1, MPI_INT, peer, 0, WORLD);
        if (rank == 0 || rank == peer)
            MPI_Recv(&ball, 1, MPI_INT, peer - rank, 0, WORLD, MPI_STATUS_IGNORE);
        if (rank == peer)
            MPI_Send(&ball, 1, MPI_INT, 0, 0, WORLD);
    }
    /* Volatile, or the compiler would assume that every allocation succeeds. */
    void *volatile block;
    int kib = 256;
    while (kib > 0 && !(block = malloc(kib * 1024)))
        kib--;
    free(block);
    return kib;
}
