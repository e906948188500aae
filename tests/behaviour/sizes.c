/* Every kind of send, at sizes on each side of every switch in the protocol, to a
 * receive that is posted early and to one that is posted late. */
#include "check.h"
#include "sends.h"

enum { LARGEST = 33000, GUARD = 32, SHIFTS = 64, TAG = 7 };

static const int SIZES[] = {0,   1,   4,   8,   9,   15,   16,   17,   24,   100,  128,  156,   157,   240,   255,
                            256, 257, 272, 511, 512, 1024, 2210, 2211, 4096, 8191, 8192, 8193, 16384, 16385, LARGEST};

static unsigned char pool[LARGEST + SHIFTS * 16] ALIGNED;
static unsigned char buffer[LARGEST + GUARD] ALIGNED;

static const unsigned char *next_payload(int *serial)
{
    return pool + 16 * ((*serial)++ % SHIFTS);
}

static void sender(int peer)
{
    int serial = 0;
    for (int i = 0; i < LENGTH(SIZES); i++)
        for (int mode = 0; mode < MODES; mode++)
            for (int early = 0; early < 2; early++) {
                CASE("%d bytes, mode %d, early %d", SIZES[i], mode, early);
                memcpy(buffer, next_payload(&serial), SIZES[i]);
                if (early)
                    await_turn(peer);
                send_by(mode, buffer, SIZES[i], MOC_BYTE, peer, TAG);
                /* The end first, since a transfer that is still running reads it last. */
                if (SIZES[i] > 0)
                    *(volatile unsigned char *)&buffer[SIZES[i] - 1] ^= 0xff;
                memset(buffer, 0, SIZES[i]);
            }
}

static void receiver(int peer)
{
    int serial = 0;
    for (int i = 0; i < LENGTH(SIZES); i++)
        for (int mode = 0; mode < MODES; mode++)
            for (int early = 0; early < 2; early++) {
                int bytes = SIZES[i];
                const unsigned char *payload = next_payload(&serial);
                MOC_Status status;
                CASE("%d bytes, mode %d, early %d", bytes, mode, early);
                memset(buffer, UNTOUCHED, bytes + GUARD);
                if (early) {
                    MOC_Request request;
                    OK(MOC_Irecv(buffer, bytes + GUARD, MOC_BYTE, peer, TAG, WORLD, &request));
                    give_turn(peer);
                    OK(MOC_Wait(&request, &status));
                } else {
                    OK(MOC_Probe(peer, TAG, WORLD, &status));
                    CHECK(count_of(&status, MOC_BYTE) == bytes);
                    OK(MOC_Recv(buffer, bytes, MOC_BYTE, peer, TAG, WORLD, &status));
                }
                CHECK(bytes == 0 || buffer[bytes - 1] == payload[bytes - 1]);
                CHECK(memcmp(buffer, payload, bytes) == 0);
                CHECK(is_untouched(buffer + bytes, GUARD));
                CHECK(status.MOC_SOURCE == peer && status.MOC_TAG == TAG);
                CHECK(count_of(&status, MOC_BYTE) == bytes);
            }
}

static void test(void)
{
    fill_randomly(pool, sizeof pool);
    each_direction(sender, receiver);
}
