/* Rank 0 cancels every other one of many sends with one tag, some in the queue and some behind it.
 * Rank 1 prints the sizes of those that it gets. */
#include <mpi.h>
#include <stdio.h>

enum { SENDS = 200, MESSAGE = 1, TURN = 2 };

int main(void)
{
    static char buffer[SENDS];
    int rank, left = SENDS;
    MPI_Request requests[SENDS];
    MPI_Status status;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        for (int i = 0; i < SENDS; i++)
            MPI_Issend(buffer, i, MPI_BYTE, 1, MESSAGE, MPI_COMM_WORLD, &requests[i]);
        for (int i = SENDS - 2; i >= 0; i -= 2) {
            int was_cancelled;
            MPI_Cancel(&requests[i]);
            MPI_Wait(&requests[i], &status);
            MPI_Test_cancelled(&status, &was_cancelled);
            left -= was_cancelled;
        }
        MPI_Send(&left, 1, MPI_INT, 1, TURN, MPI_COMM_WORLD);
        MPI_Waitall(SENDS, requests, MPI_STATUSES_IGNORE);
    } else {
        MPI_Recv(&left, 1, MPI_INT, 0, TURN, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int bytes; left > 0; left--) {
            MPI_Recv(buffer, SENDS, MPI_BYTE, 0, MESSAGE, MPI_COMM_WORLD, &status);
            MPI_Get_count(&status, MPI_BYTE, &bytes);
            printf("%d\n", bytes);
        }
    }
    return MPI_Finalize();
}
