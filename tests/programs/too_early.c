/* Calls MPI before it is initialised. */
#include <mpi.h>

int main(void)
{
    return MPI_Barrier(MPI_COMM_WORLD);
}
