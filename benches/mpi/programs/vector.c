/* usage: vector BYTES
 *
 * The microseconds of one way of a ping-pong whose payload is every other double of an array. */
#include "bench.h"

static MPI_Datatype vector;
static char *out, *in;

static void round_trip(void)
{
    if (rank == 0)
        MPI_Send(out, 1, vector, 1, 0, WORLD);
    MPI_Recv(in, 1, vector, !rank, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(out, 1, vector, 0, 0, WORLD);
}

static double benchmark(int argc, char **argv)
{
    int bytes = atoi(argv[1]);
    MPI_Type_vector(bytes / sizeof(double), 1, 2, MPI_DOUBLE, &vector);
    MPI_Type_commit(&vector);
    out = new_buffer(2 * bytes);
    in = new_buffer(2 * bytes);
    double microseconds = microseconds_per(round_trip) / 2;
    MPI_Type_free(&vector);
    return microseconds;
}
