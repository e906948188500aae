/* Rank 0 asks for a number, and the last rank prints its double. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, size, number = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0) {
        printf("number? ");
        fflush(stdout);
        if (scanf("%d", &number) != 1)
            MPI_Abort(MPI_COMM_WORLD, 1);
        printf("thanks\n");
    }
    MPI_Bcast(&number, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank == size - 1)
        printf("%d\n", 2 * number);
    return MPI_Finalize();
}
