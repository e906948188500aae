/* usage: fan_out BYTES
 *
 * The microseconds for each message, while rank 0 sends one to every other rank at once. */
#include "bench.h"

enum { MOST_RANKS = 65 };
static char *buffer;
static int bytes;

static void step(void)
{
    MPI_Request requests[MOST_RANKS];
    if (rank > 0) {
        MPI_Recv(buffer, bytes, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    for (int peer = 1; peer < size; peer++)
        MPI_Isend(buffer, bytes, MPI_BYTE, peer, 0, WORLD, &requests[peer - 1]);
    MPI_Waitall(size - 1, requests, MPI_STATUSES_IGNORE);
}

static double benchmark(int argc, char **argv)
{
    bytes = atoi(argv[1]);
    buffer = new_buffer(bytes);
    return microseconds_per(step) / (size - 1);
}
