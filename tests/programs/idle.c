/* Rank 0 sleeps for a second while the others wait for it. Each rank then prints
 * the milliseconds of processor time that this took, and how many cores it may use. */
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank;
    cpu_set_t cores;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    clock_t start = clock();
    if (rank == 0)
        sleep(1);
    MPI_Barrier(MPI_COMM_WORLD);
    sched_getaffinity(0, sizeof cores, &cores);
    printf("%ld %d\n", (long)(clock() - start) * 1000 / CLOCKS_PER_SEC, CPU_COUNT(&cores));
    return MPI_Finalize();
}
