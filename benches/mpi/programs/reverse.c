/* usage: reverse RECEIVES
 *
 * The milliseconds to post that many receives and match them, last first. */
#include "bench.h"

static double benchmark(int argc, char **argv)
{
    int count = atoi(argv[1]);
    int *values = calloc(count, sizeof *values);
    MPI_Request *requests = calloc(count, sizeof *requests);
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    for (int tag = 0; rank == 0 && tag < count; tag++)
        MPI_Irecv(&values[tag], 1, MPI_INT, 1, tag, WORLD, &requests[tag]);
    MPI_Barrier(WORLD);
    for (int tag = count - 1; rank == 1 && tag >= 0; tag--)
        MPI_Send(&tag, 1, MPI_INT, 0, tag, WORLD);
    if (rank == 0)
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    return 1e3 * (MPI_Wtime() - start);
}
