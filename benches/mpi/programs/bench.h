/* The frame of a benchmark: plain MPI C that prints its figure, from rank 0. */
#include "distance.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, size;

/* Gives the figure. Only rank 0's counts. */
static double benchmark(int argc, char **argv);

/* A buffer on a page of its own, or on an SPE a line, that has been written once. */
static inline char *new_buffer(size_t bytes)
{
#ifdef __SPU__
    const size_t alignment = 128;
#else
    const size_t alignment = 4096;
#endif
    char *buffer = aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
    if (!buffer)
        MPI_Abort(WORLD, 1);
    return memset(buffer, 0, bytes);
}

/* The microseconds that one `step` takes on the slowest rank. The number of steps
 * doubles until they last long enough, so the earlier batches are the warm-up. */
static inline double microseconds_per(void (*step)(void))
{
    /* Simulated time has no noise to average out. */
#if defined __SPU__ || defined SIMULATED
    const double long_enough = 200e-6;
#else
    const double long_enough = 25e-3;
#endif
    for (long steps = 1;; steps *= 2) {
        MPI_Barrier(WORLD);
        double start = MPI_Wtime(), slowest;
        for (long i = 0; i < steps; i++)
            step();
        double mine = MPI_Wtime() - start;
        MPI_Allreduce(&mine, &slowest, 1, MPI_DOUBLE, MPI_MAX, WORLD);
        if (slowest >= long_enough && steps >= 4)
            return 1e6 * slowest / steps;
    }
}

/* The sum over all ranks of a field of /proc/self/status, in MiB. */
static inline double job_memory(const char *field)
{
    char line[256];
    double mine = 0, all;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0)
            mine = atof(line + strlen(field)) / 1024;
    fclose(status);
    MPI_Allreduce(&mine, &all, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    return all;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    double before = line_nanoseconds();
    double figure = benchmark(argc, argv), after = line_nanoseconds();
    if (rank == 0)
        printf(before > 0 ? "%g %g %g\n" : "%g\n", figure, before, after);
#ifdef PAUSE_AT_END
    /* MPICH 4.0 over TCP can hang if one rank finalises while another is still in a call. */
    MPI_Barrier(WORLD);
    usleep(50000);
#endif
    return MPI_Finalize();
}
