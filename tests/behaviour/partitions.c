/* A partition arrives when it is ready, though the others are not. */
#include "check.h"

enum { PARTITIONS = 8, INTS = 300, ROUNDS = 3 };

static int data[PARTITIONS][INTS];

static void sender(int peer)
{
    MPI_Request request;
    OK(MPI_Psend_init(data, PARTITIONS, INTS, MPI_INT, peer, 0, WORLD, MPI_INFO_NULL, &request));
    for (int round = 0; round < ROUNDS; round++) {
        OK(MPI_Start(&request));
        for (int partition = PARTITIONS - 1; partition >= 0; partition--) {
            for (int i = 0; i < INTS; i++)
                data[partition][i] = round + partition * i;
            OK(MPI_Pready(partition, request));
            if (partition % 2 == 0)
                await_turn(peer);
        }
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
    OK(MPI_Request_free(&request));
}

/* It has half as many partitions. */
static void receiver(int peer)
{
    MPI_Request request;
    OK(MPI_Precv_init(data, PARTITIONS / 2, 2 * INTS, MPI_INT, peer, 0, WORLD, MPI_INFO_NULL, &request));
    for (int round = 0; round < ROUNDS; round++) {
        OK(MPI_Start(&request));
        for (int pair = PARTITIONS / 2 - 1, has_arrived; pair >= 0; pair--) {
            do
                OK(MPI_Parrived(request, pair, &has_arrived));
            while (!has_arrived);
            for (int i = 0; i < 2 * INTS; i++)
                CHECK(data[2 * pair + i / INTS][i % INTS] == round + (2 * pair + i / INTS) * (i % INTS));
            if (pair > 0) {
                OK(MPI_Parrived(request, pair - 1, &has_arrived));
                CHECK(!has_arrived);
            }
            give_turn(peer);
        }
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
    OK(MPI_Request_free(&request));
}

static void test(void)
{
    each_direction(sender, receiver);
}
