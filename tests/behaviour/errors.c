/* MOC_* calls return their errors, and the job goes on. */
#include "check.h"

#include <limits.h>

enum { LARGEST = 20000, GUARD = 32 };

static const int SIZES[] = {8, 100, 1000, LARGEST};
static unsigned char buffer[LARGEST + GUARD];

static int class_of(int error)
{
    int class;
    OK(MPI_Error_class(error, &class));
    return class;
}

static void bad_arguments(void)
{
    CHECK(class_of(MOC_Send(buffer, 1, MOC_BYTE, size, 0, WORLD)) == MOC_ERR_RANK);
    CHECK(class_of(MOC_Ssend(buffer, -1, MOC_BYTE, 0, 0, WORLD)) == MOC_ERR_COUNT);
    CHECK(class_of(MOC_Bsend(buffer, 1, MOC_BYTE, 0, -7, WORLD)) == MOC_ERR_TAG);
    CHECK(class_of(MOC_Recv(buffer, 1, MOC_DATATYPE_NULL, 0, 0, WORLD, MOC_STATUS_IGNORE)) == MOC_ERR_TYPE);
    CHECK(class_of(MOC_Barrier(MOC_COMM_NULL)) == MOC_ERR_COMM);
    CHECK(class_of(MOC_Bcast(buffer, 1, MOC_BYTE, size, WORLD)) == MOC_ERR_ROOT);
    CHECK(class_of(MOC_Allreduce(buffer, buffer + 8, 1, MOC_DOUBLE, MOC_BAND, WORLD)) == MOC_ERR_OP);
}

static void send_too_much(int peer)
{
    memset(buffer, 1, LARGEST);
    for (int i = 0; i < LENGTH(SIZES); i++)
        OK(MOC_Ssend(buffer, SIZES[i], MOC_BYTE, peer, 0, WORLD));
}

static void receive_too_little(int peer)
{
    for (int i = 0; i < LENGTH(SIZES); i++) {
        int room = SIZES[i] / 2 + 1;
        CASE("%d bytes into %d", SIZES[i], room);
        memset(buffer, UNTOUCHED, sizeof buffer);
        CHECK(class_of(MOC_Recv(buffer, room, MOC_BYTE, peer, 0, WORLD, MOC_STATUS_IGNORE)) == MOC_ERR_TRUNCATE);
#ifndef ON_ANOTHER_MPI /* Open MPI writes past the end. */
        CHECK(is_untouched(buffer + room, sizeof buffer - room));
#endif
    }
}

/* A long that the receiver cannot hold is an error on one side or the other. */
static void send_largest_long(int peer)
{
    long largest = LONG_MAX;
    int report[2] = {sizeof(long), MOC_Send(&largest, 1, MOC_LONG, peer, 1, WORLD)};
    OK(MOC_Send(report, 2, MOC_INT, peer, 2, WORLD));
}

static void receive_largest_long(int peer)
{
    long value;
    int report[2];
    OK(MOC_Recv(report, 2, MOC_INT, peer, 2, WORLD, MOC_STATUS_IGNORE));
    int error = report[1] ? report[1] : MOC_Recv(&value, 1, MOC_LONG, peer, 1, WORLD, MOC_STATUS_IGNORE);
    CHECK((error != MOC_SUCCESS) == (report[0] > (int)sizeof(long)));
}

static void test(void)
{
    bad_arguments();
    each_direction(send_too_much, receive_too_little);
    each_direction(send_largest_long, receive_largest_long);
}
