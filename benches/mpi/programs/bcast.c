/* usage: bcast BYTES
 *
 * The microseconds of a broadcast. The root moves on each time, so that it cannot run ahead. */
#include "bench.h"

static int bytes, root;
static char *buffer;

static void bcast(void)
{
    MPI_Bcast(buffer, bytes, MPI_BYTE, root, WORLD);
    root = root + 1 == size ? 0 : root + 1;
}

static double benchmark(int argc, char **argv)
{
    bytes = atoi(argv[1]);
    buffer = new_buffer(bytes);
    return microseconds_per(bcast);
}
