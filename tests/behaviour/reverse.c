/* More synchronous sends than there are message IDs, received last first. */
#include "check.h"

enum { MESSAGES = 300, LARGE = 2500 };

static int numbers[MESSAGES + LARGE];

static int count_for(int tag)
{
    return tag % 37 == 3 ? LARGE : 1 + tag % 4;
}

static void sender(int peer)
{
    static MPI_Request requests[MESSAGES];
    for (int i = 0; i < LENGTH(numbers); i++)
        numbers[i] = i;
    for (int tag = 0; tag < MESSAGES; tag++)
        OK(MPI_Issend(numbers + tag, count_for(tag), MPI_INT, peer, tag, WORLD, &requests[tag]));
    OK(MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE));
}

static void receiver(int peer)
{
    for (int tag = MESSAGES - 1; tag >= 0; tag--) {
        CASE("tag %d", tag);
        OK(MPI_Recv(numbers, LARGE, MPI_INT, peer, tag, WORLD, MPI_STATUS_IGNORE));
        for (int i = 0; i < count_for(tag); i++)
            CHECK(numbers[i] == tag + i);
    }
}

static void test(void)
{
    each_direction(sender, receiver);
}
