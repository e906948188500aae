/* Solves Ax = b by LU factorisation with partial pivoting, and checks the residual as HPL does.
 *
 *     moc run -n 8 lu.c [N]                            on 8 SPEs
 *     mpicc lu.c -o lu -lm && moc run -n 4 ./lu [N]    on 4 processes
 *
 * The ranks form a grid, over which the elements of [A b] are dealt like cards in both directions.
 * Each row and each column of the grid is a communicator.
 */
#include <float.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* One direction of the grid, and this rank's share of the matrix along it. */
struct axis {
    MPI_Comm comm;
    int size, place, count;
};

static int n = 48;
static struct axis down, across;
static double *a;

#define A(row, column) a[(row) * across.count + (column)]

/* How many of this rank's rows or columns come before the global `index`. */
static int before(const struct axis *axis, int index)
{
    return (index + axis->size - 1 - axis->place) / axis->size;
}

static int global(const struct axis *axis, int local)
{
    return local * axis->size + axis->place;
}

static int owns(const struct axis *axis, int index)
{
    return index % axis->size == axis->place;
}

/* An element of [A b], which any rank can work out. */
static double element(int row, int column)
{
    unsigned x = (row * 4099u + column + 1) * 2654435761u;
    x = (x ^ x >> 15) * 2246822519u;
    return (int)((x ^ x >> 13) >> 8) / 16777216.0 - 0.5;
}

static void make_axis(struct axis *axis, MPI_Comm grid, int which, int length)
{
    int keep[2] = {which == 0, which == 1};
    MPI_Cart_sub(grid, keep, &axis->comm);
    MPI_Comm_size(axis->comm, &axis->size);
    MPI_Comm_rank(axis->comm, &axis->place);
    axis->count = before(axis, length);
}

static int find_pivot(int k)
{
    struct {
        double size;
        int row;
    } best = {-1, k};
    if (owns(&across, k)) {
        for (int i = before(&down, k); i < down.count; i++)
            if (fabs(A(i, k / across.size)) > best.size)
                best.size = fabs(A(i, k / across.size)), best.row = global(&down, i);
        MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, down.comm);
    }
    MPI_Bcast(&best.row, 1, MPI_INT, k % across.size, across.comm);
    return best.row;
}

static void swap_rows(int one, int other)
{
    int mine = owns(&down, one) ? one : other, theirs = one + other - mine;
    if (owns(&down, one) && owns(&down, other)) {
        for (int j = 0; j < across.count; j++) {
            double kept = A(one / down.size, j);
            A(one / down.size, j) = A(other / down.size, j);
            A(other / down.size, j) = kept;
        }
    } else if (owns(&down, mine)) {
        MPI_Sendrecv_replace(&A(mine / down.size, 0), across.count, MPI_DOUBLE, theirs % down.size,
                             0, theirs % down.size, 0, down.comm, MPI_STATUS_IGNORE);
    }
}

/* Gives every rank its part of row k of U, and of column k below it, and updates the rest. */
static void eliminate(int k, double *row, double *column)
{
    int first_row = before(&down, k + 1), first_column = before(&across, k + 1);
    for (int j = 0; owns(&down, k) && j < across.count; j++)
        row[j] = A(k / down.size, j);
    MPI_Bcast(row, across.count, MPI_DOUBLE, k % down.size, down.comm);
    for (int i = first_row; owns(&across, k) && i < down.count; i++)
        column[i] = A(i, k / across.size) /= row[k / across.size];
    MPI_Bcast(column + first_row, down.count - first_row, MPI_DOUBLE, k % across.size, across.comm);
    for (int i = first_row; i < down.count; i++)
        for (int j = first_column; j < across.count; j++)
            A(i, j) -= column[i] * row[j];
}

/* Solves Ux = b, and leaves x on every rank. With x[n] = -1, b is one more column. */
static void substitute(double *x)
{
    x[n] = -1;
    for (int k = n - 1; k >= 0; k--) {
        double sums[2] = {0, 0};
        for (int j = before(&across, k + 1); owns(&down, k) && j < across.count; j++)
            sums[0] -= A(k / down.size, j) * x[global(&across, j)];
        if (owns(&down, k) && owns(&across, k))
            sums[1] = A(k / down.size, k / across.size);
        MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        x[k] = sums[0] / sums[1];
    }
}

/* ||Ax - b|| / (eps (||A|| ||x|| + ||b||) n), in the maximum norm. */
static double scaled_residual(const double *x, int rank, int ranks)
{
    enum { RESIDUAL, MATRIX, SOLUTION, RIGHT_SIDE, NORMS };
    double norms[NORMS] = {0};
    for (int i = rank; i < n; i += ranks) {
        double row[NORMS] = {-element(i, n), 0, x[i], element(i, n)};
        for (int j = 0; j < n; j++)
            row[RESIDUAL] += element(i, j) * x[j], row[MATRIX] += fabs(element(i, j));
        for (int which = 0; which < NORMS; which++)
            if (!(fabs(row[which]) <= norms[which]))
                norms[which] = fabs(row[which]);
    }
    MPI_Allreduce(MPI_IN_PLACE, norms, NORMS, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return norms[RESIDUAL] /
           (DBL_EPSILON * (norms[MATRIX] * norms[SOLUTION] + norms[RIGHT_SIDE]) * n);
}

int main(int argc, char **argv)
{
    int rank, ranks, shape[2] = {0, 0}, periodic[2] = {0, 0};
    MPI_Comm grid;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc > 1)
        n = atoi(argv[1]);
    MPI_Dims_create(ranks, 2, shape);
    MPI_Cart_create(MPI_COMM_WORLD, 2, shape, periodic, 0, &grid);
    make_axis(&down, grid, 0, n);
    make_axis(&across, grid, 1, n + 1);

    a = malloc(((size_t)down.count * across.count + 1) * sizeof *a);
    double *x = malloc((n + 1) * sizeof *x), *column = malloc((down.count + 1) * sizeof *column);
    if (n < 1 || !a || !x || !column) {
        fprintf(stderr, "lu: no room for %d equations\n", n);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    for (int i = 0; i < down.count; i++)
        for (int j = 0; j < across.count; j++)
            A(i, j) = element(global(&down, i), global(&across, j));

    double start = MPI_Wtime();
    for (int k = 0; k < n; k++) {
        swap_rows(k, find_pivot(k));
        eliminate(k, x, column);
    }
    substitute(x);
    double seconds = MPI_Wtime() - start, residual = scaled_residual(x, rank, ranks);

    int passed = residual < 16;
    if (rank == 0)
        printf("%d equations on %d x %d ranks in %.3f ms, scaled residual %.4f: %s\n", n, shape[0],
               shape[1], seconds * 1e3, residual, passed ? "passed" : "FAILED");
    MPI_Finalize();
    return !passed;
}
