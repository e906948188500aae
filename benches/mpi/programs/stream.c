/* usage: stream BYTES
 *
 * The microseconds for each message, sent from rank 0 to rank 1 in windows. */
#include "bench.h"

enum { MOST = 64, MOST_BYTES = 32 << 20 };

static int bytes, window;
static char *buffer;

static void one_window(void)
{
    MPI_Request requests[MOST];
    for (int i = 0; i < window; i++) {
        if (rank == 0)
            MPI_Isend(buffer + i * bytes, bytes, MPI_BYTE, 1, 0, WORLD, &requests[i]);
        else
            MPI_Irecv(buffer + i * bytes, bytes, MPI_BYTE, 0, 0, WORLD, &requests[i]);
    }
    MPI_Waitall(window, requests, MPI_STATUSES_IGNORE);
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 1, WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(NULL, 0, MPI_BYTE, 0, 1, WORLD);
}

static double benchmark(int argc, char **argv)
{
    bytes = atoi(argv[1]);
    window = MOST_BYTES / bytes < MOST ? MOST_BYTES / bytes : MOST;
    buffer = new_buffer(window * bytes);
    return microseconds_per(one_window) / window;
}
