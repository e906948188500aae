/* Every rank sends far more than a queue holds before any rank receives. */
#include "check.h"

enum { MESSAGES = 300, LARGEST = 200 };

static unsigned char pool[MESSAGES + LARGEST];

static int length_of(int message)
{
    return message % 3 ? message % 9 : message % LARGEST;
}

static void test(void)
{
    static MPI_Request requests[MESSAGES];
    unsigned char buffer[LARGEST];
    fill_randomly(pool, sizeof pool);
    for (int step = 1; step < 3; step++) {
        int to = (rank + step) % size, from = (rank + size - step) % size;
        for (int i = 0; i < MESSAGES; i++)
            OK(MPI_Isend(pool + i, length_of(i), MPI_BYTE, to, i, WORLD, &requests[i]));
        OK(MOC_Barrier(WORLD));
        for (int i = 0; i < MESSAGES; i++) {
            MOC_Status status;
            CASE("message %d from %d", i, from);
            OK(MOC_Recv(buffer, LARGEST, MOC_BYTE, from, MOC_ANY_TAG, WORLD, &status));
            CHECK(status.MOC_TAG == i && count_of(&status, MOC_BYTE) == length_of(i));
            CHECK(memcmp(buffer, pool + i, length_of(i)) == 0);
        }
        OK(MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE));
    }
}
