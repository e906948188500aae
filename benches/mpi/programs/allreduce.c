/* usage: allreduce BYTES
 *
 * The microseconds of a sum of doubles. */
#include "bench.h"

static int count;
static char *in, *out;

static void allreduce(void)
{
    MPI_Allreduce(in, out, count, MPI_DOUBLE, MPI_SUM, WORLD);
}

static double benchmark(int argc, char **argv)
{
    int bytes = atoi(argv[1]);
    count = bytes / sizeof(double);
    in = new_buffer(bytes);
    out = new_buffer(bytes);
    return microseconds_per(allreduce);
}
