/* usage: where [wait]
 *
 * Each rank says where it runs. With `wait`, rank 1 gives its process instead, and none ends. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    int rank, size, neighbours, ignored, *is_global;
    MPI_Comm shared;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_processor_name(host, &ignored);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_WTIME_IS_GLOBAL, &is_global, &ignored);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared);
    MPI_Comm_size(shared, &neighbours);
#ifndef __SPU__
    if (argc > 1) {
        if (rank == 1)
            printf("process %d\n", (int)getpid());
        pause();
    }
#endif
    printf("rank %d of %d on %s shares memory with %d; global time %d\n", rank, size, host,
           neighbours, *is_global);
    return MPI_Finalize();
}
