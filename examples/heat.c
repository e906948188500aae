/* Heat flows into a plate from its top edge. Each rank has a strip of rows, and swaps its outer
 * rows with its neighbours at every step. docs/tutorial.md tunes it, by the macros below.
 *
 *     moc run -n 8 heat.c
 */
#include <mpi.h>
#include <stdio.h>

#if defined SINGLE || defined VECTOR
typedef float real;
#define REAL MPI_FLOAT
#else
typedef double real;
#define REAL MPI_DOUBLE
#endif

/* How many steps pass between two sums of the plate's heat. */
#ifndef SUM_EVERY
#define SUM_EVERY 1
#endif

enum { ROWS = 16, COLUMNS = 256, STEPS = 200, TAG_UP = 1, TAG_DOWN = 2 };

/* The first and last rows are copies of the neighbours'. Each row has a cold margin on both sides. */
enum { MARGIN = 4, WIDTH = MARGIN + COLUMNS + MARGIN };
typedef real strip[ROWS + 2][WIDTH];
static strip plates[2] __attribute__((aligned(128)));

static void exchange(strip plate, int above, int below)
{
    MPI_Sendrecv(plate[1], WIDTH, REAL, above, TAG_UP, plate[ROWS + 1], WIDTH, REAL, below, TAG_UP,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(plate[ROWS], WIDTH, REAL, below, TAG_DOWN, plate[0], WIDTH, REAL, above, TAG_DOWN,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

__attribute__((noinline)) static void relax(real (*restrict new)[WIDTH], real (*restrict old)[WIDTH])
{
    for (int i = 1; i <= ROWS; i++) {
#if defined VECTOR && defined __SPU__
        typedef float four __attribute__((vector_size(16)));
        four *up = (four *)old[i - 1], *row = (four *)old[i], *down = (four *)old[i + 1];
        /* Eight sums before the first store keep both pipes busy. */
        for (int first = MARGIN / 4; first < (MARGIN + COLUMNS) / 4; first += 8) {
            four sums[8];
            for (int k = 0, j = first; k < 8; k++, j++) {
                four left = __builtin_shufflevector(row[j - 1], row[j], 3, 4, 5, 6);
                four right = __builtin_shufflevector(row[j], row[j + 1], 1, 2, 3, 4);
                sums[k] = up[j] + down[j] + left + right;
            }
            for (int k = 0; k < 8; k++)
                ((four *)new[i])[first + k] = sums[k] / 4;
        }
#else
        for (int j = MARGIN; j < MARGIN + COLUMNS; j++)
            new[i][j] = (old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]) / 4;
#endif
    }
}

__attribute__((noinline)) static real total_heat(strip plate)
{
    real own = 0, total;
    for (int i = 1; i <= ROWS; i++)
        for (int j = 0; j < WIDTH; j++)
            own += plate[i][j];
    MPI_Allreduce(&own, &total, 1, REAL, MPI_SUM, MPI_COMM_WORLD);
    return total;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
    for (int j = 0; rank == 0 && j < WIDTH; j++)
        plates[0][0][j] = plates[1][0][j] = 1;

    real heat = 0;
    double start = MPI_Wtime();
    for (int step = 1; step <= STEPS; step++) {
        exchange(plates[(step - 1) % 2], above, below);
        relax(plates[step % 2], plates[(step - 1) % 2]);
        if (step % SUM_EVERY == 0)
            heat = total_heat(plates[step % 2]);
    }
    double seconds = MPI_Wtime() - start;

    if (rank == 0)
        printf("heat %.0f after %d steps of %.2f us\n", heat, STEPS, seconds * 1e6 / STEPS);
    return MPI_Finalize();
}
