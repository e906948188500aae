/* The last rank prints for ever, and the others wait for it. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    while (rank == size - 1)
        puts("y");
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
