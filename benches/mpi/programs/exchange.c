/* usage: exchange BYTES
 *
 * The microseconds of MPI_Irecv, MPI_Isend and MPI_Waitall between two ranks. */
#include "bench.h"

static char *out, *in;
static int bytes;

static void step(void)
{
    MPI_Request requests[2];
    MPI_Irecv(in, bytes, MPI_BYTE, !rank, 0, WORLD, &requests[0]);
    MPI_Isend(out, bytes, MPI_BYTE, !rank, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static double benchmark(int argc, char **argv)
{
    bytes = atoi(argv[1]);
    out = new_buffer(bytes), in = new_buffer(bytes);
    return microseconds_per(step);
}
