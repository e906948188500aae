/* Tags, peers and wildcards. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, flag, n = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        int tag = 1;
        MPI_Send(&n, 1, MPI_INT, 1, tag, MPI_COMM_WORLD); // channel first
        tag++;
        MPI_Send(&n, 1, MPI_INT, 1, tag, MPI_COMM_WORLD); // channel second
        for (int i = 0; i < 10; i++)
            MPI_Send(&n, 1, MPI_INT, 1, 100 + i, MPI_COMM_WORLD); // channel loop
        MPI_Send(&n, 1, MPI_INT, 2, 1, MPI_COMM_WORLD); // channel wildcard
        MPI_Send(&n, 1, MPI_INT, 2, 2, MPI_COMM_WORLD); // channel wildcard
        MPI_Send(&n, 1, MPI_INT, MPI_PROC_NULL, 9, MPI_COMM_WORLD);
    } else if (rank == 1) {
        MPI_Recv(&n, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // channel first
        MPI_Probe(0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // channel second
        MPI_Recv(&n, 1, MPI_INT, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // channel second
        for (int tag = 109; tag >= 100; tag--)
            MPI_Recv(&n, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // channel loop
        MPI_Iprobe(0, 77, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE); // channel polling
    } else if (rank == 2) {
        for (int i = 0; i < 2; i++)
            MPI_Recv(&n, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // channel wildcard
    }
    printf("%d\n", rank);
    return MPI_Finalize();
}
