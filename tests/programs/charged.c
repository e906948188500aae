/* On a simulated PPU, an MPI_Isend that its fast path cannot finish costs what an MPI_Issend does,
 * which has no fast path. Each only posts an envelope. */
#include <assert.h>
#include <mpi.h>
#include <stddef.h>

static char buffer[4096];

typedef int start_function(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static double seconds_to(start_function *start)
{
    MPI_Request request;
    double before = MPI_Wtime();
    start(buffer, sizeof buffer, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    double after = MPI_Wtime();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return after - before;
}

int main(void)
{
    int rank;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        double before = MPI_Wtime(), one_call = MPI_Wtime() - before;
        double synchronous = seconds_to(MPI_Issend);
        assert(seconds_to(MPI_Isend) < synchronous + one_call / 2);
    }
    for (int i = 0; rank == 1 && i < 2; i++)
        MPI_Recv(buffer, sizeof buffer, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
