/* Links the 25 calls that a typical profiler wraps, and prints how many KiB it can still malloc. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

void *volatile calls[] = {
    MPI_Allgather, MPI_Allgatherv, MPI_Allreduce, MPI_Alltoall, MPI_Alltoallv, MPI_Alltoallw,
    MPI_Barrier,   MPI_Bcast,      MPI_Gather,    MPI_Gatherv,  MPI_Init,      MPI_Recv,
    MPI_Recv_init, MPI_Reduce,     MPI_Scatter,   MPI_Scatterv, MPI_Send,      MPI_Send_init,
    MPI_Sendrecv,  MPI_Start,      MPI_Test,      MPI_Wait,     MPI_Waitall,   MPI_Waitany,
    MPI_Waitsome,
};

int main(void)
{
    void *volatile block = NULL;
    int rank, ranks[8], kib = 256;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, MPI_COMM_WORLD);
    while (calls[0] && !block)
        block = malloc(--kib * 1024);
    free(block);
    if (rank == 0)
        printf("%d\n", kib);
    return MPI_Finalize();
}
