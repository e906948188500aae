/* One-sided communication: each flavour of window under each kind of epoch, with edges that are not
 * aligned, derived datatypes, and atomic operations that all ranks do at once. */
#include "check.h"

enum { INTS = 640, ROUNDS = 12, COUNTER = 0, GUARDED = 4, OWNER = 8, FIRST = 16 };

static int own[INTS + 1] ALIGNED, local[INTS] ALIGNED;
static int *memory, left, right;
static MPI_Aint base_of_right, base_of_first;
static MPI_Win window;

static int value(int of, int index) { return 100000 * of + index; }

static MPI_Aint at(int target, int index)
{
    return (target == right ? base_of_right : base_of_first) + index * (MPI_Aint)sizeof(int);
}

static void clear(void)
{
    OK(MPI_Barrier(WORLD));
    OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window));
    memset(memory, 0, INTS * sizeof(int));
    OK(MPI_Win_unlock(rank, window));
    OK(MPI_Barrier(WORLD));
}

/* Every rank puts some ints to its right, and gets them back. */
static void put_under_fence(int start, int count, int stride)
{
    MPI_Datatype strided;
    CASE("%d ints from %d, %d apart", count, start, stride);
    OK(MPI_Type_vector(count, 1, stride, MPI_INT, &strided));
    OK(MPI_Type_commit(&strided));
    clear();
    for (int i = 0; i < count; i++)
        local[1 + i] = value(rank, i);
    OK(MPI_Win_fence(MPI_MODE_NOPRECEDE, window));
    OK(MPI_Put(local + 1, count, MPI_INT, right, at(right, start), 1, strided, window));
    OK(MPI_Win_fence(0, window));
    for (int i = 0, next = 0; i < INTS; i++)
        CHECK(memory[i] == (next < count && i == start + next * stride ? value(left, next++) : 0));
    memset(local, 0, sizeof local);
    OK(MPI_Get(local + 2, count, MPI_INT, right, at(right, start), 1, strided, window));
    OK(MPI_Type_free(&strided));
    OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, window));
    for (int i = 0; i < count + 4; i++)
        CHECK(local[i] == (i >= 2 && i < count + 2 ? value(rank, i - 2) : 0));
}

static MPI_Group group_of(int member)
{
    MPI_Group all, one;
    OK(MPI_Comm_group(WORLD, &all));
    OK(MPI_Group_incl(all, 1, &member, &one));
    OK(MPI_Group_free(&all));
    return one;
}

static void accumulate_in_epochs(void)
{
    MPI_Group origin = group_of(left), target = group_of(right);
    clear();
    for (int i = 0; i < INTS; i++)
        local[i] = value(rank, i);
    for (int round = 1; round <= 2; round++) {
        OK(MPI_Win_post(origin, 0, window));
        OK(MPI_Win_start(target, 0, window));
        OK(MPI_Accumulate(local, INTS - 1, MPI_INT, right, at(right, 1), INTS - 1, MPI_INT, MPI_SUM, window));
        OK(MPI_Win_complete(window));
        OK(MPI_Win_wait(window));
        for (int i = 1; i < INTS; i++)
            CHECK(memory[i] == round * value(left, i - 1));
    }
    OK(MPI_Group_free(&origin));
    OK(MPI_Group_free(&target));
}

static void contend(void)
{
    int one = 1, nobody = 0, me = rank + 1, ticket, sums[2] = { 0, 0 }, found;
    MPI_Request request;
    clear();
    OK(MPI_Win_lock_all(0, window));
    for (int round = 0; round < ROUNDS; round++) {
        OK(MPI_Fetch_and_op(&one, &ticket, MPI_INT, 0, at(0, COUNTER), MPI_SUM, window));
        OK(MPI_Win_flush(0, window));
        sums[0] += ticket;
    }
    OK(MPI_Compare_and_swap(&me, &nobody, &found, MPI_INT, 0, at(0, OWNER), window));
    OK(MPI_Win_unlock_all(window));
    sums[1] = found == nobody;
    for (int round = 0; round < ROUNDS; round++) {
        OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window));
        OK(MPI_Rget(&found, 1, MPI_INT, 0, at(0, GUARDED), 1, MPI_INT, window, &request));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        found++;
        OK(MPI_Put(&found, 1, MPI_INT, 0, at(0, GUARDED), 1, MPI_INT, window));
        OK(MPI_Win_unlock(0, window));
    }
    OK(MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_INT, MPI_SUM, WORLD));
    CHECK(sums[0] == size * ROUNDS * (size * ROUNDS - 1) / 2 && sums[1] == 1);
    OK(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window));
    OK(MPI_Get_accumulate(NULL, 0, MPI_INT, local, FIRST, MPI_INT, 0, at(0, 0), FIRST, MPI_INT, MPI_NO_OP, window));
    OK(MPI_Win_unlock(0, window));
    CHECK(local[COUNTER] == size * ROUNDS && local[GUARDED] == size * ROUNDS && local[OWNER] >= 1 && local[OWNER] <= size);
}

static void exercise(void)
{
    int start = 1 + draw(7), count = 1 + draw(100), stride = 2 + draw(5);
    put_under_fence(0, INTS - 8, 1);
    put_under_fence(start, 6 * count, 1);
    put_under_fence(start, count, stride);
    accumulate_in_epochs();
    contend();
    OK(MPI_Win_free(&window));
}

static void test(void)
{
    long long address, of_right;
    MPI_Aint here;
    left = (rank + size - 1) % size, right = (rank + 1) % size;
    OK(MPI_Win_allocate(INTS * sizeof(int), 1, MPI_INFO_NULL, WORLD, &memory, &window));
    exercise();
    for (int offset = 0; offset < 2; offset++) {
        OK(MPI_Win_create(memory = own + offset, INTS * sizeof(int), 1, MPI_INFO_NULL, WORLD, &window));
        exercise();
    }

    /* An SPE's MPI_Aint cannot hold the address of another kind of rank. */
    int widths[2] = { sizeof here, -(int)sizeof here };
    OK(MPI_Allreduce(MPI_IN_PLACE, widths, 2, MPI_INT, MPI_MAX, WORLD));
    if (widths[0] != -widths[1])
        return;
    OK(MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window));
    OK(MPI_Win_attach(window, memory = own, INTS * sizeof(int)));
    OK(MPI_Get_address(own, &here));
#ifndef __SPU__
    OK(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN));
    OK(MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window));
    CHECK(MPI_Put(&rank, 1, MPI_INT, rank, 8, 1, MPI_INT, window) == MPI_ERR_RMA_RANGE);
    OK(MPI_Win_unlock(rank, window));
#endif
    address = here;
    OK(MPI_Sendrecv(&address, 1, MPI_LONG_LONG, left, 0, &of_right, 1, MPI_LONG_LONG, right, 0, WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Bcast(&address, 1, MPI_LONG_LONG, 0, WORLD));
    base_of_right = (MPI_Aint)of_right, base_of_first = (MPI_Aint)address;
    exercise();
}
