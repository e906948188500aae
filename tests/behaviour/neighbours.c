/* The program keeps updating the bytes next to a buffer while it is being received.
 * An SPU's store rewrites a whole quadword, so a careless runtime would lose either
 * these updates or the ends of the message. */
#include "check.h"

enum { LARGEST = 17001, QUADWORD = 16 };

static const int SIZES[] = {3, 45, 150, 700, 2300, LARGEST};
static const int OFFSETS[][2] = {{0, 1}, {5, 5}, {9, 15}, {4, 8}};

static unsigned char pool[LARGEST + QUADWORD] ALIGNED;
static unsigned char buffer[LARGEST + 2 * QUADWORD] ALIGNED;

static void sender(int peer)
{
    for (int i = 0; i < LENGTH(SIZES); i++)
        for (int j = 0; j < LENGTH(OFFSETS); j++) {
            await_turn(peer);
            OK(MOC_Send(pool + OFFSETS[j][0], SIZES[i], MOC_BYTE, peer, 0, WORLD));
        }
}

static void receive(int peer, int bytes, int from, int to)
{
    volatile unsigned char *before = buffer + to - 1, *after = buffer + to + bytes;
    unsigned char updates = 0;
    MOC_Request request;
    CASE("%d bytes from offset %d to %d", bytes, from, to);
    memset(buffer, 0, to + bytes + 1);
    OK(MOC_Irecv(buffer + to, bytes, MOC_BYTE, peer, 0, WORLD, &request));
    give_turn(peer);
    for (int done = 0; !done;) {
        for (int i = 0; i < 37; i++) {
            ++*before;
            ++*after;
            updates++;
        }
        OK(MOC_Test(&request, &done, MOC_STATUS_IGNORE));
        CHECK(*before == updates && *after == updates);
    }
    CHECK(memcmp(buffer + to, pool + from, bytes) == 0);
}

static void receiver(int peer)
{
    for (int i = 0; i < LENGTH(SIZES); i++)
        for (int j = 0; j < LENGTH(OFFSETS); j++)
            receive(peer, SIZES[i], OFFSETS[j][0], OFFSETS[j][1]);
}

static void test(void)
{
    fill_randomly(pool, sizeof pool);
    each_direction(sender, receiver);
}
