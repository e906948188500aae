/* Prints a table of the simulated cycles that one SPE takes to get strided rows to another: as a
 * derived datatype, and packed first with MPI_Pack. Run it on two SPEs. */
#include <mpi.h>
#include <stdio.h>

enum { MOST = 16 * 1024, ROUNDS = 16 };
static const double CYCLES_PER_SECOND = 3.2e9;

static char rows[2 * MOST] __attribute__((aligned(128))), in[MOST] __attribute__((aligned(128))),
    packed[MOST] __attribute__((aligned(128)));
static int rank;

static void send(MPI_Datatype type, int packs)
{
    int bytes = 0;
    if (packs) {
        MPI_Pack(rows, 1, type, packed, sizeof packed, &bytes, MPI_COMM_WORLD);
        MPI_Send(packed, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
    } else {
        MPI_Send(rows, 1, type, !rank, 0, MPI_COMM_WORLD);
    }
}

/* One way of a ping-pong. */
static double cycles(MPI_Datatype type, int packs)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int round = 0; round < ROUNDS; round++) {
        if (rank == 0)
            send(type, packs);
        MPI_Recv(in, sizeof in, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            send(type, packs);
    }
    return (MPI_Wtime() - start) * CYCLES_PER_SECOND / (2 * ROUNDS);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        puts("| Message, B | Row, B | Datatype | Packed first |\n|---|---|---|---|");
    for (int bytes = 1024; bytes <= MOST; bytes *= 16) {
        for (int row = 8; row < bytes && row <= 1024; row *= 2) {
            MPI_Datatype type;
            MPI_Type_vector(bytes / row, row, 2 * row, MPI_BYTE, &type);
            MPI_Type_commit(&type);
            double direct = cycles(type, 0), with_packing = cycles(type, 1);
            if (rank == 0)
                printf("| %d | %d | %.0f | %.0f |\n", bytes, row, direct, with_packing);
            MPI_Type_free(&type);
        }
    }
    return MPI_Finalize();
}
