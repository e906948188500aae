/* Calls in the arguments of macros, and in their bodies. */
#include <mpi.h>

#define CHECK(call) if ((call) != MPI_SUCCESS) return 1
#define SHARE(n) MPI_Bcast(n, 1, MPI_INT, 0, MPI_COMM_WORLD)
#define AFTER_SHARING(call) (SHARE(n), call)

int main(int argc, char **argv)
{
    int n[4] = {0}, error;
    CHECK(MPI_Init(&argc, &argv));
    CHECK(MPI_Bcast(&n[1], 1, MPI_INT, 0, /* ) */
                    MPI_COMM_WORLD));
    CHECK(error = MPI_Bcast(&n[2], 1, MPI_INT, 0, MPI_COMM_WORLD));
    SHARE(&n[3]);
    AFTER_SHARING(MPI_Bcast(&n[3], 1, MPI_INT, 0, MPI_COMM_WORLD));
    CHECK(SHARE(&n[3]));
    return MPI_Finalize();
}
