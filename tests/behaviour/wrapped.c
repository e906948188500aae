/* What a library that wraps MPI, as MeDiPack does, relies on. */
#include "check.h"

enum { ITEMS = 800, MOVED = 4 };

/* A value and its place on a tape. Its size divides no power of two. */
typedef struct {
    double value, weight;
    int index;
} active;

static MPI_Datatype active_type;
static active own[ITEMS], result[ITEMS];
static void *last_operands[2];

static void add(void *left, void *right, int *count, MPI_Datatype *type)
{
    active *first = left, *second = right;

    CHECK(*type == active_type && ((uintptr_t)left | (uintptr_t)right) % _Alignof(active) == 0);
    for (int i = 0; i < *count; i++) {
        CHECK(first[i].index == second[i].index && first[i].weight == -first[i].index);
        second[i].value += first[i].value;
    }
    last_operands[0] = left, last_operands[1] = right;
}

static void operators_get_whole_aligned_items(void)
{
    MPI_Aint offsets[] = {0, offsetof(active, index)};
    MPI_Request request;
    MPI_Op op;

    OK(MPI_Type_create_struct(2, (int[]){2, 1}, offsets, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT},
                              &active_type));
    OK(MPI_Type_commit(&active_type));
    OK(MPI_Op_create(add, 1, &op));
    for (int i = 0; i < ITEMS; i++)
        own[i] = (active){rank + i, -i, i};
    OK(MPI_Iallreduce(own, result, ITEMS, active_type, op, WORLD, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    for (int i = 0; i < ITEMS; i++)
        CHECK(result[i].value == size * i + size * (size - 1) / 2 && result[i].index == i);

    /* The operator must run on the caller's own memory, where a tape can follow it. */
    OK(MPI_Reduce_local(own, result, ITEMS, active_type, op));
    CHECK(last_operands[0] == own && last_operands[1] == result);
    OK(MPI_Op_free(&op));
    OK(MPI_Type_free(&active_type));
}

static void requests_may_be_moved(void)
{
    MPI_Request place, requests[MOVED];
    int left = (rank + size - 1) % size, right = (rank + 1) % size, received, largest;

    OK(MPI_Irecv(&received, 1, MPI_INT, left, 0, WORLD, &place));
    requests[0] = place;
    OK(MPI_Ssend_init(&rank, 1, MPI_INT, right, 0, WORLD, &place));
    requests[1] = place;
    OK(MPI_Iallreduce(&rank, &largest, 1, MPI_INT, MPI_MAX, WORLD, &place));
    requests[2] = place;
    OK(MPI_Isend(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &place));
    requests[3] = place;
    memset(&place, UNTOUCHED, sizeof place);
    OK(MPI_Start(&requests[1]));
    OK(MPI_Waitall(MOVED, requests, MPI_STATUSES_IGNORE));
    OK(MPI_Request_free(&requests[1]));
    CHECK(received == left && largest == size - 1);
}

static void test(void)
{
    operators_get_whole_aligned_items();
    requests_may_be_moved();
}
