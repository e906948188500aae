/* Communicators, datatypes, requests and messages that the program makes. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, n[4] = {0};
    double x[4] = {0};
    MPI_Comm first, second, left, right;
    MPI_Datatype pair;
    MPI_Request request, requests[2];
    MPI_Message message;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &first);
    MPI_Comm_dup(MPI_COMM_WORLD, &second);
    MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &pair);
    MPI_Type_commit(&pair);
    if (rank == 0) {
        /* One communicator, made in two places, in which the ranks count down. */
        MPI_Comm_split(MPI_COMM_WORLD, 0, 1, &left);
        MPI_Send(n, 1, MPI_INT, 0, 0, left); // channel split
        MPI_Send(x, 1, pair, 1, 0, first); // channel first
        /* A length and then an array, under one tag. */
        MPI_Send(n, 1, MPI_INT, 1, 0, second); // channel second
        MPI_Send(x, 4, MPI_DOUBLE, 1, 0, second); // channel second
        MPI_Send_init(n, 1, MPI_INT, 1, 1, MPI_COMM_WORLD, &requests[0]); // channel persistent
        MPI_Startall(1, requests);
        MPI_Waitall(1, requests, MPI_STATUSES_IGNORE);
        MPI_Request_free(&requests[0]);
        MPI_Send(0, 0, MPI_CHAR, 1, 2, MPI_COMM_WORLD); // channel empty
        MPI_Send(n, 4, MPI_BYTE, 1, 3, MPI_COMM_WORLD); // channel probed
    } else {
        MPI_Comm_split(MPI_COMM_WORLD, 0, rank == 1 ? 0 : 2, &right);
    }
    if (rank == 1) {
        MPI_Recv(n, 1, MPI_INT, 1, 0, right, MPI_STATUS_IGNORE); // channel split
        MPI_Recv(x, 2, MPI_DOUBLE, 0, 0, first, MPI_STATUS_IGNORE); // channel first
        MPI_Recv(n, 1, MPI_INT, 0, 0, second, MPI_STATUS_IGNORE); // channel second
        MPI_Recv(x, 4, MPI_DOUBLE, 0, 0, second, MPI_STATUS_IGNORE); // channel second
        MPI_Irecv(n, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, &request); // channel persistent
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Recv(x, 1, MPI_DOUBLE, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // channel empty
        MPI_Mprobe(0, 3, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE); // channel probed
        MPI_Mrecv(n, 1, MPI_INT, &message, MPI_STATUS_IGNORE); // channel probed
        MPI_Irecv(n, 1, MPI_INT, 0, 99, MPI_COMM_WORLD, &request); // channel cancelled
        MPI_Cancel(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Sendrecv(n, 1, MPI_INT, 0, 1, n + 1, 1, MPI_INT, 0, 1, MPI_COMM_SELF, MPI_STATUS_IGNORE); // channel self
    return MPI_Finalize();
}
