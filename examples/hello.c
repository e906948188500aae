/* The smallest MPI program.
 *
 *     moc run -n 8 hello.c
 */
#include <mpi.h>
#include <stdio.h>

#ifdef __SPU__
#define PLACE "an SPE"
#else
#define PLACE "the host"
#endif

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("Hello from rank %d of %d, on " PLACE "\n", rank, size);
    MPI_Finalize();
    return 0;
}
