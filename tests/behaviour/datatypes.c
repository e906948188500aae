/* Derived datatypes, also between ranks whose longs and byte orders differ. */
#include "check.h"

enum { N = 6 };

struct record {
    char letter;
    long number;
    double values[2];
};

static MPI_Datatype record_type, column_type;

static void make_types(void)
{
    MPI_Aint offsets[] = {offsetof(struct record, letter), offsetof(struct record, number),
                          offsetof(struct record, values)}, lower_bound, extent;
    MPI_Datatype fields[] = {MPI_CHAR, MPI_LONG, MPI_DOUBLE}, strided;

    OK(MPI_Type_create_struct(3, (int[]){1, 1, 2}, offsets, fields, &record_type));
    OK(MPI_Type_commit(&record_type));
    OK(MPI_Type_get_extent(record_type, &lower_bound, &extent));
    CHECK(lower_bound == 0 && extent == sizeof(struct record));
    OK(MPI_Type_vector(N, 1, N, MPI_LONG, &strided));
    OK(MPI_Type_create_resized(strided, 0, sizeof(long), &column_type));
    OK(MPI_Type_commit(&column_type));
    OK(MPI_Type_free(&strided));
}

static void send_all(int peer)
{
    struct record records[N];
    long matrix[N][N];
    char packed[256];
    int position = 0;

    for (int i = 0; i < N; i++) {
        records[i] = (struct record){'a' + i, -i, {i / 4.0, 1e300}};
        for (int j = 0; j < N; j++)
            matrix[i][j] = 10 * i - j;
    }
    OK(MPI_Send(records, N - 1, record_type, peer, 0, WORLD));
    OK(MPI_Send(matrix, N, column_type, peer, 0, WORLD));
    OK(MPI_Send(matrix, N + 2, MPI_LONG, peer, 0, WORLD));
    OK(MPI_Pack(&matrix[0][1], 1, column_type, packed, sizeof packed, &position, WORLD));
    OK(MPI_Pack(&records[2], 1, record_type, packed, sizeof packed, &position, WORLD));
    OK(MPI_Send(packed, position, MPI_PACKED, peer, 0, WORLD));
}

static void receive_all(int peer)
{
    struct record records[N];
    long matrix[N][N];
    char packed[256];
    int position = 0, elements;
    MPI_Status status;

    memset(records, UNTOUCHED, sizeof records);
    OK(MPI_Recv(records, N, record_type, peer, 0, WORLD, &status));
    CHECK(count_of(&status, record_type) == N - 1);
    for (int i = 0; i < N - 1; i++) {
        CHECK(records[i].letter == 'a' + i && records[i].number == -i);
        CHECK(records[i].values[0] == i / 4.0 && records[i].values[1] == 1e300);
        CHECK(is_untouched((unsigned char *)&records[i] + 1, sizeof(long) - 1));
    }
    CHECK(is_untouched((unsigned char *)&records[N - 1], sizeof *records));

    OK(MPI_Recv(matrix, N * N, MPI_LONG, peer, 0, WORLD, &status));
    for (int i = 0; i < N * N; i++)
        CHECK(matrix[i % N][i / N] == 10 * (i / N) - i % N);

    /* A message may end within an item. */
    memset(matrix, 0, sizeof matrix);
    OK(MPI_Recv(matrix, 2, column_type, peer, 0, WORLD, &status));
    OK(MPI_Get_elements(&status, column_type, &elements));
    CHECK(elements == N + 2 && count_of(&status, column_type) == MPI_UNDEFINED);
    CHECK(matrix[N - 1][0] == 1 - N && matrix[1][1] == 9 && matrix[2][1] == 0);

    OK(MPI_Recv(packed, sizeof packed, MPI_PACKED, peer, 0, WORLD, &status));
    OK(MPI_Unpack(packed, sizeof packed, &position, matrix, N, MPI_LONG, WORLD));
    OK(MPI_Unpack(packed, sizeof packed, &position, records, 1, record_type, WORLD));
    CHECK(position == count_of(&status, MPI_PACKED) && matrix[0][3] == 29 && records->number == -2);
}

/* As HPL's panels: a new type for each transfer, whose blocks lie in different allocations. */
static void broadcast_scattered_blocks(int root)
{
    static double far[3];
    double near[2] = {0};
    MPI_Aint addresses[2];
    MPI_Datatype panel;

    near[1] = far[2] = rank;
    OK(MPI_Get_address(near, &addresses[0]));
    OK(MPI_Get_address(far, &addresses[1]));
    addresses[1] -= addresses[0];
    addresses[0] = 0;
    OK(MPI_Type_create_hindexed(2, (int[]){2, 3}, addresses, MPI_DOUBLE, &panel));
    OK(MPI_Type_commit(&panel));
    OK(MPI_Bcast(near, 1, panel, root, WORLD));
    OK(MPI_Type_free(&panel));
    CHECK(near[1] == root && far[2] == root);

    /* Then as a struct from the other end, which is freed while it is being received. */
    MPI_Request request;
    near[1] = far[2] = rank;
    OK(MPI_Type_create_struct(2, (int[]){3, 2}, (MPI_Aint[]){0, -addresses[1]},
                              (MPI_Datatype[]){MPI_DOUBLE, MPI_DOUBLE}, &panel));
    OK(MPI_Type_commit(&panel));
    if (rank != root)
        OK(MPI_Irecv(far, 1, panel, root, 1, WORLD, &request));
    for (int peer = 0; rank == root && peer < size; peer++)
        if (peer != root)
            OK(MPI_Ssend(far, 1, panel, peer, 1, WORLD));
    OK(MPI_Type_free(&panel));
    if (rank != root)
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(near[1] == root && far[2] == root);
}

static void test(void)
{
    make_types();
    each_direction(send_all, receive_all);
    for (int root = 0; root < size; root++)
        broadcast_scattered_blocks(root);
    OK(MPI_Type_free(&record_type));
    OK(MPI_Type_free(&column_type));
}
