/* When a send may complete, and the calls that wait for several requests. */
#include "check.h"

enum { LARGE = 3000, BATCH = 4 };

static const int COUNTS[] = {0, 1, 30, LARGE};
static int out[LARGE], in[LARGE];

/* The receiver has seen each message by a probe, but has not asked for it. */
static void synchronous_sender(int peer)
{
    for (int i = 0; i < LENGTH(COUNTS); i++) {
        MOC_Request request;
        int done;
        OK(MOC_ISsend(out, COUNTS[i], MOC_INT, peer, 1, WORLD, &request));
        await_turn(peer);
        OK(MOC_Test(&request, &done, MOC_STATUS_IGNORE));
        CHECK(!done);
        give_turn(peer);
        while (!done)
            OK(MOC_Test(&request, &done, MOC_STATUS_IGNORE));
        CHECK(request == MOC_REQUEST_NULL);
    }
}

static void synchronous_receiver(int peer)
{
    for (int i = 0; i < LENGTH(COUNTS); i++) {
        OK(MOC_Probe(peer, 1, WORLD, MOC_STATUS_IGNORE));
        give_turn(peer);
        await_turn(peer);
        OK(MOC_Recv(in, LARGE, MOC_INT, peer, 1, WORLD, MOC_STATUS_IGNORE));
    }
}

/* Both return before the other receives, and each then spoils its buffer. */
static void buffered_exchange(int peer)
{
    for (int i = 0; i < LARGE; i++)
        out[i] = rank + i;
    OK(MOC_Bsend(out, LARGE, MOC_INT, peer, 2, WORLD));
    memset(out, 0, sizeof out);
    give_turn(peer);
    await_turn(peer);
    OK(MOC_Recv(in, LARGE, MOC_INT, peer, 2, WORLD, MOC_STATUS_IGNORE));
    for (int i = 0; i < LARGE; i++)
        CHECK(in[i] == peer + i);
}

/* A send that is blocked must serve the transfers that come the other way. */
static void head_on_exchange(int peer)
{
    MOC_Request request;
    out[LARGE - 1] = rank;
    OK(MOC_Irecv(in, LARGE, MOC_INT, peer, 3, WORLD, &request));
    OK(MOC_Ssend(out, LARGE, MOC_INT, peer, 3, WORLD));
    OK(MOC_Wait(&request, MOC_STATUS_IGNORE));
    CHECK(in[LARGE - 1] == peer);
}

static void send_batch_backwards(int peer)
{
    static const int values[BATCH] = {10, 11, 12, 13};
    for (int tag = BATCH - 1; tag >= 0; tag--) {
        MPI_Request request;
        await_turn(peer);
        OK(MPI_Isend(&values[tag], 1, MPI_INT, peer, tag, WORLD, &request));
        OK(MPI_Request_free(&request));
    }
}

static void complete_batch(int peer)
{
    MPI_Request requests[BATCH];
    MPI_Status statuses[BATCH];
    int done, index, indices[BATCH];
    for (int tag = 0; tag < BATCH; tag++)
        OK(MPI_Irecv(&in[tag], 1, MPI_INT, peer, tag, WORLD, &requests[tag]));
    OK(MPI_Testany(BATCH, requests, &index, &done, statuses));
    CHECK(!done && index == MPI_UNDEFINED);

    give_turn(peer);
    OK(MPI_Waitany(BATCH, requests, &index, statuses));
    CHECK(index == 3 && statuses[0].MPI_TAG == 3 && requests[3] == MPI_REQUEST_NULL);
    give_turn(peer);
    OK(MPI_Waitsome(BATCH, requests, &done, indices, statuses));
    CHECK(done == 1 && indices[0] == 2 && statuses[0].MPI_TAG == 2);
    give_turn(peer);
    OK(MPI_Testall(BATCH, requests, &done, statuses));
    CHECK(!done && requests[1] != MPI_REQUEST_NULL);
    give_turn(peer);
    OK(MPI_Waitall(BATCH, requests, statuses));
    CHECK(statuses[0].MPI_TAG == 0 && statuses[1].MPI_TAG == 1 && statuses[2].MPI_TAG == MPI_ANY_TAG);

    OK(MPI_Testsome(BATCH, requests, &done, indices, statuses));
    CHECK(done == MPI_UNDEFINED);
    for (int tag = 0; tag < BATCH; tag++)
        CHECK(in[tag] == 10 + tag);
}

static void shift_round_the_ring(void)
{
    int left = (rank + size - 1) % size;
    out[LARGE - 1] = rank;
    OK(MPI_Sendrecv(out, LARGE, MPI_INT, (rank + 1) % size, 4, in, LARGE, MPI_INT, left, 4, WORLD,
                    MPI_STATUS_IGNORE));
    CHECK(in[LARGE - 1] == left);
}

static void test(void)
{
    double start = MOC_Wtime();
    each_direction(synchronous_sender, synchronous_receiver);
    each_direction(buffered_exchange, buffered_exchange);
    each_direction(head_on_exchange, head_on_exchange);
    each_direction(send_batch_backwards, complete_batch);
    shift_round_the_ring();
    CHECK(MOC_Wtime() > start);
}
