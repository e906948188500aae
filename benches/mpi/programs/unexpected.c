/* usage: unexpected MESSAGES
 *
 * The whole job's peak MiB when rank 1 is sent that many 8-byte messages before it asks for one. */
#include "bench.h"

static double benchmark(int argc, char **argv)
{
    int count = atoi(argv[1]);
    double value = 0;
    for (int i = 0; rank == 0 && i < count; i++)
        MPI_Send(&value, 1, MPI_DOUBLE, 1, 0, WORLD);
    MPI_Barrier(WORLD);
    for (int i = 0; rank == 1 && i < count; i++)
        MPI_Recv(&value, 1, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    return job_memory("VmHWM:");
}
