/* Wildcards, order, probes, and the ranks and tags at the edges. */
#include "check.h"

#include <limits.h>

static void send_int(int value, int peer, int tag)
{
    OK(MOC_Bsend(&value, 1, MOC_INT, peer, tag, WORLD));
}

static int receive_int(int source, int tag, MOC_Status *status)
{
    int value = -1;
    OK(MOC_Recv(&value, 1, MOC_INT, source, tag, WORLD, status));
    return value;
}

static const int TAGS[] = {5, INT_MAX, 5, 0, 65536 + 5, 5};

static void send_tagged(int peer)
{
    await_turn(peer);
    for (int i = 0; i < LENGTH(TAGS); i++)
        send_int(i, peer, TAGS[i]);
}

static void receive_waiting_messages(int peer)
{
    MOC_Status status;
    int found;
    OK(MOC_Iprobe(peer, MOC_ANY_TAG, WORLD, &found, &status));
    CHECK(!found);
    give_turn(peer);
    while (!found)
        OK(MOC_Iprobe(MOC_ANY_SOURCE, 65536 + 5, WORLD, &found, &status));
    CHECK(status.MOC_SOURCE == peer && count_of(&status, MOC_INT) == 1);
    CHECK(count_of(&status, MOC_DOUBLE) == MOC_UNDEFINED);

    CHECK(receive_int(peer, 0, &status) == 3);
    CHECK(receive_int(MOC_ANY_SOURCE, 5, &status) == 0 && status.MOC_SOURCE == peer);
    OK(MOC_Probe(MOC_ANY_SOURCE, MOC_ANY_TAG, WORLD, &status));
    CHECK(status.MOC_TAG == INT_MAX);
    CHECK(receive_int(peer, MOC_ANY_TAG, &status) == 1 && status.MOC_TAG == INT_MAX);
    CHECK(receive_int(peer, 5, &status) == 2);
    CHECK(receive_int(peer, 5, &status) == 5);
    CHECK(receive_int(MOC_ANY_SOURCE, MOC_ANY_TAG, &status) == 4);
}

/* Each message goes to the oldest receive that fits it, however specific the others. */
static void post_receives_first(int peer)
{
    const struct {
        int source, tag, value;
    } wanted[] = {{peer, 0, 3}, {MOC_ANY_SOURCE, 5, 0},           {peer, MOC_ANY_TAG, 1},
                  {peer, 5, 2}, {MOC_ANY_SOURCE, MOC_ANY_TAG, 4}, {peer, 5, 5}};
    int values[LENGTH(wanted)];
    MOC_Request requests[LENGTH(wanted)];
    for (int i = 0; i < LENGTH(wanted); i++)
        OK(MOC_Irecv(&values[i], 1, MOC_INT, wanted[i].source, wanted[i].tag, WORLD, &requests[i]));
    give_turn(peer);
    for (int i = LENGTH(wanted) - 1; i >= 0; i--) {
        MOC_Status status;
        OK(MOC_Wait(&requests[i], &status));
        CHECK(values[i] == wanted[i].value && status.MOC_TAG == TAGS[values[i]]);
    }
}

static void each_sender_keeps_its_order(int root)
{
    enum { EACH = 20 };
    if (rank != root) {
        for (int i = 0; i < EACH; i++)
            send_int(i, root, rank);
        return;
    }
    int *next = calloc(size, sizeof *next);
    for (int i = 0; i < EACH * (size - 1); i++) {
        MOC_Status status;
        int value = receive_int(MOC_ANY_SOURCE, MOC_ANY_TAG, &status);
        CHECK(status.MOC_TAG == status.MOC_SOURCE && value == next[status.MOC_SOURCE]++);
    }
    free(next);
}

static void communicators_are_apart(void)
{
    MOC_Request request;
    MOC_Status status;
    int sent = 2, received = 0;
    send_int(1, rank, 9);
    OK(MOC_ISsend(&sent, 1, MOC_INT, 0, 9, MOC_COMM_SELF, &request));
    OK(MOC_Recv(&received, 1, MOC_INT, MOC_ANY_SOURCE, 9, MOC_COMM_SELF, &status));
    OK(MOC_Wait(&request, MOC_STATUS_IGNORE));
    CHECK(received == 2 && status.MOC_SOURCE == 0);
    CHECK(receive_int(rank, 9, &status) == 1 && status.MOC_SOURCE == rank);
}

static void the_null_rank_answers_at_once(void)
{
    MOC_Status status;
    OK(MOC_Ssend(&rank, 1, MOC_INT, MOC_PROC_NULL, 0, WORLD));
    CHECK(receive_int(MOC_PROC_NULL, 0, &status) == -1);
    CHECK(status.MOC_SOURCE == MOC_PROC_NULL && status.MOC_TAG == MOC_ANY_TAG);
    CHECK(count_of(&status, MOC_INT) == 0);
}

static void test(void)
{
    each_direction(send_tagged, receive_waiting_messages);
    each_direction(send_tagged, post_receives_first);
    for (int root = 0; root < 2; root++) {
        each_sender_keeps_its_order(root);
        OK(MOC_Barrier(WORLD));
    }
    communicators_are_apart();
    the_null_rank_answers_at_once();
}
