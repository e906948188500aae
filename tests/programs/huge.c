/* Sends more than 4 GiB in one message. The sender's untouched pages cost no memory. */
#include <assert.h>
#include <mpi.h>
#include <stdlib.h>

int main(void)
{
    const MPI_Count bytes = (4LL << 30) + 12345, step = 999983;
    char *buffer = calloc(bytes, 1);
    MPI_Status status;
    MPI_Count arrived;
    int rank, narrow;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (MPI_Count at = bytes - 1; at >= 0; at -= step)
        buffer[at] = rank == 0 ? at % 101 + 1 : -1;
    if (rank == 0) {
        MPI_Send_c(buffer, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv_c(buffer, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
        MPI_Get_count_c(&status, MPI_BYTE, &arrived);
        MPI_Get_count(&status, MPI_BYTE, &narrow);
        assert(arrived == bytes && narrow == MPI_UNDEFINED);
        for (MPI_Count at = bytes - 1; at >= 0; at -= step)
            assert(buffer[at] == at % 101 + 1);
    }
    return MPI_Finalize();
}
