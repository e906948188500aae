/* Three ranks whose messages all differ in size, so that a wrong arrow shows. */
#include <mpi.h>

enum { BURST = 200, LARGE = 6000 };

static int out[LARGE], in[LARGE];

int main(void)
{
    int rank;
    double sums[10] = {0};
    MPI_Request requests[BURST];
    MPI_Comm reversed;
    MPI_Datatype halves;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    /* Round the ring, to receives with wildcards. */
    MPI_Irecv(in, 9000, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests); /* POST */
    MPI_Send(out, 1001 + rank, MPI_BYTE, (rank + 1) % 3, 10 + rank, MPI_COMM_WORLD); /* SEND */
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);

    /* More messages with one tag than a queue holds, which are waited for in reverse. */
    for (int i = 0; i < BURST; i++) {
        if (rank == 1)
            MPI_Isend(out, i, MPI_BYTE, 2, 5, MPI_COMM_WORLD, &requests[i]);
        if (rank == 2)
            MPI_Irecv((char *)in + i * (i + 1) / 2, i, MPI_BYTE, 1, 5, MPI_COMM_WORLD, &requests[i]);
    }
    for (int i = BURST - 1; rank > 0 && i >= 0; i--)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);

    /* A derived type, in a communicator whose ranks are not the job's. */
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "</script><img src=x onerror=\"document.title='run'\">");
    MPI_Type_vector(LARGE / 2, 1, 2, MPI_INT, &halves);
    MPI_Type_commit(&halves);
    if (rank == 2) {
        for (volatile int i = 0; i < 20000; i++)
            ;
        MPI_Ssend(out, 1, halves, 2, 7, reversed);
    }
    if (rank == 0)
        MPI_Recv(in, LARGE, MPI_INT, 0, 7, reversed, MPI_STATUS_IGNORE);
    MPI_Comm_free(&reversed);

    MPI_Allreduce(MPI_IN_PLACE, sums, 10, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
