/* Rank 0 plays ping-pong with every other rank, and prints the KiB that it can then allocate. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank > 0) {
        int ball;
        MPI_Recv(&ball, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        ball += rank;
        MPI_Send(&ball, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        return MPI_Finalize();
    }

    int ball = 0, kib = 256;
    for (int peer = 1; peer < size; peer++) {
        MPI_Send(&ball, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
        MPI_Recv(&ball, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    /* Volatile, or the compiler would assume that every allocation succeeds. */
    void *volatile block;
    while (kib > 0 && !(block = malloc(kib * 1024)))
        kib--;
    free(block);
    printf("%d %d\n", ball, kib);
    return MPI_Finalize();
}
