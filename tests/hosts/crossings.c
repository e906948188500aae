/* usage: crossings all | direct
 *
 * For each collective, on three hosts of three ranks: the bytes that the hosts' network
 * interfaces have received, as a share of what must cross if it crosses once for each host.
 * The ranks are dealt round the hosts, but for the operations that must keep their order. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HOSTS = 3, RANKS = 9, COUNT = 4000, REPEATS = 8 };

static int rank, *in, *out;
static MPI_Comm dealt;
static MPI_Request request;

static double received(void)
{
    char line[256];
    double mine = 0, all;
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *devices = fopen("/proc/net/dev", "r");
    while (fgets(line, sizeof line, devices))
        if (rank % (RANKS / HOSTS) == 0)
            sscanf(line, " eth0: %lf", &mine);
    fclose(devices);
    MPI_Allreduce(&mine, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return all;
}

#define MEASURE(call, vectors, ...)                                                               \
    do {                                                                                          \
        double start = received();                                                                \
        for (int i = 0; i < REPEATS; i++) {                                                       \
            request = MPI_REQUEST_NULL;                                                           \
            call(__VA_ARGS__);                                                                    \
            MPI_Wait(&request, MPI_STATUS_IGNORE);                                                \
        }                                                                                         \
        double share = (received() - start) / ((vectors) * REPEATS * COUNT * sizeof(int));        \
        if (rank == 0)                                                                            \
            printf(#call " %.2f\n", share);                                                       \
    } while (0)

int main(int argc, char **argv)
{
    const MPI_Comm world = MPI_COMM_WORLD;
    int is_all = strcmp(argv[1], "all") == 0, vectors = is_all ? RANKS : 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_split(world, 0, rank % HOSTS, &dealt);
    in = calloc(vectors * COUNT, sizeof *in);
    out = calloc(vectors * COUNT, sizeof *out);

    MEASURE(MPI_Bcast, HOSTS - 1, in, COUNT, MPI_INT, 4, dealt);
    MEASURE(MPI_Reduce, HOSTS - 1, out, in, COUNT, MPI_INT, MPI_SUM, 4, dealt);
    MEASURE(MPI_Allreduce, 2 * (HOSTS - 1), out, in, COUNT, MPI_INT, MPI_SUM, dealt);
#ifndef __SPU__
    if (is_all) {
        MEASURE(MPI_Ibcast, HOSTS - 1, in, COUNT, MPI_INT, 4, dealt, &request);
        MEASURE(MPI_Allgather, RANKS * (HOSTS - 1), out, COUNT, MPI_INT, in, COUNT, MPI_INT, dealt);
        MEASURE(MPI_Iallreduce, 2 * (HOSTS - 1), out, in, COUNT, MPI_INT, MPI_SUM, world, &request);
        MEASURE(MPI_Reduce_scatter_block, RANKS * (HOSTS - 1), out, in, COUNT, MPI_INT, MPI_SUM, world);
        /* Each host hears from those before it. */
        MEASURE(MPI_Scan, HOSTS * (HOSTS - 1) / 2, out, in, COUNT, MPI_INT, MPI_SUM, world);
    }
#endif
    return MPI_Finalize();
}
