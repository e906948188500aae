/* usage: memcpy BYTES
 *
 * A limit of the machine, with no MPI: the microseconds of one copy on one core. */
#include "bench.h"

static int bytes;
static char *volatile from, *volatile to;

static void copy(void)
{
    memcpy(to, from, bytes);
}

static double benchmark(int argc, char **argv)
{
    bytes = atoi(argv[1]);
    from = new_buffer(bytes);
    to = new_buffer(bytes);
    return microseconds_per(copy);
}
