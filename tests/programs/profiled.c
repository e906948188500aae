/* Redefines calls over PMPI_, as a profiler does, and sees exactly the program's own calls. */
#include <assert.h>
#include <moc.h>

static int sends, waits;

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    sends++;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    waits++;
    return PMPI_Wait(request, status);
}

int main(void)
{
    int out = 7, in = 0;
    MPI_Request request;

    MPI_Init(NULL, NULL);
    MPI_Isend(&out, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    MPI_Recv(&in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MOC_Wait(&request, MOC_STATUS_IGNORE);
    MPI_Sendrecv(&out, 1, MPI_INT, 0, 0, &in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Finalize();
    assert(in == 7 && sends == 1 && waits == 1);
    return 0;
}
