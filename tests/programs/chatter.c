/* Each rank prints 200 long lines of its own letter, in pieces, and one line on stderr. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank;
    char piece[100];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    memset(piece, 'a' + rank, sizeof piece);
    for (int line = 0; line < 200; line++) {
        for (int i = 0; i < 3; i++) {
            fwrite(piece, 1, sizeof piece, stdout);
            fflush(stdout);
        }
        putchar('\n');
        if (line % 20 == 0)
            MPI_Barrier(MPI_COMM_WORLD);
    }
    fprintf(stderr, "done %d\n", rank);
    return MPI_Finalize();
}
