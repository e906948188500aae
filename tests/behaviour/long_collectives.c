/* Collectives that divide their operands, at lengths around the places where they do, in every form.
 * Some ranks have their buffers from MPI_Alloc_mem. */
#include "check.h"
#include <mpi.h>

static int *own, *result, count;

static int value(int rank, int index) { return (rank + 1) * (index % 1001 + 1); }

static void refill(void)
{
    for (int i = 0; i < count; i++)
        own[i] = result[i] = value(rank, i);
}

/* Whether the result has the sums over the first so many ranks, from an index on. */
static int has_sums(int ranks, int first, int length)
{
    for (int i = 0; i < length; i++)
        if (result[i] != value(ranks * (ranks + 1) / 2 - 1, first + i))
            return 0;
    return 1;
}

#define RUN(blocking, immediate, ...)                    \
    refill();                                            \
    if (is_blocking) {                                   \
        OK(blocking(__VA_ARGS__, WORLD));                \
    } else {                                             \
        OK(immediate(__VA_ARGS__, WORLD, &request));     \
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));       \
    }

static void try_all(int is_blocking, const void *operand)
{
    MPI_Request request;
    int root = draw(size), each = count / size;
    RUN(MPI_Allreduce, MPI_Iallreduce, operand, result, count, MPI_INT, MPI_SUM)
    CHECK(has_sums(size, 0, count));
    RUN(MPI_Reduce, MPI_Ireduce, rank == root ? operand : own, result, count, MPI_INT, MPI_SUM, root)
    CHECK(rank != root || has_sums(size, 0, count));
    RUN(MPI_Scan, MPI_Iscan, operand, result, count, MPI_INT, MPI_SUM)
    CHECK(has_sums(rank + 1, 0, count));
    RUN(MPI_Exscan, MPI_Iexscan, operand, result, count, MPI_INT, MPI_SUM)
    CHECK(rank == 0 || has_sums(rank, 0, count));
    RUN(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, operand, result, each, MPI_INT, MPI_SUM)
    CHECK(has_sums(size, rank * each, each));
    RUN(MPI_Bcast, MPI_Ibcast, result, count, MPI_INT, root)
    CHECK(result[0] == value(root, 0) && result[count - 1] == value(root, count - 1));
}

static void test(void)
{
#ifdef __SPU__
    int segment = 1056;
#else
    int segment = 131104;
#endif
    OK(MPI_Allreduce(MPI_IN_PLACE, &segment, 1, MPI_INT, MPI_MIN, WORLD));
    int counts[] = { segment, 2 * segment + 1, segment / 8 + draw(1000), 4 * segment - draw(3) };
    if (rank % 2)
        OK(MPI_Alloc_mem(32 * segment, MPI_INFO_NULL, &own));
    else
        CHECK(own = malloc(32 * segment));
    result = own + 4 * segment;
    for (int i = 0, form = draw(4); i < LENGTH(counts); i++, form++) {
        CASE("%d ints, form %d", count = counts[i], form % 4);
        try_all(form & 1, form & 2 ? MPI_IN_PLACE : own);
    }
    rank % 2 ? (void)MPI_Free_mem(own) : free(own);
}
