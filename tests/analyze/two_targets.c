/* The PPU's half and the SPEs' half in one file. It is not run. */
#include <mpi.h>
#ifdef __SPU__
#include <spu_mfcio.h>
#endif

int main(int argc, char **argv)
{
    long n = 0;
    MPI_Init(&argc, &argv);
#ifdef __SPU__
    n = spu_read_decrementer();
    MPI_Send(&n, 1, MPI_LONG, 0, 1, MPI_COMM_WORLD); // channel up
#else
    MPI_Recv(&n, 1, MPI_LONG, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // channel up
#endif
    return MPI_Finalize();
}
