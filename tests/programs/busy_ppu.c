/* An SPE aborts, which takes the host's help, while the PPU rank is outside MPI for good. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    int rank, go = 1;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        MPI_Send(&go, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        for (;;)
            sleep(1);
    }
    MPI_Recv(&go, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    puts("served");
    return MPI_Abort(MPI_COMM_WORLD, 7);
}
