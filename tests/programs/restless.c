/* Each rank prints its process ID, and then they all communicate for ever. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST = 1 << 16 };

int main(int argc, char **argv)
{
    static int out[MOST], in[MOST];
    int rank, size;
    printf("%d\n", (int)getpid());
    fflush(stdout);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("running\n");
    for (int count = 1;; count = count < MOST ? count * 4 : 1) {
        MPI_Sendrecv(out, count, MPI_INT, (rank + 1) % size, 0, in, count, MPI_INT,
                     (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(out, in, count, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }
}
