/* The collectives that run as schedules: blocking, in the background, and persistent. */
#include "check.h"

enum { MOST = 8 };

/* A number's digits and ten to the power of their count. Joining them does not commute. */
typedef struct {
    int digits, scale;
} word;

static void join(void *left, void *right, int *count, MPI_Datatype *type)
{
    word *first = left, *second = right;
    (void)type;
    for (int i = 0; i < *count; i++)
        second[i] = (word){first[i].digits * second[i].scale + second[i].digits,
                           first[i].scale * second[i].scale};
}

/* The digits from 1 to `last`. */
static int counting(int last)
{
    return last ? 10 * counting(last - 1) + last : 0;
}

static void operands_stay_in_order(void)
{
    word own = {rank + 1, 10}, result, all[MOST];
    MPI_Op op;

    OK(MPI_Op_create(join, 0, &op));
    for (int root = 0; root < size; root++) {
        OK(MPI_Reduce(&own, &result, 1, MPI_2INT, op, root, WORLD));
        CHECK(rank != root || result.digits == counting(size));
    }
    OK(MPI_Allreduce(&own, &result, 1, MPI_2INT, op, WORLD));
    CHECK(result.digits == counting(size));
    OK(MPI_Scan(&own, &result, 1, MPI_2INT, op, WORLD));
    CHECK(result.digits == counting(rank + 1));
    OK(MPI_Exscan(&own, &result, 1, MPI_2INT, op, WORLD));
    CHECK(rank == 0 || result.digits == counting(rank));
    for (int i = 0; i < size; i++)
        all[i] = own;
    OK(MPI_Reduce_scatter_block(MPI_IN_PLACE, all, 1, MPI_2INT, op, WORLD));
    CHECK(all[0].digits == counting(size));
    OK(MPI_Op_free(&op));
}

static void blocks_reach_their_owners(void)
{
    long all[MOST * MOST], own[MOST];
    int counts[MOST], places[MOST], root = draw(size);

    for (int i = 0; i < size; i++)
        own[i] = 100 * rank - i, counts[i] = i, places[i] = (size - 1 - i) * MOST;
    OK(MPI_Gatherv(own, rank, MPI_LONG, all, counts, places, MPI_LONG, root, WORLD));
    memset(own, 0, sizeof own);
    OK(MPI_Scatterv(all, counts, places, MPI_LONG, own, rank, MPI_LONG, root, WORLD));
    for (int i = 0; i < size; i++)
        CHECK(own[i] == (i < rank ? 100 * rank - i : 0));

    for (int i = 0; i < size; i++)
        own[i] = 100 * rank - i;
    OK(MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, own, 1, MPI_LONG, WORLD));
    OK(MPI_Allgather(own, size, MPI_LONG, all, size, MPI_LONG, WORLD));
    for (int i = 0; i < size * size; i++)
        CHECK(all[i] == 100 * (i % size) - i / size);
}

/* Rank 0 must relay the reduction while it is blocked in a receive. */
static void a_collective_goes_on_during_other_calls(void)
{
    MPI_Request request;
    int sum;

    OK(MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request));
    if (rank == 0)
        await_turn(size - 1);
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    if (rank == size - 1)
        give_turn(0);
    CHECK(sum == size * (size - 1) / 2);

#if MPI_VERSION >= 4
    int round = 0;
    OK(MPI_Allreduce_init(&round, &sum, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request));
    for (; round < 3; round++) {
        OK(MPI_Start(&request));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        CHECK(sum == round * size);
    }
    OK(MPI_Request_free(&request));
#endif
}

static void test(void)
{
    CHECK(size <= MOST);
    operands_stay_in_order();
    blocks_reach_their_owners();
    a_collective_goes_on_during_other_calls();
}
