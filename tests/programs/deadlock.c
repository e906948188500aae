/* Three ranks that get stuck, or only seem to, in the way that the argument names. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#ifdef __SPU__
#include <spu_mfcio.h>
#endif

static char large[32768];

int main(int argc, char **argv) {
    int rank, size, value = 0;
    MPI_Init_thread(&argc, &argv, argc > 2 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &value);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const char *how = argv[1];
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    printf("rank %d begins\n", rank);

    if (!strcmp(how, "receives")) {
        MPI_Recv(&value, 1, MPI_INT, next, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* THE LINE */
    } else if (!strcmp(how, "large") || !strcmp(how, "small")) {
        int count = how[0] == 'l' ? sizeof large : 16384;
        MPI_Send(large, count, MPI_BYTE, next, 3, MPI_COMM_WORLD);
        MPI_Recv(large, count, MPI_BYTE, previous, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (!strcmp(how, "tag")) {
        if (rank == 1) MPI_Send(&value, 1, MPI_INT, 0, 8, MPI_COMM_WORLD);
        if (rank == 0) MPI_Recv(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (!strcmp(how, "any")) {
        MPI_Request requests[2];
        if (rank == 0) MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1) {
            MPI_Irecv(&value, 1, MPI_INT, 0, 5, MPI_COMM_WORLD, &requests[0]);
            MPI_Issend(large, 1, MPI_BYTE, 2, 6, MPI_COMM_WORLD, &requests[1]);
            MPI_Waitany(2, requests, &next, MPI_STATUS_IGNORE);
        }
    } else if (!strcmp(how, "barrier")) {
        if (rank != 2) MPI_Barrier(MPI_COMM_WORLD);
    } else if (!strcmp(how, "mailbox")) {
#ifdef __SPU__
        if (rank == 1) value = spu_read_in_mbox();
#endif
        MPI_Bcast(&value, 1, MPI_INT, 1, MPI_COMM_WORLD);
    } else if (!strcmp(how, "slow")) {
        if (rank == 0 && getchar() != 'x') return 1;
        if (rank == 0) sleep(1);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
