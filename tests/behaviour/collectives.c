/* Barrier, broadcast and the reductions, from every root. */
#include "check.h"

enum { MOST = 2200 };

static const int COUNTS[] = {0, 1, 3, 40, 600, MOST};

static long in[MOST], out[MOST + 1];

/* No rank leaves a barrier before the last has entered it. */
static void barrier(int last)
{
    if (rank == last) {
        for (int i = 0; i < 50; i++) {
            int left_early;
            OK(MOC_Iprobe(MOC_ANY_SOURCE, TAG_TURN, WORLD, &left_early, MOC_STATUS_IGNORE));
            CHECK(!left_early);
        }
    }
    OK(MOC_Barrier(WORLD));
    if (rank != last)
        give_turn(last);
    for (int i = 1; rank == last && i < size; i++)
        await_turn(MOC_ANY_SOURCE);
}

static void broadcast(int count, int root)
{
    for (int i = 0; i <= count; i++)
        out[i] = rank == root ? root - i : rank;
    OK(MOC_Bcast(out, count, MOC_LONG, root, WORLD));
    for (int i = 0; i < count; i++)
        CHECK(out[i] == root - i);
    CHECK(rank == root || out[count] == rank);
}

/* A root of `size` stands for all ranks. */
static void sum(int count, int root, int in_place)
{
    int receives = root == size || root == rank;
    const void *source = in_place && receives ? MOC_IN_PLACE : in;
    for (int i = 0; i < count; i++)
        in[i] = out[i] = rank - i;
    out[count] = 99;
    if (root == size)
        OK(MOC_Allreduce(source, out, count, MOC_LONG, MOC_SUM, WORLD));
    else
        OK(MOC_Reduce(source, receives ? out : NULL, count, MOC_LONG, MOC_SUM, root, WORLD));
    for (int i = 0; i < count; i++)
        CHECK(in[i] == rank - i && (!receives || out[i] == size * (size - 1) / 2 - size * i));
    CHECK(out[count] == 99);
}

static int over_all(int value, MOC_Op op)
{
    int result;
    OK(MOC_Allreduce(&value, &result, 1, MOC_INT, op, WORLD));
    return result;
}

static void operators(void)
{
    int all_bits = (1 << size) - 1;
    CHECK(over_all(1 - rank, MOC_MIN) == 2 - size);
    CHECK(over_all(rank - 1, MOC_MAX) == size - 2);
    CHECK(over_all(2, MOC_PROD) == 1 << size);
    CHECK(over_all(1 << rank, MOC_BOR) == all_bits);
    CHECK(over_all(~(1 << rank), MOC_BAND) == ~all_bits);
    CHECK(over_all(3 << rank, MOC_BXOR) == (1 << size) + 1);
    CHECK(over_all(rank + 1, MOC_LAND) == 1 && over_all(rank, MOC_LAND) == 0);
    CHECK(over_all(rank, MOC_LOR) == 1 && over_all(rank + 1, MOC_LXOR) == size % 2);

    struct {
        double value;
        int place;
    } mine = {rank == 0 ? -1.5 : 2.5, rank}, best;
    OK(MOC_Allreduce(&mine, &best, 1, MOC_DOUBLE_INT, MOC_MAXLOC, WORLD));
    CHECK(best.value == 2.5 && best.place == 1);
}

/* An SPE rounds floats its own way, yet all ranks must get the same bits. */
static void all_agree_on_rounding(void)
{
    enum { COUNT = 64 };
    float mine[COUNT], sums[COUNT], first[COUNT];
    for (int i = 0; i < COUNT; i++)
        mine[i] = 1.0f / (float)(3 + rank + i);
    OK(MOC_Allreduce(mine, sums, COUNT, MOC_FLOAT, MOC_SUM, WORLD));
    memcpy(first, sums, sizeof first);
    OK(MOC_Bcast(first, COUNT, MOC_FLOAT, 0, WORLD));
    CHECK(memcmp(first, sums, sizeof first) == 0 && sums[0] > 0.78f);
}

static void test(void)
{
    /* The collectives' own messages must never match this. */
    MOC_Request wildcard;
    int value = -1;
    OK(MOC_Irecv(&value, 1, MOC_INT, MOC_ANY_SOURCE, MOC_ANY_TAG, WORLD, &wildcard));
    for (int i = 0; i < LENGTH(COUNTS); i++)
        for (int root = 0; root <= size; root++) {
            CASE("%d elements, root %d", COUNTS[i], root);
            if (root < size)
                broadcast(COUNTS[i], root);
            sum(COUNTS[i], root, 0);
            sum(COUNTS[i], root, 1);
        }
    operators();
    all_agree_on_rounding();
    OK(MOC_Send(&rank, 1, MOC_INT, rank, 0, WORLD));
    OK(MOC_Wait(&wildcard, MOC_STATUS_IGNORE));
    CHECK(value == rank);

    for (int last = 0; last < size; last++) {
        OK(MOC_Barrier(WORLD));
        barrier(last);
    }
}
