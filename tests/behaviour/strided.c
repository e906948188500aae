/* Rows at a stride, which one SPE gathers from another: into any alignment, cut short, and to a
 * receive that is posted early or late. */
#include "check.h"

enum { SPAN = 40 * 1024, MOST = 20 * 1024, MARGIN = 32, COPIES = 3 };

static const struct shape {
    int rows, bytes, stride;
} shapes[] = {
    {5, 32, 48},   {300, 32, 64},     {129, 48, -80}, {7, 1040, 2048}, {40, 256, 0},
    {1000, 4, 12}, {2, 8400, 20000},  {700, 8, 24},   {500, 16, 32},   {9, 40, 44},
};

static unsigned char source[SPAN] ALIGNED, room[MOST + 2 * MARGIN] ALIGNED;
static struct shape shape;
static MPI_Datatype type;
static int skew, missing;

static unsigned char *row(int index)
{
    return source + (shape.stride < 0 ? index - shape.rows + 1 : index) * shape.stride;
}

static void send_rows(int peer)
{
    MPI_Request requests[COPIES];

    await_turn(peer);
    OK(MPI_Ssend(row(0), 1, type, peer, 0, WORLD));
    /* These outgrow an SPE's room for messages that wait. */
    for (int i = 0; i < COPIES; i++)
        OK(MPI_Isend(row(0), 1, type, peer, 0, WORLD, &requests[i]));
    give_turn(peer);
    OK(MPI_Waitall(COPIES, requests, MPI_STATUSES_IGNORE));
}

static void receive_rows(int peer)
{
    int bytes = shape.rows * shape.bytes - missing;
    unsigned char *buffer = room + MARGIN + skew;

    for (int copy = 0; copy <= COPIES; copy++) {
        MPI_Request request;
        memset(room, UNTOUCHED, sizeof room);
        if (copy == 1)
            await_turn(peer);
        OK(MPI_Irecv(buffer, bytes, MPI_BYTE, peer, 0, WORLD, &request));
        if (copy == 0)
            give_turn(peer);
        CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == (missing ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
        for (int at = 0; at < bytes; at += shape.bytes) {
            int length = bytes - at < shape.bytes ? bytes - at : shape.bytes;
            CHECK(memcmp(buffer + at, row(at / shape.bytes), length) == 0);
        }
        CHECK(is_untouched(room, MARGIN + skew) && is_untouched(buffer + bytes, MARGIN - skew));
    }
}

/* A face of a cube is rows too, though its datatype nests them. */
static void exchange_faces(void)
{
    enum { N = 8 };
    static double cube[N][N][N] ALIGNED;
    MPI_Datatype face;
    int left = (rank + size - 1) % size, right = (rank + 1) % size;

    for (int i = 0; i < N * N * N; i++)
        cube[i / N / N][i / N % N][i % N] = 1000 * rank + i;
    OK(MPI_Type_create_subarray(3, (int[]){N, N, N}, (int[]){N, 1, N}, (int[]){0, 0, 0}, MPI_ORDER_C,
                                MPI_DOUBLE, &face));
    OK(MPI_Type_commit(&face));
    OK(MPI_Sendrecv(cube[0][1], 1, face, right, 1, cube, 1, face, left, 1, WORLD, MPI_STATUS_IGNORE));
    for (int i = 0; i < N * N * N; i++)
        CHECK(cube[i / N / N][i / N % N][i % N] == (i / N % N ? 1000 * rank + i : 1000 * left + i + N));
    OK(MPI_Type_free(&face));
}

static void test(void)
{
    OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
    fill_randomly(source, SPAN);
    for (int i = 0; i < LENGTH(shapes); i++) {
        shape = shapes[i];
        OK(MPI_Type_create_hvector(shape.rows, shape.bytes, shape.stride, MPI_BYTE, &type));
        OK(MPI_Type_commit(&type));
        for (int variant = 0; variant < 3; variant++) {
            skew = variant == 1 ? 1 + draw(15) : 0;
#ifndef ON_ANOTHER_MPI /* Open MPI writes past a buffer that is too short. */
            missing = variant == 2 ? 1 + draw(100) : 0;
#endif
            CASE("%d rows of %d bytes, skew %d, %d missing", shape.rows, shape.bytes, skew, missing);
            each_direction(send_rows, receive_rows);
        }
        OK(MPI_Type_free(&type));
    }
    exchange_faces();
}
