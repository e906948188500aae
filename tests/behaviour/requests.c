/* Matched probes, cancelled and persistent requests, and the exchanges of HPL. */
#include "check.h"

enum { LONG = 6000 };

static int out[LONG], in[LONG];

static void send_three(int peer)
{
    await_turn(peer);
    for (int count = 1; count <= 2500; count *= 50) {
        out[count - 1] = count;
        OK(MPI_Send(out, count, MPI_INT, peer, 1, WORLD));
    }
}

static void cancel_and_claim(int peer)
{
    MPI_Request request;
    MPI_Message messages[2];
    MPI_Status status;
    int flag = 0;

    OK(MPI_Irecv(in, LONG, MPI_INT, peer, 1, WORLD, &request));
    OK(MPI_Cancel(&request));
    OK(MPI_Wait(&request, &status));
    OK(MPI_Test_cancelled(&status, &flag));
    CHECK(flag);
    give_turn(peer);

    /* A receive passes over a message that a probe has matched. */
    OK(MPI_Mprobe(peer, 1, WORLD, &messages[0], &status));
    OK(MPI_Recv(in, LONG, MPI_INT, peer, 1, WORLD, &status));
    CHECK(count_of(&status, MPI_INT) == 50);
    for (flag = 0; !flag;)
        OK(MPI_Improbe(peer, 1, WORLD, &flag, &messages[1], &status));
    OK(MPI_Mrecv(in, LONG, MPI_INT, &messages[1], &status));
    CHECK(count_of(&status, MPI_INT) == 2500 && in[2499] == 2500);
    OK(MPI_Mrecv(in, 1, MPI_INT, &messages[0], &status));
    CHECK(in[0] == 1 && status.MPI_SOURCE == peer && messages[0] == MPI_MESSAGE_NULL);
}

static void persistent_ring(int left, int right)
{
    MPI_Request requests[2];

    OK(MPI_Recv_init(in, LONG, MPI_INT, left, 2, WORLD, &requests[0]));
    OK(MPI_Ssend_init(out, LONG, MPI_INT, right, 2, WORLD, &requests[1]));
    for (int round = 0; round < 3; round++) {
        out[LONG - 1] = rank + round;
        OK(MPI_Startall(2, requests));
        OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
        CHECK(in[LONG - 1] == left + round);
    }
    OK(MPI_Request_free(&requests[0]));
    OK(MPI_Request_free(&requests[1]));
}

/* Every rank blocks in a long send, so each must serve its receive from there. Then a token goes
 * round in empty synchronous messages, which only the polling of probes can deliver. */
static void as_hpl_does(int left, int right)
{
    MPI_Request request;
    int flag = 0;

    out[LONG - 1] = rank;
    OK(MPI_Irecv(in, LONG, MPI_INT, left, 3, WORLD, &request));
    OK(MPI_Send(out, LONG, MPI_INT, right, 3, WORLD));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(in[LONG - 1] == left);

    OK(MPI_Issend(NULL, 0, MPI_BYTE, right, 4, WORLD, &request));
    while (!flag)
        OK(MPI_Iprobe(left, 4, WORLD, &flag, MPI_STATUS_IGNORE));
    OK(MPI_Recv(NULL, 0, MPI_BYTE, left, 4, WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));

    /* Its broadcasts use the blocking form. */
    if (rank == 0)
        OK(MPI_Ssend(NULL, 0, MPI_BYTE, right, 4, WORLD));
    for (flag = 0; !flag;)
        OK(MPI_Iprobe(left, 4, WORLD, &flag, MPI_STATUS_IGNORE));
    OK(MPI_Recv(NULL, 0, MPI_BYTE, left, 4, WORLD, MPI_STATUS_IGNORE));
    if (rank != 0)
        OK(MPI_Ssend(NULL, 0, MPI_BYTE, right, 4, WORLD));

    OK(MPI_Sendrecv_replace(in, LONG, MPI_INT, left, 5, right, 5, WORLD, MPI_STATUS_IGNORE));
    CHECK(in[LONG - 1] == rank);
}

static void test(void)
{
    int left = (rank + size - 1) % size, right = (rank + 1) % size;
    each_direction(send_three, cancel_and_claim);
    persistent_ring(left, right);
    as_hpl_does(left, right);
}
