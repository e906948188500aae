/* A correct program for memory checkers: two ranks send each other fresh buffers of every size
 * class, and use each byte that they receive. Every other message has bytes that were never
 * written, as padding is, which must not spoil the next. */
#include <assert.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int rank;

static void check(const char *bytes, int count)
{
    for (int i = 0; i < count; i++)
        assert(bytes[i] == 1);
}

/* Only rank 1 writes what it sends. */
static void exchange(int bytes)
{
    char *out = malloc(bytes), *in = malloc(bytes), *all = malloc(2 * bytes);
    if (rank == 1) {
        memset(out, 1, bytes);
        MPI_Recv(in, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Send(out, bytes, MPI_CHAR, !rank, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Recv(in, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        check(in, bytes);
    }
    MPI_Allgather(out, bytes, MPI_CHAR, all, bytes, MPI_CHAR, MPI_COMM_WORLD);
    check(all + bytes, bytes);
    free(out);
    free(in);
    free(all);
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int bytes = 1; bytes <= 1 << 21; bytes *= 8)
        for (int round = 0; round < 3; round++)
            exchange(bytes);
    return MPI_Finalize();
}
