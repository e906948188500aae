/* Rank 0 computes as scalar.c does, while the others wait in MPI_Recv for its result. */
#define NO_MAIN
#include "scalar.c"

#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, size;
    unsigned sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0) {
        sum = sort_rounds(argc > 1 ? atoi(argv[1]) : 1);
        for (int other = 1; other < size; other++)
            MPI_Send(&sum, 1, MPI_UNSIGNED, other, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(&sum, 1, MPI_UNSIGNED, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
