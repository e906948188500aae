/* usage: overlap BYTES send | receive
 *
 * The percentage of a transfer that is hidden while both its ranks compute, if that side posts first.
 * What is not hidden is the time in MPI_Wait, over that of the same wait without the computation. */
#include "bench.h"

static char *buffer;
static int bytes, first;

static void compute(double seconds)
{
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;) {}
}

static double wait_after(double seconds)
{
    MPI_Request request;
    MPI_Barrier(WORLD);
    if (rank != first)
        compute(1e-6);
    if (rank == 0)
        MPI_Irecv(buffer, bytes, MPI_BYTE, 1, 0, WORLD, &request);
    else
        MPI_Isend(buffer, bytes, MPI_BYTE, 0, 0, WORLD, &request);
    compute(seconds + (rank == first ? 1e-6 : 0));
    double start = MPI_Wtime();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Wtime() - start;
}

static double benchmark(int argc, char **argv)
{
    bytes = atoi(argv[1]), first = argv[2][0] == 's';
    buffer = new_buffer(bytes);
    wait_after(0);
    double whole = wait_after(0);
    return 100 * (1 - wait_after(2 * whole) / whole);
}
