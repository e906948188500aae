/* The mean resident MiB of a rank that has talked to its neighbours in a ring. */
#include "bench.h"

static double benchmark(int argc, char **argv)
{
    int left;
    for (int lap = 0; lap < 10; lap++)
        MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &left, 1, MPI_INT,
                     (rank + size - 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
    return job_memory("VmRSS:") / size;
}
