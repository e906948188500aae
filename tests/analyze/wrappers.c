/* Calls through wrappers, structures, pointers and a second file.
 * with: post.c */
#include <moc.h>
#include <stdlib.h>

#include "parts/post.h"

static const int tags[] = {5, 6};
static int (*const senders[])(const void *, int, MPI_Datatype, int, int, MPI_Comm) = {MPI_Send, MPI_Ssend};

static int compare(const void *a, const void *b)
{
    MPI_Send(a, 1, MPI_INT, 1, 7, MPI_COMM_WORLD); // channel callback
    return *(const int *)a - *(const int *)b;
}

int main(int argc, char **argv)
{
    int rank, n[2] = {2, 1};
    double x = 0;
    MOC_Init(&argc, &argv);
    MOC_Comm_rank(MOC_COMM_WORLD, &rank);
    struct box *numbers = open_box(MPI_INT, 1), reals = *open_box(MPI_DOUBLE, 2);
    if (rank == 0) {
        post(numbers, n); // channel numbers
        post(&reals, &x); // channel reals
        senders[argc % 2](n, 1, MPI_INT, 1, tags[0], MPI_COMM_WORLD); // channel pointer
        MOC_Bsend(n, 1, MOC_INT, 1, tags[1], MOC_COMM_WORLD); // channel moc
        qsort(n, 2, sizeof *n, compare);
    } else if (rank == 1) {
        fetch(numbers, n); // channel numbers
        fetch(&reals, &x); // channel reals
        MOC_Recv(n, 1, MOC_INT, 0, 5, MOC_COMM_WORLD, MOC_STATUS_IGNORE); // channel pointer
        PMPI_Recv(n, 1, MPI_INT, 0, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // channel moc
        MPI_Recv(n, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // channel callback
    }
    return MOC_Finalize();
}
