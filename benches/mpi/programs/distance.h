/* How far apart the cores of two ranks are at this moment. In a virtual machine that can change
 * from one second to the next, and every MPI's speed with it. */
#ifdef __SPU__
#define line_nanoseconds() 0
#else
#include <fcntl.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The nanoseconds in which a store of one rank is seen by the other, without MPI. They share the
 * file that BENCH_LINE names, which starts as zeros. Without one, it returns 0. */
static double line_nanoseconds(void)
{
    enum { BATCHES = 5, TRIPS = 200 };
    static long turn;
    const char *path = getenv("BENCH_LINE");
    if (!path)
        return 0;
    int rank, file = open(path, O_RDWR);
    atomic_long *ball = mmap(NULL, sizeof *ball, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (ball == MAP_FAILED)
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    double least = 1;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = MPI_Wtime();
        for (int trip = 0; trip < TRIPS; trip++, turn += 2) {
            while (atomic_load_explicit(ball, memory_order_acquire) != turn + rank)
                ;
            atomic_store_explicit(ball, turn + rank + 1, memory_order_release);
        }
        double seconds = MPI_Wtime() - start;
        least = seconds < least ? seconds : least;
    }
    munmap(ball, sizeof *ball);
    close(file);
    return 1e9 * least / (2 * TRIPS);
}
#endif
