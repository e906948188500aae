/* Makes each call 1,000 times on one rank, and has callgrind count the instructions within it. */
#include <mpi.h>
#include <valgrind/callgrind.h>

#define COUNT(name, before, call, after)     \
    for (int round = 0; round <= 1000; round++) { \
        before;                              \
        if (round == 1)                      \
            CALLGRIND_ZERO_STATS;            \
        CALLGRIND_TOGGLE_COLLECT;            \
        call;                                \
        CALLGRIND_TOGGLE_COLLECT;            \
        after;                               \
    }                                        \
    CALLGRIND_DUMP_STATS_AT(name)

#define SEND MPI_Send(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD)
#define RECV(status) MPI_Recv(&in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, status)
#define ISEND(at) MPI_Isend(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[at])
#define IRECV(at) MPI_Irecv(&in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[at])
#define WAIT(status) MPI_Wait(&requests[0], status)

int main(void)
{
    int in, out = 1;
    MPI_Status status;
    MPI_Request requests[2];

    MPI_Init(0, 0);
    COUNT("Comm_rank", , MPI_Comm_rank(MPI_COMM_WORLD, &in), );
    COUNT("Send", , SEND, RECV(MPI_STATUS_IGNORE));
    COUNT("Recv", SEND, RECV(MPI_STATUS_IGNORE), );
    COUNT("Recv,status", SEND, RECV(&status), );
    COUNT("Isend", , ISEND(0), (RECV(MPI_STATUS_IGNORE), WAIT(MPI_STATUS_IGNORE)));
    COUNT("Irecv", , IRECV(0), (SEND, WAIT(MPI_STATUS_IGNORE)));
    COUNT("Wait", (IRECV(0), SEND), WAIT(MPI_STATUS_IGNORE), );
    COUNT("Wait,status", (IRECV(0), SEND), WAIT(&status), );
    COUNT("Waitall,2", (IRECV(0), ISEND(1)), MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), );
    COUNT("Barrier", , MPI_Barrier(MPI_COMM_WORLD), );
    COUNT("Bcast", , MPI_Bcast(&out, 1, MPI_INT, 0, MPI_COMM_WORLD), );
    COUNT("Allreduce", , MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD), );
    return MPI_Finalize();
}
