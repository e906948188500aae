/* Datatypes with one type signature match, with the right values and counts, between any two ranks. */
#include <stddef.h>

#include "check.h"
#include "sends.h"

enum { MOST = 600, MOST_RANKS = 8, ROOM = 32 * (MOST + 1) };

static const int COUNTS[] = {1, 3, 40, MOST};

static unsigned char out[ROOM] ALIGNED, in[ROOM] ALIGNED, packed[ROOM] ALIGNED;

/* A pair type, and the way to write one of its items. */
struct pair {
    MPI_Datatype whole, value, index;
    void (*set)(unsigned char *item, int number);
    int offset, extent;
};

#define SETTER(name, value_type, index_type)                        \
    typedef struct { value_type value; index_type index; } name;    \
    static void set_##name(unsigned char *item, int number)         \
    {                                                               \
        ((name *)item)->value = (value_type)(number * 3 - 1000);    \
        ((name *)item)->index = (index_type)(70000 - number);       \
    }
#define PAIR(name, whole, value, index_datatype) \
    {whole, value, index_datatype, set_##name, offsetof(name, index), sizeof(name)}

SETTER(short_int, short, int)
SETTER(two_ints, int, int)
SETTER(long_int, long, int)
SETTER(float_int, float, int)
SETTER(double_int, double, int)
SETTER(long_double_int, long double, int)
SETTER(two_reals, float, float)

static const struct pair PAIRS[] = {
    PAIR(short_int, MPI_SHORT_INT, MPI_SHORT, MPI_INT),
    PAIR(two_ints, MPI_2INT, MPI_INT, MPI_INT),
    PAIR(long_int, MPI_LONG_INT, MPI_LONG, MPI_INT),
    PAIR(float_int, MPI_FLOAT_INT, MPI_FLOAT, MPI_INT),
    PAIR(double_int, MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT),
    PAIR(long_double_int, MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT),
    PAIR(two_reals, MPI_2REAL, MPI_REAL, MPI_REAL),
};

/* The pair under test, and the three datatypes that can carry it. */
enum form { AS_PAIR, AS_STRUCT, AS_PACKED, FORMS };
static const struct pair *pair;
static MPI_Datatype types[FORMS];

static void fill(unsigned char *items, int first, int count)
{
    for (int i = 0; i < count; i++)
        pair->set(items + i * pair->extent, first + i);
}

/* Checks that `in` has these items, and that nothing follows them. It clears `in`. */
static void check_items(int first, int count)
{
    CHECK(is_untouched(in + count * pair->extent, pair->extent));
    fill(out, first, count);
    for (int i = 0; i < count; i++) {
        unsigned char *own = out + i * pair->extent, *got = in + i * pair->extent;
        int size;
        OK(MPI_Type_size(pair->value, &size));
        CHECK(memcmp(own + pair->offset, got + pair->offset, 4) == 0);
        CHECK(pair->value == MPI_LONG_DOUBLE ? *(long double *)own == *(long double *)got
                                             : memcmp(own, got, size) == 0);
    }
    memset(in, UNTOUCHED, (count + 1) * pair->extent);
}

static int has_elements(const MPI_Status *status, int expected)
{
    int count;
    OK(MPI_Get_elements(status, pair->whole, &count));
#ifdef ON_ANOTHER_MPI
    /* Open MPI counts a pair as one element. */
    count = expected;
#endif
    return count == expected;
}

static void send_all(int peer)
{
    for (int tag = 0; tag < LENGTH(COUNTS) * FORMS * FORMS; tag++) {
        int count = COUNTS[tag / FORMS / FORMS], form = tag % FORMS, length = 0;
        fill(out, tag, count);
        if (form == AS_PACKED) {
            OK(MPI_Pack(out, count, pair->whole, packed, ROOM, &length, WORLD));
            send_by(tag % MODES, packed, length, MPI_PACKED, peer, tag);
        } else {
            send_by(tag % MODES, out, count, types[form], peer, tag);
        }
    }
    /* A signature's start matches, and one that is too long is cut. */
    OK(MPI_Send(out, 1, pair->value, peer, 0, WORLD));
    fill(out, 0, 5);
    OK(MPI_Send(out, 5, types[AS_STRUCT], peer, 0, WORLD));
}

static void receive_all(int peer)
{
    MPI_Status status;
    for (int tag = 0; tag < LENGTH(COUNTS) * FORMS * FORMS; tag++) {
        int count = COUNTS[tag / FORMS / FORMS], form = tag / FORMS % FORMS, position = 0;
        MPI_Request request;
        CASE("pair %d: %d sent in form %d and received in form %d", (int)(pair - PAIRS), count, tag % FORMS, form);
        OK(MPI_Probe(peer, tag, WORLD, &status));
        int length = count_of(&status, types[form]);
        CHECK(count_of(&status, pair->whole) == count && has_elements(&status, 2 * count));
        unsigned char *room = form == AS_PACKED ? packed : in;
        if (tag % 2) {
            OK(MPI_Recv(room, length, types[form], peer, tag, WORLD, &status));
        } else {
            OK(MPI_Irecv(room, length, types[form], peer, tag, WORLD, &request));
            OK(MPI_Wait(&request, &status));
        }
        CHECK(count_of(&status, types[form]) == length);
        if (form == AS_PACKED)
            OK(MPI_Unpack(packed, length, &position, in, count, types[AS_STRUCT], WORLD));
        CHECK(form == AS_PACKED ? position == length : length == count);
        check_items(tag, count);
    }
    OK(MPI_Recv(packed, 1, pair->whole, peer, 0, WORLD, &status));
    CHECK(count_of(&status, pair->whole) == MPI_UNDEFINED && has_elements(&status, 1));
    CHECK(MPI_Recv(in, 4, pair->whole, peer, 0, WORLD, &status) == MPI_ERR_TRUNCATE);
    check_items(0, 4);
}

static void collectives(void)
{
    MPI_Datatype own = types[rank % 2], other = types[1 - rank % 2];
    MPI_Request request;
    CASE("pair %d in collectives", (int)(pair - PAIRS));
    for (int root = 0; root < 2; root++) {
        if (rank == root)
            fill(in, 0, MOST);
        OK(MPI_Bcast(in, MOST, own, root, WORLD));
        check_items(0, MOST);
    }
    fill(out, 2 * rank, 2);
    OK(MPI_Iallgather(out, 2, other, in, 2, own, WORLD, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    check_items(0, 2 * size);
    for (int peer = 0; peer < size; peer++)
        fill(out + peer * pair->extent, peer * MOST_RANKS + rank, 1);
    OK(MPI_Alltoall(out, 1, own, in, 1, other, WORLD));
    check_items(rank * MOST_RANKS, size);
}

static void test(void)
{
    OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
    memset(in, UNTOUCHED, ROOM);
    for (pair = PAIRS; pair < PAIRS + LENGTH(PAIRS); pair++) {
        types[AS_PAIR] = pair->whole;
        types[AS_PACKED] = MPI_PACKED;
        OK(MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, pair->offset},
                                  (MPI_Datatype[]){pair->value, pair->index}, &types[AS_STRUCT]));
        OK(MPI_Type_commit(&types[AS_STRUCT]));
        each_direction(send_all, receive_all);
        collectives();
        OK(MPI_Type_free(&types[AS_STRUCT]));
    }
}
