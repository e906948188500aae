/* A `long` or a `long double` arrives whole, or else the receiver gets an error. Only a rank whose own
 * type is too narrow for a value, or a reduction that has such a rank, may get one. */
#include <float.h>
#include <limits.h>
#include <stddef.h>

#include "check.h"

#define IS_WIDE (sizeof(long) == 8)

struct record {
    long count;
    long double weight;
};

static MPI_Datatype record;
/* For each rank: which of its types hold more than an SPE's. */
enum { WIDE_LONG = 1, WIDE_EXPONENT = 2 };
static int widths[8], wide_ranks;

/* The values of a wide rank, none of which an SPE can hold, and then one that it can only round. */
enum { LARGE_COUNT, LARGE_WEIGHT, SMALL_WEIGHT, FINE_WEIGHT, VALUES };

static struct record value(int which)
{
    struct record values[VALUES] = {{LONG_MIN, 1}, {1, LDBL_MAX}, {1, LDBL_MIN}, {1, 1 + 0x1p-60L}};
    return values[which];
}

/* PowerPC's sum of two doubles has no more range than one. */
static int fits_an_spe(int which)
{
    return which == FINE_WEIGHT || (which != LARGE_COUNT && !(widths[0] & WIDE_EXPONENT));
}

static void transfer(int from, int to, int which, MPI_Datatype type, int offset)
{
    struct record out = value(which), in = {0, 0};
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    CASE("value %d at %d from %d to %d", which, offset, from, to);
    if (rank == from)
        OK(MPI_Isend((char *)&out + offset, 1, type, to, 0, WORLD, &request));
    if (rank == to) {
        OK(MPI_Probe(from, 0, WORLD, &status));
        CHECK(count_of(&status, type) == 1);
        int code = MPI_Recv((char *)&in + offset, 1, type, from, 0, WORLD, &status);
        CHECK(code == (IS_WIDE || fits_an_spe(which) ? MPI_SUCCESS : MPI_ERR_CONVERSION));
        if (IS_WIDE || which == FINE_WEIGHT)
            CHECK((type == MPI_LONG_DOUBLE || in.count == out.count) && (type == MPI_LONG || in.weight == out.weight));
    }
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

static void transfers(int from, int to)
{
    for (int which = 0; which < VALUES; which++) {
        /* The largest sum of two doubles rounds to infinity or not by its last bits. */
        if (which == LARGE_WEIGHT && !(widths[from] & WIDE_EXPONENT))
            continue;
        transfer(from, to, which, record, 0);
        if (which == LARGE_COUNT)
            transfer(from, to, which, MPI_LONG, 0);
        else
            transfer(from, to, which, MPI_LONG_DOUBLE, offsetof(struct record, weight));
    }
}

static void check_result(int code, int is_right)
{
    CHECK(code == MPI_SUCCESS ? is_right : code == MPI_ERR_CONVERSION && wide_ranks < size);
}

/* Every operand fits an SPE, and no result does. */
static void reductions(void)
{
    long own = 2000000000, sum;
    unsigned long factor = rank < 3 ? 70000 : 1, product;
    long double large = DBL_MAX, total;
    MPI_Request request;
    for (int root = 0; root < 3; root++) {
        CASE("reductions to %d", root);
        int code = MPI_Reduce(&own, &sum, 1, MPI_LONG, MPI_SUM, root, WORLD);
        check_result(code, rank != root || sum == 2000000000LL * size);
    }
    OK(MPI_Iallreduce(&factor, &product, 1, MPI_UNSIGNED_LONG, MPI_PROD, WORLD, &request));
    int code = MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_result(code, product / 70000 / 70000 == 70000);
    code = MPI_Scan(&own, &sum, 1, MPI_LONG, MPI_SUM, WORLD);
    check_result(code, sum == 2000000000LL * (rank + 1));
    if (widths[0] & WIDE_EXPONENT) {
        code = MPI_Allreduce(&large, &total, 1, MPI_LONG_DOUBLE, MPI_SUM, WORLD);
        check_result(code, total <= LDBL_MAX && total > DBL_MAX);
    }
    /* One that fits is no error. */
    own = -100000000;
    OK(MPI_Allreduce(&own, &sum, 1, MPI_LONG, MPI_SUM, WORLD));
    CHECK(sum == own * size);
}

/* This rank's own `long double` loses nothing in an operator or in `external32`. */
static void precision(void)
{
    long double fine = LDBL_EPSILON < 0x1p-100L ? 0x1p-100L : LDBL_EPSILON, sum = 1, most = 1, one = 1;
    OK(MPI_Reduce_local(&fine, &sum, 1, MPI_LONG_DOUBLE, MPI_SUM));
    OK(MPI_Reduce_local(&sum, &most, 1, MPI_LONG_DOUBLE, MPI_MAX));
    CHECK(sum - 1 == fine && most == sum);
    long double large = LDBL_MAX / 4;
    OK(MPI_Reduce_local(&large, &one, 1, MPI_LONG_DOUBLE, MPI_PROD));
    CHECK(one == large);
#ifndef ON_ANOTHER_MPI
    unsigned char external[16];
    long double back;
    MPI_Aint position = 0;
    OK(MPI_Pack_external("external32", &sum, 1, MPI_LONG_DOUBLE, external, 16, &position));
    CHECK(external[0] == 0x3f && external[1] == 0xff && external[2] == 0);
    position = 0;
    OK(MPI_Unpack_external("external32", external, 16, &position, &back, 1, MPI_LONG_DOUBLE));
    CHECK(back == sum);
    external[0] = 0x70;
    position = 0;
    int code = MPI_Unpack_external("external32", external, 16, &position, &back, 1, MPI_LONG_DOUBLE);
    CHECK(code == (LDBL_MAX_EXP > 1024 ? MPI_SUCCESS : MPI_ERR_CONVERSION));
#endif
}

static void test(void)
{
    int width = IS_WIDE * WIDE_LONG | (LDBL_MAX_EXP > DBL_MAX_EXP) * WIDE_EXPONENT;
    OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
    OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    OK(MPI_Allgather(&width, 1, MPI_INT, widths, 1, MPI_INT, WORLD));
    OK(MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct record, weight)},
                              (MPI_Datatype[]){MPI_LONG, MPI_LONG_DOUBLE}, &record));
    OK(MPI_Type_commit(&record));
    for (int from = 0; from < size; from++) {
        wide_ranks += widths[from] & WIDE_LONG;
        for (int to = 0; to < 3 && widths[from] & WIDE_LONG; to++)
            transfers(from, to);
    }
    if (wide_ranks > 0)
        reductions();
    precision();
    OK(MPI_Type_free(&record));
}
