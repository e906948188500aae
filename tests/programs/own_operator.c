/* Reduces with an operator of its own, which takes longer than the rest of the call. */
#include <mpi.h>

static void slow_sum(void *in, void *inout, int *count, MPI_Datatype *datatype)
{
    for (int i = 0; i < *count; i++)
        for (volatile int n = ((int *)in)[i]; n > 0; n--)
            ++((int *)inout)[i];
}

int main(int argc, char **argv)
{
    int own = 1000, sum, size;
    MPI_Op op;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Op_create(slow_sum, 1, &op);
    for (int round = 0; round < 50; round++)
        MPI_Allreduce(&own, &sum, 1, MPI_INT, op, MPI_COMM_WORLD);
    return MPI_Finalize() || sum != size * own;
}
