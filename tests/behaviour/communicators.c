/* Groups, communicators and attributes. */
#include "check.h"

static int sum_of(int value, MPI_Comm comm)
{
    OK(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm));
    return value;
}

/* The ranks pick their contexts apart, so give them different histories first. */
static void duplicates_keep_their_messages_apart(void)
{
    MPI_Comm own, copies[2];
    MPI_Request request;
    int value, result;

    for (int i = 0; i < rank; i++) {
        OK(MPI_Comm_dup(MPI_COMM_SELF, &own));
        OK(MPI_Comm_free(&own));
    }
    OK(MPI_Comm_idup(WORLD, &copies[0], &request));
    OK(MPI_Comm_dup(WORLD, &copies[1]));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_Comm_compare(copies[0], WORLD, &result));
    CHECK(result == MPI_CONGRUENT);
    for (int i = 0; i < 2; i++)
        OK(MPI_Send(&i, 1, MPI_INT, (rank + 1) % size, 0, copies[i]));
    for (int i = 1; i >= 0; i--) {
        OK(MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, copies[i], MPI_STATUS_IGNORE));
        CHECK(value == i);
        OK(MPI_Comm_free(&copies[i]));
    }
}

static void two_halves_meet_and_merge(void)
{
    int color = rank % 2, own_size = (size + 1 - color) / 2, place, others;
    MPI_Comm half, both, merged;

    OK(MPI_Comm_split(WORLD, color, -rank, &half));
    OK(MPI_Comm_rank(half, &place));
    CHECK(place == own_size - 1 - rank / 2 && sum_of(1, half) == own_size);

    OK(MPI_Intercomm_create(half, own_size - 1, WORLD, 1 - color, 7, &both));
    OK(MPI_Allreduce(&(int){1}, &others, 1, MPI_INT, MPI_SUM, both));
    CHECK(others == size - own_size);
    OK(MPI_Intercomm_merge(both, !color, &merged));
    OK(MPI_Comm_rank(merged, &others));
    CHECK(others == place + (color ? 0 : size / 2));
    OK(MPI_Comm_free(&merged));
    OK(MPI_Comm_free(&both));
    OK(MPI_Comm_free(&half));
}

static void a_group_gathers_without_the_rest(void)
{
    MPI_Group all, some;
    MPI_Comm comm;

    OK(MPI_Comm_group(WORLD, &all));
    OK(MPI_Group_excl(all, 1, (int[]){1}, &some));
    if (rank != 1) {
        OK(MPI_Comm_create_group(WORLD, some, 0, &comm));
        CHECK(sum_of(rank, comm) == size * (size - 1) / 2 - 1);
        OK(MPI_Comm_free(&comm));
    }
    OK(MPI_Group_free(&some));
    OK(MPI_Group_free(&all));
}

static int count_deletion(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)state;
    ++*(int *)value;
    return MPI_SUCCESS;
}

static void attributes_follow_duplicates(void)
{
    int key, found, deletions = 0, *value;
    MPI_Comm copy;

    OK(MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, &key, NULL));
    OK(MPI_Comm_set_attr(WORLD, key, &deletions));
    OK(MPI_Comm_dup(WORLD, &copy));
    OK(MPI_Comm_get_attr(copy, key, &value, &found));
    CHECK(found && value == &deletions);
    OK(MPI_Comm_delete_attr(WORLD, key));
    OK(MPI_Comm_free_keyval(&key));
    OK(MPI_Comm_free(&copy));
    CHECK(deletions == 2);
}

static void test(void)
{
    duplicates_keep_their_messages_apart();
    two_halves_meet_and_merge();
    a_group_gathers_without_the_rest();
    attributes_follow_duplicates();
}
