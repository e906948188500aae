/* usage: allgather BYTES
 *
 * The microseconds in which every rank gathers that much from each. */
#include "bench.h"

static int bytes;
static char *in, *out;

static void allgather(void)
{
    MPI_Allgather(in, bytes, MPI_BYTE, out, bytes, MPI_BYTE, WORLD);
}

static double benchmark(int argc, char **argv)
{
    bytes = atoi(argv[1]);
    in = new_buffer(bytes);
    out = new_buffer((size_t)size * bytes);
    return microseconds_per(allgather);
}
