/* Lets heat spread over a torus. Each rank has a tile, and swaps halos with its four neighbours.
 *
 *     moc run -n 8 stencil.c                                     on 8 SPEs
 *     mpicc stencil.c -o stencil -lm && moc run -n 4 ./stencil   on 4 processes
 *
 * The heat starts as one wave, which each step only scales, so the result is known exactly.
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { SIDE = 24, WIDE = SIDE + 2, STEPS = 20 };

static const double TURN = 6.283185307179586;
static double tiles[2][WIDE][WIDE];
static int shape[2], place[2];

static double wave(int i, int j)
{
    return sin(TURN * (place[0] * SIDE + i) / (shape[0] * SIDE)) *
           sin(TURN * (place[1] * SIDE + j) / (shape[1] * SIDE));
}

/* Makes the eight persistent requests that fill a tile's halo. A tag names a direction. */
static void plan_halo(double (*tile)[WIDE], MPI_Comm torus, const MPI_Datatype edges[2],
                      MPI_Request *requests)
{
    for (int axis = 0; axis < 2; axis++) {
        int lower, upper, step = axis == 0 ? WIDE : 1;
        double *first = &tile[1][1], *last = first + (SIDE - 1) * step;
        MPI_Cart_shift(torus, axis, 1, &lower, &upper);
        MPI_Recv_init(first - step, 1, edges[axis], lower, 2 * axis, torus, requests++);
        MPI_Recv_init(last + step, 1, edges[axis], upper, 2 * axis + 1, torus, requests++);
        MPI_Send_init(last, 1, edges[axis], upper, 2 * axis, torus, requests++);
        MPI_Send_init(first, 1, edges[axis], lower, 2 * axis + 1, torus, requests++);
    }
}

static void spread(double (*old)[WIDE], double (*next)[WIDE])
{
    for (int i = 1; i <= SIDE; i++)
        for (int j = 1; j <= SIDE; j++)
            next[i][j] = 0.25 * (old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]);
}

int main(int argc, char **argv)
{
    int rank, ranks, periodic[2] = {1, 1};
    MPI_Comm torus;
    MPI_Datatype edges[2];
    MPI_Request halos[2][8];

    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, shape);
    MPI_Cart_create(MPI_COMM_WORLD, 2, shape, periodic, 0, &torus);
    MPI_Comm_rank(torus, &rank);
    MPI_Cart_coords(torus, rank, 2, place);
    MPI_Type_contiguous(SIDE, MPI_DOUBLE, &edges[0]);
    MPI_Type_vector(SIDE, 1, WIDE, MPI_DOUBLE, &edges[1]);
    MPI_Type_commit(&edges[0]);
    MPI_Type_commit(&edges[1]);
    plan_halo(tiles[0], torus, edges, halos[0]);
    plan_halo(tiles[1], torus, edges, halos[1]);
    for (int i = 1; i <= SIDE; i++)
        for (int j = 1; j <= SIDE; j++)
            tiles[0][i][j] = wave(i, j);

    double start = MPI_Wtime(), scale = 1, error = 0;
    for (int step = 0; step < STEPS; step++) {
        MPI_Startall(8, halos[step % 2]);
        MPI_Waitall(8, halos[step % 2], MPI_STATUSES_IGNORE);
        spread(tiles[step % 2], tiles[1 - step % 2]);
    }
    double seconds = MPI_Wtime() - start;

    for (int step = 0; step < STEPS; step++)
        scale *= (cos(TURN / (shape[0] * SIDE)) + cos(TURN / (shape[1] * SIDE))) / 2;
    for (int i = 1; i <= SIDE; i++)
        for (int j = 1; j <= SIDE; j++)
            error += fabs(tiles[STEPS % 2][i][j] - scale * wave(i, j));
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_SUM, torus);
    int passed = error < 1e-9;
    if (rank == 0)
        printf("%d steps on %d x %d tiles in %.3f ms, total error %.1e: %s\n", STEPS, shape[0],
               shape[1], seconds * 1e3, error, passed ? "passed" : "FAILED");
    MPI_Finalize();
    return !passed;
}
