/* MOC_ISsend and MOC_Bsend refuse when every message ID is in use, send nothing,
 * and work again once a message has been received. */
#include "check.h"

enum { IDS = 256, LARGE = 9000, TAG = 1, TAG_REFUSED = 2, TAG_UNLIMITED = 3 };

static int numbers[IDS + 1];
static char large[LARGE];

/* Another MPI has no such limit, and only runs the rest. */
static void check_refusals(int peer)
{
#ifndef ON_ANOTHER_MPI
    MOC_Request request;
    CHECK(MOC_ISsend(numbers, 1, MOC_INT, peer, TAG_REFUSED, WORLD, &request) == MOC_ERR_MESSAGE_EXHAUSTED);
    CHECK(MOC_Bsend(large, LARGE, MOC_CHAR, peer, TAG_REFUSED, WORLD) == MOC_ERR_MESSAGE_EXHAUSTED);
#endif
}

static void sender(int peer)
{
    static MOC_Request requests[IDS];
    for (int i = 0; i <= IDS; i++)
        numbers[i] = i;
    for (int i = 0; i < IDS; i++) {
        CASE("message %d", i);
        OK(MOC_ISsend(&numbers[i], 1, MOC_INT, peer, TAG, WORLD, &requests[i]));
    }
    check_refusals(peer);

    /* MPI's own sends need no free ID. */
    OK(MPI_Ssend(large, LARGE, MPI_CHAR, peer, TAG_UNLIMITED, WORLD));
    OK(MOC_Wait(&requests[0], MOC_STATUS_IGNORE));
    OK(MOC_ISsend(&numbers[IDS], 1, MOC_INT, peer, TAG, WORLD, &requests[0]));
    check_refusals(peer);

    give_turn(peer);
    OK(MPI_Waitall(IDS, requests, MPI_STATUSES_IGNORE));
    OK(MOC_Bsend(large, LARGE, MOC_CHAR, peer, TAG, WORLD));
    await_turn(peer);
}

static void receiver(int peer)
{
    MOC_Status status;
    OK(MOC_Recv(large, LARGE, MOC_CHAR, peer, TAG_UNLIMITED, WORLD, &status));
    for (int i = 0; i <= IDS; i++) {
        int number;
        OK(MOC_Recv(&number, 1, MOC_INT, peer, MOC_ANY_TAG, WORLD, &status));
        CHECK(number == i && status.MOC_TAG == TAG);
        if (i == 0)
            await_turn(peer);
    }
    OK(MOC_Recv(large, LARGE, MOC_CHAR, peer, MOC_ANY_TAG, WORLD, &status));
    CHECK(status.MOC_TAG == TAG);
    give_turn(peer);
}

static void test(void)
{
    for (int round = 0; round < 2; round++)
        each_direction(sender, receiver);
}
