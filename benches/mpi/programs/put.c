/* usage: put BYTES
 *
 * The microseconds in which rank 0 puts so many bytes into the window of rank 1, and flushes. */
#include "bench.h"

static int bytes;
static char *out;
static MPI_Win window;

static void put_and_flush(void)
{
    if (rank == 0) {
        MPI_Put(out, bytes, MPI_BYTE, 1, 0, bytes, MPI_BYTE, window);
        MPI_Win_flush(1, window);
    }
}

static double benchmark(int argc, char **argv)
{
    /* An SPE has room for one long buffer, so each rank puts from its own window. */
    bytes = atoi(argv[1]);
    MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, WORLD, &out, &window);
    MPI_Win_lock_all(0, window);
    double figure = microseconds_per(put_and_flush);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return figure;
}
