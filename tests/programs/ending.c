/* usage: ending RANK HOW [CODE]
 *
 * One rank ends in the given way while the others wait for a message from it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank, chosen = atoi(argv[1]), code = argc > 3 ? atoi(argv[3]) : 0;
    const char *how = argv[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(how, "late") == 0) {
        MPI_Finalize();
        printf("%d finished\n", rank);
        return rank == chosen ? code : 0;
    }
    if (rank != chosen)
        MPI_Recv(NULL, 0, MPI_INT, chosen, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

    printf("last words\n");
    if (strcmp(how, "MPI_Abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, code);
    if (strcmp(how, "abort") == 0)
        abort();
    return code;
}
