/* usage: passive sleep|deadlock
 *
 * Rank 1 works on the window of rank 0, which makes no call until it sees the result; or else it waits for a
 * lock that rank 0 holds while waiting for it. */
#include "expect.h"

int main(int argc, char **argv)
{
    static volatile int counter[4] __attribute__((aligned(16)));
    int rank, one = 1, old;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create((void *)counter, sizeof counter, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    if (rank == 0 && strcmp(argv[1], "deadlock") == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; rank == 1 && i < 100; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        MPI_Fetch_and_op(&one, &old, MPI_INT, 0, 0, MPI_SUM, window);
        MPI_Win_unlock(0, window);
        EXPECT(old == i);
    }
    while (rank == 0 && strcmp(argv[1], "sleep") == 0 && counter[0] < 100) {
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
