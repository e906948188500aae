/* One of each fault. It is not run. */
#include <mpi.h>

static void tell(int tag)
{
    MPI_Send(&tag, 1, MPI_INT, 1, tag, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank, n[2] = {0};
    double x = 0;
    MPI_Comm other;
    MPI_Datatype ints;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    MPI_Type_contiguous(2, MPI_INT, &ints);
    switch (rank) {
    case 0:
        tell(1);
        tell(2); // warning unmatched_send
        MPI_Send(n, 1, MPI_INT, 1, 4, other); // warning unmatched_send
        MPI_Send(n, 1, MPI_INT, 1, 5, MPI_COMM_WORLD); // warning unmatched_send
        MPI_Send(n, 1, ints, 1, 6, MPI_COMM_WORLD);
        MPI_Send(n, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);
        MPI_Send(&x, 1, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD); // warning type_mismatch
        MPI_Send(n, 1, MPI_INT, 1, 8, MPI_COMM_WORLD); // warning unmatched_send
        break;
    case 1:
        MPI_Recv(n, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(n, 1, MPI_INT, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // warning unmatched_receive
        MPI_Recv(n, 1, MPI_INT, 0, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // warning unmatched_receive
        MPI_Recv(n, 1, MPI_INT, 2, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // warning unmatched_receive
        MPI_Recv(&x, 1, MPI_DOUBLE, 0, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // warning type_mismatch
        for (int i = 0; i < 2; i++)
            MPI_Recv(n, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Probe(0, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
