/* usage: busy [ROUNDS]
 *
 * Two ranks exchange messages, each with a new tag, so many times or else for ever. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int rank, rounds = argc > 1 ? atoi(argv[1]) : -1;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round != rounds; round++) {
        int out = round, in;
        MPI_Sendrecv(&out, 1, MPI_INT, !rank, round, &in, 1, MPI_INT, !rank, round, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        if (round == 100 && rank == 0) {
            puts("under way");
            fflush(stdout);
        }
    }
    return MPI_Finalize();
}
