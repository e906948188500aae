/* usage: all_pairs BYTES
 *
 * Every rank exchanges a message with every other, and checks it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank, size, bytes = atoi(argv[1]);
    char *out = malloc(bytes), *in = malloc(bytes);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    memset(out, rank, bytes);
    for (int step = 1; step < size; step++) {
        int from = (rank + size - step) % size;
        MPI_Sendrecv(out, bytes, MPI_CHAR, (rank + step) % size, 0, in, bytes, MPI_CHAR, from, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (in[0] != (char)from || memcmp(in, in + 1, bytes - 1) != 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d ranks\n", size);
    return MPI_Finalize();
}
