/* The rate of messages between buffers in main storage, there and back between two SPEs. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 8, LARGEST = 1 << 20 };

int main(void) {
    int rank;
    char *buffer = calloc(LARGEST, 1);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int bytes = 1; bytes <= LARGEST; bytes *= 32) {
        double start = 0;
        for (int turn = -2; turn < 2 * ROUNDS; turn++) {
            if (turn == 0) start = MPI_Wtime();
            if ((turn & 1) == rank) MPI_Send(buffer, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
            else MPI_Recv(buffer, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        double seconds = (MPI_Wtime() - start) / (2 * ROUNDS);
        if (rank == 0) printf("%8d bytes %8.2f us %6.2f GB/s\n", bytes, seconds * 1e6, bytes / seconds / 1e9);
    }
    MPI_Finalize();
}
