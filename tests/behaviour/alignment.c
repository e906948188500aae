/* Buffers at any alignment, with the bytes around them untouched. */
#include "check.h"

enum { LARGEST = 16500, GUARD = 32, QUADWORD = 16, BESIDE = 1035 };

/* A size meets every `stride`th of the 256 pairs of alignments. */
static const struct {
    int bytes, stride;
} CASES[] = {{1, 1}, {7, 1}, {16, 1}, {29, 1}, {157, 1}, {300, 1}, {2211, 7}, {9000, 17}, {LARGEST, 23}};

static unsigned char pool[LARGEST + QUADWORD] ALIGNED;
static unsigned char buffer[GUARD + QUADWORD + LARGEST + GUARD] ALIGNED;

static void sender(int peer)
{
    for (int i = 0; i < LENGTH(CASES); i++)
        for (int pair = 0; pair < QUADWORD * QUADWORD; pair += CASES[i].stride)
            OK(MOC_Send(pool + pair / QUADWORD, CASES[i].bytes, MOC_BYTE, peer, pair, WORLD));
}

static void receiver(int peer)
{
    for (int i = 0; i < LENGTH(CASES); i++)
        for (int pair = 0; pair < QUADWORD * QUADWORD; pair += CASES[i].stride) {
            int bytes = CASES[i].bytes, from = pair / QUADWORD, to = GUARD + pair % QUADWORD;
            CASE("%d bytes from offset %d to %d", bytes, from, to);
            memset(buffer, UNTOUCHED, to + bytes + GUARD);
            OK(MOC_Recv(buffer + to, bytes, MOC_BYTE, peer, pair, WORLD, MOC_STATUS_IGNORE));
            CHECK(memcmp(buffer + to, pool + from, bytes) == 0);
            CHECK(is_untouched(buffer, to));
            CHECK(is_untouched(buffer + to + bytes, GUARD));
        }
}

/* The receiver fetches the message while its sender copies into the rest of its last quadword. */
static void send_beside_copies(int peer)
{
    MPI_Request request;
    memcpy(buffer, pool, BESIDE);
    OK(MPI_Isend(buffer, BESIDE, MPI_BYTE, peer, 0, WORLD, &request));
    for (int i = 0; i < 50; i++) {
        memcpy(buffer + BESIDE, pool + i, LARGEST - BESIDE);
        __asm__ volatile("" ::: "memory");
    }
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

static void receive_beside_copies(int peer)
{
    OK(MPI_Recv(buffer, BESIDE, MPI_BYTE, peer, 0, WORLD, MPI_STATUS_IGNORE));
    CHECK(memcmp(buffer, pool, BESIDE) == 0);
}

static void test(void)
{
    fill_randomly(pool, sizeof pool);
    each_direction(sender, receiver);
    each_direction(send_beside_copies, receive_beside_copies);
}
