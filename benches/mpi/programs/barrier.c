/* The microseconds of a barrier. */
#include "bench.h"

static void barrier(void)
{
    MPI_Barrier(WORLD);
}

static double benchmark(int argc, char **argv)
{
    return microseconds_per(barrier);
}
