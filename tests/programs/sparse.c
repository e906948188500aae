/* usage: sparse [all | many]
 *
 * Makes communicators and does small collectives. With `all`, each rank also sends to every other;
 * with `many`, it has more synchronous sends under way than a few blocks of status entries hold. */
#include <assert.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { MANY = 20000 };

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    int rank, size;
    MPI_Comm half;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    int *out = malloc(size * sizeof *out), *in = malloc(size * sizeof *in);
    for (int i = 0; i < size; i++)
        out[i] = rank * size + i;
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < size; i++)
        assert(in[i] == i * size + rank);

    for (int step = 0; strcmp(mode, "all") == 0 && step < size; step++) {
        int to = (rank + step) % size, from = (rank + size - step) % size;
        MPI_Sendrecv(&rank, 1, MPI_INT, to, 0, in, 1, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        assert(in[0] == from);
    }
    for (int step = 0; strcmp(mode, "many") == 0 && step < 2; step++) {
        static MPI_Request requests[MANY];
        int to = (rank + step) % size, from = (rank + size - step) % size;
        for (int i = 0; i < MANY; i++)
            MPI_Issend(&rank, 1, MPI_INT, to, i, MPI_COMM_WORLD, &requests[i]);
        for (int i = 0; i < MANY; i++) {
            MPI_Recv(in, 1, MPI_INT, from, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            assert(in[0] == from);
        }
        MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
    }
    free(out);
    free(in);
    MPI_Comm_free(&half);
    return MPI_Finalize();
}
