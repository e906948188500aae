/* Passes a message of several sizes round a ring. Each rank adds its number to
 * every element, and rank 0 checks the sums and times the lap.
 *
 *     moc run -n 8 ring.c                              on 8 SPEs
 *     mpicc ring.c -o ring && moc run -n 4 ./ring      on 4 processes
 *     moc run --profile -n 1 ./ring : -n 8 ring.c      on the PPU and 8 SPEs
 *
 * The PPU moves small payloads by memcpy and large ones by DMA; --profile counts both.
 */
#include <moc.h>
#include <stdio.h>

enum { MOST = 4096, TAG = 1 };

static int numbers[MOST] __attribute__((aligned(128)));

/* Rank 0's part in a lap. Gives the number of wrong sums. */
static int start_lap(int count, int size)
{
    for (int i = 0; i < count; i++)
        numbers[i] = i;

    double start = MOC_Wtime();
    MOC_Send(numbers, count, MOC_INT, 1, TAG, MOC_COMM_WORLD);
    MOC_Recv(numbers, count, MOC_INT, size - 1, TAG, MOC_COMM_WORLD, MOC_STATUS_IGNORE);
    double seconds = MOC_Wtime() - start;

    int wrong = 0;
    for (int i = 0; i < count; i++)
        wrong += numbers[i] != i + size * (size - 1) / 2;
    printf("%5d bytes round %d ranks in %7.2f us: %s\n", count * (int)sizeof(int), size,
           seconds * 1e6, wrong ? "WRONG" : "correct");
    return wrong;
}

static void pass_on(int count, int rank, int size)
{
    MOC_Recv(numbers, count, MOC_INT, rank - 1, TAG, MOC_COMM_WORLD, MOC_STATUS_IGNORE);
    for (int i = 0; i < count; i++)
        numbers[i] += rank;
    MOC_Send(numbers, count, MOC_INT, (rank + 1) % size, TAG, MOC_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank, size, wrong = 0;
    MOC_Init(&argc, &argv);
    MOC_Comm_rank(MOC_COMM_WORLD, &rank);
    MOC_Comm_size(MOC_COMM_WORLD, &size);
    if (size < 2) {
        fprintf(stderr, "a ring needs at least 2 ranks\n");
        MOC_Abort(MOC_COMM_WORLD, 2);
    }

    for (int count = 1; count <= MOST; count *= 8) {
        MOC_Barrier(MOC_COMM_WORLD);
        if (rank == 0)
            wrong += start_lap(count, size);
        else
            pass_on(count, rank, size);
    }

    MOC_Finalize();
    return wrong != 0;
}
