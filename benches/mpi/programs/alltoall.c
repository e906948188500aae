/* usage: alltoall BYTES
 *
 * The microseconds in which every rank sends that much to each. */
#include "bench.h"

static int bytes;
static char *in, *out;

static void alltoall(void)
{
    MPI_Alltoall(in, bytes, MPI_BYTE, out, bytes, MPI_BYTE, WORLD);
}

static double benchmark(int argc, char **argv)
{
    bytes = atoi(argv[1]);
    in = new_buffer((size_t)size * bytes);
    out = new_buffer((size_t)size * bytes);
    return microseconds_per(alltoall);
}
