/* Ranks that disagree, or leave something behind, in the way that the argument names. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int many[10000];

int main(int argc, char **argv) {
    int rank, in[4] = {0}, out[4];
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    const char *how = argv[1];

    if (!strcmp(how, "call")) {
        if (rank == 0) MPI_Barrier(world);
        if (rank == 1) MPI_Bcast(in, 1, MPI_INT, 0, world);
    } else if (!strcmp(how, "both-root")) {
        /* Large enough to spill from an SPE's local store. */
        static char block[16384];
        MPI_Bcast(block, sizeof block, MPI_BYTE, rank, world);
    } else if (!strcmp(how, "neither-root")) {
        MPI_Bcast(in, 1, MPI_INT, 1 - rank, world);
    } else if (!strcmp(how, "operator")) {
        MPI_Reduce(in, out, 1, MPI_INT, rank ? MPI_MAX : MPI_SUM, 0, world);
    } else if (!strcmp(how, "allreduce-operator")) {
        MPI_Allreduce(in, out, 1, MPI_INT, rank ? MPI_MAX : MPI_SUM, world);
    } else if (!strcmp(how, "allreduce-size")) {
        MPI_Allreduce(in, out, rank ? 1 : 4, MPI_INT, MPI_SUM, world);
    } else if (!strcmp(how, "long-allreduce-size")) {
        MPI_Allreduce(MPI_IN_PLACE, many, rank ? 100 : 10000, MPI_INT, MPI_SUM, world);
    } else if (!strcmp(how, "long-allreduce-operator")) {
        MPI_Allreduce(MPI_IN_PLACE, many, 10000, MPI_INT, rank ? MPI_MAX : MPI_SUM, world);
    } else if (!strcmp(how, "allreduce-type")) {
        MPI_Allreduce(MPI_IN_PLACE, many, atoi(argv[2]), rank ? MPI_FLOAT : MPI_INT, MPI_SUM, world);
    } else if (!strcmp(how, "carry-on")) {
        MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
        for (int i = 0; i < 100; i++)
            if (!MPI_Allreduce(in, out, 1 + (rank == 1), MPI_INT, MPI_SUM, world) || MPI_Barrier(world))
                return 1;
    } else if (!strcmp(how, "barrier-or-bcast")) {
        if (rank == 0) MPI_Bcast(in, 1, MPI_INT, 0, world);
        if (rank > 0) MPI_Barrier(world);
    } else if (!strcmp(how, "shorter") || !strcmp(how, "longer")) {
        MPI_Bcast(in, rank == (how[0] == 's') ? 3 : 2, MPI_INT, 0, world);
    } else if (!strcmp(how, "gather-or-barrier")) {
        if (rank == 0) MPI_Gather(in, 1, MPI_INT, out, 1, MPI_INT, 0, world);
        if (rank == 1) MPI_Barrier(world);
    } else if (!strcmp(how, "scatter-root")) {
        MPI_Scatter(in, 1, MPI_INT, out, 1, MPI_INT, rank, world);
    } else if (!strcmp(how, "allgather-size")) {
        MPI_Allgather(in, 1 + rank, MPI_INT, out, 1 + rank, MPI_INT, world);
    } else if (!strcmp(how, "long-allgather") || !strcmp(how, "long-and-short")) {
        static char all[24000];
        int bytes = rank ? 12000 : how[6] == 'l' ? 11000 : 100;
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all, bytes, MPI_BYTE, world);
    } else if (!strcmp(how, "type")) {
        if (rank == 0) MPI_Send(in, 1, MPI_INT, 1, 0, world);
        if (rank == 1) MPI_Recv(out, 1, MPI_FLOAT, 0, 0, world, MPI_STATUS_IGNORE);
    } else if (!strcmp(how, "leftovers")) {
        MPI_Request forgotten;
        MPI_Comm freed, kept;
        MPI_Comm_dup(world, &freed);
        MPI_Comm_dup(freed, &kept);
        MPI_Comm_free(&freed);
        if (rank == 0) MPI_Isend(in, 2, MPI_INT, 1, 9, world, &forgotten);
    }
    MPI_Finalize();
    return 0;
}
