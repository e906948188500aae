/* The microseconds in which rank 0 locks a created window, fetches and adds, and unlocks, while its target
 * sleeps outside MPI. An MPI that needs the target takes the whole sleep over the first. */
#include "bench.h"

enum { STEPS = 2000, SLEEP_MICROSECONDS = 200000 };

static double benchmark(int argc, char **argv)
{
    long *counter = (long *)new_buffer(sizeof(long)), one = 1, old;
    MPI_Win window;
    MPI_Win_create(counter, sizeof(long), 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Barrier(WORLD);
    usleep(rank == 0 ? 1000 : SLEEP_MICROSECONDS);
    double start = MPI_Wtime();
    for (int i = 0; rank == 0 && i < STEPS; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Fetch_and_op(&one, &old, MPI_LONG, 1, 0, MPI_SUM, window);
        MPI_Win_unlock(1, window);
    }
    double figure = 1e6 * (MPI_Wtime() - start) / STEPS;
    MPI_Win_free(&window);
    return figure;
}
