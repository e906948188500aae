/* Long receives that are posted before their messages, while those are on their way, or after them,
 * keep the order of matching, and one that is cancelled is never written. Both ranks do both. */
#include "check.h"
#include <mpi.h>

#ifdef __SPU__
enum { MOST = 12288 };
#else
enum { MOST = 300000 };
#endif
enum { SLACK = 32, ROUNDS = 40 };

static unsigned char sent[2][MOST + SLACK] ALIGNED, rooms[3][MOST + SLACK] ALIGNED;

static void dawdle(int steps)
{
    for (volatile int i = 0; i < steps; i++) {}
}

static void exchange(int peer, int round, int most)
{
    int sizes[2], skew = draw(4) ? 0 : draw(16), has_stranger = draw(3) == 0, cancels = draw(3) == 0;
    int tag = draw(4) || has_stranger ? 5 : MPI_ANY_TAG, delays[] = { draw(200), draw(200), draw(200), draw(200) };
    int is_mutual = draw(2), receives = is_mutual || rank < peer, sends = is_mutual || rank > peer, is_cancelled = 0;
    MPI_Request requests[5] = { MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL };
    MPI_Status status;
    for (int i = 0; i < 2; i++) {
        sizes[i] = draw(5) ? (most / 3 + draw(1024) * (most / 1536)) & (draw(4) ? ~15 : ~0) : draw(200);
        memset(sent[i], 1 + 2 * round + i, sizes[i] + SLACK);
    }
    CASE("round %d: %d and %d bytes, skew %d, cancels %d", round, sizes[0], sizes[1], skew, cancels);
    for (int i = 0; i < 3; i++)
        memset(rooms[i], UNTOUCHED, most + SLACK);
    OK(MPI_Sendrecv(NULL, 0, MPI_BYTE, peer, 9, NULL, 0, MPI_BYTE, peer, 9, WORLD, MPI_STATUS_IGNORE));

    dawdle(delays[rank < peer]);
    for (int i = 0; receives && i < 2; i++)
        OK(MPI_Irecv(rooms[i], most, MPI_BYTE, peer, tag, WORLD, &requests[i]));
    dawdle(delays[2 + (rank < peer)]);
    if (receives && cancels)
        OK(MPI_Cancel(&requests[0]));
    if (sends && has_stranger)
        OK(MPI_Isend(&round, 1, MPI_INT, peer, 6, WORLD, &requests[2]));
    for (int i = 0; sends && i < 2; i++)
        OK(MPI_Isend(sent[i] + skew, sizes[i], MPI_BYTE, peer, 5, WORLD, &requests[3 + i]));
    if (receives) {
        OK(MPI_Wait(&requests[0], &status));
        OK(MPI_Test_cancelled(&status, &is_cancelled));
        for (int is_done = 0; !is_done && round % 2;)
            OK(MPI_Test(&requests[1], &is_done, MPI_STATUS_IGNORE));
        if (is_cancelled)
            OK(MPI_Recv(rooms[2], most, MPI_BYTE, peer, 5, WORLD, MPI_STATUS_IGNORE));
        if (has_stranger)
            OK(MPI_Recv(&(int){ 0 }, 1, MPI_INT, peer, 6, WORLD, MPI_STATUS_IGNORE));
    }
    OK(MPI_Waitall(5, requests, MPI_STATUSES_IGNORE));
    for (int i = 0; receives && i < 2; i++) {
        unsigned char *room = rooms[i + is_cancelled];
        CHECK(memcmp(room, sent[i], sizes[i]) == 0 && is_untouched(room + sizes[i], most + SLACK - sizes[i]));
    }
    CHECK(!is_cancelled || is_untouched(rooms[0], most + SLACK));
}

static void test(void)
{
    int most = MOST;
    OK(MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT, MPI_MIN, WORLD));
    for (int round = 0; round < ROUNDS; round++) {
        int left_out = round % 3;
        uint32_t shared = seed + 1;
        if (rank < 3 && rank != left_out)
            exchange(3 - left_out - rank, round, most);
        seed = shared;
    }
}
