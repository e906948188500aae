/* A send that waits for its receive can be cancelled, wherever its message is. */
#include "check.h"

/* LONG integers are over 64 KiB, the most that a standard send carries to another host at once. */
enum { MANY = 300, LONG = 16500, CANCELLED_EVERY = 3 };

static int numbers[LONG];
static MPI_Request requests[MANY];

static int is_cancelled(MPI_Request *request)
{
    MPI_Status status;
    int flag;
    OK(MPI_Wait(request, &status));
    OK(MPI_Test_cancelled(&status, &flag));
    return flag;
}

static void cancel_sends(int peer)
{
    MPI_Request request;

    /* So many fill the queue, and an SPE's room for messages. The last go first. */
    for (int i = 0; i < MANY; i++) {
        numbers[i] = i;
        OK(MPI_Issend(&numbers[i], 1, MPI_INT, peer, 1, WORLD, &requests[i]));
    }
    for (int i = MANY - CANCELLED_EVERY; i >= 0; i -= CANCELLED_EVERY) {
        CASE("send %d", i);
        OK(MPI_Cancel(&requests[i]));
        CHECK(is_cancelled(&requests[i]));
    }
    OK(MPI_Send_init(numbers, LONG, MPI_INT, peer, 2, WORLD, &request));
    for (int round = 0; round < 2; round++) {
        OK(MPI_Start(&request));
        OK(MPI_Cancel(&request));
        OK(MPI_Cancel(&request));
        CHECK(is_cancelled(&request));
    }
    OK(MPI_Request_free(&request));
    give_turn(peer);
    OK(MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE));

    /* One that has met its receive is delivered. */
    await_turn(peer);
    numbers[LONG - 1] = 7;
    OK(MPI_Issend(numbers, LONG, MPI_INT, peer, 3, WORLD, &request));
    OK(MPI_Cancel(&request));
    CHECK(!is_cancelled(&request));
    OK(MPI_Send(&numbers[LONG - 1], 1, MPI_INT, peer, 0, WORLD));
}

static void receive_the_rest(int peer)
{
    MPI_Request request;
    int number, flag;

    await_turn(peer);
    for (int i = 0; i < MANY; i++) {
        if (i % CANCELLED_EVERY == 0)
            continue;
        OK(MPI_Recv(&number, 1, MPI_INT, peer, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE));
        CHECK(number == i);
    }
    OK(MPI_Iprobe(peer, MPI_ANY_TAG, WORLD, &flag, MPI_STATUS_IGNORE));
    CHECK(!flag);

    numbers[LONG - 1] = 0;
    OK(MPI_Irecv(numbers, LONG, MPI_INT, peer, 3, WORLD, &request));
    give_turn(peer);
    CHECK(!is_cancelled(&request) && numbers[LONG - 1] == 7);
    /* What the cancellation has left in the queue is no message. */
    OK(MPI_Recv(&number, 1, MPI_INT, peer, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE));
    CHECK(number == 7);
}

static void test(void)
{
#ifndef ON_ANOTHER_MPI /* Open MPI cancels no send. */
    each_direction(cancel_sends, receive_the_rest);
#endif
}
