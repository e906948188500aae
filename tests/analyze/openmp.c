/* Without its pragmas, this would send only tag 1. */
#include <mpi.h>
#include <omp.h>

int main(int argc, char **argv)
{
    int rank, level, threads = 0;
    double sum = omp_get_wtime();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel num_threads(4)
    {
#pragma omp atomic
        threads++;
#pragma omp for reduction(+ : sum) schedule(dynamic)
        for (int i = 0; i < 100; i++)
            sum += omp_get_thread_num();
    }
    if (rank == 0) {
        MPI_Send(&sum, 1, MPI_DOUBLE, 1, threads, MPI_COMM_WORLD);
    } else if (rank == 1) {
        MPI_Recv(&sum, 1, MPI_DOUBLE, 0, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
#pragma omp parallel
        MPI_Send(&rank, 1, MPI_INT, 0, 9, MPI_COMM_WORLD); // warning unmatched_send
    }
    return MPI_Finalize();
}
